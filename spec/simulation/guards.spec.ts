// The checker can fail: without any one guard of the binding protocol, a steered seed soon breaches an invariant.
import { describe, expect, it } from 'vitest';
import { runBatch } from './batch.js';
import { GUARDS } from './guards/guards.js';

/** Each is caught by about one seed in ten or better, so this many leave little room for bad luck. */
const MOST_SEEDS = 60;

describe.each(Object.entries(GUARDS))('without the guard %s', (steer, { breaks, scenario = 'claims' }) => {
  it(`a seed breaches ${breaks.source}, and passes with the guard in place`, { timeout: 180_000 }, async () => {
    const batch = { scenario, steer, from: 1, seeds: MOST_SEEDS };
    for await (const { seed, breaches } of runBatch({ ...batch, isSabotaged: true })) {
      if (!breaches.some((breach) => breaks.test(breach))) continue;
      const { value: intact } = await runBatch({ ...batch, from: seed }).next();
      return expect(intact.breaches).toEqual([]);
    }
    expect.fail(`${MOST_SEEDS} seeds did not notice. Has the guard moved, or does the steering miss it?`);
  });
});
