// How a handle's entries follow its provider and its claim's values (H17, H18). An entry never moves: its object's
// name, its `resource_index` and its random values all depend on its index.
import type { Claim, Entry, Handle } from '../../../protocols/api/resources.js';
import { equal, type JsonObject } from '../../../protocols/json/value.js';
import { attempt } from '../problems.js';
import { requireProvider, type Context } from '../provider/context.js';
import { droppedEntries, withDroppedEntries } from '../provider/dropped.js';
import { generateEntries } from '../provider/entries.js';
import { isSkipped } from '../provider/objects.js';

export interface Regenerated {
  readonly handle: Handle;
  /** The indexes of the entries that the provider generates, in the order in which it does. */
  readonly order?: readonly number[];
}

/** The handle with its entries generated afresh from its provider. */
export function regenerated(context: Context, stale: Handle, claim: Claim | undefined): Regenerated {
  const { names } = context;
  const { provider: choice, resources: existing = [], resourceClaim, resourcePool } = stale.spec;
  if (!choice) return { handle: stale };
  const accepted = claim?.status?.provider?.name === choice.name ? claim.status.provider.parameterValues : undefined;
  const withValues = (parameterValues: JsonObject): Handle => ({
    ...stale,
    spec: { ...stale.spec, provider: { name: choice.name, parameterValues } },
  });
  const handle = accepted ? withValues(accepted) : stale;
  const provider = requireProvider(context, choice.name);
  const generated = generateEntries(context, provider, accepted ?? choice.parameterValues, { claim, handle });

  // What the same provider gives without the claim's edit tells what that edit has dropped, and nothing else has.
  const values = claim && accepted && valuesBeforeEdit(claim, accepted, choice.parameterValues ?? {});
  const unedited =
    values &&
    attempt([], () => {
      const status = { ...claim.status, provider: { name: choice.name, parameterValues: values } };
      return generateEntries(context, provider, values, { claim: { ...claim, status }, handle: withValues(values) });
    });
  const earlier = droppedEntries(names, stale);
  const placesBefore = placesOf(unedited ?? generated, existing, [...earlier.removed, ...earlier.kept]);
  const places = unedited ? placesAfterEdit(generated, unedited, placesBefore, existing) : placesBefore;

  // A claim is matched with a pool's handle entry by entry, so one that is out of order would be built on in vain.
  const isInOrder = existing.every((_, index) => index >= places.length || places[index] === index);
  const mayGrow = isInOrder || resourceClaim !== undefined || resourcePool === undefined;
  const resources = [...existing];
  // An object whose `when` has stopped holding goes only if that is the claim's doing, like the object of a link.
  const spared = places.filter(
    (index, position) =>
      index !== undefined &&
      isSkipped(generated[position]) &&
      !isSkipped(existing[index]) &&
      (!unedited || isSkipped(unedited[placesBefore.indexOf(index)])),
  );
  const order = generated.flatMap((entry, position) => {
    const index = places[position];
    if (index === undefined) return mayGrow ? resources.push(entry) - 1 : [];
    if (spared.includes(index)) return [];
    resources[index] = { ...existing[index]!, template: entry.template };
    return index;
  });
  const dropped = [...existing.keys()].filter((index) => !order.includes(index));
  const removed = dropped.filter(
    (index) => earlier.removed.includes(index) || (placesBefore.includes(index) && !spared.includes(index)),
  );
  const kept = dropped.filter((index) => !removed.includes(index));
  return {
    handle: withDroppedEntries(names, { ...handle, spec: { ...handle.spec, resources } }, { removed, kept }),
    order,
  };
}

/** Undefined if the claim has changed none. The default of a parameter that the provider has gained is not its doing. */
function valuesBeforeEdit({ spec }: Claim, accepted: JsonObject, held: JsonObject): JsonObject | undefined {
  const given = spec.provider?.parameterValues ?? {};
  const defaults = Object.entries(accepted).filter(([name]) => !Object.hasOwn(given, name));
  const values = { ...Object.fromEntries(defaults), ...held };
  return equal(values, accepted) ? undefined : values;
}

type Places = (number | undefined)[];

const isSame = (a: Entry, b: Entry): boolean =>
  a.provider.name === b.provider.name && (a.name || a.provider.name) === (b.name || b.provider.name);

/** Gives each entry that has no place yet the first free one that fits. */
function seat(
  places: Places,
  entries: readonly Entry[],
  free: Set<number>,
  fits: (entry: Entry, index: number) => boolean,
) {
  for (const [position, entry] of entries.entries()) {
    if (places[position] !== undefined) continue;
    for (const index of free) {
      if (!fits(entry, index)) continue;
      places[position] = index;
      free.delete(index);
      break;
    }
  }
}

/**
 * For each generated entry, the index of the existing one that it is. Entries keep the names that they were made with,
 * so one that is left over on both sides, with the same provider, has had its `resourceName` edited.
 */
function placesOf(generated: readonly Entry[], existing: readonly Entry[], dropped: readonly number[]): Places {
  const places: Places = generated.map(() => undefined);
  const free = new Set(existing.keys());
  seat(places, generated, free, (entry, index) => isSame(entry, existing[index]!));
  seat(
    places,
    generated,
    free,
    (entry, index) => !dropped.includes(index) && entry.provider.name === existing[index]!.provider.name,
  );
  return places;
}

/** A claim's edit renames nothing, so here only the same name makes the same entry. */
function placesAfterEdit(
  generated: readonly Entry[],
  unedited: readonly Entry[],
  placesBefore: Places,
  existing: readonly Entry[],
): Places {
  const named = existing.map((entry, index) => unedited[placesBefore.indexOf(index)] ?? entry);
  const places: Places = generated.map(() => undefined);
  seat(places, generated, new Set(existing.keys()), (entry, index) => isSame(entry, named[index]!));
  return places;
}
