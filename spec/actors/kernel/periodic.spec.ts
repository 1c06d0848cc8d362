import { expect, it } from 'vitest';
import { untilResync } from '../../../actors/kernel/object-actor.js';
import { seededRandom } from '../../../protocols/runtime/random.js';
import { ManualClock } from '../../../protocols/testing/manual-clock.js';

it.each([100, 5000, 60_000])(
  'O11 spreads passes every %i ms over a few beats, and none is late',
  async (intervalMs) => {
    const runtime = { clock: new ManualClock(), random: seededRandom(11) };
    const instants = new Set<number>();
    for (let object = 0; object < 500; object++) {
      await runtime.clock.advance(intervalMs / 10_000);
      const wait = untilResync(intervalMs, runtime);
      expect(wait).toBeLessThanOrEqual(intervalMs);
      expect(wait).toBeGreaterThanOrEqual(0.85 * intervalMs);
      instants.add(Math.round(runtime.clock.monotonic() + wait));
    }
    expect(instants.size).toBeGreaterThan(2);
    expect(instants.size).toBeLessThan(40);
  },
);
