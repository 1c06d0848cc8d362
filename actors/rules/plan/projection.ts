// What one handle and its claim come to under one version of the catalogue. It takes the steps of a handle's reconcile
// in their order, with the same rules, and keeps in memory what that would write.
import type { Claim, Handle, Provider, State } from '../../../protocols/api/resources.js';
import { equal } from '../../../protocols/json/value.js';
import type { ObjectReference } from '../../../protocols/kubernetes/object.js';
import { guardsAmong, termsOf } from '../access/terms.js';
import { regenerated } from '../handle/entries.js';
import { following, withSpec } from '../handle/spec.js';
import { wantedObject } from '../handle/wanted.js';
import type { Labels } from '../label-selector.js';
import { attempt, type Problem, type Wait } from '../problems.js';
import { requireProvider, type Context } from '../provider/context.js';
import type { Definition, Requester } from '../provider/definition.js';
import { droppedEntries } from '../provider/dropped.js';
import { hasOwnEntry } from '../provider/entries.js';
import { followLinks } from '../provider/links.js';
import { waitsForClaim } from '../provider/objects.js';
import { pauseOf } from '../provider/paused.js';
import { admitBound } from './claim.js';

/** What the cluster holds for one handle. */
export interface Environment {
  readonly handle: Handle;
  /** By entry. */
  readonly references: readonly (ObjectReference | undefined)[];
  readonly states: readonly (State | undefined)[];
  readonly requester?: Requester;
  /** Those of the claim's namespace. */
  readonly labels?: Labels;
}

export interface Version {
  /** At the handle's revisions. */
  readonly context: Context;
  readonly everyProvider: () => Provider[];
  readonly claim?: Claim;
}

export interface Wanted {
  readonly provider: Provider;
  readonly definition: Definition;
}

export interface Projection {
  readonly handle: Handle;
  readonly claim?: Claim;
  /** Why the claim is invalid. */
  readonly refusal?: Wait;
  readonly pause?: Wait;
  readonly problems: readonly Problem[];
  readonly entries: readonly (Wanted | 'removed' | 'kept' | 'waiting' | undefined)[];
}

/** Gives the state that an entry's object is left in, which the entries that link to it then see. */
export type Settle = (index: number, wanted: Wanted) => State | undefined;

export function project(version: Version, environment: Environment, settle?: Settle): Projection {
  const { context, everyProvider, claim: given } = version;
  const { names } = context;
  const isAdmitted = given && !names.isIgnored(given);
  const { claim = given, hold: refusal } = isAdmitted
    ? admitBound(context, everyProvider, given, environment.handle)
    : { hold: undefined };
  const problems: Problem[] = [];
  const followed = isAdmitted && !refusal ? following(names, environment.handle, claim!) : environment.handle;
  const handle = withEntries(context, environment, followed, claim, problems);
  const pause = pauseOf(context.provider, handle.spec);
  const { removed, kept } = droppedEntries(names, handle);
  const states = environment.states.map((state, index) => (removed.includes(index) ? undefined : state));
  const references = [...environment.references];
  const { requester } = environment;

  const define = (index: number, name: string): Projection['entries'][number] => {
    if (removed.includes(index)) return 'removed';
    if (kept.includes(index)) return 'kept';
    const provider = requireProvider(context, name);
    if (!claim && waitsForClaim(provider, handle.spec.resources![index]!)) return undefined;
    const input = { handle, claim, index, states };
    const { waiting, variables } = followLinks(context, input);
    if (waiting) return 'waiting';
    const fixed = environment.references[index] !== undefined;
    return { provider, definition: wantedObject(context, { ...input, references, fixed, requester, variables }) };
  };

  // A link may point at a later entry, so a change to one is followed by another round.
  const listed = handle.spec.resources ?? [];
  for (let round = 1; ; round++) {
    const faults: Problem[] = [];
    let isSettled = true;
    const entries = listed.map(({ provider }, index) =>
      attempt(faults, () => {
        const wanted = define(index, provider.name);
        const state = typeof wanted === 'object' && !pause ? settle?.(index, wanted) : undefined;
        if (!state || equal(state, states[index])) return wanted;
        const { apiVersion, kind, metadata } = (states[index] = state);
        const { name, namespace } = metadata;
        references[index] = { apiVersion, kind, name, ...(namespace && { namespace }) };
        isSettled &&= index === 0;
        return wanted;
      }),
    );
    if (isSettled || round >= listed.length)
      return { handle, claim, refusal, pause, problems: [...problems, ...faults], entries };
  }
}

/** The handle with its entries generated afresh, less the new ones if their providers refuse the claim's namespace. */
function withEntries(
  live: Context,
  { handle: stored, labels }: Environment,
  followed: Handle,
  claim: Claim | undefined,
  problems: Problem[],
): Handle {
  const reached = new Set<string>();
  const context = { ...live, provider: (name: string) => (reached.add(name), live.provider(name)) };
  const next = attempt(problems, () => regenerated(context, followed, claim).handle) ?? followed;
  const [had, entries] = [stored.spec.resources?.length ?? 0, next.spec.resources ?? []];
  if (!claim || entries.length <= had) return next;
  const added = entries.slice(had).map(({ provider }) => live.provider(provider.name));
  const bundles = [...reached]
    .map((name) => (name === next.spec.provider?.name ? undefined : live.provider(name)))
    .filter((one) => one && !hasOwnEntry(one));
  const terms = attempt(problems, () =>
    termsOf(guardsAmong([...added, ...bundles]), claim.metadata.namespace!, labels),
  );
  return terms ? next : withSpec(next, { resources: entries.slice(0, had) });
}
