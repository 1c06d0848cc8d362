import { describe, expect, it } from 'vitest';
import { DOMAIN, HOUR, MINUTE, SECOND } from '../../support/world.js';
import { IGNORED, namesOf, NAMING_POOL, Stock } from './stock.js';

describe('maxAvailable', () => {
  it('deletes the unready first, then the newest, and never an ignored one', async () => {
    const world = await Stock.open({});
    const [a, b, c, d, e] = await world.grow(5);
    await world.mark('Ready', b, c, d);
    await world.patch(e, IGNORED);
    await world.edit({ minAvailable: 0, maxAvailable: 4 });
    expect(world.fresh(a)).toBeUndefined();
    await world.edit({ maxAvailable: 2 });
    expect(namesOf(world.warm())).toEqual(namesOf([b, e]));
  });

  it('holds a scaling back until claims make room', async () => {
    const world = await Stock.open({ maxAvailable: 2 });
    const scaling = await world.scale('more', 3);
    expect(scaling.status).toEqual({ count: 2, state: 'scaling' });
    await world.claim('a');
    expect([world.warm().length, world.fresh(scaling).status.state]).toEqual([2, 'done']);
    expect(world.server.count({ verb: 'delete' })).toBe(0);
  });

  it('wins over a minimum that a CRD without rules let through, and the pool says so', async () => {
    const world = await Stock.filled({ minAvailable: 3, maxAvailable: 1 }, {}, { poolsIntervalMs: 10 * SECOND });
    await world.status();
    expect(world.warm()).toHaveLength(1);
    expect(world.condition(world.pool, 'Degraded').message).toBe('minAvailable (3) is above maxAvailable (1)');
    expect(await world.requestsDuring(() => world.advance(MINUTE))).toEqual([]);
  });
});

describe('deleteSurplus', () => {
  it("follows the minimum down, and leaves a scaling's handles", async () => {
    const world = await Stock.filled({ minAvailable: 3, deleteSurplus: true });
    await world.scale('more', 2);
    await world.edit({ minAvailable: 1 });
    const labels = world.warm().map(({ metadata }) => metadata.labels[`${DOMAIN}/resource-pool-scaling-name`]);
    expect(labels.sort()).toEqual(['more', 'more', undefined]);
  });
});

describe('maxTotal', () => {
  const isBound = (world, name) => world.get('claim', name).status.resourceHandle !== undefined;

  async function line(world: Stock, ...names: string[]) {
    for (const name of names) {
      await world.claim(name, NAMING_POOL);
      await world.advance(SECOND);
    }
  }

  it('counts bound and terminating handles, and refills when one has gone', async () => {
    const world = await Stock.filled({ minAvailable: 2, maxTotal: 2 });
    const claim = await world.claim('a');
    const handle = await world.patch(world.handleOf(claim), { metadata: { finalizers: [DOMAIN, 'example.com/slow'] } });
    await world.delete(claim);
    expect(await world.status()).toMatchObject({ total: 2, resourceHandleCount: { available: 1 } });
    expect(world.condition(world.pool, 'Ready').reason).toBe('MaxTotal');
    await world.patch(handle, { metadata: { finalizers: null } });
    expect(world.warm()).toHaveLength(2);
  });

  it('builds for claims that name the pool while it may, and then serves them in order of arrival', async () => {
    const world = await Stock.open({ maxTotal: 2, maxAvailable: 0 });
    const handles = world.track(() => world.list('handle').length);
    const names = ['e', 'd', 'c', 'b', 'a'];
    for (const name of names) await world.claim(name, NAMING_POOL);
    expect(world.get('claim', 'e').status.resourcePool.name).toBe('warm');
    expect(world.condition(world.get('claim', 'c'), 'Bound')).toMatchObject({
      status: 'False',
      reason: 'WaitingForPool',
      message: expect.stringContaining('ResourcePool warm has maxTotal 2'),
    });
    expect(await world.status()).toMatchObject({ total: 2, waitingClaims: 3 });
    while (names.length > 0) {
      expect(names.filter((name) => isBound(world, name))).toEqual(names.slice(0, 2));
      await world.delete(world.get('claim', names.shift()!));
    }
    expect([handles.most, world.server.count({ verb: 'create', resource: 'resourcehandles' })]).toEqual([2, 5]);
  });

  it('leaves alone a claim that names no pool, and lets it overtake nobody', async () => {
    const world = await Stock.open({ maxTotal: 1 });
    await line(world, 'a', 'b');
    expect(world.handleOf(await world.claim('free')).spec.resourcePool).toBeUndefined();
    expect(isBound(world, 'b')).toBe(false);
  });

  it('builds nothing for a claim that its handles cannot fit, says why, and serves those behind it', async () => {
    const world = await Stock.open({ maxTotal: 2 });
    const odd = await world.claim('odd', NAMING_POOL, { provider: { name: 'thing', parameterValues: { size: 2 } } });
    expect(world.condition(odd, 'Bound')).toMatchObject({
      reason: 'PoolMismatch',
      message: expect.stringContaining('differs at /spec/size'),
    });
    expect(world.list('handle')).toEqual([]);
    await line(world, 'a');
    expect(isBound(world, 'a')).toBe(true);
    await world.edit({ provider: { parameterValues: { size: 2 } } });
    expect(world.objectOf(odd).spec.size).toBe(2);
  });

  it.each([
    ['unhealthy', (world) => world.mark('Failed', world.warm()[0])],
    ['ignored', (world) => world.patch(world.warm()[0], IGNORED)],
  ])('builds for a claim past a member that is %s', async (_, spoil) => {
    const world = await Stock.open({ minAvailable: 1, maxAvailable: 1, maxTotal: 3 });
    await spoil(world);
    await line(world, 'a');
    expect([isBound(world, 'a'), world.list('handle').length]).toEqual([true, 2]);
  });

  it.each([
    ['raised', { maxTotal: 1 }, 'warm'],
    ['removed', { maxTotal: null }, undefined],
  ])('releases the line at once when it is %s', async (_, change, source) => {
    const world = await Stock.open({ maxTotal: 0 });
    await line(world, 'a');
    await world.edit(change);
    expect(world.handleOf(world.get('claim', 'a')).spec.resourcePool?.name).toBe(source);
  });

  it('deletes nothing when it is lowered', async () => {
    const world = await Stock.open({ maxTotal: 3 });
    await line(world, 'a', 'b');
    await world.edit({ maxTotal: 1 });
    expect((await world.status()).total).toBe(2);
  });

  it('keeps its line through a restart, during which room was made, and then writes nothing', async () => {
    const world = await Stock.open({ maxTotal: 0 }, {}, { claimsIntervalMs: MINUTE, poolsIntervalMs: 10 * SECOND });
    await line(world, 'c', 'b', 'a');
    await world.stop();
    await world.edit({ maxTotal: 1 });
    await world.start();
    expect(['c', 'b', 'a'].map((name) => isBound(world, name))).toEqual([true, false, false]);
    await world.status();
    expect(await world.writesDuring(() => world.restart().then(() => world.advance(HOUR / 12)))).toEqual([]);
  });

  it("holds when the last owner's create lands after the next owner has filled the pool", async () => {
    const world = await Stock.open({ maxTotal: 2 });
    const handles = world.track(() => world.list('handle').length);
    world.replica.transport.fail({ verb: 'create', resource: 'resourcehandles' }, { delayMs: 8 * SECOND });
    await world.edit({ minAvailable: 2 });
    await world.start();
    expect(world.warm()).toHaveLength(2);
    await world.advance(MINUTE);
    expect(handles.most).toBe(2);
  });

  it('holds while two replicas both think that the pool is theirs, and their watches lag', async () => {
    const world = await Stock.open({ maxTotal: 4 });
    const handles = world.track(() => world.list('handle').length);
    const first = world.replica;
    await world.start();
    for (const { transport } of [first, world.replica]) {
      transport.latencyMs = 10;
      transport.watchLagMs = ({ resource }) => (resource === 'resourcehandles' ? 3 * SECOND : 0);
    }
    await world.edit({ minAvailable: 4 });
    await world.advance(MINUTE);
    expect(handles.most).toBe(4);
    expect(await world.writesDuring(() => world.advance(MINUTE))).toEqual([]);
  });
});

describe('readinessTimeout', () => {
  const open = (spec = {}, provider = {}) =>
    Stock.open({ minAvailable: 2, readinessTimeout: '10m', ...spec }, provider);

  it('replaces a member that is not ready by then, and no other handle', async () => {
    const world = await open({ minAvailable: 3 });
    const bound = world.handleOf(await world.claim('a'));
    const [ready, late] = world.warm();
    await world.mark('Ready', ready);
    await world.advance(10 * MINUTE - SECOND);
    expect(world.fresh(late)).toBeDefined();
    await world.advance(SECOND);
    expect([bound, ready, late].map((handle) => world.fresh(handle) !== undefined)).toEqual([true, true, false]);
    expect(world.warm()).toHaveLength(3);
    expect(world.eventsOf(world.pool)).toContainEqual(
      `Warning ReadinessTimeout: ResourceHandle ${late.metadata.name} was not ready in time: thing does not pass its readinessCheck yet`,
    );
  });

  it('waits longer after each round, up to an hour, says so, and remembers that through restarts', async () => {
    const world = await open();
    const minutes = new Set<number>();
    world.server.observe(({ type, object }) => {
      if (type === 'ADDED' && object.kind === 'ResourceHandle') minutes.add(world.clock.monotonic() / MINUTE);
    });
    await world.advance(25 * MINUTE);
    expect(world.condition(world.pool, 'Ready')).toMatchObject({
      reason: 'ReadinessTimeout',
      message: expect.stringContaining(`2 rounds in a row, so the next begins at ${world.in(5 * MINUTE)}`),
    });
    await world.restart();
    await world.advance(4 * HOUR);
    expect([...minutes]).toEqual([10, 30, 60, 110, 180, 250]);
  });

  it('tries again at once when the provider changes, and forgets its failures when a handle gets ready', async () => {
    const world = await open();
    await world.advance(21 * MINUTE);
    expect(world.warm()).toEqual([]);
    await world.editProvider({ vars: { mended: true } });
    expect(world.warm()).toHaveLength(2);
    await world.advance(11 * MINUTE);
    expect(world.pool.status.readinessTimeouts.count).toBe(1);
    await world.finish();
    expect((await world.status()).readinessTimeouts).toBeUndefined();
    expect(world.condition(world.pool, 'Degraded')).toBeUndefined();
  });

  it('gives a member that was ready the whole time again', async () => {
    const world = await open({ minAvailable: 1 });
    const [member] = world.warm();
    await world.finish();
    await world.advance(HOUR);
    await world.mark('Restarting', member);
    await world.advance(9 * MINUTE);
    expect(world.fresh(member)).toBeDefined();
    await world.advance(MINUTE);
    expect(world.fresh(member)).toBeUndefined();
  });

  it.each([{ readinessCheck: undefined }, { resourceRequiresClaim: true }])(
    'spares members that are as ready as they can be, with %o',
    async (provider) => {
      const world = await open({}, provider);
      await world.advance(HOUR);
      expect(world.server.count({ verb: 'delete', resource: 'resourcehandles' })).toBe(0);
    },
  );

  it("has a scaling's member made again", async () => {
    const world = await open({ minAvailable: 0 });
    await world.scale('more', 1);
    const [first] = world.warm();
    await world.advance(10 * MINUTE);
    expect([world.fresh(first), world.warm().length]).toEqual([undefined, 1]);
  });
});
