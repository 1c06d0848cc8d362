import { nested, scan, step } from '../budget.js';
import { fail } from '../errors.js';
import { chargeSearch, compareText } from './text.js';
import { DateTime, Timestamp, TimeValue, Zone } from './time.js';
import { aType, Dict, isTuple, numeric, Sequence, Undefined, wrongType, type Value } from './value.js';

export function equals(a: Value, b: Value): boolean {
  step(0.5);
  if (typeof a === 'string') {
    if (typeof b === 'string' && a.length === b.length) scan(a.length);
    return a === b;
  }
  if (a === b) return true;
  const [x, y] = [numeric(a), numeric(b)];
  if (x !== undefined && y !== undefined) return x <= y && x >= y;
  if (Array.isArray(a)) return Array.isArray(b) && sameItems(a, b);
  if (a instanceof Sequence) {
    if (!(b instanceof Sequence) || a.kind !== b.kind || a.kind === 'dict_values') return false;
    if (a.kind === 'tuple' || a.kind === 'range') return sameItems(a.items, b.items);
    return a.items.length === b.items.length && a.items.every((item) => contains(b, item));
  }
  if (a instanceof Dict) return b instanceof Dict && a.size === b.size && nested(() => sameEntries(a, b));
  if (a instanceof TimeValue)
    return b instanceof TimeValue && a.type === b.type && isNaive(a) === isNaive(b) && a.rank === b.rank;
  return a instanceof Undefined && b instanceof Undefined;
}

function sameItems(a: readonly Value[], b: readonly Value[]): boolean {
  return a.length === b.length && nested(() => a.every((item, i) => equals(item, b[i]!)));
}

function sameEntries(a: Dict, b: Dict): boolean {
  return a.entries().every(([key, value]) => {
    const other = b.get(key);
    return other !== undefined && equals(value, other);
  });
}

function isNaive(value: TimeValue): boolean {
  const moment = value instanceof Timestamp ? value.datetime : value;
  return moment instanceof DateTime && !moment.zone;
}

export function checkSameAwareness(a: TimeValue, b: TimeValue): void {
  if (isNaive(a) !== isNaive(b)) fail('cannot mix a naive and a zone-aware datetime');
}

/** Negative, zero or positive; NaN when a float is. */
export function order(a: Value, b: Value): number {
  step(0.5);
  if (typeof a === 'string' && typeof b === 'string') return compareText(a, b);
  const [x, y] = [numeric(a), numeric(b)];
  if (x !== undefined && y !== undefined) return x < y ? -1 : x > y ? 1 : x >= y ? 0 : NaN;
  if (Array.isArray(a) && Array.isArray(b)) return orderItems(a, b);
  if (isTuple(a) && isTuple(b)) return orderItems(a.items, b.items);
  if (a instanceof TimeValue && b instanceof TimeValue && a.type === b.type && !(a instanceof Zone)) {
    checkSameAwareness(a, b);
    return Number(a.rank - b.rank);
  }
  for (const side of [a, b]) if (side instanceof Undefined) side.fail();
  return fail(`cannot order ${aType(a)} and ${aType(b)}`);
}

function orderItems(a: readonly Value[], b: readonly Value[]): number {
  return nested(() => {
    for (let i = 0; i < a.length && i < b.length; i++) if (!equals(a[i]!, b[i]!)) return order(a[i]!, b[i]!);
    return a.length - b.length;
  });
}

export function contains(container: Value, item: Value): boolean {
  if (typeof container === 'string') {
    if (typeof item !== 'string') return wrongType(item, "a string before 'in' a string");
    chargeSearch(container, item);
    return container.includes(item);
  }
  if (container instanceof Dict) return container.get(item) !== undefined;
  if (container instanceof Undefined) return false;
  const items = container instanceof Sequence ? container.items : container;
  if (!Array.isArray(items)) return wrongType(container, "a string, list or map after 'in'");
  return (items as readonly Value[]).some((each) => equals(each, item));
}

export const COMPARISONS = {
  '==': equals,
  '!=': (a: Value, b: Value): boolean => !equals(a, b),
  '<': (a: Value, b: Value): boolean => order(a, b) < 0,
  '<=': (a: Value, b: Value): boolean => order(a, b) <= 0,
  '>': (a: Value, b: Value): boolean => order(a, b) > 0,
  '>=': (a: Value, b: Value): boolean => order(a, b) >= 0,
  in: (a: Value, b: Value): boolean => contains(b, a),
  'not in': (a: Value, b: Value): boolean => !contains(b, a),
};
export type Comparison = keyof typeof COMPARISONS;

/** A stable sort that works out each key once. */
export function sortBy<T>(items: readonly T[], keyOf: (item: T) => Value, reverse = false): T[] {
  step(items.length);
  return items
    .map((item) => ({ item, key: keyOf(item) }))
    .sort((a, b) => (reverse ? order(b.key, a.key) : order(a.key, b.key)))
    .map(({ item }) => item);
}

/** The first of the greatest items, or with a negative `sign` of the least. */
export function extreme(items: readonly Value[], keyOf: (item: Value) => Value, sign: 1 | -1): Value | undefined {
  let best: { item: Value; key: Value } | undefined;
  for (const item of items) {
    const key = keyOf(item);
    if (!best || sign * order(key, best.key) > 0) best = { item, key };
  }
  return best?.item;
}
