// strftime as glibc has it, in English.

import { step } from '../budget.js';
import { floorDivide } from './numbers.js';
import { rewrite } from './text.js';
import { DAY, type DateTime, SECOND, digits } from './time.js';

export const WEEKDAYS = ['Monday', 'Tuesday', 'Wednesday', 'Thursday', 'Friday', 'Saturday', 'Sunday'];
export const MONTHS = 'January February March April May June July August September October November December'.split(
  ' ',
);

type Reading = DateTime['fields'];
type Numeral = readonly [value: number, width: number, fill?: string];

/** A week belongs to the year of its Thursday. */
const thursday = (t: Reading, moment: DateTime): Reading => moment.plus(BigInt(3 - t.weekday) * DAY).fields;

const DIRECTIVES: Readonly<Record<string, (t: Reading, moment: DateTime) => string | Numeral>> = {
  Y: (t) => [t.year, 1],
  C: (t) => [Math.floor(t.year / 100), 2],
  y: (t) => [t.year % 100, 2],
  m: (t) => [t.month, 2],
  d: (t) => [t.day, 2],
  e: (t) => [t.day, 2, ' '],
  H: (t) => [t.hour, 2],
  k: (t) => [t.hour, 2, ' '],
  I: (t) => [t.hour % 12 || 12, 2],
  l: (t) => [t.hour % 12 || 12, 2, ' '],
  M: (t) => [t.minute, 2],
  S: (t) => [t.second, 2],
  f: (t) => digits(t.microsecond, 6),
  j: (t) => [t.yearDay, 3],
  p: (t) => (t.hour < 12 ? 'AM' : 'PM'),
  P: (t) => (t.hour < 12 ? 'am' : 'pm'),
  a: (t) => WEEKDAYS[t.weekday]!.slice(0, 3),
  A: (t) => WEEKDAYS[t.weekday]!,
  b: (t) => MONTHS[t.month - 1]!.slice(0, 3),
  B: (t) => MONTHS[t.month - 1]!,
  u: (t) => [t.weekday + 1, 1],
  w: (t) => [(t.weekday + 1) % 7, 1],
  U: (t) => [Math.floor((t.yearDay + 6 - ((t.weekday + 1) % 7)) / 7), 2],
  W: (t) => [Math.floor((t.yearDay + 6 - t.weekday) / 7), 2],
  G: (t, moment) => [thursday(t, moment).year, 1],
  g: (t, moment) => [thursday(t, moment).year % 100, 2],
  V: (t, moment) => [Math.ceil(thursday(t, moment).yearDay / 7), 2],
  z: (_, { zone }) => zone?.offsetText.replaceAll(':', '') ?? '',
  Z: (_, { zone }) => zone?.toString() ?? '',
  // The C library reads the clock as local time and ignores the offset.
  s: (_, { wall }) => String(floorDivide(wall, SECOND)),
  n: () => '\n',
  t: () => '\t',
  '%': () => '%',
};

const SHORTHANDS: Readonly<Record<string, string>> = {
  F: '%Y-%m-%d',
  T: '%H:%M:%S',
  X: '%H:%M:%S',
  D: '%m/%d/%y',
  x: '%m/%d/%y',
  R: '%H:%M',
  r: '%I:%M:%S %p',
  c: '%a %b %e %H:%M:%S %Y',
  h: '%b',
};

const DIRECTIVE = /%([-_0^]?)([a-zA-Z%])/g;

export function strftime(moment: DateTime, format: string): string {
  const reading = moment.fields;
  return rewrite(format, DIRECTIVE, ([whole, flag, letter = '']) => {
    step(2);
    const shorthand = SHORTHANDS[letter];
    const part = shorthand ? strftime(moment, shorthand) : (DIRECTIVES[letter]?.(reading, moment) ?? whole);
    if (typeof part === 'string') return flag === '^' ? part.toUpperCase() : part;
    const [value, width, fill = '0'] = part;
    return String(value).padStart(flag === '-' ? 0 : width, flag === '_' ? ' ' : flag === '0' ? '0' : fill);
  });
}
