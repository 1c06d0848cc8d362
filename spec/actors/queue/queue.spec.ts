import { describe, expect, it } from 'vitest';
import { explain, readerOf, status } from '../../bootstrap/commands/views.js';
import { HOUR, MINUTE, SECOND } from '../../support/world.js';
import { NAMING_POOL, PROVIDER, Stock } from '../pool/stock.js';

const WARM = { pools: ['warm'] };
const BOTH = { pools: ['warm', 'spare'] };
const EVERYONE = { namespaceSelector: {} };
const only = (name: string, terms: object = {}) => ({
  namespaceSelector: { matchLabels: { team: name } },
  ...terms,
});

/** Claims are named `NAMESPACE-anything`. */
async function open(pool: object, provider: object = {}, settings: object = {}) {
  const world = await Stock.open(pool, provider, settings);
  for (const name of ['a', 'b', 'c'])
    world.server.create({ apiVersion: 'v1', kind: 'Namespace', metadata: { name, labels: { team: name } } });
  const get = (name: string) => world.list('claim').find(({ metadata }) => metadata.name === name);
  const bound = () =>
    world
      .list('claim')
      .filter(({ status }) => status?.resourceHandle)
      .map(({ metadata }) => metadata.name)
      .sort();
  const release = async (name: string) => {
    await world.delete(get(name));
    await world.advance(SECOND);
  };
  return {
    world,
    get,
    bound,
    release,
    reason: (name: string) => world.condition(get(name), 'Bound').reason,
    poolOf: (name: string) => get(name).status.resourcePool?.name,
    claim: async (names: string, spec: object = WARM, metadata: object = {}) => {
      for (const name of names.split(' ')) await world.claim(name, { namespace: name[0], ...metadata }, spec);
    },
    /** The claims that are bound by that many more handles, one at a time. */
    served: async (count: number, supply: () => Promise<unknown>) => {
      const order: string[] = [];
      while (order.length < count) {
        const before = bound();
        await supply();
        await world.advance(SECOND);
        order.push(
          bound()
            .filter((name) => !before.includes(name))
            .join(),
        );
      }
      return order.join(' ');
    },
    raiseCap: () => world.edit({ maxTotal: world.pool.spec.maxTotal + 1 }),
    reconciles: async () => {
      const text = await world.replica.metrics.scrape();
      const passes = text.matchAll(/^poolboy_process_time_seconds_count\{app="ResourceClaim".* (\d+)$/gm);
      return [...passes].reduce((sum, [, count]) => sum + Number(count), 0);
    },
  };
}

const many = (namespace: string, count: number) =>
  Array.from({ length: count }, (_, index) => `${namespace}-${100 + index}`).join(' ');

describe('claims that wait for a handle (C60)', () => {
  it.each([
    ['a cap', { maxTotal: 2 }, WARM, {}],
    ['a cap, by annotation', { maxTotal: 2 }, {}, NAMING_POOL],
    ['any warm handle', { minAvailable: 0 }, { disableCreation: true }, {}],
  ])('are served by the namespace that holds the fewest, then by age, waiting for %s', async (_, pool, spec, more) => {
    const { world, claim, served, raiseCap } = await open(pool);
    let scalings = 0;
    const supply = 'maxTotal' in pool ? raiseCap : () => world.scale(`more-${scalings++}`, 1);
    if (!('maxTotal' in pool)) await world.scale('first', 2);
    await claim('a-9 a-8 a-7 a-6 b-2 b-1 b-0 c-1', spec, more);
    expect(await served(6, supply)).toBe('b-2 c-1 b-1 a-7 b-0 a-6');
  });

  it('share out handles that come together', async () => {
    const { world, claim, bound } = await open({ maxTotal: 0 });
    await claim('a-1 a-2 a-3 a-4 b-1 b-2 b-3');
    await world.edit({ maxTotal: 4 });
    await world.advance(SECOND);
    expect(bound()).toEqual(['a-1', 'a-2', 'b-1', 'b-2']);
  });

  it("go by priority first, a pool's before a provider's, and follow a change to the rules", async () => {
    const { world, claim, served, raiseCap } = await open(
      { maxTotal: 0, access: [only('c', { priority: -1 }), EVERYONE] },
      { access: [only('a'), { ...EVERYONE, priority: 5 }] },
    );
    await claim('c-1 c-2 a-1 a-2 b-1 b-2');
    expect(await served(3, raiseCap)).toBe('b-1 b-2 a-1');
    await world.edit({ access: [only('c', { priority: 9 }), EVERYONE] });
    expect(await served(3, raiseCap)).toBe('c-1 c-2 a-2');
  });

  it("keep their place while their namespace is at the pool's maxClaims", async () => {
    const { world, claim, bound, release } = await open({ minAvailable: 0, access: [{ ...EVERYONE, maxClaims: 1 }] });
    await claim('a-1 a-2 a-3', { disableCreation: true });
    await world.scale('some', 2);
    expect([bound(), world.warm().length]).toEqual([['a-1'], 1]);
    await release('a-1');
    expect(bound()).toEqual(['a-2']);
  });

  it('keep their order through a restart, however late the first one asks (C61)', async () => {
    const { world, claim, bound, served, raiseCap } = await open({
      maxTotal: 1,
      access: [only('c', { priority: 1 }), EVERYONE],
    });
    await claim('a-3 a-2 a-1 b-2 b-1 c-1');
    await world.stop();
    await world.edit({ maxTotal: 2, minAvailable: 1 });
    await world.start(({ group }: any) => {
      const ask = group.ask.bind(group);
      group.ask = async (type, home, body, ...rest) => {
        if (body.claim === 'c/c-1') await new Promise<void>((resolve) => world.clock.after(2 * SECOND, resolve));
        return ask(type, home, body, ...rest);
      };
    });
    await world.advance(5 * SECOND);
    expect(bound()).toEqual(['a-3', 'c-1']);
    expect(await served(4, raiseCap)).toBe('b-2 a-2 b-1 a-1');
  });
});

describe('claims that wait for room under maxClaims (C62)', () => {
  it('are served oldest first, after a restart too, and a newcomer goes last', async () => {
    const { world, claim, get, bound, served, release } = await open({}, { access: [{ ...EVERYONE, maxClaims: 1 }] });
    await claim('a-5 a-4 a-3 a-2', {});
    expect(get('a-2').status.queue).toMatchObject({ position: 3, limits: { 'ResourceProvider thing': 1 } });
    await world.stop();
    await world.delete(get('a-5'));
    await world.advance(1);
    await claim('a-1', {});
    await world.start();
    await world.advance(SECOND);
    expect(bound()).toEqual(['a-4']);
    expect(await served(3, () => release(bound()[0]))).toBe('a-3 a-2 a-1');
  });

  it('are not held up by a claim that waits for something else', async () => {
    const { claim, bound, release } = await open({ maxTotal: 0 }, { access: [{ ...EVERYONE, maxClaims: 1 }] });
    await claim('a-1 a-2');
    await claim('a-3 a-4', {});
    await release('a-3');
    expect(bound()).toEqual(['a-4']);
  });
});

describe('a release (C62, C63)', () => {
  const limit = { access: [{ ...EVERYONE, maxClaims: 1 }] };
  it.each([
    ['maxTotal', { maxTotal: 1 }, {}],
    ['maxClaims', {}, limit],
    ['both', { maxTotal: 1 }, limit],
  ])('wakes and writes to few of the claims that wait under %s', async (_, pool, provider) => {
    const { world, claim, get, release, bound, reconciles } = await open(pool, provider);
    await claim(many('a', 40));
    await world.advance(5 * SECOND);
    const versions = () => world.list('claim').map(({ metadata }) => metadata.resourceVersion);
    const [before, passes] = [versions(), await reconciles()];
    await release('a-100');
    expect(bound()).toEqual(['a-101']);
    expect(versions().filter((version) => !before.includes(version)).length).toBeLessThan(8);
    expect((await reconciles()) - passes).toBeLessThan(30);
    expect(get('a-101').status.queue).toBeUndefined();
    expect(['a-102', 'a-103'].map((name) => get(name).status.queue.position)).toEqual([1, 2]);
  });

  it('brings a recorded position up to date once it has halved', async () => {
    const { world, claim, get, release } = await open({ maxTotal: 0 });
    await claim(many('a', 12));
    expect(get('a-111').status.queue).toMatchObject({ position: 12, length: 12, pool: 'warm' });
    for (const name of many('a', 5).split(' ')) await release(name);
    expect(get('a-111').status.queue.position).toBe(12);
    await release('a-105');
    expect(get('a-111').status.queue).toMatchObject({ position: 6, length: 6 });
    expect((await world.status()).waitingClaims).toBe(6);
  });

  it('is waited for without asking again and again', async () => {
    const { world, claim, reconciles } = await open({ maxTotal: 0 }, {}, { claimsIntervalMs: MINUTE });
    await claim('a-1 b-1');
    await world.advance(5 * SECOND);
    const passes = await reconciles();
    await world.advance(10 * MINUTE);
    expect(await reconciles()).toBe(passes);
  });
});

describe('a position (C63)', () => {
  it('is exact for an administrator, and as recorded for a tenant', async () => {
    const { world, claim, release } = await open({ maxTotal: 0 });
    await claim('a-1 a-2 a-3 a-4 a-5');
    for (const name of ['one', 'two', 'three', 'four']) await world.claim(name, {}, WARM);
    await release('a-1');
    await release('one');
    const tenant = readerOf(world, ({ namespace }) => namespace === 'team');
    expect((await explain(world, 'four')).text).toMatch(/Queue +position 6 of 7 for ResourcePool warm$/m);
    expect((await explain(world, 'four', tenant)).text).toMatch(
      /position 8 of 9 for ResourcePool warm, as recorded 2s ago/,
    );
    const { claims, text } = await status(world);
    expect(claims!.notReady.map(({ name }) => name).join(' ')).toBe('a-2 two a-3 three a-4 four a-5');
    expect(text).toMatch(/team\/four +2s +6 of 7 +WaitingForPool/);
    expect(await world.replica.metrics.scrape()).toContain('poolkeeper_queue_length{pool="warm",waits_for="handle"} 7');
  });
});

describe('waitTimeout (C64)', () => {
  it.each([
    ['a cap', { maxTotal: 1 }, {}],
    ['maxClaims', {}, { access: [{ ...EVERYONE, maxClaims: 1 }] }],
  ])(
    'fails a claim that waits under %s, which stays out of the queue until it is given longer',
    async (_, pool, provider) => {
      const { world, claim, get, reason, release, bound } = await open(pool, provider);
      await claim('a-1 a-2', { ...WARM, waitTimeout: '10m' });
      await claim('a-3');
      await world.advance(5 * MINUTE);
      await world.restart();
      await world.advance(5 * MINUTE - 2 * SECOND);
      expect(get('a-2').status.queue.position).toBe(1);
      await world.advance(4 * SECOND);
      expect([reason('a-1'), reason('a-2'), get('a-2').status.queue]).toEqual(['Bound', 'WaitTimedOut', undefined]);
      expect(world.condition(get('a-2'), 'Failed')).toMatchObject({ status: 'True', reason: 'WaitTimedOut' });
      await release('a-1');
      expect(bound()).toEqual(['a-3']);
      await release('a-3');
      await world.restart();
      expect(bound()).toEqual([]);
      await world.patch(get('a-2'), { spec: { waitTimeout: '1h' } });
      await world.advance(SECOND);
      expect(bound()).toEqual(['a-2']);
    },
  );

  it('counts from a later start, lets 0s have one try, and refuses what is no duration', async () => {
    const { world, claim, reason } = await open({ maxTotal: 1, minAvailable: 1 });
    await claim('a-1 a-2', { ...WARM, waitTimeout: '0s' });
    await claim('a-3', { ...WARM, waitTimeout: 'soon' });
    await claim('a-4', { ...WARM, waitTimeout: '10m', lifespan: { start: world.in(HOUR) } });
    await world.advance(HOUR + 9 * MINUTE);
    expect(['a-1', 'a-2', 'a-3', 'a-4'].map(reason)).toEqual([
      'Bound',
      'WaitTimedOut',
      'InvalidSpec',
      'WaitingForPool',
    ]);
    await world.advance(MINUTE);
    expect(reason('a-4')).toBe('WaitTimedOut');
  });
});

describe('spec.pools (C65)', () => {
  async function withSpare(warm: object, spare: object) {
    const opened = await open(warm);
    await opened.world.create('pool', 'spare', { ...PROVIDER, ...spare });
    await opened.world.create('pool', 'other', { ...PROVIDER, minAvailable: 1, preferenceScore: 9 });
    return opened;
  }

  it('takes warm handles in the order given, and then waits for whichever pool frees one', async () => {
    const full = { minAvailable: 1, maxTotal: 1 };
    const { claim, poolOf, release, reason } = await withSpare(full, { ...full, preferenceScore: 5 });
    await claim('a-1 a-2 a-3 a-4', { pools: ['missing', 'warm', 'spare'] });
    expect([poolOf('a-1'), poolOf('a-2'), reason('a-3')]).toEqual(['warm', 'spare', 'WaitingForPool']);
    await release('a-2');
    await release('a-1');
    expect([poolOf('a-3'), poolOf('a-4')]).toEqual(['spare', 'warm']);
  });

  it('has one handle built for a claim, by the first pool that has room (I6)', async () => {
    const { world, claim, poolOf } = await withSpare({ maxTotal: 2 }, { maxTotal: 5 });
    await claim('a-1 a-2 a-3', BOTH);
    await world.advance(5 * SECOND);
    expect(['a-1', 'a-2', 'a-3'].map(poolOf)).toEqual(['warm', 'warm', 'spare']);
    expect(world.warm().map(({ spec }) => spec.resourcePool.name)).toEqual(['other']);
  });

  it("holds a claim to each pool's access rules", async () => {
    const { world, claim, get, poolOf, reason, release } = await withSpare(
      { minAvailable: 2, access: [only('a', { maxClaims: 1, maxLifespan: '1m' })] },
      { minAvailable: 2, access: [only('a', { maxClaims: 1 }), only('b')] },
    );
    await claim('a-1 a-2 a-3 b-1 c-1', BOTH);
    expect(['a-1', 'a-2', 'b-1'].map(poolOf)).toEqual(['warm', 'spare', 'spare']);
    expect(['a-3', 'c-1'].map(reason)).toEqual(['LimitReached', 'AccessDenied']);
    expect(['a-1', 'a-2'].map((name) => world.handleOf(get(name)).spec.lifespan?.maximum === '1m')).toEqual([
      true,
      false,
    ]);
    await release('a-2');
    expect(poolOf('a-3')).toBe('spare');
  });

  it('builds cold under the rules of a pool without a cap, and waits for a capped one once those allow no more', async () => {
    const { world, claim, bound, poolOf, reason, release } = await withSpare(
      { maxTotal: 0 },
      { minAvailable: 1, access: [{ ...EVERYONE, maxClaims: 1 }] },
    );
    await claim('a-1 a-2 a-3', BOTH);
    expect([poolOf('a-1'), reason('a-2')]).toEqual(['spare', 'WaitingForPool']);
    await world.edit({ maxTotal: 1 });
    await world.advance(SECOND);
    expect(poolOf('a-2')).toBe('warm');
    await world.patch(world.get('pool', 'spare'), { spec: { minAvailable: 0, deleteSurplus: true } });
    await release('a-1');
    expect([bound(), poolOf('a-3')]).toEqual([['a-2', 'a-3'], undefined]);
  });
});
