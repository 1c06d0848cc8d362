import { describe, expect, it } from 'vitest';
import { arrivalsOf, longestSeconds, SHAPES } from '../../../bootstrap/load/scenario.js';
import { scenario } from './fixtures.js';

describe('arrivals', () => {
  it('are the same for one seed, and differ between seeds', () => {
    const of = (seed: number) => arrivalsOf(scenario({ shape: 'churn', seed }));
    expect(of(7)).toEqual(of(7));
    expect(of(7)).not.toEqual(of(8));
  });

  it.each(SHAPES)('of %s are in order, and over within the bound', (shape) => {
    const given = scenario({ shape, rate: 100 });
    const arrivals = arrivalsOf(given);
    const times = arrivals.map(({ atMs }) => atMs);
    expect(times).toEqual(times.toSorted((a, b) => a - b));
    const ends = arrivals.map(({ atMs, holdMs }) => atMs + (holdMs === Infinity ? 0 : holdMs));
    expect(Math.max(...ends) / 1000 + given.timeoutSeconds).toBeLessThanOrEqual(longestSeconds(given));
  });

  it('keep a steady rate, and a ramp makes a quarter of its claims in its first half', () => {
    const halves = (shape: string) => {
      const arrivals = arrivalsOf(scenario({ shape, rate: 1000, seconds: 20 }));
      const early = arrivals.filter(({ atMs }) => atMs < 10_000).length;
      return [early, arrivals.length - early].map((count) => Math.round(count / 500) * 500);
    };
    expect(halves('steady')).toEqual([10_000, 10_000]);
    expect(halves('ramp')).toEqual([2500, 7500]);
  });

  it.each([
    [{ rate: 10_000, seconds: 3600 }, 'at most 200000'],
    [{ rate: NaN }, 'rate must be from'],
    [{ shape: 'burst', count: 1e9 }, 'count must be from'],
    [{ seconds: '5' }, 'seconds must be from'],
    [{ shape: 'flood' }, 'must be one of'],
  ])('refuse %o', (changes, message) => expect(() => arrivalsOf(scenario(changes))).toThrow(message));
});
