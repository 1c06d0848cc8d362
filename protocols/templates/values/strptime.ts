// Reading datetimes: Python's `strptime` and `fromisoformat`.

import { step } from '../budget.js';
import { fail } from '../errors.js';
import { MONTHS, WEEKDAYS } from './strftime.js';
import { DAY, DateTime, type Fields, SECOND, Zone } from './time.js';

const abbreviated = (names: string[]): string[] => names.map((name) => name.slice(0, 3));

const PATTERNS: Readonly<Record<string, string>> = {
  Y: '\\d{4}',
  y: '\\d\\d',
  m: '1[0-2]|0[1-9]|[1-9]',
  d: '3[01]|[12]\\d|0[1-9]|[1-9]| [1-9]',
  H: '2[0-3]|[01]\\d|\\d',
  I: '1[0-2]|0[1-9]|[1-9]',
  M: '[0-5]\\d|\\d',
  S: '6[01]|[0-5]\\d|\\d',
  f: '\\d{1,6}',
  j: '36[0-6]|3[0-5]\\d|[12]\\d\\d|0[1-9]\\d|00[1-9]|[1-9]\\d|0[1-9]|[1-9]',
  p: 'am|pm',
  a: abbreviated(WEEKDAYS).join('|'),
  A: WEEKDAYS.join('|'),
  b: abbreviated(MONTHS).join('|'),
  B: MONTHS.join('|'),
  z: '[+-]\\d\\d:?[0-5]\\d(?::?[0-5]\\d(?:\\.\\d{1,6})?)?|Z',
  Z: 'utc|gmt',
};

/** With each directive allowed once, this bounds the backtracking of the pattern that a format becomes. */
const LONGEST = 256;

function patternFor(format: string): RegExp {
  const seen = new Set<string>();
  const source = format.replace(/%[^]?|\s+|[^\w]/g, (part) => {
    if (part === '%%') return '%';
    if (!part.startsWith('%')) return part.trim() ? `\\${part}` : '\\s+';
    const letter = part.slice(1);
    if (!PATTERNS[letter] || seen.has(letter)) fail('the date format has an unknown or repeated directive');
    seen.add(letter);
    return `(?<${letter}>${PATTERNS[letter]})`;
  });
  return new RegExp(`^${source}`, 'i');
}

export function strptime(text: string, format: string): DateTime {
  if (text.length > LONGEST || format.length > LONGEST) fail(`a date or its format is over ${LONGEST} characters`);
  // A format that has not been seen before costs the compiling of a regular expression.
  step(100 + 15 * format.length);
  const match = patternFor(format).exec(text);
  if (match?.[0].length !== text.length || match.groups?.z === 'z') fail('the text does not match the date format');
  const { Y, y, m, b, B, d, H, I, p, M, S, f, j, z } = match.groups ?? {};

  const monthName = (B ?? b)?.toLowerCase();
  const fields: Fields = {
    year: Y ? Number(Y) : y ? Number(y) + (Number(y) <= 68 ? 2000 : 1900) : 1900,
    month: monthName ? MONTHS.findIndex((name) => name.toLowerCase().startsWith(monthName)) + 1 : Number(m ?? 1),
    day: Number(d ?? 1),
    hour: I ? (Number(I) % 12) + (p?.toLowerCase() === 'pm' ? 12 : 0) : Number(H ?? 0),
    minute: Number(M ?? 0),
    second: Number(S ?? 0),
    microsecond: microsecondsOf(f),
  };
  const zone = zoneOf(z);
  return j
    ? DateTime.of({ ...fields, month: 1, day: 1 }, zone).plus((BigInt(j) - 1n) * DAY)
    : DateTime.of(fields, zone);
}

const microsecondsOf = (fraction = ''): number => Number(fraction.slice(0, 6).padEnd(6, '0'));

function zoneOf(text: string | undefined): Zone | undefined {
  if (text === undefined) return undefined;
  const [clock = '', fraction] = text.slice(1).replaceAll(':', '').split('.');
  const part = (at: number): number => Number(clock.slice(at, at + 2));
  const offset = BigInt(part(0) * 3600 + part(2) * 60 + part(4)) * SECOND + BigInt(microsecondsOf(fraction));
  return new Zone(text.startsWith('-') ? -offset : offset);
}

const ISO_DATE = /^(\d{4})(-?)(?:(\d\d)\2(\d\d)|W(\d\d)(?:\2([1-7]))?)(?:[^](.+))?$/;
const ISO_TIME = /^(\d\d)(?:(:?)(\d\d)(?:\2(\d\d)(?:[.,](\d+))?)?)?(Z|[+-]\d\d(?::?\d\d(?::?\d\d(?:\.\d+)?)?)?)?$/;

export function fromIsoFormat(text: string): DateTime {
  step(20);
  const date = text.length > LONGEST ? null : ISO_DATE.exec(text);
  const time = ISO_TIME.exec(date?.[7] ?? '00');
  if (!date || !time) fail('the text is not an ISO 8601 date');
  const [, year, , month = 1, day = 4, week, weekday = 1] = date;
  const [, hour, , minute = 0, second = 0, fraction, offset] = time;
  const moment = DateTime.of(
    {
      year: Number(year),
      month: Number(month),
      day: Number(day),
      hour: Number(hour),
      minute: Number(minute),
      second: Number(second),
      microsecond: microsecondsOf(fraction),
    },
    zoneOf(offset),
  );
  if (week === undefined) return moment;
  // The fourth of January is always in week one.
  const thursday = moment.plus(BigInt((Number(week) - 1) * 7 + 3 - moment.fields.weekday) * DAY);
  if (thursday.fields.year !== Number(year)) fail('there is no such week');
  return thursday.plus(BigInt(Number(weekday) - 4) * DAY);
}
