// Times here are virtual, so the limits are exact and do not depend on the machine.
import { describe, expect, it } from 'vitest';
import { describeGroup } from '../../../actors/sharding/describe.js';
import { Fleet } from '../../support/sharding/fleet.js';
import { SHARD_KEYS, isCovered, isSpread } from '../../support/sharding/replica.js';

async function threeAtRest(options = {}, seed = 1) {
  const fleet = new Fleet(seed);
  const [a, b, c] = await fleet.startThree(options);
  const shares = () => [a, b, c].map(({ owned }) => owned);
  const changes = () => [a, b, c].map(({ changes }) => changes);
  const timeToSpread = () => fleet.timeUntil(() => isSpread(fleet.live));
  return { fleet, clock: fleet.clock, network: fleet.network, a, b, c, shares, changes, timeToSpread };
}

describe('joining and leaving', () => {
  it('R60 divides the shards among replicas that start at one instant, and then rests', async () => {
    const { fleet, clock, a, changes } = await threeAtRest();
    expect([isSpread(fleet.live), fleet.overlaps, changes()]).toEqual([true, 0, [1, 1, 1]]);
    await clock.advance(120_000);
    expect(changes()).toEqual([1, 1, 1]);
    expect(a.runtime.lines.filter((line) => line.startsWith('warn'))).toEqual([]);
    const gauges = ['shards_owned', 'members', 'bus_connected'].map((name) => a.runtime.gauge(`poolkeeper_${name}`));
    expect(gauges).toEqual([a.owned.length, 3, 1]);
  });

  it('puts a joiner to work within a few round trips, and moves only its share', async () => {
    const { fleet, shares, timeToSpread } = await threeAtRest();
    const before = shares();
    const d = fleet.start('d');
    expect(await timeToSpread()).toBeLessThanOrEqual(50);
    expect(shares()).toEqual(before.map((shardKeys) => shardKeys.filter((shardKey) => !d.group.owns(shardKey))));
  });

  it('R61 hands over as soon as the leaver has drained, and not before', async () => {
    const { fleet, clock, a, b, timeToSpread } = await threeAtRest();
    a.drainMs = 400;
    let left = false;
    void a.leave().then(() => (left = true));
    expect(a.owned).toEqual([]);
    await clock.advance(399);
    expect([left, isCovered(fleet.live)]).toEqual([false, false]);
    expect(b.group.describe().members[0]).toMatchObject({ identity: 'a', state: 'leaving' });
    expect(await timeToSpread()).toBeLessThanOrEqual(25);
    expect([left, fleet.overlaps, b.group.describe().members.length]).toEqual([true, 0, 2]);
  });

  it('leaves no timer behind', async () => {
    const { clock, a, b, c } = await threeAtRest();
    await Promise.all([a.leave(), b.leave(), c.leave(), clock.advance(100)]);
    expect(clock.timers).toBe(0);
  });

  it('waits no longer than the deadline for an owner that never drains', async () => {
    const { fleet, a, timeToSpread } = await threeAtRest();
    a.drainMs = 1e9;
    fleet.start('d');
    expect(await timeToSpread()).toBeCloseTo(5025, -2);
  });

  it('waits no longer than the deadline for a peer that speaks but never answers', async () => {
    const { fleet, clock, network, timeToSpread } = await threeAtRest();
    const deaf = network.connect('deaf');
    const record = { identity: 'deaf', priority: -1, term: 1, sentAt: 0, owned: '0', draining: '0', paused: '0' };
    const beat = (serial: number) => {
      deaf.announce(JSON.stringify({ ...record, serial, seen: {}, fromALaterRelease: true }));
      clock.after(1000, () => beat(serial + 1));
    };
    beat(1);
    fleet.start('d');
    expect(await timeToSpread()).toBeCloseTo(5025, -2);
  });

  it('ignores and counts a record that it cannot read', async () => {
    const { clock, network, a, changes } = await threeAtRest();
    const stranger = network.connect('stranger');
    for (const text of ['{', '[]', '{"identity":"x"}']) stranger.announce(text);
    await clock.advance(100);
    expect([changes(), a.runtime.counts.get('poolkeeper_messages_refused_total{malformed}')]).toEqual([[1, 1, 1], 3]);
  });

  it('joins as fast without the roster if a member runs, and after listening if none does', async () => {
    const fleet = new Fleet();
    fleet.network.rosterAvailable = false;
    fleet.start('a');
    expect(await fleet.timeUntil(() => isSpread(fleet.live))).toBeCloseTo(3025, -2);
    fleet.start('b');
    expect(await fleet.timeUntil(() => isSpread(fleet.live))).toBeLessThanOrEqual(50);
  });

  it('waits for a starved member that only the roster names', async () => {
    const fleet = new Fleet();
    const a = fleet.start('a');
    await fleet.clock.advance(5000);
    a.freeze();
    const b = fleet.start('b');
    await fleet.clock.advance(1500);
    expect(b.owned).toEqual([]);
    a.thaw();
    expect(await fleet.timeUntil(() => isSpread([a, b]))).toBeLessThanOrEqual(50);
    expect(fleet.overlaps).toBe(0);
  });
});

describe('crashes', () => {
  it("R59 serves a dead member's shards about three seconds after its last word", async () => {
    const { a, timeToSpread } = await threeAtRest();
    a.crash();
    const ms = await timeToSpread();
    expect(ms).toBeGreaterThanOrEqual(2000);
    expect(ms).toBeLessThanOrEqual(3050);
  });

  it('lets a restarted process supersede the dead one, and moves no other shard', async () => {
    const { fleet, a, changes, timeToSpread } = await threeAtRest();
    const share = a.owned;
    a.crash();
    const again = fleet.start('a');
    expect(await timeToSpread()).toBeLessThanOrEqual(300);
    expect([again.owned, changes()]).toEqual([share, [1, 1, 1]]);
  });

  it('lets two live processes with one identity split its share', async () => {
    const { fleet, clock, a, timeToSpread } = await threeAtRest();
    const share = a.owned;
    const twin = fleet.start('a');
    expect(await timeToSpread()).toBeLessThanOrEqual(50);
    await clock.advance(60_000);
    expect([...a.owned, ...twin.owned].sort()).toEqual(share.sort());
    expect([a.changes, twin.changes, fleet.overlaps]).toEqual([2, 1, 0]);
    expect(a.runtime.lines.filter((line) => line.includes('has this identity'))).toHaveLength(1);
  });

  it('is hardly delayed by the records of members that died a while ago', async () => {
    const { fleet, clock, a, b, c, timeToSpread } = await threeAtRest();
    for (const replica of [a, b, c]) replica.crash();
    await clock.advance(4000);
    fleet.start('d');
    expect(await timeToSpread()).toBeLessThanOrEqual(300);
  });
});

describe('freezes', () => {
  it('takes starvation for death neither in the starved nor in its peers', async () => {
    const { fleet, clock, changes } = await threeAtRest();
    for (let round = 0; round < 60; round++) {
      const starved = fleet.live.filter(() => fleet.random.fraction() < 0.5);
      for (const replica of starved) replica.freeze();
      await clock.advance(fleet.random.fraction() * 1900);
      for (const replica of starved) replica.thaw();
      await clock.advance(10 + fleet.random.fraction() * 1000);
    }
    expect(changes()).toEqual([1, 1, 1]);
  });

  it('owns nothing on waking, before any timer fires, and takes only its own share back', async () => {
    const { fleet, clock, a, b, c, shares, timeToSpread } = await threeAtRest();
    const before = shares();
    a.freeze();
    await clock.advance(11_000);
    expect([a.owned, isCovered([b, c])]).toEqual([[], true]);
    const overlaps = fleet.overlaps;
    a.thaw();
    expect(a.owned).toEqual([]);
    expect(await timeToSpread()).toBeLessThanOrEqual(50);
    expect([shares(), fleet.overlaps]).toEqual([before, overlaps]);
    expect(a.runtime.lines.join()).not.toContain('counts as dead');
  });

  it('declares nobody dead after the whole machine was frozen', async () => {
    const { fleet, clock, shares, timeToSpread } = await threeAtRest();
    const before = shares();
    for (const replica of fleet.live) replica.freeze();
    await clock.advance(30_000);
    for (const replica of fleet.live) {
      replica.thaw();
      await clock.advance(300);
    }
    expect(await timeToSpread()).toBeLessThanOrEqual(1000);
    expect([shares(), fleet.overlaps]).toEqual([before, 0]);
  });

  it('goes back to its old share if the bus is unreachable on waking', async () => {
    const { fleet, clock, network, a } = await threeAtRest();
    const share = a.owned;
    a.freeze();
    network.down();
    await clock.advance(10_000);
    a.thaw();
    expect(await fleet.timeUntil(() => a.owned.length > 0)).toBe(3000);
    expect(a.owned).toEqual(share);
  });
});

describe('outages of the bus', () => {
  it.each([500, 2500, 60_000])('R60 moves nothing when the bus is gone for %i ms and comes back empty', async (ms) => {
    const { clock, network, a, changes } = await threeAtRest();
    network.down();
    network.wipe();
    await clock.advance(ms);
    expect([a.group.describe().bus, a.runtime.gauge('poolkeeper_bus_connected')]).toEqual(['disconnected', 0]);
    network.up();
    await clock.advance(10_000);
    expect([changes(), a.group.describe().bus]).toEqual([[1, 1, 1], 'connected']);
  });

  it('moves nothing when every connection goes silent without closing', async () => {
    const { clock, network, a, changes } = await threeAtRest();
    network.faults = { drop: 1 };
    await clock.advance(20_000);
    expect(a.group.describe().bus).toBe('disconnected');
    network.heal();
    await clock.advance(10_000);
    expect(changes()).toEqual([1, 1, 1]);
  });

  it.each(['crash', 'freeze'] as const)('takes over from a %s during the outage once it is over', async (fault) => {
    const { fleet, clock, network, a, b, c, changes } = await threeAtRest();
    network.down();
    network.wipe();
    a[fault]();
    await clock.advance(10_000);
    expect(changes()).toEqual([1, 1, 1]);
    network.up();
    expect(await fleet.timeUntil(() => isCovered([b, c]))).toBeLessThanOrEqual(1800);
  });

  it('says that it waits, and owns nothing, when it starts without the bus', async () => {
    const fleet = new Fleet();
    fleet.network.down();
    const a = fleet.start('a');
    await fleet.clock.advance(40_000);
    expect(a.group.describe()).toEqual({
      bus: 'disconnected',
      members: [{ identity: 'a', priority: 0, state: 'joining', shards: 0 }],
    });
    expect(a.runtime.lines.filter((line) => line.includes('owns nothing until'))).toHaveLength(2);
    fleet.network.up();
    expect(await fleet.timeUntil(() => isCovered([a]))).toBeLessThanOrEqual(1800);
  });

  it.each([1, 2, 3, 4, 5])('lets no newcomer grab everything from an empty roster, seed %i', async (seed) => {
    const { fleet, clock, network, a, timeToSpread } = await threeAtRest({}, seed);
    a.crash();
    network.down();
    network.wipe();
    fleet.start('a');
    await clock.advance(1500);
    network.up();
    fleet.start('d');
    expect(await timeToSpread()).toBeLessThanOrEqual(600);
    expect(fleet.overlaps).toBe(0);
  });

  it('R60 keeps its share when cut off, while the others cover it too', async () => {
    const { clock, network, a, b, c, shares, timeToSpread } = await threeAtRest();
    const before = shares();
    network.disconnect('a');
    await clock.advance(10_000);
    expect([a.owned, isCovered([b, c])]).toEqual([before[0], true]);
    network.heal();
    expect(await timeToSpread()).toBeLessThanOrEqual(300);
    expect(shares()).toEqual(before);
  });

  it.each(['disconnect', 'mute'] as const)('R60 can stop before its ownership lapses: %s', async (fault) => {
    const { fleet, clock, network, a, b, c, timeToSpread } = await threeAtRest({ stopWhenCutOff: true });
    a.drainMs = 900;
    network[fault]('a');
    await clock.advance(10_000);
    expect([a.owned, isCovered([b, c])]).toEqual([[], true]);
    network.heal();
    expect(await timeToSpread()).toBeLessThanOrEqual(1100);
    expect(fleet.overlaps).toBe(0);
  });
});

describe('priority and pause', () => {
  it.each([
    ['leave', 25],
    ['crash', 3050],
  ] as const)('R59 stands by for a higher priority, and resumes after its %s', async (end, limit) => {
    const { fleet, a, shares, timeToSpread } = await threeAtRest();
    const before = shares();
    const laptop = fleet.start('laptop', { priority: 100 });
    expect(await fleet.timeUntil(() => isCovered([laptop]))).toBeLessThanOrEqual(50);
    expect(a.group.describe().members[0]).toEqual({ identity: 'a', priority: 0, state: 'standby', shards: 0 });
    void laptop[end]();
    expect(await timeToSpread()).toBeLessThanOrEqual(limit);
    expect([shares(), fleet.overlaps]).toEqual([before, 0]);
  });

  it('R58 gives paused shards to the others, and takes them back', async () => {
    const { fleet, clock, a, b, shares } = await threeAtRest();
    const before = shares();
    void a.group.pause([SHARD_KEYS.indexOf(before[0]![0]!)]);
    await clock.advance(50);
    expect([a.owned, isCovered(fleet.live)]).toEqual([before[0]!.slice(1), true]);
    void a.group.pause();
    await clock.advance(50);
    expect([b.group.describe().members[0]!.state, isCovered(fleet.live)]).toEqual(['paused', true]);
    a.group.resume();
    await clock.advance(50);
    expect([shares(), fleet.overlaps]).toEqual([before, 0]);
  });
});

describe('an onlooker', () => {
  it('lists the members without becoming one', async () => {
    const { clock, network, a, c, changes } = await threeAtRest();
    const [first, second, third] = a.group.describe().members;
    c.crash();
    const [listed] = await Promise.all([describeGroup(network.connect('status'), clock), clock.advance(1500)]);
    expect(listed).toEqual({ bus: 'connected', members: [first, second, { ...third, state: 'silent' }] });
    expect(changes()).toEqual([1, 1, 1]);
  });

  it('says when the bus is out of reach', async () => {
    const { clock, network } = new Fleet();
    network.down();
    const [listed] = await Promise.all([describeGroup(network.connect('status'), clock), clock.advance(3000)]);
    expect(listed).toEqual({ bus: 'disconnected', members: [] });
  });
});
