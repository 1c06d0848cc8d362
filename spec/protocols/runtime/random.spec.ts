import { expect, it } from 'vitest';
import { systemRandom } from '../../../protocols/runtime/random.js';

it('gives as many secret bytes as are asked for, and none twice', () => {
  const sizes = Array.from({ length: 1000 }, (_, index) => (index % 100 === 0 ? 5000 : 16 + (index % 7)));
  const drawn = sizes.map((size) => systemRandom.hex(size));
  expect(drawn.map(({ length }) => length / 2)).toEqual(sizes);
  expect(new Set(drawn.flatMap((text) => [text.slice(0, 16), text.slice(-16)])).size).toBe(2 * sizes.length);
});
