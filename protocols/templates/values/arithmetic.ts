import { reserveList, reserveString, step } from '../budget.js';
import { fail } from '../errors.js';
import {
  abs,
  checkBits,
  checkedInt,
  floorDivide,
  floorModulo,
  ratioOf,
  roughBits,
  toFloat,
  type Operator,
} from './numbers.js';
import { percentFormat } from './percent-format.js';
import { repeat } from './text.js';
import { timeArithmetic } from './time-arithmetic.js';
import { Delta, TimeValue } from './time.js';
import { aType, isTuple, numeric, Sequence, Undefined, wrongType, type Value } from './value.js';

export function calculate(operator: Operator, a: Value, b: Value): Value {
  const [x, y] = [numeric(a), numeric(b)];
  if (x !== undefined && y !== undefined) {
    if (Number(y) === 0 && (operator === '/' || operator === '//' || operator === '%')) fail('division by zero');
    return typeof x === 'bigint' && typeof y === 'bigint'
      ? withInts(operator, x, y)
      : withFloats(operator, toFloat(x), toFloat(y));
  }
  if (operator === '%' && typeof a === 'string') return percentFormat(a, b);
  for (const side of [a, b]) if (side instanceof Undefined) side.fail();

  let result: Value | undefined;
  if (a instanceof TimeValue || b instanceof TimeValue) result = timeArithmetic(operator, a, b);
  else if (operator === '+') result = concatenate(a, b);
  else if (operator === '*' && typeof y === 'bigint') result = multiply(a, Number(y));
  else if (operator === '*' && typeof x === 'bigint') result = multiply(b, Number(x));
  return result ?? fail(`cannot apply '${operator}' to ${aType(a)} and ${aType(b)}`);
}

export function applySign(sign: '+' | '-', value: Value): Value {
  if (value instanceof Delta) return sign === '-' ? new Delta(-value.micros) : value;
  const n = numeric(value) ?? wrongType(value, `a number after '${sign}'`);
  return sign === '-' ? -n : n;
}

function withInts(operator: Operator, a: bigint, b: bigint): Value {
  const bits = Math.max(roughBits(a), roughBits(b));
  if (bits > 64) step(bits / 64);
  switch (operator) {
    case '+':
      return checkedInt(a + b);
    case '-':
      return checkedInt(a - b);
    case '*':
      return checkedInt(a * b);
    case '/':
      return divideInts(a, b);
    case '//':
      return floorDivide(a, b);
    case '%':
      return floorModulo(a, b);
    case '**':
      if (b < 0n) return withFloats('**', toFloat(a), toFloat(b));
      if (abs(a) <= 1n) return b === 0n ? 1n : a ** (2n - (b % 2n));
      checkBits((abs(a).toString(2).length - 1) * Number(b));
      return checkedInt(a ** b);
  }
}

/** Correctly rounded, also where the operands are too large to be floats. */
export function divideInts(a: bigint, b: bigint): number {
  if (a === 0n || (Number.isSafeInteger(Number(a)) && Number.isSafeInteger(Number(b)))) return Number(a) / Number(b);
  step(10);
  const shift = 72 + 4 * (abs(b).toString(16).length - abs(a).toString(16).length);
  const [top, bottom] = shift > 0 ? [abs(a) << BigInt(shift), abs(b)] : [abs(a), abs(b) << BigInt(-shift)];
  const quotient = Number((top / bottom) | (top % bottom === 0n ? 0n : 1n)) / 2 ** 72 / 2 ** (shift - 72);
  if (!Number.isFinite(quotient)) fail('a quotient is too large for a float');
  return a < 0n === b < 0n ? quotient : -quotient;
}

function withFloats(operator: Operator, a: number, b: number): number {
  switch (operator) {
    case '+':
      return a + b;
    case '-':
      return a - b;
    case '*':
      return a * b;
    case '/':
      return a / b;
    case '//':
      return Math.round((a - floatModulo(a, b)) / b) || 0 * (a / b);
    case '%':
      return floatModulo(a, b);
    case '**': {
      const power = a === 1 ? 1 : floatPower(a, b);
      if (Number.isFinite(power) || !Number.isFinite(a) || !Number.isFinite(b)) return power;
      return fail(a === 0 ? 'division by zero' : 'a power is too large or not a real number');
    }
  }
}

/** V8's `**` can be wrong in the last digit, which shows in `10 ** -5`. Everyday powers are worked out exactly. */
function floatPower(a: number, b: number): number {
  const estimate = a ** b;
  if (!Number.isInteger(b) || Math.abs(b) > 400 || !(Math.abs(estimate) > 1e-280 && Math.abs(estimate) < 1e280))
    return b === 0.5 && a > 0 ? Math.sqrt(a) : estimate;
  if (b === 0) return 1;
  step(2 * Math.abs(b));
  const [top, bottom] = ratioOf(a).map((part) => part ** BigInt(Math.abs(b))) as [bigint, bigint];
  return b > 0 ? divideInts(top, bottom) : divideInts(bottom, top);
}

function floatModulo(a: number, b: number): number {
  // The remainder is found bit by bit, so operands far apart in size cost more.
  if (Math.abs(a / b) > 2 ** 64) step(30);
  const rest = a % b;
  if (rest === 0) return b < 0 ? -0 : 0;
  return rest < 0 === b < 0 ? rest : rest + b;
}

function concatenate(a: Value, b: Value): Value | undefined {
  if (typeof a === 'string' && typeof b === 'string') {
    reserveString(a.length + b.length);
    return a + b;
  }
  if (isTuple(a) && isTuple(b)) return new Sequence(joinLists(a.items, b.items));
  return Array.isArray(a) && Array.isArray(b) ? joinLists(a, b) : undefined;
}

function joinLists(a: readonly Value[], b: readonly Value[]): Value[] {
  reserveList(a.length + b.length);
  return [...a, ...b];
}

function multiply(value: Value, times: number): Value | undefined {
  if (typeof value === 'string') return repeat(value, times);
  if (isTuple(value)) return new Sequence(repeatList(value.items, times));
  return Array.isArray(value) ? repeatList(value, times) : undefined;
}

function repeatList(items: readonly Value[], times: number): Value[] {
  const length = times > 0 && items.length > 0 ? items.length * times : 0;
  reserveList(length);
  return Array.from({ length }, (_, i) => items[i % items.length]!);
}
