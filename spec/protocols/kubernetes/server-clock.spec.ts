import { describe, expect, it } from 'vitest';
import { KubernetesClient } from '../../../protocols/kubernetes/client.js';
import { ServerClock } from '../../../protocols/kubernetes/server-clock.js';
import { seededRandom } from '../../../protocols/runtime/random.js';
import { MemoryApiServer } from '../../../protocols/testing/api/server.js';
import { ManualClock } from '../../../protocols/testing/manual-clock.js';
import { NAMESPACE } from './support.js';

const DAY = 86_400_000;

function setUp(errorMs: number) {
  const truth = new ManualClock('2031-04-09T09:00:00.400Z');
  const machine = { errorMs };
  const local = {
    now: () => truth.now() + machine.errorMs,
    monotonic: () => truth.monotonic() + 777,
    after: truth.after.bind(truth),
  };
  const logged: string[] = [];
  const note = (_: unknown, message: string) => void logged.push(message);
  let skew!: () => number;
  const runtime: any = {
    clock: local,
    random: seededRandom(1),
    log: { debug() {}, info: note, warn: note },
    metrics: {
      counter: () => ({ inc() {} }),
      histogram: () => ({ observe() {} }),
      gauge: ({ name }: any, read: any) => name.includes('skew') && (skew = () => read()[0][1]),
    },
  };
  const clock = new ServerClock(runtime);
  /** An answer from a server that is off by that much, which takes that long to come back. */
  const answer = async ({ offMs = 0, backMs = 5 } = {}) => {
    const sentAt = clock.monotonic();
    await truth.advance(5);
    const date = Math.floor((truth.now() + offMs) / 1000) * 1000;
    await truth.advance(backMs);
    clock.observe(date, sentAt);
  };
  return { truth, machine, runtime, clock, logged, answer, skew: () => skew(), error: () => clock.now() - truth.now() };
}

describe("the API server's time", () => {
  it.each([DAY, -DAY, 6500])('replaces a local clock that is off by %d ms, and says so once', async (errorMs) => {
    const { truth, answer, error, skew, logged } = setUp(errorMs);
    await answer();
    expect(error()).toSatisfy((ms: number) => ms <= 0 && ms > -1010);
    for (let count = 0; count < 20; count++) await truth.advance(130).then(() => answer());
    expect(error()).toSatisfy((ms: number) => ms <= 0 && ms > -150);
    expect(skew()).toBeCloseTo(errorMs / 1000, 0);
    expect(logged).toEqual([expect.stringContaining(errorMs > 0 ? 'ahead of' : 'behind')]);
  });

  it('keeps a local clock that agrees, to the millisecond', async () => {
    const { truth, answer, error, skew, logged } = setUp(0);
    for (let count = 0; count < 20; count++) {
      await truth.advance(333.3).then(() => answer());
      expect([error(), skew(), logged]).toEqual([0, 0, []]);
    }
  });

  it('ignores a jump of the local clock, and goes back to it when it is mended', async () => {
    const { machine, answer, error, skew, logged } = setUp(0);
    await answer();
    machine.errorMs = DAY;
    expect(error()).toBe(0);
    expect(skew()).toBeCloseTo(86_400, -1);
    await answer();
    expect(Math.abs(error())).toBeLessThan(1000);
    machine.errorMs = 0;
    await answer();
    expect([error(), logged[1]]).toEqual([0, expect.stringContaining('agrees')]);
  });

  it('learns nothing false from an answer that was held up', async () => {
    const right = setUp(0);
    await right.answer();
    await right.answer({ backMs: 40_000 });
    expect([right.error(), right.logged]).toEqual([0, []]);

    const ahead = setUp(20_000);
    await ahead.answer({ backMs: 40_000 });
    expect(ahead.error()).toBeLessThanOrEqual(0);
    await ahead.answer();
    expect(Math.abs(ahead.error())).toBeLessThan(1010);
  });

  it.each([DAY, -DAY])('outvotes one server of several that is off by %d ms, and reports it', async (offMs) => {
    const { truth, answer, error, skew, logged } = setUp(0);
    await answer({ offMs });
    for (let round = 0; round < 10; round++) {
      await answer();
      for (let count = 0; count < 4; count++) await truth.advance(60_000).then(() => answer({ offMs }));
      expect(error()).toBe(0);
    }
    expect(skew()).toBeCloseTo(-offMs / 1000, -1);
    expect(logged).toHaveLength(1);
  });

  it('goes by the earlier of two servers when the local clock is wrong too', async () => {
    const { answer, error } = setUp(3 * DAY);
    for (const offMs of [DAY, 0, DAY]) await answer({ offMs });
    expect(Math.abs(error())).toBeLessThan(1010);
  });

  it('follows a server whose clock is set forward, once it has insisted for five minutes', async () => {
    const { truth, answer, error } = setUp(0);
    await answer();
    await truth.advance(DAY);
    await answer({ offMs: DAY });
    expect(error()).toBe(0);
    await truth.advance(300_000);
    await answer({ offMs: DAY });
    expect(Math.abs(error() - DAY)).toBeLessThan(1010);
  });

  it('is set by the first answer to a client', async () => {
    const { truth, runtime, clock, error } = setUp(DAY);
    const server = new MemoryApiServer({ clock: truth, random: runtime.random });
    await new KubernetesClient(server.transport(), { ...runtime, clock }).list(NAMESPACE);
    expect(error()).toBe(-400);
  });
});
