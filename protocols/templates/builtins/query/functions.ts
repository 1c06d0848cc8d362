// The functions of JMESPath Community.

import { crawl, reserveList, step } from '../../budget.js';
import { fail } from '../../errors.js';
import { calculate } from '../../values/arithmetic.js';
import { contains, equals, extreme, sortBy } from '../../values/compare.js';
import { writeJson } from '../../values/json.js';
import { abs, readFloat, readInt, truncate } from '../../values/numbers.js';
import { listOf, sizeOf, sliceText, unpack } from '../../values/sequences.js';
import { aType, Dict, type Value } from '../../values/value.js';
import { pairsOf } from '../collections.js';
import { asCount, table } from '../define.js';
import { find } from '../string-methods.js';
import * as text from '../../values/text.js';

type Numeric = bigint | number;
type Reference = (item: Value) => Value;
type Argument = Value | Reference;

export const isNumber = (value: Argument): value is Numeric => typeof value === 'bigint' || typeof value === 'number';

/** Equality in which, unlike in Python, `true` is not 1. */
export function same(a: Value, b: Value): boolean {
  return (typeof a === 'boolean') === (typeof b === 'boolean') && equals(a, b);
}

function kindOf(value: Argument): string {
  if (value === null) return 'null';
  if (isNumber(value)) return 'number';
  if (typeof value === 'function') return 'expression';
  if (typeof value !== 'object') return typeof value;
  return Array.isArray(value) ? 'array' : value instanceof Dict ? 'object' : 'unknown';
}

/** Whether a value is of a type such as `string`, `number[]` or `any`. */
function isOfType(value: Argument, type: string): boolean {
  if (type === 'any') return typeof value !== 'function';
  if (!type.endsWith('[]')) return kindOf(value) === type;
  if (!Array.isArray(value)) return false;
  step(value.length / 2);
  const itemType = type.slice(0, -2);
  return value.every((item) => kindOf(item) === itemType);
}

interface QueryFunction {
  parameters: string[][];
  least: number;
  most: number;
  body: (...args: never[]) => Value;
  variadic: boolean;
}

/** @param signature Types separated by spaces: `a|b` is either, `a?` is optional, and a final `...` repeats. */
function typed(signature: string, body: (...args: never[]) => Value): QueryFunction {
  const words = signature.split(' ');
  const variadic = signature.endsWith('...');
  return {
    parameters: words.map((word) => word.replace(/[?.]+$/, '').split('|')),
    least: words.filter((word) => !word.endsWith('?')).length,
    most: variadic ? Infinity : words.length,
    body,
    variadic,
  };
}

function whole(n: Numeric | undefined): bigint | undefined {
  if (typeof n === 'number' && !Number.isInteger(n)) fail('a function in the query needs a whole number');
  return n === undefined ? n : BigInt(n);
}

function amount(n: Numeric | undefined): number {
  if (n !== undefined && n < 0) fail('a function in the query needs a number of zero or more');
  return asCount(whole(n) ?? -1n);
}

function sortKey(reference: Reference): Reference {
  return (item) => {
    const key = reference(item);
    return isNumber(key) || typeof key === 'string' ? key : fail(`the query cannot order by ${aType(key)}`);
  };
}

const itself: Reference = (item) => item;
const sum = (items: Value[]): Value => items.reduce((total, item) => calculate('+', total, item), 0n);

const finder = (fromRight: boolean): QueryFunction =>
  typed('string string number? number?', (subject: string, sought: string, start?: Numeric, end?: Numeric) => {
    const at = find(subject, [sought, whole(start), whole(end)], fromRight);
    return at < 0n || sought === '' ? null : at;
  });

const padder = (align: '<' | '>'): QueryFunction =>
  typed('string number string?', (subject: string, width: Numeric, fill: string = ' ') => {
    if (text.lengthOf(fill) !== 1) fail('the padding in a query must be one character');
    return text.pad(subject, amount(width), fill, align);
  });

const trimmer = (side: text.Side): QueryFunction =>
  typed('string string?', (subject: string, characters?: string) => text.strip(subject, characters || undefined, side));

const affix = (test: 'startsWith' | 'endsWith'): QueryFunction =>
  typed('string string', (subject: string, part: string) => {
    crawl(part.length);
    return subject[test](part);
  });

const FUNCTIONS = table<QueryFunction>({
  abs: typed('number', (n: Numeric) => (typeof n === 'bigint' ? abs(n) : Math.abs(n))),
  avg: typed('number[]', (items: Value[]) => (items.length ? calculate('/', sum(items), BigInt(items.length)) : null)),
  ceil: typed('number', (n: Numeric) => truncate(typeof n === 'bigint' ? n : Math.ceil(n))),
  floor: typed('number', (n: Numeric) => truncate(typeof n === 'bigint' ? n : Math.floor(n))),
  sum: typed('number[]', sum),
  contains: typed('array|string any', contains),
  starts_with: affix('startsWith'),
  ends_with: affix('endsWith'),
  find_first: finder(false),
  find_last: finder(true),
  join: typed('string string[]', (separator: string, parts: string[]) => text.join(parts, separator)),
  length: typed('string|array|object', (value: Value) => BigInt(sizeOf(value))),
  lower: typed('string', text.lower),
  upper: typed('string', text.upper),
  pad_left: padder('>'),
  pad_right: padder('<'),
  trim: trimmer('both'),
  trim_left: trimmer('left'),
  trim_right: trimmer('right'),
  replace: typed('string string string number?', (subject: string, old: string, replacement: string, most?: Numeric) =>
    text.replace(subject, old, replacement, amount(most)),
  ),
  split: typed('string string number?', (subject: string, separator: string, count?: Numeric) => {
    const most = amount(count);
    if (separator !== '') return text.split(subject, separator, most);
    const characters = listOf(subject);
    if (most < 0 || most >= characters.length) return characters;
    return [...characters.slice(0, most), text.substring(subject, most)];
  }),
  reverse: typed('string|array', (value: string | Value[]) =>
    typeof value === 'string' ? sliceText(value, [undefined, undefined, -1]) : listOf(value).reverse(),
  ),
  map: typed('expression array', (reference: Reference, items: Value[]) => items.map((item) => reference(item))),
  max: typed('number[]|string[]', (items: Value[]) => extreme(items, itself, 1) ?? null),
  min: typed('number[]|string[]', (items: Value[]) => extreme(items, itself, -1) ?? null),
  max_by: typed('array expression', (items: Value[], by: Reference) => extreme(items, sortKey(by), 1) ?? null),
  min_by: typed('array expression', (items: Value[], by: Reference) => extreme(items, sortKey(by), -1) ?? null),
  sort: typed('number[]|string[]', (items: Value[]) => sortBy(items, itself)),
  sort_by: typed('array expression', (items: Value[], by: Reference) => sortBy(items, sortKey(by))),
  group_by: typed('array expression', (items: Value[], by: Reference) => {
    const groups = new Dict();
    for (const item of items) {
      const key = by(item);
      if (key === null) continue;
      if (typeof key !== 'string') fail(`the query cannot group by ${aType(key)}`);
      if (groups.get(key) === undefined) groups.set(key, []);
      (groups.get(key) as Value[]).push(item);
    }
    return groups;
  }),
  keys: typed('object', (map: Dict) => map.keys()),
  values: typed('object', (map: Dict) => map.values()),
  items: typed('object', (map: Dict) => pairsOf(map).map(listOf)),
  from_items: typed('array', (pairs: Value[]) => Dict.of(pairs.map((pair) => unpack(pair, 2) as [Value, Value]))),
  merge: typed('object...', (maps: Dict[]) => Dict.of(maps.flatMap((map) => map.entries()))),
  zip: typed('array...', (lists: Value[][]) => {
    const length = lists.reduce((least, list) => Math.min(least, list.length), Infinity);
    reserveList(length * lists.length);
    step(length);
    return Array.from({ length }, (_, i) => lists.map((list) => list[i]!));
  }),
  not_null: typed('any...', (values: Value[]) => values.find((value) => value !== null) ?? null),
  to_array: typed('any', (value: Value) => (Array.isArray(value) ? value : [value])),
  to_string: typed('any', (value: Value) => (typeof value === 'string' ? value : writeJson(value, { compact: true }))),
  to_number: typed('any', (value: Value) => {
    if (typeof value === 'string') return readInt(value) ?? readFloat(value) ?? null;
    return isNumber(value) ? value : null;
  }),
  type: typed('any', (value: Value) => (kindOf(value) === 'unknown' ? null : kindOf(value))),
});

export function callFunction(name: string, args: Argument[]): Value {
  const { parameters, least, most, body, variadic } =
    FUNCTIONS.get(name) ?? fail('the query calls an unknown function');
  if (args.length < least || args.length > most) fail(`${name}() in the query has the wrong number of arguments`);
  step(2);
  args.forEach((argument, i) => {
    const types = parameters[variadic ? 0 : i]!;
    if (!types.some((type) => isOfType(argument, type)))
      fail(`${name}() in the query expects ${types.join(' or ')}, not ${kindOf(argument)}`);
  });
  return body(...((variadic ? [args] : args) as never[]));
}
