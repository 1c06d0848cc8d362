// The table of filters, with those that call other filters and tests by name.

import { step } from '../budget.js';
import { fail } from '../errors.js';
import { calculate } from '../values/arithmetic.js';
import { escapeUnit, writeJson } from '../values/json.js';
import { abs, round, truncate } from '../values/numbers.js';
import { listOf } from '../values/sequences.js';
import { repeat, rewrite } from '../values/text.js';
import { Delta } from '../values/time.js';
import { isTrue, Undefined, type Value } from '../values/value.js';
import { attributeReader } from './access.js';
import {
  asCount,
  asFlag,
  asNumber,
  asString,
  define,
  table,
  unlessNone,
  type Builtin,
  type Optional,
} from './define.js';
import { LIST_FILTERS } from './list-filters.js';
import { search } from './query/search.js';
import { TESTS } from './tests.js';
import { TEXT_FILTERS } from './text-filters.js';

/** The name may have come from data, so the message leaves it out. */
function byName(builtins: ReadonlyMap<string, Builtin>, name: Optional, kind: string): Builtin {
  return builtins.get(asString(name)) ?? fail(`an argument names an unknown ${kind}`);
}

const readAttribute = define('attribute default?', (items, [attribute, fallback], world) =>
  listOf(items).map(attributeReader(attribute, world, fallback)),
);

const map: Builtin = (value, args, named, world) => {
  if (!isTrue(value)) return [];
  if (args.length === 0) return readAttribute(value, args, named, world);
  const [name, ...rest] = args;
  const filter = byName(FILTERS, name, 'filter');
  return listOf(value).map((item) => {
    step(2 + rest.length + named.size);
    return filter(item, rest, named, world);
  });
};

function selector(keep: boolean, byAttribute: boolean): Builtin {
  return (value, args, named, world) => {
    if (!isTrue(value)) return [];
    if (byAttribute && args.length === 0) fail("the argument 'attribute' is missing");
    const read = attributeReader(byAttribute ? args[0] : null, world);
    const [name, ...rest] = args.slice(byAttribute ? 1 : 0);
    const test = name === undefined ? isTrue : byName(TESTS, name, 'test');
    return listOf(value).filter((item) => {
      step(1 + rest.length + named.size);
      return test(read(item), rest, named, world) === keep;
    });
  };
}

const fallBack = define('default_value? boolean?', (value, [fallback = '', whenFalse]) =>
  value instanceof Undefined || (asFlag(whenFalse) && !isTrue(value)) ? fallback : value,
);

const toJson = define('', (value) => writeJson(value));

const indentOf = (width: Value): string => (typeof width === 'string' ? width : repeat(' ', asCount(width)));

export const FILTERS: ReadonlyMap<string, Builtin> = table({
  ...TEXT_FILTERS,
  ...LIST_FILTERS,
  default: fallBack,
  d: fallBack,
  map,
  select: selector(true, false),
  reject: selector(false, false),
  selectattr: selector(true, true),
  rejectattr: selector(false, true),
  abs: define('', (value) => {
    if (value instanceof Delta) return new Delta(abs(value.micros));
    const n = asNumber(value);
    return typeof n === 'bigint' ? abs(n) : Math.abs(n);
  }),
  round: define('precision? method?', (value, [precision = 0n, method = 'common']) => {
    if (method === 'common')
      return precision === null ? truncate(round(asNumber(value), 0)) : round(asNumber(value), asCount(precision));
    if (method !== 'ceil' && method !== 'floor') fail("round takes the method 'common', 'ceil' or 'floor'");
    const scale = calculate('**', 10n, precision);
    const scaled = asNumber(calculate('*', asNumber(value), scale));
    return calculate('/', typeof scaled === 'bigint' ? scaled : truncate(Math[method](scaled)), scale);
  }),
  object: toJson,
  to_json: toJson,
  tojson: define('indent?', (value, [indent]) => {
    const json = writeJson(value, { sortKeys: true, indent: unlessNone(indent, indentOf) });
    return rewrite(json, /[<>&']/g, ([character]) => escapeUnit(character));
  }),
  json_query: define('query', (value, [query]) => search(value, asString(query))),
});
