import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { canonicalDuration, parseDuration, singleUnitDuration } from '../../../protocols/templates/durations.js';

const seeded = { seed: 20310314, numRuns: 500 };
const HOUR = 3_600_000;

describe('parseDuration', () => {
  it.each([
    ['4H', 14_400],
    ['1 day', 86_400],
    ['1d12h', 129_600],
    ['1 week, 2 days / 3 hrs', 788_400],
    ['- 1.5h 30s', -5430],
    ['+.5m', 30],
    ['0.01m', 0],
    ['-0s', 0],
    ['0.01m 2.5s', 3.1],
    ['1w 1d 1:00:01.5', 694_801.5],
    ['1 day, 0:00:00', 86_400],
    ['99:59', 5999],
    ['1:02:03:04', 93_784],
    [':05', 5],
  ])('reads %j', (text, seconds) => expect(parseDuration(text)).toBe(seconds * 1000));

  it.each(['', ' ', '-', '30', '1h30', '1m1h', '1h1h', '1y', '1mo', '5ms', 'P1D', '1.2.3h', '1s,', '100:00', '1:2'])(
    'refuses %j',
    (text) => expect(parseDuration(text)).toBeUndefined(),
  );

  it('refuses a clock after hours, and what is too long or too large', () => {
    for (const text of ['1h 1:00:00', '1d 2:30', `${'9'.repeat(20)}d`, `1${' '.repeat(1e6)}h`])
      expect(parseDuration(text)).toBeUndefined();
  });

  it('adds up any descending units, however they are spelled and separated', () => {
    const unit = (size, ...names) =>
      fc.option(fc.tuple(fc.nat(999), fc.constantFrom(...names), fc.constant(size)), { nil: undefined });
    const units = fc.tuple(
      unit(604_800, 'w', 'WK', ' weeks'),
      unit(86_400, 'd', 'dys', ' Day'),
      unit(3600, 'H', 'hr', ' hours'),
      unit(60, 'm', 'mins', ' minute'),
      unit(1, 's', 'sec', ' seconds'),
    );
    const property = fc.property(units, fc.constantFrom('', ' ', ', ', ' / '), (all, separator) => {
      const parts = all.filter(Boolean);
      const total = parts.reduce((sum, [count, , size]) => sum + count * size * 1000, 0);
      const text = parts.map(([count, name]) => count + name).join(separator);
      expect(parseDuration(text)).toBe(parts.length > 0 ? total : undefined);
    });
    fc.assert(property, seeded);
  });

  it('gives a finite number or undefined for any text', () => {
    const text = fc.string({ unit: fc.constantFrom(...'0159.:,/ +-wdhms'), maxLength: 12 });
    fc.assert(
      fc.property(text, (each) => Number.isFinite(parseDuration(each) ?? 0)),
      seeded,
    );
  });
});

describe('writing durations', () => {
  it('O5 lists the non-zero days, hours, minutes and seconds', () => {
    expect([30 * HOUR, 168 * HOUR + 1000, 0, -HOUR].map(canonicalDuration)).toEqual(['1d6h', '7d1s', '0s', '-1h']);
  });

  it('C36 uses the largest unit that divides', () => {
    expect([30 * HOUR, 48 * HOUR, 1.5 * HOUR, 61_000, 0].map(singleUnitDuration)).toEqual([
      '30h',
      '2d',
      '90m',
      '61s',
      '0s',
    ]);
  });

  it('reads back what it wrote', () => {
    const property = fc.property(fc.integer(), fc.constantFrom(1, 60, 3600), (count, unit) => {
      const milliseconds = count * unit * 1000;
      expect(parseDuration(canonicalDuration(milliseconds))).toBe(milliseconds);
      expect(parseDuration(singleUnitDuration(milliseconds))).toBe(milliseconds);
    });
    fc.assert(property, seeded);
  });
});
