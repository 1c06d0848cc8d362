import fc from 'fast-check';
import { expect, it } from 'vitest';
import { isAddress, newAddress, safeToken } from '../../../protocols/bus/names.js';
import { seededRandom } from '../../../protocols/runtime/random.js';

it('keeps a safe token, and keeps unsafe texts apart', () => {
  expect(safeToken('team-a')).toBe('team-a');
  const texts = ['a.b', 'a b', 'a-b', 'a_b', 'a*b', '', safeToken('a.b'), 'x'.repeat(300), 'x'.repeat(301)];
  expect(new Set(texts.map(safeToken)).size).toBe(texts.length);
});

it('makes an address of any name', () => {
  const name = fc.string({ unit: 'binary', maxLength: 300, size: 'max' });
  fc.assert(
    fc.property(name, (text) => isAddress(newAddress(text, seededRandom(1)))),
    { seed: 1 },
  );
});
