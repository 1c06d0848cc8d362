// Iterating, measuring and slicing.

import { reserveList, step } from '../budget.js';
import { fail } from '../errors.js';
import { codePoints, join, lengthOf, substring } from './text.js';
import { Dict, Sequence, Undefined, type Value, wrongType } from './value.js';

/** The items, not always a copy. Whoever walks them pays for that. */
export function itemsOf(value: Value): readonly Value[] {
  if (Array.isArray(value)) return value;
  if (value instanceof Sequence) return value.items;
  if (value instanceof Dict) return value.keys();
  if (value instanceof Undefined) return [];
  if (typeof value !== 'string') return wrongType(value, 'something to iterate over');
  const points = codePoints(value);
  reserveList(points.length);
  return Array.from(points);
}

/** A new list of the items, paid for. */
export function listOf(value: Value): Value[] {
  const items = itemsOf(value);
  reserveList(items.length);
  return items.slice();
}

export function sizeOf(value: Value): number {
  if (typeof value === 'string') return lengthOf(value);
  if (value instanceof Dict) return value.size;
  if (Array.isArray(value) || value instanceof Sequence || value instanceof Undefined) return itemsOf(value).length;
  return wrongType(value, 'something with a length');
}

export function unpack(value: Value, count: number): readonly Value[] {
  const items = itemsOf(value);
  return items.length === count
    ? items
    : fail(`${items.length > count ? 'too many' : 'not enough'} values to unpack into ${count}`);
}

export type Bounds = readonly [start?: number, stop?: number, stride?: number];

function resolve(length: number, [start, stop, stride = 1]: Bounds): [from: number, count: number, stride: number] {
  if (stride === 0) fail('the step of a slice cannot be zero');
  const [lowest, highest] = stride > 0 ? [0, length] : [-1, length - 1];
  const clamp = (at: number): number => Math.min(highest, Math.max(lowest, at < 0 ? at + length : at));
  const from = start === undefined ? (stride > 0 ? lowest : highest) : clamp(start);
  const to = stop === undefined ? (stride > 0 ? highest : lowest) : clamp(stop);
  return [from, Math.max(0, Math.ceil((to - from) / stride)), stride];
}

function pick<T>(items: ArrayLike<T>, bounds: Bounds): T[] {
  const [from, count, stride] = resolve(items.length, bounds);
  step(count / 4);
  const picked: T[] = [];
  for (let i = 0; i < count; i++) picked.push(items[from + i * stride]!);
  return picked;
}

export function sliceList(items: readonly Value[], bounds: Bounds): Value[] {
  const picked = pick(items, bounds);
  reserveList(picked.length);
  return picked;
}

export function sliceText(text: string, bounds: Bounds): string {
  const [start = 0, stop, stride = 1] = bounds;
  return stride === 1 ? substring(text, start, stop) : join(pick(codePoints(text), bounds), '');
}
