import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { freeShards, isVouchedFor, overdueShards, updateWaits } from '../../../actors/sharding/handover.js';
import { type Announcement, decodeAnnouncement, encodeMember } from '../../../actors/sharding/member.js';
import { Peers } from '../../../actors/sharding/peers.js';
import { place, route, shareOf } from '../../../actors/sharding/placement.js';
import { ALL_SHARDS, hash, hasShard, shardOf, shardSet, shardsIn } from '../../../actors/sharding/shards.js';
import { DEFAULT_TIMING, timingFrom } from '../../../actors/sharding/timing.js';

const RUNS = { seed: 1, numRuns: 60 };

const member = (address: string, rest: Partial<Announcement> = {}): Announcement => ({
  ...{ address, identity: address, priority: 0, term: 1, serial: 1, sentAt: 0, settled: true, leaving: false },
  ...{ owned: 0n, draining: 0n, paused: 0n, seen: new Map(), ...rest },
});

const shards = fc.oneof(fc.constantFrom(0n, ALL_SHARDS), fc.bigInt(0n, ALL_SHARDS));
const traits = fc.record({
  identity: fc.oneof(fc.constant('twin'), fc.string()),
  priority: fc.integer({ min: -1, max: 1 }),
  leaving: fc.boolean(),
  paused: shards,
  owned: shards,
  draining: shards,
});
const members = fc.array(traits, { minLength: 1 }).map((all) => all.map((rest, index) => member(`m${index}`, rest)));

describe('shards and placement', () => {
  it('keeps the hashes that other releases count on', () => {
    expect(['', 'supervisor', 'team/claim-1', 'żółw'].map(shardOf)).toMatchInlineSnapshot(`
      [
        11,
        24,
        28,
        74,
      ]
    `);
    expect(hash(place(['a', 'b', 'c'].map((name) => member(name))).join())).toMatchInlineSnapshot(`3979405971`);
  });

  it('spreads numbered names evenly', () => {
    const counts = Array<number>(256).fill(0);
    for (let index = 0; index < 100_000; index++) counts[shardOf(`user-${index % 300}/lab-${index}`)]!++;
    expect(Math.max(...counts) / Math.min(...counts)).toBeLessThan(1.5);
  });

  it('gives the busiest of eight replicas about 1.3 times the mean', () => {
    const peaks = Array.from({ length: 40 }, (_, release) => {
      const eight = Array.from({ length: 8 }, (_, index) => member(`poolkeeper-${release}-${index}`));
      const placement = place(eight);
      return Math.max(...eight.map(({ address }) => shardsIn(shareOf(placement, address)).length)) / 32;
    });
    expect(peaks.reduce((sum, peak) => sum + peak) / peaks.length).toBeLessThan(1.35);
  });

  it('does not depend on the order in which members were heard', () => {
    fc.assert(
      fc.property(members, (all) => void expect(place(all.toReversed())).toEqual(place(all))),
      RUNS,
    );
  });

  it('R60 moves only the shards of the member that comes or goes', () => {
    const holds = (all: Announcement[]) => {
      const without = place(all.slice(1));
      return place(all).every((address, shard) => address === 'm0' || address === without[shard]);
    };
    fc.assert(fc.property(members, holds), RUNS);
  });

  it('R58 R59 gives each shard to the highest priority that wants it', () => {
    const holds = (all: Announcement[]) =>
      place(all).every((address, shard) => {
        const willing = all.filter(({ leaving, paused }) => !leaving && !hasShard(paused, shard));
        const chosen = willing.find((candidate) => candidate.address === address);
        return chosen ? willing.every(({ priority }) => priority <= chosen.priority) : !address && !willing.length;
      });
    fc.assert(fc.property(members, holds), RUNS);
  });

  it('routes to an owner, and to the rightful one of two', () => {
    const owners = [member('a', { owned: shardSet([0, 1]) }), member('b', { owned: shardSet([0]) })];
    expect(route(['b', 'b', 'b'], owners)).toEqual(['b', 'a', undefined]);
  });
});

describe('who may start', () => {
  const self = { address: 'self', term: 2 };
  const knowing = (term: number, ...others: string[]) => new Map(['self', ...others].map((name) => [name, term]));

  it('frees exactly the wanted shards that no peer owns or drains', () => {
    const holds = (wanted: bigint, all: Announcement[]) => {
      const free = freeShards(
        wanted,
        self,
        all.map((peer) => ({ ...peer, seen: knowing(2) })),
      );
      const isHeld = (shard: number) =>
        all.some((peer) => hasShard(peer.owned, shard) || hasShard(peer.draining, shard));
      expect(shardsIn(free)).toEqual(shardsIn(wanted).filter((shard) => !isHeld(shard)));
    };
    fc.assert(fc.property(shards, members, holds), RUNS);
  });

  it('frees nothing until every peer but a leaver knows the present term', () => {
    expect(freeShards(1n, self, [member('a', { seen: knowing(1) })])).toBe(0n);
    expect(freeShards(1n, self, [member('a', { leaving: true })])).toBe(1n);
  });

  it('takes the word of a settled peer only, and only once all whom it names were heard', () => {
    const peer = member('a', { seen: knowing(2, 'b') });
    expect(isVouchedFor(self, [peer], () => true)).toBe(true);
    expect(isVouchedFor(self, [peer], () => false)).toBe(false);
    expect(isVouchedFor(self, [{ ...peer, settled: false }], () => true)).toBe(false);
    expect(isVouchedFor(self, [], () => true)).toBe(false);
  });

  it('gives each shard a deadline from when it was first wanted', () => {
    const waits = updateWaits(updateWaits([], 0b011n, 100), 0b110n, 200);
    expect([99, 100, 200].map((now) => overdueShards(waits, now))).toEqual([0n, 0b010n, 0b110n]);
  });
});

describe('who is alive', () => {
  it('buries a peer three seconds after its newest record first came, whatever came late or twice', () => {
    const holds = (serials: number[]) => {
      const peers = new Peers('self', DEFAULT_TIMING);
      serials.forEach((serial, index) => peers.heard(member('a', { serial }), index * 100));
      const dueAt = serials.indexOf(Math.max(...serials)) * 100 + 3000;
      expect([peers.bury(dueAt - 1).length, peers.bury(dueAt).length]).toEqual([0, 1]);
      for (const serial of serials) peers.heard(member('a', { serial }), dueAt);
      expect(peers.live).toEqual([]);
    };
    fc.assert(fc.property(fc.array(fc.nat(5), { minLength: 1 }), holds), RUNS);
  });

  it('revives the dead on a new record, but not one that withdrew', () => {
    const peers = new Peers('self', DEFAULT_TIMING);
    peers.heard(member('dead'), 0);
    peers.withdrew('left', 0);
    peers.bury(3000);
    for (const address of ['dead', 'left']) peers.heard(member(address, { serial: 2 }), 3000);
    expect(peers.live.map(({ address }) => address)).toEqual(['dead']);
  });

  it.each([[['old', 'new']], [['new', 'old']]])(
    'takes the older of two namesakes in the roster for superseded, read as %j',
    (order) => {
      const peers = new Peers('self', DEFAULT_TIMING);
      for (const address of order) peers.found(member(address, { identity: 'a' }), address === 'old' ? 900 : 10, 0);
      expect(peers.bury(250).map(({ address }) => address)).toEqual(['old']);
    },
  );
});

describe('records and settings', () => {
  it('reads back what it wrote', () => {
    const holds = (rest: object) => {
      const record = member('a', { ...rest, seen: new Map([['__proto__', 3]]) });
      expect(decodeAnnouncement('a', encodeMember(record))).toEqual(record);
    };
    fc.assert(fc.property(traits, holds), RUNS);
  });

  it('never throws on a field of the wrong kind', () => {
    const good = JSON.parse(encodeMember(member('a')));
    const holds = (field: string, value: unknown) =>
      void decodeAnnouncement('a', JSON.stringify({ ...good, [field]: value }));
    fc.assert(fc.property(fc.constantFrom(...Object.keys(good)), fc.jsonValue(), holds), { seed: 1, numRuns: 300 });
    expect(decodeAnnouncement('a', JSON.stringify({ ...good, owned: 'f'.repeat(65) }))).toBeUndefined();
  });

  it('refuses timing that cannot work', () => {
    expect(() => timingFrom({ askMs: NaN })).toThrow('timing.askMs must be a positive number');
    expect(() => timingFrom({ heartbeatMs: 2000 })).toThrow('at least three times');
  });
});
