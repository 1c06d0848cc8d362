import { scan, step } from '../budget.js';
import { parseDuration } from '../durations.js';
import { fail } from '../errors.js';
import { checkSameAwareness } from './compare.js';
import { divideToEven, floorDivide, floorModulo, ratioOf, type Operator } from './numbers.js';
import { CalendarDate, DateTime, DAY, Delta, SECOND, Timestamp } from './time.js';
import { numeric, wrongType, type Value } from './value.js';

/** So many of a unit, to the nearest microsecond. */
export function microsIn(amount: bigint | number, unit: bigint): bigint {
  const [numerator, denominator] = ratioOf(amount);
  return divideToEven(numerator * unit, denominator);
}

export function parseInterval(text: string): Delta {
  step(20);
  scan(text.length * 4);
  return new Delta(microsIn(parseDuration(text) ?? fail('the text is not a time interval such as 4h or 1d12h'), 1000n));
}

export function addToTimestamp({ datetime }: Timestamp, amount: Value): Timestamp {
  const interval = typeof amount === 'string' ? parseInterval(amount) : amount;
  if (interval instanceof Delta) return new Timestamp(datetime.plus(interval.micros));
  const seconds = numeric(interval) ?? wrongType(interval, 'an interval to add to a timestamp');
  return new Timestamp(datetime.plus(microsIn(seconds, SECOND)));
}

/** Undefined if the operator does not apply to these types. */
export function timeArithmetic(operator: Operator, a: Value, b: Value): Value | undefined {
  step(4);
  if (a instanceof Timestamp) return operator === '+' ? addToTimestamp(a, b) : undefined;
  if (a instanceof Delta && b instanceof Delta) return withDeltas(operator, a.micros, b.micros);
  if (b instanceof Delta && (operator === '+' || operator === '-')) return shift(a, b, operator === '+' ? 1n : -1n);
  if (b instanceof Delta) return operator === '*' ? scale(operator, b, a) : undefined;
  if (a instanceof Delta) return operator === '+' ? shift(b, a, 1n) : scale(operator, a, b);
  if (operator !== '-') return undefined;
  if (!(a instanceof DateTime && b instanceof DateTime) && !(a instanceof CalendarDate && b instanceof CalendarDate))
    return undefined;
  checkSameAwareness(a, b);
  return new Delta(a.rank - b.rank);
}

function shift(moment: Value, by: Delta, sign: bigint): Value | undefined {
  if (moment instanceof DateTime) return moment.plus(sign * by.micros);
  return moment instanceof CalendarDate ? new CalendarDate(moment.midnight.plus(sign * by.days * DAY)) : undefined;
}

const divisor = (n: bigint): bigint => n || fail('division by zero');

function withDeltas(operator: Operator, a: bigint, b: bigint): Value | undefined {
  if (operator === '+') return new Delta(a + b);
  if (operator === '-') return new Delta(a - b);
  if (operator === '/') return Number(a) / Number(divisor(b));
  if (operator === '//') return floorDivide(a, divisor(b));
  return operator === '%' ? new Delta(floorModulo(a, divisor(b))) : undefined;
}

function scale(operator: Operator, { micros }: Delta, by: Value): Value | undefined {
  const n = numeric(by);
  if (n === undefined) return undefined;
  if (operator === '*') return new Delta(microsIn(n, micros));
  if (operator === '//' && typeof n === 'bigint') return new Delta(floorDivide(micros, divisor(n)));
  const [numerator, denominator] = ratioOf(n);
  return operator === '/' ? new Delta(divideToEven(micros * denominator, divisor(numerator))) : undefined;
}
