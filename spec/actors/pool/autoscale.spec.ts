import { describe, expect, it } from 'vitest';
import { resized, UNUSED, withClaim, withReadyHandle } from '../../../actors/rules/pool/autoscale.js';
import { replay } from '../../load/autoscale/replay.js';
import { START, STANDARD, weekOf } from '../../load/autoscale/week.js';
import { DAY, HOUR, MINUTE } from '../../support/world.js';
import { NAMING_POOL, PROVIDER, Stock } from './stock.js';

describe('the size that autoscale chooses', () => {
  const settings = { maxAvailable: 10_000, targetHitRate: 0.95 };

  /** The size after each of a day's evenly spaced claims. */
  function sizes(perHour: number, readyMs: number, given = settings, hours = 24) {
    let state = withReadyHandle(UNUSED, readyMs);
    return Array.from({ length: hours * perHour }, (_, index) => {
      const at = START + (index * HOUR) / perHour;
      state = resized(withClaim(resized(state, given, at), given, { at, isHit: true }), given, at);
      return state.size;
    });
  }

  it('covers the claims of one time to ready, with some to spare', () => {
    for (const [perHour, minutes] of [
      [6, 20],
      [60, 20],
      [60, 5],
      [2500, 20],
    ] as const) {
      const size = sizes(perHour, minutes * MINUTE, settings, 2).at(-1)!;
      const mean = (perHour * minutes) / 60;
      expect(size).toBeGreaterThan(mean);
      expect(size).toBeLessThan(1.1 * mean + 6 * Math.sqrt(mean));
    }
  });

  it('grows with the target, and stops at its ceiling', () => {
    const last = (change: object) => sizes(30, 20 * MINUTE, { ...settings, ...change }).at(-1)!;
    expect(last({ targetHitRate: 0.99 })).toBeGreaterThan(last({ targetHitRate: 0.8 }));
    expect(last({ maxAvailable: 3 })).toBe(3);
  });

  it('stands still under a steady load', () => {
    for (const perHour of [1, 4, 30]) expect(new Set(sizes(perHour, 20 * MINUTE).slice(12 * perHour)).size).toBe(1);
  });

  it('is not carried off by one stuck handle', () => {
    expect(withReadyHandle(withReadyHandle(UNUSED, 10 * MINUTE), 3 * DAY).secondsToReady).toBeLessThan(1200);
  });

  it('meets its target over a week of office hours', () => {
    const { hits, claims } = replay({ autoscale: settings }, weekOf(7, { ...STANDARD, workshopClaims: 0 }));
    expect(hits / claims).toBeGreaterThan(0.94);
  });
});

describe('an autoscaled pool', () => {
  const open = (spec: object = {}) => Stock.open({ autoscale: { maxAvailable: 6 }, ...spec });

  async function burst(world: Stock, count: number, ...rest: object[]) {
    for (let index = 0; index < count; index++) await world.claim(`claim-${index}`, ...rest);
  }

  it('grows from nothing on a miss, measures the time to ready, and says why it has its size', async () => {
    const world = await open();
    expect(world.pool.status.autoscale).toEqual({ size: 0, message: 'No claim has arrived yet' });
    await world.claim('cold');
    await world.advance(20 * MINUTE);
    await world.finish();
    await burst(world, 8);
    const { autoscale, target } = await world.status();
    expect(autoscale).toMatchObject({ size: 6, secondsToReady: 1200 });
    expect(target).toMatchObject({
      size: 6,
      reason: 'Autoscale',
      message: expect.stringMatching(/^A hit rate of 95% needs .* claims an hour/),
    });
    expect(world.warm()).toHaveLength(6);
  });

  it('counts each claim once, and none that it could not have served', async () => {
    const world = await open({ maxTotal: 1 });
    await world.create('pool', 'warmer', { ...PROVIDER, maxTotal: 0, autoscale: { maxAvailable: 6 } });
    await world.claim('large', {}, { provider: { name: 'thing', parameterValues: { size: 2 } } });
    expect(world.pool.status.autoscale.arrivals).toBeUndefined();
    await burst(world, 2, NAMING_POOL);
    await world.delete(world.get('claim', 'claim-0'));
    await world.claim('cold');
    expect((await world.status()).autoscale.arrivals.sustained).toBe(3);
    expect(world.get('pool', 'warmer').status.autoscale.arrivals).toBeUndefined();
  });

  it('holds its size through a lull, then shrinks in a few steps to its minimum, and rests', async () => {
    const world = await open({ minAvailable: 1 });
    await burst(world, 10);
    await world.advance(10 * MINUTE);
    expect(world.warm()).toHaveLength(6);
    const writes = await world.writesDuring(() => world.advance(6 * HOUR));
    expect(writes.filter((write) => write.startsWith('create'))).toEqual([]);
    expect(writes.filter((write) => write.includes('resourcepools')).length).toBeLessThan(20);
    expect(world.warm()).toHaveLength(1);
    expect(await world.requestsDuring(() => world.advance(5 * MINUTE))).toEqual([]);
  });

  it('lets go of its last handle after a day without claims', () => {
    const settings = { maxAvailable: 5 };
    const used = { ...withClaim(UNUSED, settings, { at: START, isHit: true }), size: 1 };
    const after = (ms: number) => resized(resized(used, settings, START + ms), settings, START + ms + 3 * HOUR).size;
    expect([after(12 * HOUR), after(DAY)]).toEqual([1, 0]);
  });

  it('carries on after a handover as if there had been none', async () => {
    const statuses: unknown[] = [];
    for (const isHandedOver of [false, true]) {
      const world = await open();
      await burst(world, 4);
      await world.advance(MINUTE);
      if (isHandedOver) expect(await world.writesDuring(() => world.restart())).toEqual([]);
      await world.claim('last');
      statuses.push((await world.status()).autoscale);
    }
    expect(statuses[1]).toEqual(statuses[0]);
  });

  it('forgets all of it when autoscale is removed, and keeps the handles', async () => {
    const world = await open();
    await burst(world, 10);
    await world.edit({ autoscale: null });
    const { autoscale, target } = await world.status();
    expect([autoscale, target, world.warm().length]).toEqual([undefined, undefined, 6]);
  });
});
