// What can follow `is`.

import { step } from '../budget.js';
import { calculate } from '../values/arithmetic.js';
import { COMPARISONS, type Comparison, equals } from '../values/compare.js';
import { toText } from '../values/print.js';
import { Dict, Sequence, Undefined, type Value, numeric } from '../values/value.js';
import { type Builtin, define, table } from './define.js';

const is = (test: (value: Value) => boolean): Builtin => define('', test);

const compares = (operator: Comparison): Builtin =>
  define(operator === 'in' ? 'seq' : 'other /', (value, [other = null]) => COMPARISONS[operator](value, other));

const isIterable = (value: Value): boolean =>
  typeof value === 'string' || [Array, Dict, Sequence, Undefined].some((type) => value instanceof type);

const hasOnly = (wanted: RegExp, unwanted: RegExp): Builtin =>
  is((value) => {
    const text = toText(value);
    step(text.length / 4);
    return wanted.test(text) && !unwanted.test(text);
  });

export const TESTS = table<Builtin>({
  defined: is((value) => !(value instanceof Undefined)),
  undefined: is((value) => value instanceof Undefined),
  none: is((value) => value === null),
  boolean: is((value) => typeof value === 'boolean'),
  true: is((value) => value === true),
  false: is((value) => value === false),
  integer: is((value) => typeof value === 'bigint'),
  float: is((value) => typeof value === 'number'),
  number: is((value) => numeric(value) !== undefined),
  string: is((value) => typeof value === 'string'),
  mapping: is((value) => value instanceof Dict),
  sequence: is((value) => isIterable(value) && !(value instanceof Sequence && value.kind.startsWith('dict'))),
  iterable: is(isIterable),
  odd: is((value) => equals(calculate('%', value, 2n), 1n)),
  even: is((value) => equals(calculate('%', value, 2n), 0n)),
  divisibleby: define('num', (value, [divisor = null]) => equals(calculate('%', value, divisor), 0n)),
  lower: hasOnly(/\p{Lowercase}/u, /[\p{Uppercase}\p{Lt}]/u),
  upper: hasOnly(/\p{Uppercase}/u, /[\p{Lowercase}\p{Lt}]/u),
  sameas: define('other', (value, [other = null]) =>
    typeof value === 'string' ? equals(value, other) : value === other && !(value instanceof Undefined),
  ),
  in: compares('in'),
  '==': compares('=='),
  eq: compares('=='),
  equalto: compares('=='),
  '!=': compares('!='),
  ne: compares('!='),
  '<': compares('<'),
  lt: compares('<'),
  lessthan: compares('<'),
  '<=': compares('<='),
  le: compares('<='),
  '>': compares('>'),
  gt: compares('>'),
  greaterthan: compares('>'),
  '>=': compares('>='),
  ge: compares('>='),
});
