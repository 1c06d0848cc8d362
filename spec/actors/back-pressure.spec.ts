// Floods against an API server that takes a while to answer. Time is virtual, so the waits compared here are exact.
import { describe, expect, it } from 'vitest';
import { referenceTo } from '../../protocols/kubernetes/object.js';
import { CorrectEnd } from '../../protocols/messages/handle.js';
import { poolShardKey } from '../../protocols/messages/shard-keys.js';
import { DAY, MINUTE, SECOND, THING, thingProvider, World } from '../support/world.js';

const LATENCY_MS = 20;
const FLOOD = 300;
const MOST_IN_FLIGHT = 32;
const SLOW = { timeout: 120_000 };

class SlowWorld extends World {
  mostInFlight = 0;

  static async open() {
    const world = new SlowWorld();
    world.server.addNamespace('crowd');
    for (const name of ['big', 'small']) await world.create('provider', name, thingProvider());
    await world.start(({ transport }) => {
      const send = transport.request.bind(transport);
      let inFlight = 0;
      transport.request = (request, listener) => {
        world.mostInFlight = Math.max(world.mostInFlight, ++inFlight);
        return send(request, { ...listener, answered: (response) => (inFlight--, listener.answered(response)) });
      };
    });
    world.replica.transport.latencyMs = LATENCY_MS;
    return world;
  }

  pool(name, provider, minAvailable) {
    return this.create('pool', name, { provider: { name: provider }, minAvailable });
  }

  claim(name, provider, namespace = 'team', lifespan?: object) {
    const spec = { provider: { name: provider }, lifespan };
    return this.server.create({ ...this.settings.names.kinds.claim, metadata: { name, namespace }, spec });
  }

  flood(count = FLOOD) {
    return Array.from({ length: count }, (_, index) => this.claim(`flood-${index}`, 'big', 'crowd'));
  }

  isBound = (claim) => this.fresh(claim).status?.resourceHandle !== undefined;

  /** Its object has been made or updated for it. */
  isServed = (claim) => this.objectOf(claim)?.metadata.annotations[this.settings.names.keys.claimName] !== undefined;

  stockOf(pool) {
    return this.warm().filter((handle) => handle.spec.resourcePool.name === pool && this.objectOf(handle)).length;
  }

  async timeUntil(condition) {
    let ms = 0;
    for (; !condition(); ms += 2 * LATENCY_MS) {
      if (ms > MINUTE) throw new Error(`Still waiting for ${condition}`);
      await this.advance(2 * LATENCY_MS);
    }
    return ms;
  }

  timeToBind(name, provider = 'small') {
    const claim = this.claim(name, provider);
    return this.timeUntil(() => this.isBound(claim));
  }
}

/** With the pool `small` filled, and the time that a claim on it takes while nothing else goes on. */
async function stocked() {
  const world = await SlowWorld.open();
  await world.pool('small', 'small', 3);
  await world.advance(2 * SECOND);
  const quietMs = await world.timeToBind('first');
  await world.advance(2 * SECOND);
  return { world, quietMs };
}

describe('a flood of claims in one namespace', SLOW, () => {
  it('starves neither a claim in another namespace nor a refill, and keeps requests in flight bounded', async () => {
    const { world, quietMs } = await stocked();
    const flood = world.flood();
    await world.advance(4 * LATENCY_MS);
    const progress = (test) => flood.filter(test).length / FLOOD;

    const late = world.claim('late', 'small');
    expect(await world.timeUntil(() => world.isBound(late))).toBeLessThanOrEqual(5 * quietMs);
    expect(progress(world.isBound)).toBeLessThan(0.5);
    await world.timeUntil(() => world.isServed(late) && world.stockOf('small') === 3);
    expect(progress(world.isServed)).toBeLessThan(0.25);

    await world.timeUntil(() => flood.every(world.isServed));
    // One provider in one namespace gets half of the slots, and the late claim and its refill took a few more.
    expect(world.mostInFlight).toBeGreaterThanOrEqual(MOST_IN_FLIGHT / 2);
    expect(world.mostInFlight).toBeLessThan(MOST_IN_FLIGHT);
  });
});

describe('a flood that lasts longer than the operator can keep up', SLOW, () => {
  /** At half a second a request, these arrive a little faster than they can be bound. */
  async function keepFlooding(world: SlowWorld, seconds: number, eachSecond = () => {}) {
    const claims: any[] = [];
    for (let second = 0; second < seconds; second++) {
      for (let count = 0; count < 7; count++) claims.push(world.claim(`flood-${claims.length}`, 'big', 'crowd'));
      eachSecond();
      await world.advance(SECOND);
    }
    return claims;
  }

  it("does not put off the end of the flooder's own environments, even of one that it keeps editing (I7)", async () => {
    const world = await SlowWorld.open();
    const old = ['idle', 'edited'].map((name) => world.claim(name, 'big', 'crowd', { end: world.in(20 * SECOND) }));
    await world.advance(2 * SECOND);
    const objects = old.map((claim) => world.objectOf(claim));
    world.replica.transport.latencyMs = 500;
    let edits = 0;
    await keepFlooding(world, 58, () => {
      if (world.fresh(old[1])) world.server.patch(referenceTo(old[1]), { metadata: { labels: { n: `${edits++}` } } });
    });
    // Deleting takes several requests, each of which waits for the one slot that binding leaves.
    expect(objects.map((one) => world.fresh(one))).toEqual([undefined, undefined]);
  });

  it('has its binds held back while what it has bound waits to be built, and the log says so', async () => {
    const world = await SlowWorld.open();
    world.replica.transport.latencyMs = 500;
    const claims = await keepFlooding(world, 120);
    expect(claims.slice(0, 70).every(world.isServed)).toBe(true);
    expect(world.logs).toContainEqual(expect.objectContaining({ level: 'warn', namespace: 'crowd' }));
    expect(await world.timeToBind('late')).toBeLessThan(4 * SECOND);
    world.replica.transport.latencyMs = 0;
    await world.advance(5 * SECOND);
    expect(claims.every(world.isServed)).toBe(true);
    expect(await world.replica.metrics.scrape()).toMatch(/^poolkeeper_claim_floods_total [1-9]/m);
  });
});

describe('a flood of refills', () => {
  it('in one pool does not starve another pool', async () => {
    const world = await SlowWorld.open();
    await world.pool('big', 'big', FLOOD);
    await world.timeUntil(() => world.stockOf('big') > 0);
    await world.pool('small', 'small', 3);
    await world.timeUntil(() => world.stockOf('small') === 3);
    expect(world.stockOf('big')).toBeLessThan(FLOOD / 4);
  });

  it('in many pools does not delay a bind', async () => {
    const { world, quietMs } = await stocked();
    for (let index = 0; index < 60; index++) await world.pool(`big-${index}`, 'big', 20);
    await world.advance(10 * LATENCY_MS);
    expect(await world.timeToBind('late')).toBeLessThanOrEqual(quietMs);
    expect(world.list(THING).length).toBeLessThan(60 * 5);
  });
});

describe('periodic passes', SLOW, () => {
  it('do not delay a bind, even when each has to wait for the API server', async () => {
    const { world, quietMs } = await stocked();
    const flood = world.flood(150);
    await world.timeUntil(() => flood.every(world.isServed));
    // Without a watch on the objects, every periodic reconcile of a handle reads its own.
    const { transport } = world.replica;
    transport.fail({ resource: 'things', verb: 'watch' }, { refuse: 403 }, Infinity);
    transport.closeWatches({ resource: 'things' });
    await world.advance(SECOND);
    const slow = flood.map((claim) => world.objectOf(claim).metadata.name);
    let reads = 0;
    transport.intercept = ({ verb, name }) =>
      verb === 'get' && slow.includes(name) ? (reads++, { replyDelayMs: 20 * SECOND }) : undefined;
    // Background work gets half of the slots, and one provider's half of those.
    await world.timeUntil(() => reads >= MOST_IN_FLIGHT / 4);
    await world.advance(10 * SECOND);

    expect(reads).toBeLessThan(MOST_IN_FLIGHT);
    expect(await world.timeToBind('cold', 'big')).toBeLessThanOrEqual(quietMs);
    // The warm handle is in a periodic reconcile of its own, whose read has to be hurried along first.
    expect(await world.timeToBind('warm')).toBeLessThanOrEqual(2 * quietMs);
  });
});

describe("an object's mailbox", () => {
  it('R4 keeps one wake-up for any number of changes', async () => {
    const { world } = await stocked();
    const claim = world.get('claim', 'first');
    const requests = await world.requestsDuring(async () => {
      for (let change = 1; change <= 200; change++)
        await world.patch(claim, { spec: { provider: { parameterValues: { owner: `owner-${change}` } } } });
      await world.advance(5 * SECOND);
    });
    expect(world.objectOf(claim).spec.owner).toBe('owner-200');
    expect(requests.length).toBeLessThan(20);
  });

  it('refuses messages beyond its bound at once, and serves those that it took', async () => {
    const { world } = await stocked();
    const { name, uid } = world.warm()[0].metadata;
    const outcomes: string[] = [];
    for (let index = 0; index < 200; index++) {
      world.replica.group
        .ask(CorrectEnd, poolShardKey('small'), { name, uid, end: world.in(DAY + index * SECOND) })
        .then(
          () => outcomes.push('served'),
          ({ reason }) => outcomes.push(reason),
        );
    }
    await world.clock.settle();
    expect(outcomes).toEqual(Array(200 - 64).fill('busy'));
    await world.advance(10 * SECOND);
    expect(outcomes.slice(200 - 64)).toEqual(Array(64).fill('served'));
  });
});
