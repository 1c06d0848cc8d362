// The methods of maps, lists and tuples, and the functions that make them.

import { allocate, checkList, reserveList, scan, step } from '../budget.js';
import { fail } from '../errors.js';
import { equals } from '../values/compare.js';
import { abs, floorDivide, printInt, roughBits } from '../values/numbers.js';
import { itemsOf, listOf, unpack } from '../values/sequences.js';
import { Bag, Callable, Dict, type Named, Sequence, Undefined, type Value, tuple } from '../values/value.js';
import { type Builtin, asCount, asInt, bind, define, table } from './define.js';

function update(map: Dict, args: Value[], named: Named): Dict {
  if (args.length > 1) fail('too many arguments: at most 1 can be given');
  const [source = []] = args;
  if (source instanceof Undefined) source.fail();
  const entries = source instanceof Dict ? source.entries() : itemsOf(source).map((pair) => unpack(pair, 2));
  for (const [key, value] of [...entries, ...named]) map.set(key!, value!);
  return map;
}

export function pairsOf(map: Dict): Sequence[] {
  step(map.size);
  return map.entries().map((entry) => tuple(...entry));
}

export const MAP_METHODS = table<Builtin<Dict>>({
  copy: define('', (self) => Dict.of(self.entries())),
  get: define('key default? /', (self, [key = null, fallback = null]) => {
    const value = self.get(key);
    return value === undefined ? fallback : value;
  }),
  items: define('', (self) => new Sequence(pairsOf(self), 'dict_items')),
  keys: define('', (self) => new Sequence(self.keys(), 'dict_keys')),
  values: define('', (self) => new Sequence(self.values(), 'dict_values')),
  pop: define('key default? /', (self, [key = null, fallback]) => {
    const value = self.get(key);
    if (value === undefined) return fallback === undefined ? fail('the map has no such key to pop') : fallback;
    self.delete(key);
    return value;
  }),
  setdefault: define('key default? /', (self, [key = null, fallback = null]) => {
    if (self.get(key) === undefined) self.set(key, fallback);
    return self.get(key)!;
  }),
  update: (self, args, named) => {
    update(self, args, named);
    return null;
  },
});

const SEARCHES: Record<string, Builtin<readonly Value[]>> = {
  count: define('value /', (self, [value = null]) => BigInt(self.filter((item) => equals(item, value)).length)),
  index: define('value start? stop? /', (self, [value = null, start = 0n, stop = BigInt(self.length)]) => {
    const [from = 0, to = 0] = [start, stop].map(asCount).map((at) => (at < 0 ? Math.max(0, at + self.length) : at));
    for (let at = from; at < to && at < self.length; at++) if (equals(self[at]!, value)) return BigInt(at);
    return fail('the value is not in the list');
  }),
};

function extend(list: Value[], items: readonly Value[]): null {
  checkList(list.length + items.length);
  allocate(8 * items.length);
  for (const item of items) list.push(item);
  return null;
}

export const TUPLE_METHODS = table(SEARCHES);

export const LIST_METHODS = table<Builtin<Value[]>>({
  ...SEARCHES,
  append: define('value /', (self, [value = null]) => extend(self, [value])),
  extend: define('values /', (self, [values = null]) => extend(self, listOf(values))),
  pop: define('index? /', (self, [index = -1n]) => {
    const at = asCount(index);
    if (at < -self.length || at >= self.length) fail('the list has no such item to pop');
    if (at !== -1) scan(8 * self.length);
    return self.splice(at, 1)[0]!;
  }),
});

const range = define<null>('start stop? step? /', (_, args) => {
  const [start = 0n, stop = 0n, stride = 1n] = (args.length === 1 ? [0n, ...args] : args).map(asInt);
  if (stride === 0n) fail('the step of a range cannot be zero');
  const length = Math.max(0, Number(-floorDivide(start - stop, stride)));
  reserveList(length);
  step(length * (roughBits(abs(start) + abs(stop)) / 256 - 0.25));
  const items: Value[] = [];
  for (let n = start; items.length < length; n += stride) items.push(n);
  const bounds = [start, stop, ...(stride === 1n ? [] : [stride])].map((n) => printInt(n));
  return new Sequence(items, 'range', { printed: `range(${bounds.join(', ')})` });
});

export const COLLECTION_GLOBALS = table<Value>({
  range: bind('range', range, null),
  dict: new Callable('dict', (args, named) => update(new Dict(), args, named)),
  namespace: new Callable('namespace', (args, named) => new Bag('namespace', update(new Dict(), args, named))),
});
