import { describe, expect, it, vi } from 'vitest';
import { Beats } from '../../../actors/kernel/beats.js';
import { ManualClock } from '../../../protocols/testing/manual-clock.js';

function setUp() {
  const clock = new ManualClock();
  const start = clock.monotonic();
  const beats = new Beats(clock, 1000);
  const repeat = (firstMs: number) => {
    const times: number[] = [];
    return { times, ...beats.repeat(firstMs, () => times.push(clock.monotonic() - start)) };
  };
  return { clock, beats, repeat };
}

describe('beats', () => {
  it('repeat each callback from its own first call, with one timer for those that fall together', async () => {
    const { clock, repeat } = setUp();
    const after = vi.spyOn(clock, 'after');
    const [a, b] = [repeat(250), repeat(500)];
    await clock.advance(300);
    const c = repeat(950);
    expect(after).toHaveBeenCalledTimes(3);
    await clock.advance(2000);
    expect([a.times, b.times, c.times]).toEqual([
      [250, 1250, 2250],
      [500, 1500],
      [1250, 2250],
    ]);
  });

  it('go on for the others when one cancels itself, and set no timer once all have', async () => {
    const { clock, beats, repeat } = setUp();
    const once = vi.fn(() => timer.cancel());
    const timer = beats.repeat(250, once);
    const other = repeat(250);
    await clock.advance(1250);
    other.cancel();
    const after = vi.spyOn(clock, 'after');
    await clock.advance(5000);
    expect([once.mock.calls.length, other.times, after.mock.calls.length]).toEqual([1, [250, 1250], 0]);

    const again = repeat(1000);
    other.cancel();
    await clock.advance(1000);
    expect(again.times).toEqual([7250]);
  });
});
