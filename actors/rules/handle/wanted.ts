// The object that an entry of a running handle should have.
import type { Entry, State } from '../../../protocols/api/resources.js';
import { equal, isObject, own, type Json } from '../../../protocols/json/value.js';
import { attempt } from '../problems.js';
import type { Context } from '../provider/context.js';
import { buildDefinition, referenceOf, type Definition, type DefinitionInput } from '../provider/definition.js';
import { isObjectEntry, ownerNameOf } from '../provider/objects.js';
import { isSecret, withStoredDraws } from '../update/secrets.js';
import { regenerated } from './entries.js';
import { predecessorsOf } from './succession.js';

/**
 * The entry's definition, except that random values which were drawn in another way stay as they are stored, since the
 * update would change a password. Poolboy drew without a seed (P52), and each style and provider draws its own (P69).
 */
export function wantedObject(context: Context, given: DefinitionInput): Definition {
  const { handle, index, references, states } = given;
  const entries = handle.spec.resources!;
  const first = buildDefinition(context, given);
  const earlier = predecessorsOf(context.names, handle, references, referenceOf(first)).filter(
    (other) => isObjectEntry(entries[index]!) || isObjectEntry(entries[other]!),
  );
  const state = states[index] ?? earlier.map((other) => states[other]).find(Boolean);
  if (!state) return first;
  const input = states[index] ? given : { ...given, states: Object.assign([...states], { [index]: state }) };
  const definition = input === given ? first : buildDefinition(context, input);

  const isPoolboys = isSecret(definition) && 'diffBase' in (handle.status ?? {});
  if (!isPoolboys && earlier.every((other) => drawAlike(entries[index]!, entries[other]!))) return definition;
  const other = { ...context, seed: 'another', onRandom: undefined, onString: undefined };
  const redrawn = attempt([], () =>
    buildDefinition(other, { ...input, handle: regenerated(other, handle, input.claim).handle }),
  );
  if (!redrawn) return definition;
  return (isSecret(definition) ? withStoredDraws : withStoredFields)(definition, redrawn, state);
}

const drawAlike = (a: Entry, b: Entry): boolean =>
  isObjectEntry(a) && isObjectEntry(b) && ownerNameOf(a.provider.name) === ownerNameOf(b.provider.name);

/** The definition with the stored value for each field that is different in `redrawn`, and so came from chance. */
function withStoredFields(definition: Definition, redrawn: Definition, state: State): Definition {
  const keep = (wanted: Json, other: Json | undefined, stored: Json | undefined): Json => {
    if (stored === undefined || equal(wanted, other)) return wanted;
    if (Array.isArray(wanted) && Array.isArray(other) && Array.isArray(stored)) {
      const storedAs = (item: Json, at: number): Json | undefined =>
        isObject(item) && item.name ? stored.find((one) => isObject(one) && one.name === item.name) : stored[at];
      return wanted.map((item, at) => keep(item, other[at], storedAs(item, at)));
    }
    if (!isObject(wanted) || !isObject(other) || !isObject(stored)) return stored;
    return Object.fromEntries(
      Object.entries(wanted).map(([key, value]) => [key, keep(value, own(other, key), own(stored, key))]),
    );
  };
  return keep(definition, redrawn, state) as Definition;
}
