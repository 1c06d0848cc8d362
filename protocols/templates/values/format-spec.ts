// Python's format specification: `>10`, `04d`, `,.2f`. Both `%` and `str.format` end here.

import { crawl, reserveString, step } from '../budget.js';
import { fail } from '../errors.js';
import { abs, exponentSuffix, fixed, printFloat, printInt, significant, toFloat } from './numbers.js';
import { toText } from './print.js';
import { strftime } from './strftime.js';
import { pad, strip, substring } from './text.js';
import { CalendarDate, DateTime } from './time.js';
import { aType, numeric, type Value } from './value.js';

export interface Spec {
  fill: string;
  align?: '<' | '>' | '^' | '=';
  sign?: string;
  alternate: boolean;
  width: number;
  grouping?: string;
  precision?: number;
  type: string;
}

const SPEC = /^(?:([^])?([<>^=]))?([-+ ])?(#)?(0)?([1-9]\d*|0+[1-9]\d{0,9}|0+)?([,_])?(?:\.(\d+))?([a-zA-Z%])?$/u;

export function formatValue(value: Value, text: string): string {
  if (text === '') return toText(value);
  if (value instanceof DateTime) return strftime(value, text);
  if (value instanceof CalendarDate) return strftime(value.midnight, text);
  crawl(text.length);
  step(4);
  const [, fill, align, sign, alternate, zero, width, grouping, precision, type = ''] =
    SPEC.exec(text) ?? fail('a format specification is not valid');
  const n = numeric(value);
  const spec: Spec = {
    fill: fill ?? zero ?? ' ',
    align: (align as Spec['align']) ?? (zero && n !== undefined ? '=' : undefined),
    sign,
    alternate: alternate !== undefined,
    width: Number(width ?? 0),
    grouping,
    precision: precision === undefined ? undefined : Number(precision),
    type,
  };
  if (typeof value === 'string' && /^s?$/.test(type) && !sign && !alternate && !grouping && align !== '=')
    return formatText(value, spec);
  if (typeof n === 'bigint' && /^[bcdnoxX]?$/.test(type)) {
    if (precision === undefined && (grouping !== ',' || /^d?$/.test(type))) return formatInt(n, spec);
  } else if (n !== undefined && /^[eEfFgGn%]?$/.test(type)) return formatFloat(toFloat(n), spec);
  return fail(`a format specification does not suit ${aType(value)}`);
}

export function formatText(text: string, { precision, width, fill, align = '<' }: Spec): string {
  return pad(precision === undefined ? text : substring(text, 0, precision), width, fill, align === '=' ? '>' : align);
}

const RADIX: Readonly<Record<string, number>> = { b: 2, o: 8, x: 16, X: 16 };

export function formatInt(n: bigint, spec: Spec): string {
  if (spec.type === 'c') return formatText(String.fromCodePoint(Number(n)), { align: '>', ...spec });
  const radix = RADIX[spec.type];
  const digits = pad(printInt(abs(n), radix), spec.precision ?? 0, '0', '>');
  const prefix = spec.alternate && radix ? `0${spec.type}` : '';
  return layOut(signOf(n < 0n, spec) + prefix, spec.type === 'X' ? digits.toUpperCase() : digits, '', spec);
}

export function formatFloat(n: number, spec: Spec): string {
  const size = Math.abs(spec.type === '%' ? n * 100 : n);
  let text = Number.isFinite(size) ? floatDigits(size, spec) : printFloat(size);
  if (/[EFG]/.test(spec.type)) text = text.toUpperCase();
  const whole = /^\d*/.exec(text)![0];
  const rest = text.slice(whole.length) + (spec.type === '%' ? '%' : '');
  return layOut(signOf(n < 0 || Object.is(n, -0), spec), whole, rest, spec);
}

function floatDigits(n: number, { type, precision, alternate }: Spec): string {
  if (type === '' && precision === undefined) return printFloat(n);
  const places = precision ?? 6;
  const point = (whole: string, fraction: string): string => (fraction || alternate ? `${whole}.${fraction}` : whole);
  if (/[fF%]/.test(type)) return fixed(n, places) + (alternate && places === 0 ? '.' : '');

  const scientific = type === 'e' || type === 'E';
  const count = scientific ? places + 1 : places || 1;
  const [digits, exponent] = significant(n, count);
  const tidy = (fraction: string): string => (scientific || alternate ? fraction : strip(fraction, '0', 'right'));
  if (scientific || exponent < -4 || exponent >= (type === '' ? count - 1 : count))
    return point(digits[0]!, tidy(digits.slice(1))) + exponentSuffix(exponent);
  if (exponent < 0) return point('0', tidy('0'.repeat(-exponent - 1) + digits));
  return point(digits.slice(0, exponent + 1), tidy(digits.slice(exponent + 1)) || (type === '' ? '0' : ''));
}

function signOf(negative: boolean, { sign }: Spec): string {
  return negative ? '-' : sign === '+' || sign === ' ' ? sign : '';
}

function layOut(prefix: string, digits: string, rest: string, spec: Spec): string {
  const { align = '>', fill, width, grouping } = spec;
  reserveString(width);
  const zeroWidth = align === '=' && fill === '0' ? width - prefix.length - rest.length : 0;
  const body = (grouping && digits ? group(digits, grouping, RADIX[spec.type] ? 4 : 3, zeroWidth) : digits) + rest;
  return align === '=' ? prefix + pad(body, width - prefix.length, fill, '>') : pad(prefix + body, width, fill, align);
}

/** Leading zeros that fill the width are grouped too. */
function group(digits: string, separator: string, size: number, width: number): string {
  const padded = digits.padStart(width - Math.floor((width - 1) / (size + 1)), '0');
  step(padded.length / size);
  let grouped = padded.slice(0, padded.length % size || size);
  for (let at = grouped.length; at < padded.length; at += size) grouped += separator + padded.slice(at, at + size);
  return grouped;
}
