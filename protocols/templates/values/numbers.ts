// Reading, rounding and printing numbers as Python does. JavaScript's toFixed sends exact halves up, Python to even.
import { crawl, currentLimits, reserveString, step } from '../budget.js';
import { fail } from '../errors.js';
import { strip } from './text.js';

export const abs = (n: bigint): bigint => (n < 0n ? -n : n);

export function floorDivide(a: bigint, b: bigint): bigint {
  const quotient = a / b;
  return a < 0n !== b < 0n && quotient * b !== a ? quotient - 1n : quotient;
}

export const floorModulo = (a: bigint, b: bigint): bigint => a - floorDivide(a, b) * b;

export function divideToEven(a: bigint, b: bigint): bigint {
  const quotient = floorDivide(a, b);
  const twice = abs(2n * (a - quotient * b));
  return twice > abs(b) || (twice === abs(b) && quotient % 2n !== 0n) ? quotient + 1n : quotient;
}

const SMALL = 1n << 64n;

/** An upper bound that is cheap for everyday numbers. */
export function roughBits(n: bigint): number {
  return n < SMALL && n > -SMALL ? 64 : n.toString(16).length * 4;
}

export function checkBits(bits: number): void {
  const { integerBits } = currentLimits();
  if (bits > integerBits) fail(`an integer would exceed the limit of ${integerBits} bits`);
}

export function checkedInt(n: bigint): bigint {
  const bits = roughBits(n);
  if (bits > 64) step(bits / 64);
  if (bits > currentLimits().integerBits) checkBits(abs(n).toString(2).length);
  return n;
}

export function printInt(n: bigint, radix = 10): string {
  const bits = roughBits(n);
  if (bits > 64) step(bits / 16);
  return n.toString(radix);
}

export function toFloat(n: bigint | number): number {
  const float = Number(n);
  return typeof n === 'bigint' && !Number.isFinite(float) ? fail('an integer is too large for a float') : float;
}

export function truncate(n: bigint | number): bigint {
  if (typeof n === 'bigint') return n;
  return Number.isFinite(n) ? BigInt(Math.trunc(n)) : fail('an infinite or undefined float is not an integer');
}

/** A finite number as an exact fraction. */
export function ratioOf(n: bigint | number): [numerator: bigint, denominator: bigint] {
  if (typeof n === 'bigint' || !Number.isFinite(n)) return [truncate(n), 1n];
  let scaled = n;
  let shift = 0;
  for (; !Number.isInteger(scaled); shift += 16) scaled *= 65_536;
  step(4 + shift / 16);
  return [BigInt(scaled), 1n << BigInt(shift)];
}

/** `n` times ten to the `places`, rounded exactly. */
function scaledToEven(n: bigint | number, places: number): bigint {
  const [numerator, denominator] = ratioOf(n);
  step(Math.abs(places) / 4);
  const power = 10n ** BigInt(Math.abs(places));
  return places < 0 ? divideToEven(numerator, denominator * power) : divideToEven(numerator * power, denominator);
}

/** A float has no non-zero decimal beyond this one. */
const LAST_PLACE = 1100;

export function round(n: bigint | number, places: number): bigint | number {
  if (typeof n === 'bigint') {
    if (places >= 0) return n;
    return -places > roughBits(n) ? 0n : checkedInt(scaledToEven(n, places) * 10n ** BigInt(-places));
  }
  if (!Number.isFinite(n) || n === 0 || places > LAST_PLACE) return n;
  const bounded = Math.max(places, -400);
  return Math.sign(n) * Number(`${scaledToEven(Math.abs(n), bounded)}e${-bounded}`);
}

/** A finite, non-negative float with this many decimals. */
export function fixed(n: number, places: number): string {
  reserveString(places);
  const exact = Math.min(places, LAST_PLACE);
  const digits = printInt(scaledToEven(n, exact)).padStart(exact + 1, '0');
  return places === 0 ? digits : `${digits.slice(0, -exact)}.${digits.slice(-exact)}${'0'.repeat(places - exact)}`;
}

/** The first `count` digits of a finite, non-negative float, and the power of ten of the first. */
export function significant(n: number, count: number): [digits: string, exponent: number] {
  reserveString(count);
  if (n === 0) return ['0'.repeat(count), 0];
  const exact = Math.min(count, LAST_PLACE);
  step(10);
  let exponent = Number(n.toExponential(30).split('e')[1]);
  const digits = printInt(scaledToEven(n, exact - 1 - exponent));
  if (digits.length > exact) exponent++;
  return [digits.slice(0, exact).padEnd(count, '0'), exponent];
}

export function exponentSuffix(exponent: number): string {
  return `e${exponent < 0 ? '-' : '+'}${String(Math.abs(exponent)).padStart(2, '0')}`;
}

export function printFloat(n: number): string {
  if (!Number.isFinite(n)) return Number.isNaN(n) ? 'nan' : n > 0 ? 'inf' : '-inf';
  if (n === 0) return Object.is(n, -0) ? '-0.0' : '0.0';
  step(2);
  if (Math.abs(n) >= 1e-4 && Math.abs(n) < 1e16) return Number.isInteger(n) ? `${n}.0` : String(n);
  const [digits, exponent] = n.toExponential().split('e');
  return digits + exponentSuffix(Number(exponent));
}

const PREFIXED_RADIX: Readonly<Record<string, number>> = { '0b': 2, '0o': 8, '0x': 16 };

/** Python's `int(text, radix)`; undefined where that fails. Radix 0 goes by the prefix. */
export function readInt(text: string, radix = 10): bigint | undefined {
  crawl(text.length);
  const signed = strip(text).toLowerCase();
  let digits = signed.replace(/^[+-]/, '');
  const prefixed = PREFIXED_RADIX[digits.slice(0, 2)];
  const base = radix || (prefixed ?? 10);
  if (prefixed === base) digits = digits.slice(digits[2] === '_' ? 3 : 2);
  if (base < 2 || base > 36 || !/^[\da-z_]+$/.test(digits) || /^_|__|_$/.test(digits)) return undefined;
  let total = 0n;
  for (const digit of digits) {
    if (digit === '_') continue;
    const amount = parseInt(digit, base);
    if (Number.isNaN(amount)) return undefined;
    step(0.5);
    total = total * BigInt(base) + BigInt(amount);
    if (total >= SMALL && total >> BigInt(currentLimits().integerBits) !== 0n) checkedInt(total);
  }
  return signed.startsWith('-') ? -total : total;
}

/** Python's `float(text)`; undefined where that fails. */
export function readFloat(text: string): number | undefined {
  crawl(text.length);
  const trimmed = strip(text).toLowerCase();
  if (/^[+-]?inf(?:inity)?$/.test(trimmed)) return trimmed.startsWith('-') ? -Infinity : Infinity;
  if (/^[+-]?nan$/.test(trimmed)) return NaN;
  if (/(?<!\d)_|_(?!\d)/.test(trimmed)) return undefined;
  if (trimmed.includes('_')) step(trimmed.length / 2);
  const plain = trimmed.replaceAll('_', '');
  return /^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?$/.test(plain) ? Number(plain) : undefined;
}

export type Operator = '+' | '-' | '*' | '/' | '//' | '%' | '**';
