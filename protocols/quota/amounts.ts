// Quantities by resource name. The names come from tenants, so they are keys of a Map and never of an object.
import { isCounted } from './names.js';
import { add, formatQuantity, isWhole, parseQuantity, ZERO, type Quantity } from './quantity.js';
import type { ResourceList } from './resources.js';

export type Amounts = ReadonlyMap<string, Quantity>;

const MAX_QUOTED = 40;

/** The amounts that can be used. The others are left out; `amountsProblem` says why. */
export function readAmounts(list: ResourceList | undefined): Amounts {
  const amounts = new Map<string, Quantity>();
  for (const [resource, value] of Object.entries(list ?? {})) {
    const quantity = readAmount(value);
    if (typeof quantity !== 'string') amounts.set(resource, quantity);
  }
  return amounts;
}

/** What is wrong with the first amount that is malformed, enormous or negative (Q55). */
export function amountsProblem(field: string, list: ResourceList | undefined): string | undefined {
  for (const [resource, value] of Object.entries(list ?? {})) {
    const problem = readAmount(value);
    if (typeof problem !== 'string') continue;
    const text = String(value);
    return `${field}[${resource}]: "${text.length > MAX_QUOTED ? `${text.slice(0, MAX_QUOTED)}...` : text}" ${problem}`;
  }
  return undefined;
}

/** Names the first amount that is a fraction of something counted, such as half a pod. */
export function fractionProblem(list: ResourceList | undefined): string | undefined {
  const found = [...readAmounts(list)].find(([resource, quantity]) => isCounted(resource) && !isWhole(quantity));
  return found && `spec.claim[${found[0]}]: "${list![found[0]]}" is not a whole number`;
}

/** Canonical strings, or nothing for no amounts, as the API server leaves an empty map out. */
export function writeAmounts(amounts: Amounts): ResourceList | undefined {
  if (amounts.size === 0) return undefined;
  return Object.fromEntries([...amounts].map(([resource, quantity]) => [resource, formatQuantity(quantity)]));
}

export function amountOf(amounts: Amounts | undefined, resource: string): Quantity {
  return amounts?.get(resource) ?? ZERO;
}

export function sumAmounts(all: Iterable<Amounts>): Amounts {
  const sum = new Map<string, Quantity>();
  for (const amounts of all) {
    for (const [resource, quantity] of amounts) sum.set(resource, add(amountOf(sum, resource), quantity));
  }
  return sum;
}

/** The same resources with the same values, however they are written. */
export function sameAmounts(a: Amounts, b: Amounts): boolean {
  return a.size === b.size && [...a].every(([resource, { nanos }]) => b.get(resource)?.nanos === nanos);
}

/** Whether `supply` has at least every amount of `demand`. */
export function covers(supply: Amounts | undefined, demand: Amounts): boolean {
  return [...demand].every(([resource, { nanos }]) => amountOf(supply, resource).nanos >= nanos);
}

function readAmount(value: unknown): ReturnType<typeof parseQuantity> {
  const quantity = parseQuantity(value);
  return typeof quantity !== 'string' && quantity.nanos < 0n ? 'is negative' : quantity;
}
