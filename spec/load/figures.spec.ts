import { expect, it } from 'vitest';
import { mediansOf } from './rig/figures.js';

it('takes the median of each figure by itself, and keeps the mark of a run that failed', () => {
  const run = (ratio: number, writes: number) => ({ on1: { ratio, cost: { writes } }, unit: 'ms' });
  expect(mediansOf([run(9, 5), { failed: true }, run(1, 7), run(2, 4)])).toEqual({ ...run(2, 5), failed: true });
});
