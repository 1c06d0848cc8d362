// Which item of a stored list is which item of a definition's list (P51). Webhooks and controllers put items of their
// own anywhere in a list, so a position says little.
import { canonical, isObject, own, type Json } from '../../../protocols/json/value.js';

/** Lists in which another name always means another item. */
const NAMED = new Set([
  'containers',
  'initContainers',
  'ephemeralContainers',
  'env',
  'volumes',
  'imagePullSecrets',
  'resourceClaims',
  'schedulingGates',
  'webhooks',
]);

/** The fields that identify an item, for the lists that Kubernetes does not key by `name`. */
const KEYS: Readonly<Record<string, readonly string[]>> = {
  ports: ['containerPort', 'port', 'protocol'],
  volumeMounts: ['mountPath'],
  volumeDevices: ['devicePath'],
  hostAliases: ['ip'],
  ownerReferences: ['uid'],
  tolerations: ['key', 'effect'],
  topologySpreadConstraints: ['topologyKey', 'whenUnsatisfiable'],
};

type Key = (item: Json) => string | undefined;

const nameOf: Key = (item) => (isObject(item) && typeof item.name === 'string' ? item.name : undefined);

function keyIn(field: string): Key {
  if (field === 'finalizers') return canonical;
  const fields = own(KEYS, field);
  if (!fields) return nameOf;
  return (item) => {
    if (!isObject(item) || !fields.some((name) => name in item)) return undefined;
    return canonical(fields.map((name) => item[name] ?? (name === 'protocol' ? 'TCP' : null)));
  };
}

/** Tells an item from its neighbours, wherever in the list it stands. */
export function identityOf(field: string, item: Json): string {
  return keyIn(field)(item) ?? canonical(item);
}

/**
 * For each wanted item, the index of the stored one that it is, if any. Undefined if the items of the list under that
 * field have no key, so that only their positions are left to go by.
 */
export function pairItems(
  field: string,
  stored: readonly Json[],
  wanted: readonly Json[],
): (number | undefined)[] | undefined {
  const key = keyIn(field);
  if (![...stored, ...wanted].every((item) => key(item) !== undefined)) return undefined;
  const pairs: (number | undefined)[] = wanted.map(() => undefined);
  const free = new Set(stored.keys());
  const pair = (index: number, partner: number | undefined): void => {
    if (pairs[index] === undefined && partner !== undefined && free.delete(partner)) pairs[index] = partner;
  };
  for (const keyOf of new Set([key, nameOf])) {
    const places = new Map<string | undefined, number[]>();
    for (const index of free) {
      const found = keyOf(stored[index]!);
      if (found === undefined) continue;
      if (!places.has(found)) places.set(found, []);
      places.get(found)!.push(index);
    }
    for (const [index, item] of wanted.entries())
      if (pairs[index] === undefined) pair(index, places.get(keyOf(item))?.shift());
  }
  // Elsewhere a filter may well be meant to change the key itself, such as the number of a Service's only port.
  const mayChangeKey = !NAMED.has(field) && field !== 'finalizers' && stored.length === wanted.length;
  if (mayChangeKey && pairs.every((partner, index) => partner === undefined || partner === index))
    for (const index of wanted.keys()) pair(index, index);
  return pairs;
}
