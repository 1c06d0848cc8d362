import { describe, expect, it } from 'vitest';
import { MAX_ACCOUNTS, Totals } from '../../../actors/usage/totals.js';
import { MemoryNetwork } from '../../../protocols/testing/memory-network.js';
import { HOUR, MINUTE, SECOND, thingProvider, World } from '../../support/world.js';

const spec = { provider: { name: 'thing' } };
const CLAIMED = '{claim_namespace="team",provider="thing",pool="warm"}';

/** Adds up `increase` over every process that it has scraped. */
class Prometheus {
  readonly #last = new Map<object, Map<string, number>>();
  readonly sums: Record<string, number> = {};

  constructor(readonly world: World) {}

  async scrape(replicas = [this.world.replica], patienceMs = 0) {
    const texts = replicas.map(({ metrics }) => metrics.scrape());
    await this.world.advance(patienceMs);
    for (const [index, replica] of replicas.entries()) {
      const last = this.#last.get(replica) ?? new Map();
      this.#last.set(replica, last);
      for (const [, series, value] of (await texts[index]!).matchAll(/^poolkeeper_((?:claimed|idle)_\S+) (\S+)$/gm)) {
        this.sums[series!] = (this.sums[series!] ?? 0) + Number(value) - (last.get(series) ?? Number(value));
        last.set(series, Number(value));
      }
    }
  }

  async follow(minutes: number, replicas?: World['replica'][]) {
    for (let minute = 0; minute < minutes; minute++) {
      await this.world.advance(MINUTE);
      await this.scrape(replicas);
    }
  }
}

async function stock(world: World, minAvailable = 1) {
  await world.create('provider', 'thing', thingProvider({ costPerHour: 60 }));
  const pool = await world.create('pool', 'warm', { minAvailable, ...spec });
  await world.setPhase('Ready');
  return pool;
}

describe('the usage counters (U2)', () => {
  it('count idle and claimed time to the second, between scrapes too', async () => {
    const world = await World.start();
    const prometheus = new Prometheus(world);
    await stock(world);
    await prometheus.follow(2);
    await world.advance(20 * SECOND);
    const claim = await world.create('claim', 'a', spec);
    await world.advance(30 * SECOND);
    await world.delete(claim);
    await world.advance(10 * SECOND);
    await prometheus.follow(2);
    expect(prometheus.sums).toEqual({
      [`claimed_seconds_total${CLAIMED}`]: 30,
      [`claimed_cost_total${CLAIMED}`]: 0.5,
      'idle_seconds_total{pool="warm"}': 300,
      'idle_cost_total{pool="warm"}': expect.closeTo(5),
    });
  });

  it('count the time in which no operator ran, and a write whose reply was lost, once', async () => {
    const world = await World.start();
    const prometheus = new Prometheus(world);
    await stock(world);
    await world.create('claim', 'a', spec);
    await prometheus.follow(3);
    await world.stop();
    await world.advance(10 * MINUTE);
    await world.start();
    await prometheus.follow(2);
    world.replica.transport.fail({ verb: 'patch', resource: 'leases' }, { loseReply: true });
    await world.advance(30 * SECOND);
    await prometheus.scrape(undefined, 30 * SECOND);
    await prometheus.follow(2);
    expect(prometheus.sums[`claimed_seconds_total${CLAIMED}`]).toBe(18 * 60);
    expect(prometheus.sums['idle_seconds_total{pool="warm"}']).toBe(18 * 60);
  });

  it('add up over replicas that come and go', async () => {
    const world = new World();
    world.network = new MemoryNetwork({ clock: world.clock, random: world.random });
    await world.start();
    await world.advance(10 * SECOND);
    const prometheus = new Prometheus(world);
    await stock(world, 8);
    for (let index = 0; index < 8; index++) await world.create('claim', `claim-${index}`, spec);
    await prometheus.follow(2);
    const first = world.replica;
    await world.start();
    await prometheus.follow(3, [first, world.replica]);
    await first.kernel.stop();
    await prometheus.follow(2);
    expect(prometheus.sums[`claimed_seconds_total${CLAIMED}`]).toBe(8 * 7 * 60);
  });

  it('count without the right to keep a Lease, and say once what is lost', async () => {
    const world = await World.start();
    world.replica.transport.fail({ resource: 'leases' }, { refuse: 403 }, Infinity);
    const prometheus = new Prometheus(world);
    await stock(world);
    await prometheus.follow(3);
    expect(prometheus.sums['idle_seconds_total{pool="warm"}']).toBe(180);
    expect(world.logs.filter(({ msg }) => msg.includes('will miss the time of restarts'))).toHaveLength(1);
  });

  it('write at most every five seconds, however often they are scraped', async () => {
    const world = await World.start();
    const prometheus = new Prometheus(world);
    await stock(world);
    await world.advance(MINUTE);
    const requests = await world.requestsDuring(async () => {
      for (let scrape = 0; scrape < 4; scrape++) await prometheus.scrape().then(() => world.advance(SECOND));
    });
    expect(requests.filter((request) => request.endsWith('leases'))).toEqual(['get leases', 'create leases']);
  });

  it('bound their series, keep the sum, and make room again (U3)', () => {
    const totals = new Totals();
    for (let index = 0; index < MAX_ACCOUNTS + 50; index++) totals.add({ pool: `pool-${index}` }, 2, 0, 0);
    totals.show(0);
    const shown = totals.show(2 * HOUR);
    expect(shown).toHaveLength(MAX_ACCOUNTS + 1);
    expect(shown.at(-1)).toMatchObject({ account: { pool: '(other)' }, seconds: 100 });
    expect(totals.show(2 * HOUR)).toEqual([]);
  });
});
