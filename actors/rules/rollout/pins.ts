// Which revision of which provider a bound handle is on (P58). It is kept in an annotation, as `provider=hash,...`.
import type { Names } from '../../../protocols/api/names.js';
import type { Handle } from '../../../protocols/api/resources.js';
import { withMetadata } from '../../../protocols/kubernetes/metadata.js';
import type { Context } from '../provider/context.js';
import { isNewOnly, revisionName, snapshotOf } from './revisions.js';

/** Hashes, by the provider's name. */
export type Pins = ReadonlyMap<string, string>;

const NONE: Pins = new Map();

const parse = (text: string | undefined): Pins =>
  text ? new Map(text.split(',').map((pin) => pin.split('=') as [string, string])) : NONE;
const print = (pins: Pins): string | undefined => [...pins].map((pin) => pin.join('=')).join() || undefined;

export function pinsOf({ keys }: Names, { metadata }: Handle): Pins {
  return parse(metadata.annotations?.[keys.revisions]);
}

/** Where it was before it was last promoted. */
export function previousPinsOf({ keys }: Names, { metadata }: Handle): Pins {
  return parse(metadata.annotations?.[keys.previousRevisions]);
}

/** The revision number of its last promotion, if that has been undone. */
export function undoneAt({ keys }: Names, { metadata }: Handle, provider: string): number {
  return Number(parse(metadata.annotations?.[keys.undoneRevisions]).get(provider)) || 0;
}

function withUndoneAt({ keys }: Names, handle: Handle, provider: string, revision?: number): Handle {
  const all = new Map(parse(handle.metadata.annotations?.[keys.undoneRevisions]));
  if (revision) all.set(provider, String(revision));
  else all.delete(provider);
  return withMetadata(handle, { annotations: { [keys.undoneRevisions]: print(all) } });
}

function withPins({ keys }: Names, handle: Handle, pins: Pins, previous: Pins): Handle {
  const kept = new Map([...previous].filter(([name]) => pins.has(name)));
  return withMetadata(handle, {
    annotations: { [keys.revisions]: print(pins), [keys.previousRevisions]: print(kept) },
  });
}

/**
 * A bound handle takes the current revision of each `NewOnly` provider that it has none of, and leaves that of a
 * provider which is no longer `NewOnly`. A revision covers the provider's links, whatever their own `rollout`.
 */
export function pinned(context: Context, handle: Handle): Handle {
  const { names } = context;
  const { resourceClaim, provider: choice, resources = [] } = handle.spec;
  if (!resourceClaim) return handle;
  // A provider that is missing may be on its way back.
  const pins = new Map(
    [...pinsOf(names, handle)].filter(([name]) => !context.provider(name) || isNewOnly(context.provider(name))),
  );
  const reached = new Set(choice ? [choice.name] : resources.map(({ provider }) => provider.name));
  for (const name of reached) {
    if (pins.has(name)) continue;
    const provider = context.provider(name);
    const links = provider?.spec.linkedResourceProviders ?? [];
    if (isNewOnly(provider)) pins.set(name, snapshotOf(context, provider).hash);
    else if (choice) for (const link of links) reached.add(link.name);
  }
  return withPins(names, handle, pins, previousPinsOf(names, handle));
}

export function promoted(names: Names, handle: Handle, provider: string, hash: string): Handle {
  const pins = pinsOf(names, handle);
  if (!pins.has(provider) || pins.get(provider) === hash) return handle;
  const previous = new Map(previousPinsOf(names, handle)).set(provider, pins.get(provider)!);
  return withUndoneAt(names, withPins(names, handle, new Map(pins).set(provider, hash), previous), provider);
}

export function undone(names: Names, handle: Handle, provider: string, revision?: number): Handle {
  const previous = new Map(previousPinsOf(names, handle));
  if (!previous.has(provider)) return handle;
  const pins = new Map(pinsOf(names, handle)).set(provider, previous.get(provider)!);
  previous.delete(provider);
  return withUndoneAt(names, withPins(names, handle, pins, previous), provider, revision);
}

/** The names of the ControllerRevisions that the handle is on, or can go back to. */
export function revisionsUsedBy(names: Names, handle: Handle): string[] {
  const pins = [...pinsOf(names, handle), ...previousPinsOf(names, handle)];
  return pins.map(([provider, hash]) => revisionName({ provider, hash }));
}
