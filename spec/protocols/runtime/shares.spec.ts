import { describe, expect, it } from 'vitest';
import { Limiter, STALLED_AFTER_MS, type Lane } from '../../../protocols/runtime/limiter.js';
import { ManualClock } from '../../../protocols/testing/manual-clock.js';

function shared() {
  const clock = new ManualClock();
  const limiter = new Limiter(32, 1, 8, { clock });
  const tickets: { release(): void }[] = [];
  /** Enters work that never ends. The result says how much of it has started. */
  const hang = (count: number, laneOf: (index: number) => Lane) => {
    let started = 0;
    for (let index = 0; index < count; index++) tickets.push(limiter.enter(laneOf(index), () => started++));
    return () => started;
  };
  return { clock, limiter, tickets, hang };
}

describe('shares of a limiter', () => {
  it.each<[string, (index: number) => Lane, number, Lane]>([
    ['a group in one flow', () => ({ flow: 'a', group: 'p', uses: ['k'] }), 12, { flow: 'a', group: 'q', uses: ['k'] }],
    ['the same, beside its other flows', () => ({ flow: 'a', group: 'p' }), 12, { flow: 'b', group: 'p' }],
    [
      'a group',
      (index) => ({ flow: `f${index}`, group: 'p', uses: ['k'] }),
      16,
      { flow: 'f0', group: 'q', uses: ['k'] },
    ],
    [
      'a flow',
      (index) => ({ flow: 'a', group: `g${index}`, uses: ['k'] }),
      16,
      { flow: 'b', group: 'g0', uses: ['k'] },
    ],
    ['a kind', (index) => ({ flow: `f${index}`, group: `g${index}`, uses: ['k'] }), 20, { flow: 'f0', uses: ['l'] }],
    [
      'urgent work',
      () => ({ flow: 'a', priority: 'urgent', uses: ['k'] }),
      16,
      { flow: 'b', priority: 'urgent', uses: ['k'] },
    ],
  ])('stops %s short of all slots, and lets its neighbour pass its queue', (_, laneOf, most, neighbour) => {
    const { hang } = shared();
    expect(hang(500, laneOf)()).toBe(most);
    expect(hang(1, () => neighbour)()).toBe(1);
  });

  it('leaves room after several strangers have hung, one after another', () => {
    const { hang } = shared();
    expect(['a', 'b', 'c', 'd'].map((flow) => hang(100, () => ({ flow }))())).toEqual([12, 6, 3, 2]);
  });

  it('does not hold back work without a flow', () => {
    expect(shared().hang(100, () => ({ uses: ['k'] }))()).toBe(24);
  });

  it('stops yielding to work that has stalled', async () => {
    const { clock, hang } = shared();
    hang(100, () => ({ flow: 'a' }));
    const refills = hang(5, (index) => ({ flow: `pool${index}`, priority: 'background' }));
    expect(refills()).toBe(1);
    await clock.advance(STALLED_AFTER_MS + 1);
    expect(refills()).toBe(5);
  });

  it('starts all that was held back as slots come free, and leaves no timer', async () => {
    const { clock, limiter, tickets, hang } = shared();
    let left = 200;
    const lanes = Array.from({ length: left }, (_, index) => ({ flow: `f${index % 3}`, group: `g${index % 2}` }));
    hang(1, () => lanes[0]!);
    await clock.advance(STALLED_AFTER_MS + 1);
    await Promise.all(lanes.map((lane) => limiter.run(lane, async () => left--)));
    tickets[0]!.release();
    expect([left, limiter.running, limiter.waiting, clock.timers]).toEqual([0, 0, 0, 0]);
  });
});
