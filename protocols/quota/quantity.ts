// Kubernetes quantities as exact integers of 10^-9 (Q3), printed as the API server prints them (Q4).

/** Which suffixes a quantity is printed with: `k`, `Ki` or `e3`. */
export type Family = 'decimal' | 'binary' | 'exponent';

export interface Quantity {
  readonly nanos: bigint;
  readonly family: Family;
}

/** Completes a sentence that begins with the text that was refused. */
export type QuantityProblem = string;

export const ZERO: Quantity = { nanos: 0n, family: 'decimal' };

const MILLI = 10n ** 6n;
const ONE = 10n ** 9n;
/** Kubernetes caps a quantity at 2^63-1. */
const MAX_NANOS = (2n ** 63n - 1n) * ONE;
const MAX_LENGTH = 64;
/** Past this, any number of MAX_LENGTH digits is too large or rounds to 1n, so no larger power is ever computed. */
const MAX_EXPONENT = 200;
const DECIMAL_SUFFIXES = ['n', 'u', 'm', '', 'k', 'M', 'G', 'T', 'P', 'E'];
const BINARY_SUFFIXES = ['', 'Ki', 'Mi', 'Gi', 'Ti', 'Pi', 'Ei'];
const SYNTAX = /^([+-]?)(?=\.?\d)(\d*)(?:\.(\d*))?(?:([KMGTPE]i)|[eE]([+-]?\d+)|([numkMGTPE]?))$/;

/** Anything finer than 10^-9 is rounded away from zero. */
export function parseQuantity(value: unknown): Quantity | QuantityProblem {
  if (typeof value !== 'string' && typeof value !== 'number') return 'is not a quantity';
  if (typeof value === 'number' && Math.abs(value) > Number.MAX_SAFE_INTEGER) {
    return 'is too large to be read exactly as a number; write it as a string';
  }
  const text = String(value);
  if (text.length > MAX_LENGTH) return `is longer than ${MAX_LENGTH} characters`;
  const match = SYNTAX.exec(text);
  if (!match) return 'is not a quantity';

  const [, sign, whole, fraction = '', binary, exponent, decimal = ''] = match;
  const written = exponent ? Number(exponent) : 3 * DECIMAL_SUFFIXES.indexOf(decimal) - 9;
  const power = Math.max(-MAX_EXPONENT, Math.min(MAX_EXPONENT, written)) + 9 - fraction.length;
  const digits = BigInt(whole + fraction) << BigInt(10 * BINARY_SUFFIXES.indexOf(binary ?? ''));
  const scale = 10n ** BigInt(Math.abs(power));
  const nanos = power >= 0 ? digits * scale : (digits + scale - 1n) / scale;
  if (nanos > MAX_NANOS) return 'is larger than 2^63-1';
  return { nanos: sign === '-' ? -nanos : nanos, family: binary ? 'binary' : exponent ? 'exponent' : 'decimal' };
}

export function formatQuantity({ nanos, family }: Quantity): string {
  if (nanos === 0n) return '0';
  if (nanos < 0n) return `-${formatQuantity({ nanos: -nanos, family })}`;
  if (family === 'binary' && nanos >= 1024n * ONE && nanos % ONE === 0n) {
    const [digits, steps] = divideOut(nanos / ONE, 1024n, BINARY_SUFFIXES.length - 1);
    return `${digits}${BINARY_SUFFIXES[steps]}`;
  }
  if (family === 'exponent') {
    const [digits, steps] = divideOut(nanos, 1000n, Infinity);
    return steps === 3 ? `${digits}` : `${digits}e${3 * steps - 9}`;
  }
  const [digits, steps] = divideOut(nanos, 1000n, DECIMAL_SUFFIXES.length - 1);
  return `${digits}${DECIMAL_SUFFIXES[steps]}`;
}

export function add(left: Quantity, right: Quantity): Quantity {
  return { nanos: left.nanos + right.nanos, family: left.nanos === 0n ? right.family : left.family };
}

export function subtract(left: Quantity, right: Quantity): Quantity {
  return add(left, { ...right, nanos: -right.nanos });
}

export function atLeastZero(quantity: Quantity): Quantity {
  return quantity.nanos < 0n ? ZERO : quantity;
}

/** The API server rounds the amounts of a ResourceQuota up to whole thousandths. */
export function roundUpToMilli({ nanos, family }: Quantity): Quantity {
  return { nanos: ((nanos + MILLI - 1n) / MILLI) * MILLI, family };
}

export function isWhole({ nanos }: Quantity): boolean {
  return nanos % ONE === 0n;
}

/** In base units, and rounded: for metrics, never for decisions. */
export function toNumber({ nanos }: Quantity): number {
  return Number(`${nanos}e-9`);
}

function divideOut(value: bigint, base: bigint, maxSteps: number): [digits: bigint, steps: number] {
  let steps = 0;
  for (; steps < maxSteps && value % base === 0n; steps++) value /= base;
  return [value, steps];
}
