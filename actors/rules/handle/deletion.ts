// What becomes of each of a handle's objects when the handle ends (H31). The providers' settings are copied to the
// handle while it lives, since a provider that has been deleted must not turn "keep it" into "delete it".
import type { Deletion, Handle, State } from '../../../protocols/api/resources.js';
import { valueAt } from '../../../protocols/json/pointer.js';
import { canonical } from '../../../protocols/json/value.js';
import { conditionOf } from '../../../protocols/kubernetes/conditions.js';
import { withMetadata } from '../../../protocols/kubernetes/metadata.js';
import { keyOf } from '../../../protocols/kubernetes/object.js';
import { singleUnitDuration } from '../../../protocols/templates/durations.js';
import type { Wait } from '../problems.js';
import type { Context } from '../provider/context.js';
import { hasOwnEntry } from '../provider/entries.js';
import { lifespanMs } from '../provider/lifespan.js';
import { isObjectProvider, objectProviderName, ownerNameOf } from '../provider/objects.js';
import { listIn } from './references.js';
export const DEFAULT_DELETION_TIMEOUT_MS = 3_600_000;

export interface EntryDeletion extends Omit<Deletion, 'order'> {
  /** The entries whose objects stay until this one has gone. */
  readonly before?: readonly number[];
}

/** By index. A setting of the handle's own provider is the default for its links. */
export function deletionsOf({ names, provider }: Pick<Context, 'names' | 'provider'>, handle: Handle): EntryDeletion[] {
  const stored = listIn(handle.metadata.annotations?.[names.keys.deletion]) as (EntryDeletion | null)[];
  const { provider: choice, resources = [] } = handle.spec;
  const named = choice && provider(choice.name);
  // "Keep" speaks of a provider's own object. Only one that has none can mean its links by it.
  const defaults = {
    ...named?.spec.deletion,
    ...(named && (hasOwnEntry(named) || named.spec.objects) && { policy: undefined }),
  };
  const linked = new Map<string, Set<string>>();
  const linksTo = (from: string, to: string): boolean =>
    (linked.has(from) ? linked : linked.set(from, linkedNames(provider, from))).get(from)!.has(to);
  return resources.map(({ provider: { name } }, index) => {
    const own = provider(name);
    if (!own || (choice && !named)) return stored[index] ?? {};
    const { order, ...settings } = { ...defaults, ...own.spec.deletion };
    if (order !== 'Reverse') return settings;
    const before = resources.flatMap((other, at) =>
      linksTo(name, other.provider.name) && !linksTo(other.provider.name, name) ? at : [],
    );
    return { ...settings, before: before.length > 0 ? before : undefined };
  });
}

export function withDeletions(context: Context, handle: Handle): Handle {
  const text = canonical(deletionsOf(context, handle));
  return withMetadata(handle, {
    annotations: { [context.names.keys.deletion]: text.includes('"') ? text : undefined },
  });
}

export function deletionTimeoutMs({ timeout = '' }: EntryDeletion): number {
  return lifespanMs(timeout) || DEFAULT_DELETION_TIMEOUT_MS;
}

/** Says what an object that will not go is waiting for. */
export function stuckDeletion(state: State, timeoutMs: number): Wait {
  // A Namespace has a second list, for its contents.
  const finalizers = [
    state.metadata.finalizers ?? [],
    state.kind === 'Namespace' ? (valueAt(state, '/spec/finalizers') ?? []) : [],
  ].flat();
  const cause =
    finalizers.length > 0
      ? `it is held by the finalizers ${finalizers.join(', ')}`
      : 'it has no finalizer, so its node or controller has yet to remove it';
  const subject = `${state.kind} ${keyOf(state.metadata)}`;
  return {
    reason: 'DeletionStuck',
    message: `${subject} has not gone within ${singleUnitDuration(timeoutMs)}: ${cause}`,
  };
}

/** How a terminating handle stands, for an administrator. */
export interface HandleDeletion {
  readonly handle: string;
  readonly since: string;
  /** From when it counts as stuck. */
  readonly stuckAt: number;
  readonly message: string;
}

export function handleDeletionOf({
  metadata: { name, deletionTimestamp: since },
  status,
}: Handle): HandleDeletion | undefined {
  if (since === undefined) return undefined;
  const trouble = conditionOf(status?.conditions, 'Degraded');
  if (trouble?.reason === 'DeletionStuck') return { handle: name, since, stuckAt: 0, message: trouble.message };
  // Poolboy's CRDs keep no conditions, and no timeout but the default.
  const stuckAt = status?.conditions ? Infinity : Date.parse(since) + DEFAULT_DELETION_TIMEOUT_MS;
  return { handle: name, since, stuckAt, message: 'Its objects have not gone; its events say why' };
}

/** The providers that one links to, directly or not, with those of their objects and of the objects that it names. */
function linkedNames(provider: Context['provider'], start: string): Set<string> {
  const linksOf = (name: string): string[] => {
    const found = provider(name);
    const objects = isObjectProvider(found) ? found.uses.needs : found?.spec.objects?.map((object) => object.name);
    return [
      ...(found?.spec.linkedResourceProviders ?? []).map((link) => link.name),
      ...(objects ?? []).map((object) => objectProviderName(ownerNameOf(name), object)),
    ];
  };
  const reached = new Set(linksOf(start));
  for (const name of reached) for (const next of linksOf(name)) reached.add(next);
  return reached;
}
