import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { amountsProblem, readAmounts, writeAmounts } from '../../../protocols/quota/amounts.js';
import { add, formatQuantity, parseQuantity, subtract, type Quantity } from '../../../protocols/quota/quantity.js';

const q = (value: string | number) => parseQuantity(value) as Quantity;
const seeded = { seed: 3, numRuns: 500 };
const quantity = fc.record({
  nanos: fc
    .tuple(
      fc.bigInt(-5000n, 5000n),
      fc.constantFrom(1n, 10n ** 6n, 10n ** 9n),
      fc.constantFrom(1n, 1000n, 1024n, 2n ** 40n),
    )
    .map(([a, b, c]) => a * b * c),
  family: fc.constantFrom('decimal' as const, 'binary' as const, 'exponent' as const),
});

describe('quantities', () => {
  it.each([
    ['0.5', '500m'],
    [2000, '2k'],
    ['1.5Gi', '1536Mi'],
    ['0Gi', '0'],
    ['-0', '0'],
    ['+.5Ki', '512'],
    ['1.5Ki', '1536'],
    ['1.0005Ki', '1024512m'],
    ['1.', '1'],
    ['1E', '1E'],
    ['12E5', '1200e3'],
    ['1e0', '1'],
    ['0.0000000001', '1n'],
    ['1e-99999999999', '1e-9'],
    ['0e99999999999', '0'],
    ['-1500m', '-1500m'],
    ['9223372036854775807', '9223372036854775807'],
  ])('prints %s as %s (Q3, Q4)', (written, canonical) => {
    expect(formatQuantity(q(written))).toBe(canonical);
  });

  it.each(['', '.', 'Gi', '1gi', '1K', '1 ', '1e', '1e1.5', '1Ki3', '0x10', '1,5', '1\n', NaN, null, true, ['1']])(
    'refuses %j as malformed (Q3)',
    (written) => expect(parseQuantity(written)).toBe('is not a quantity'),
  );

  it('refuses what is enormous without working it out', () => {
    for (const text of ['8Ei', '9223372036854775808', `1e${'9'.repeat(60)}`])
      expect(parseQuantity(text)).toMatch(/2\^63-1/);
    expect(parseQuantity('1'.repeat(1e6))).toBe('is longer than 64 characters');
    expect(parseQuantity(2 ** 53)).toMatch(/write it as a string/);
  });

  it('keeps the family of the left operand, unless that is zero (Q4)', () => {
    expect(formatQuantity(subtract(q('2Gi'), q('640Mi')))).toBe('1408Mi');
    expect(formatQuantity(add(q('0'), q('1Gi')))).toBe('1Gi');
    expect(formatQuantity(add(q('1G'), q('1Gi')))).toBe('2073741824');
    expect(formatQuantity(add(q('0.1'), q('0.2')))).toBe('300m');
    expect(formatQuantity(add(q('9007199254740992'), q('1n')))).toBe('9007199254740992000000001n');
  });

  it('loses nothing in print, and prints no fraction (Q4)', () => {
    const survives = (value: Quantity) => {
      expect(q(formatQuantity(value)).nanos).toBe(value.nanos);
      expect(formatQuantity(value)).toMatch(/^(0|-?[1-9]\d*([numkMGTPE]|[KMGTPE]i|e-?\d+)?)$/);
    };
    fc.assert(fc.property(quantity, survives), seeded);
  });

  it('uses the largest suffix that loses nothing (Q4)', () => {
    const isLargest = (value: Quantity) => {
      const text = formatQuantity(value);
      const digits = BigInt(/^-?\d+/.exec(text)![0]);
      const isBinary =
        value.family === 'binary' && /\d$|i$/.test(text) && (digits ** 2n >= 1024n ** 2n || text.endsWith('i'));
      return digits === 0n || digits % (isBinary ? 1024n : 1000n) !== 0n;
    };
    fc.assert(fc.property(quantity, isLargest), seeded);
  });

  it('adds and subtracts exactly, through text (Q3)', () => {
    const undoes = (a: Quantity, b: Quantity) => subtract(q(formatQuantity(add(a, b))), b).nanos === a.nanos;
    fc.assert(fc.property(quantity, quantity, undoes), seeded);
  });

  it('never throws on any text', () => {
    const text = fc.string({ unit: fc.constantFrom(...'0123456789.+-eEKMinm'), maxLength: 12 });
    fc.assert(
      fc.property(text, (it) => void parseQuantity(it)),
      seeded,
    );
  });
});

describe('amounts', () => {
  it('treats every resource name as data (Q3)', () => {
    const list = JSON.parse('{"__proto__": "1", "constructor": "2", "cpu": "3", "requests.cpu": "4"}');
    expect(JSON.stringify(writeAmounts(readAmounts(list)))).toBe(JSON.stringify(list));
  });

  it('names the first bad amount, briefly (Q55)', () => {
    expect(amountsProblem('spec.claim', { cpu: 1, memory: '-1Gi' })).toBe('spec.claim[memory]: "-1Gi" is negative');
    expect(amountsProblem('spec.claim', { cpu: '9'.repeat(5000) })!.length).toBeLessThan(120);
  });
});
