import { afterEach, describe, expect, it, vi } from 'vitest';
import { settlesWithin, sleep, systemClock } from '../../../protocols/runtime/clock.js';
import { ManualClock } from '../../../protocols/testing/manual-clock.js';
import { seededRandom } from '../../../protocols/runtime/random.js';

const DAY = 86_400_000;

describe('the system clock', () => {
  afterEach(() => vi.useRealTimers());

  it('R38 waits longer than one timer of Node can, and can be cancelled on the way', () => {
    vi.useFakeTimers();
    const [fires, cancelled] = [vi.fn(), vi.fn()];
    systemClock.after(30 * DAY, fires);
    const timer = systemClock.after(30 * DAY, cancelled);
    vi.advanceTimersByTime(30 * DAY - 1);
    timer.cancel();
    expect(fires).not.toHaveBeenCalled();
    vi.advanceTimersByTime(1);
    expect([fires.mock.calls.length, cancelled.mock.calls.length]).toEqual([1, 0]);
  });
});

describe('the manual clock', () => {
  it('fires timers in order, each at its own instant, and those of one instant as they were set', async () => {
    const [clock, random] = [new ManualClock(), seededRandom(1)];
    const timers = Array.from({ length: 200 }, (_, index) => [Math.floor(random.fraction() * 50), index]);
    const fired: number[][] = [];
    for (const [ms, index] of timers) clock.after(ms, () => fired.push([clock.monotonic(), index]));
    await clock.advance(50);
    expect(fired).toEqual(timers.toSorted(([a], [b]) => a - b));
  });

  it('keeps no timer of a sleep that was aborted or a wait that is over', async () => {
    const [clock, abort] = [new ManualClock(), new AbortController()];
    const slept = sleep(clock, DAY, abort.signal);
    abort.abort();
    await slept;
    expect(await settlesWithin(clock, DAY, Promise.reject(new Error('settled')))).toBe(true);
    expect(clock.timers).toBe(0);
  });
});
