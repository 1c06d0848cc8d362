import { existsSync } from 'node:fs';
import { expect, it } from 'vitest';
import { BENCHMARKS } from './rig/catalogue.js';
import { quantile, times } from './rig/figures.js';
import { tableOf } from './rig/table.js';

it('has a file for each benchmark', () => {
  expect(Object.keys(BENCHMARKS).filter((name) => !existsSync(new URL(`${name}.ts`, import.meta.url)))).toEqual([]);
});

it('holds each figure against the goal that its path ends with', () => {
  const figures = { on1: { ratio: 1.5, share: NaN }, on3: { ratio: 2.5, otherratio: 9, samples: [1] } };
  const table = tableOf(figures, [
    ['ratio', 'at most', 2],
    ['share', 'at least', 1],
  ]);
  expect(table.split('\n').map((line) => line.trim().replace(/ +/g, ' '))).toEqual([
    'on1.ratio 1.5 ok: at most 2',
    'on1.share NaN MISSED: at least 1',
    'on3.ratio 2.5 MISSED: at most 2',
    'on3.otherratio 9',
  ]);
});

it('takes quantiles by nearest rank', () => {
  const values = times(200, (index) => 200 - index);
  expect([0.5, 0.99, 1].map((fraction) => quantile(values, fraction))).toEqual([100, 198, 200]);
});
