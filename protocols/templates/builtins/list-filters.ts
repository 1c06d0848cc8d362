// Filters over lists and maps. Those that Jinja makes lazy give lists here.

import { reserveList, step } from '../budget.js';
import { fail } from '../errors.js';
import { calculate } from '../values/arithmetic.js';
import { equals, extreme, sortBy } from '../values/compare.js';
import { toText } from '../values/print.js';
import { itemsOf, listOf, sizeOf, sliceText } from '../values/sequences.js';
import { codePoints, join, lower, split } from '../values/text.js';
import {
  Dict,
  Sequence,
  UNDEFINED,
  Undefined,
  type Value,
  type World,
  hashOf,
  isTrue,
  wrongType,
} from '../values/value.js';
import { attributeReader } from './access.js';
import { pairsOf } from './collections.js';
import { type Builtin, type Optional, asCount, asFlag, define } from './define.js';

const asMap = (value: Value): Dict => (value instanceof Dict ? value : wrongType(value, 'a map'));
const orUndefined = (value: Optional): Value => (value === undefined ? UNDEFINED : value);
const indexed = (value: Value): string | readonly Value[] =>
  typeof value === 'string' ? codePoints(value) : itemsOf(value);

function keyReader(
  attribute: Optional,
  caseSensitive: Optional,
  world: World,
  fallback?: Value,
): (item: Value) => Value {
  const read = attributeReader(attribute, world, fallback);
  if (asFlag(caseSensitive)) return read;
  return (item) => {
    const key = read(item);
    return typeof key === 'string' ? lower(key) : key;
  };
}

const pickExtreme = (sign: 1 | -1): Builtin =>
  define('case_sensitive? attribute?', (value, [caseSensitive, attribute], world) =>
    orUndefined(extreme(itemsOf(value), keyReader(attribute, caseSensitive, world), sign)),
  );

const length = define('', (value) => BigInt(sizeOf(value)));

export const LIST_FILTERS: Record<string, Builtin> = {
  length,
  count: length,
  list: define('', listOf),
  first: define('', (value) => orUndefined(indexed(value)[0])),
  last: define('', (value) => orUndefined(indexed(value).at(-1))),
  random: define('', (value, _, world) => {
    const items = value instanceof Dict ? wrongType(value, 'a list or a string') : indexed(value);
    return items.length === 0 ? UNDEFINED : items[world.below(items.length)]!;
  }),
  reverse: define('', (value) =>
    typeof value === 'string' ? sliceText(value, [undefined, undefined, -1]) : listOf(value).reverse(),
  ),
  join: define('d? attribute?', (value, [separator = '', attribute], world) =>
    join(itemsOf(value).map(attributeReader(attribute, world)).map(toText), toText(separator)),
  ),
  sum: define('attribute? start?', (value, [attribute, start = 0n], world) => {
    if (typeof start === 'string') fail('sum cannot add strings; use join');
    const items = itemsOf(value).map(attributeReader(attribute, world));
    return items.reduce((sum, item) => calculate('+', sum, item), start);
  }),
  min: pickExtreme(-1),
  max: pickExtreme(1),
  sort: define('reverse? case_sensitive? attribute?', (value, [reverse, caseSensitive, attribute], world) => {
    const attributes = typeof attribute === 'string' ? split(attribute, ',') : [attribute];
    const readers = attributes.map((each) => keyReader(each, caseSensitive, world));
    // In a list, keys that are equal need not have an order: Jinja can sort [none, none].
    return sortBy(itemsOf(value), (item) => readers.map((read) => read(item)), asFlag(reverse));
  }),
  unique: define('case_sensitive? attribute?', (value, [caseSensitive, attribute], world) => {
    const keyOf = keyReader(attribute, caseSensitive, world);
    const seen = new Set<string>();
    return listOf(value).filter((item) => seen.size < seen.add(hashOf(keyOf(item))).size);
  }),
  groupby: define('attribute default? case_sensitive?', (value, [attribute, fallback, caseSensitive], world) => {
    const keyOf = keyReader(attribute, caseSensitive, world, fallback);
    const groups: Value[][] = [];
    for (const item of sortBy(itemsOf(value), keyOf)) {
      const last = groups.at(-1);
      if (last && equals(keyOf(last[0]!), keyOf(item))) last.push(item);
      else groups.push([item]);
    }
    const grouperOf = attributeReader(attribute, world, fallback);
    return groups.map((group) => new Sequence([grouperOf(group[0]!), group], 'tuple', { fields: ['grouper', 'list'] }));
  }),
  dictsort: define('case_sensitive? by? reverse?', (value, [caseSensitive, by = 'key', reverse], world) => {
    if (by !== 'key' && by !== 'value') fail("dictsort sorts by 'key' or 'value'");
    return sortBy(pairsOf(asMap(value)), keyReader(by === 'key' ? 0n : 1n, caseSensitive, world), asFlag(reverse));
  }),
  items: define('', (value) => (value instanceof Undefined ? [] : pairsOf(asMap(value)))),
  batch: define('linecount fill_with?', (value, [count, fill = null]) => {
    const size = asCount(count);
    const rows: Value[][] = [];
    for (const item of listOf(value)) {
      step();
      if (rows.length === 0) rows.push([]);
      if (rows.at(-1)!.length === size) rows.push([]);
      rows.at(-1)!.push(item);
    }
    const last = rows.at(-1);
    if (last && fill !== null && last.length < size) {
      reserveList(size);
      while (last.length < size) last.push(fill);
    }
    return rows;
  }),
  slice: define('slices fill_with?', (value, [count, fill = null]) => {
    const items = listOf(value);
    const slices = Math.max(0, asCount(count) || fail('division by zero'));
    reserveList(slices);
    step(slices);
    const longer = items.length % slices;
    const startOf = (i: number): number => i * Math.floor(items.length / slices) + Math.min(i, longer);
    return Array.from({ length: slices }, (_, i) => {
      const column = items.slice(startOf(i), startOf(i + 1));
      if (fill !== null && i >= longer) column.push(fill);
      return column;
    });
  }),
  merge_list_of_dicts: define('', (value) => {
    const maps = isTrue(value) ? listOf(value) : [];
    if (maps.length === 1) return maps[0]!;
    const merged = new Dict();
    for (const map of maps) if (isTrue(map)) for (const [key, item] of asMap(map).entries()) merged.set(key, item);
    return merged;
  }),
};
