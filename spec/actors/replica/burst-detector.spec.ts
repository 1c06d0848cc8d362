import { describe, expect, it } from 'vitest';
import { BURST_CLAIMS, BURST_PATIENCE_MS, BurstDetector } from '../../../actors/replica/burst-detector.js';
import { digestClaim } from '../../../actors/replica/digests.js';
import { Names } from '../../../protocols/api/names.js';
import { ManualClock } from '../../../protocols/testing/manual-clock.js';

const names = new Names('poolboy');
const claim = (changes: object = {}): any => ({
  digest: digestClaim({ metadata: { name: 'a', namespace: 'team' }, spec: {}, ...changes } as any, names),
});
const [NEW, BOUND] = [claim(), claim({ status: { resourceHandle: { name: 'guid-a' } } })];

function watching() {
  const [clock, heard] = [new ManualClock(), [] as boolean[]];
  let listener;
  const burst = new BurstDetector({ subscribe: (given) => ((listener = given), () => undefined) }, clock);
  burst.subscribe((isOn) => heard.push(isOn));
  const change = (before, after, times = 1) => Array.from({ length: times }, () => listener({ before, after }));
  return { clock, heard, change };
}

describe('a rush', () => {
  it('lasts from the first bind of a crowd to the last', async () => {
    const { clock, heard, change } = watching();
    change(undefined, NEW, BURST_CLAIMS);
    expect(heard).toEqual([]);
    for (let bind = 1; bind < BURST_CLAIMS; bind++) {
      change(NEW, BOUND);
      await clock.advance(BURST_PATIENCE_MS - 1);
    }
    expect(heard).toEqual([true]);
    change(NEW, BOUND);
    expect([heard, clock.timers]).toEqual([[true, false], 0]);
  });

  it('is neither begun nor kept up by a steady stream', () => {
    const { heard, change } = watching();
    const stream = () => {
      for (let claims = 0; claims < 2 * BURST_CLAIMS; claims++) {
        change(undefined, NEW);
        change(NEW, BOUND);
      }
    };
    change(undefined, NEW, BURST_CLAIMS / 2);
    stream();
    expect(heard).toEqual([]);
    change(undefined, NEW, BURST_CLAIMS);
    change(NEW, BOUND, BURST_CLAIMS);
    stream();
    expect(heard).toEqual([true, false]);
  });

  it('ends when the crowd is stuck', async () => {
    const { clock, heard, change } = watching();
    change(undefined, NEW, 10 * BURST_CLAIMS);
    change(NEW, BOUND);
    await clock.advance(BURST_PATIENCE_MS);
    expect(heard).toEqual([true, false]);
  });

  it.each([
    ['wait for a stated reason', claim({ status: { approval: { state: 'pending' } } })],
    ['are ignored', claim({ metadata: { name: 'a', labels: { [names.keys.ignore]: '' } } })],
    ['are gone', undefined],
  ])('is not made by claims that %s', (_, idle) => {
    const { heard, change } = watching();
    change(undefined, NEW, 10 * BURST_CLAIMS + 1);
    change(NEW, idle, 10 * BURST_CLAIMS);
    change(NEW, BOUND);
    expect(heard).toEqual([]);
  });
});
