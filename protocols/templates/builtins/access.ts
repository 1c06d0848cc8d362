// `x.name`, `x[key]` and `x[a:b]`. Each gives JavaScript's `undefined` for what is not there.

import { step } from '../budget.js';
import { sliceList, sliceText } from '../values/sequences.js';
import { codePoints, split } from '../values/text.js';
import { TimeValue } from '../values/time.js';
import {
  Bag,
  Callable,
  Dict,
  numeric,
  Sequence,
  Undefined,
  UNDEFINED,
  wrongType,
  type Value,
  type World,
} from '../values/value.js';
import { braceFormat } from './brace-format.js';
import { LIST_METHODS, MAP_METHODS, TUPLE_METHODS } from './collections.js';
import { asCount, bind, unlessNone, type Builtin, type Optional } from './define.js';
import { STRING_METHODS } from './string-methods.js';
import { timeMember } from './time.js';

function method<Self>(methods: ReadonlyMap<string, Builtin<Self>>, name: string, self: Self): Optional {
  const builtin = methods.get(name);
  return builtin && bind(name, builtin, self);
}

const format: Builtin<string> = (self, args, named, world) =>
  braceFormat(self, args, named, { member: (value, name) => member(value, name, world), element });
const TEXT_METHODS = new Map(STRING_METHODS).set('format', format);

/** A method or attribute, never a key. */
export function member(value: Value, name: string, world: World): Optional {
  if (value instanceof Dict) return method(MAP_METHODS, name, value);
  if (typeof value === 'string') return method(TEXT_METHODS, name, value);
  if (Array.isArray(value)) return method(LIST_METHODS, name, value);
  if (value instanceof Bag) return value.attributes.get(name);
  if (value instanceof TimeValue) return timeMember(value, name, world);
  if (value instanceof Callable) return value.members?.get(name);
  if (!(value instanceof Sequence)) return undefined;
  const field = value.details.fields?.indexOf(name) ?? -1;
  return field === -1 ? method(TUPLE_METHODS, name, value.items) : value.items[field];
}

function indexable(value: Value): readonly Value[] | undefined {
  if (Array.isArray(value)) return value;
  return value instanceof Sequence && (value.kind === 'tuple' || value.kind === 'range') ? value.items : undefined;
}

/** A key or an index, never a method. */
export function element(value: Value, key: Value): Optional {
  if (value instanceof Dict) return Array.isArray(key) || key instanceof Dict ? undefined : value.get(key);
  const index = numeric(key);
  if (typeof index !== 'bigint') return undefined;
  return (typeof value === 'string' ? codePoints(value) : indexable(value))?.at(Number(index));
}

export function getAttribute(value: Value, name: string, world: World): Optional {
  const found = member(value, name, world);
  return found === undefined ? element(value, name) : found;
}

export function getItem(value: Value, key: Value, world: World): Optional {
  const found = element(value, key);
  return found === undefined && typeof key === 'string' ? member(value, key, world) : found;
}

export function getSlice(value: Value, parts: Value[]): Value {
  if (value instanceof Undefined) return value;
  const [start, stop, stride] = parts.map((part) => unlessNone(part, asCount));
  if (typeof value === 'string') return sliceText(value, [start, stop, stride]);
  const items = sliceList(indexable(value) ?? wrongType(value, 'a string or list to slice'), [start, stop, stride]);
  return value instanceof Sequence ? new Sequence(items, value.kind) : items;
}

/** Follows an `attribute=` argument such as `labels.disk` or `ports.0`. */
export function attributeReader(attribute: Optional, world: World, fallback: Value = null): (item: Value) => Value {
  const path =
    typeof attribute === 'string'
      ? split(attribute, '.').map((part) => (/^\d{1,18}$/.test(part) ? BigInt(part) : part))
      : (unlessNone(attribute, (key) => [key]) ?? []);
  return (item) => {
    step(0.5 + path.length);
    let value = item;
    for (const key of path) {
      const found = getItem(value, key, world);
      value = found === undefined ? UNDEFINED : found;
      if (fallback !== null && value instanceof Undefined) value = fallback;
    }
    return value;
  };
}
