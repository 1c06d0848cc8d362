import { describe, expect, it, vi } from 'vitest';
import { DAY, DOMAIN, HOUR, SECOND, THING } from '../../support/world.js';
import { IGNORED, namesOf, Stock } from './stock.js';

const CREATE = { verb: 'create', resource: 'resourcehandles' };

describe('a new member', () => {
  it("takes the pool's spec as written, and the provider's lifespan field by field (PL2, PL3, D12)", async () => {
    const copied = {
      provider: { name: 'thing', parameterValues: { size: 99 } },
      vars: { region: '{{ later }}' },
      preferenceScore: -0.5,
      resourceLabels: { tier: 'gold' },
      resourceAnnotations: { note: '{{ raw }}' },
    };
    const lifespan = { default: '{{ 1 + 1 }}h', maximum: '5d', relativeMaximum: '2d' };
    const world = await Stock.open({ minAvailable: 1, ...copied }, { lifespan: { ...lifespan, unclaimed: '3d' } });
    const [{ metadata, spec }] = world.warm();
    expect(spec).toMatchObject({ ...copied, resourcePool: world.reference('pool', 'warm') });
    expect(spec.lifespan).toEqual({ ...lifespan, end: world.in(3 * DAY) });
    expect(metadata).toMatchObject({ generateName: 'guid-', finalizers: [DOMAIN] });
    expect(metadata.labels).toEqual({
      [`${DOMAIN}/resource-pool-name`]: 'warm',
      [`${DOMAIN}/resource-pool-namespace`]: 'poolboy',
    });
    expect(metadata.ownerReferences).toBeUndefined();
  });

  it.each(['pool', 'claim'])('gets another name at once if the one that its %s drew is taken (O17)', async (maker) => {
    const world = await Stock.open({});
    const { api } = world.replica;
    const create = api.create.bind(api);
    let taken;
    vi.spyOn(api, 'create').mockImplementation((draft, options) => {
      const { name, namespace } = draft.metadata;
      if (draft.kind === 'ResourceHandle')
        taken ??= world.server.create({ ...draft, metadata: { name, namespace, ...IGNORED.metadata }, spec: {} });
      return create(draft, options);
    });
    await (maker === 'pool' ? world.edit({ minAvailable: 1 }) : world.claim('a'));
    await world.advance(1);
    expect(world.list('handle')).toHaveLength(2);
    expect(world.list(THING)).toHaveLength(1);
    expect(world.fresh(taken)).toEqual(taken);
  });

  it("never mixes the pool's lifespan with the provider's (PL3)", async () => {
    const world = await Stock.open({ minAvailable: 1, lifespan: {} }, { lifespan: { default: '1h', unclaimed: '1d' } });
    expect(world.warm()[0].spec.lifespan).toBeUndefined();
  });

  it('is replaced when it has been unclaimed for too long (PL3, H14)', async () => {
    const world = await Stock.open({ minAvailable: 1, lifespan: { unclaimed: '1h' } });
    const before = namesOf(world.warm());
    await world.advance(HOUR - SECOND);
    expect(namesOf(world.warm())).toEqual(before);
    await world.advance(SECOND);
    expect(world.warm()).toHaveLength(1);
    expect(namesOf(world.warm())).not.toEqual(before);
  });

  it('has its end corrected when it was stored later than planned (PL4)', async () => {
    const world = await Stock.open({ lifespan: { unclaimed: '1h' } });
    world.replica.transport.fail(CREATE, { delayMs: 3 * SECOND });
    await world.edit({ minAvailable: 1 });
    await world.advance(3 * SECOND);
    expect(world.warm()[0].spec.lifespan.end).toBe(world.in(HOUR));
  });

  it('comes from spec.resources without a provider, and is not made with neither (PL2)', async () => {
    const world = await Stock.open({ minAvailable: 1, provider: undefined });
    expect(world.warm()).toEqual([]);
    expect(world.eventsOf(world.pool)).toEqual([expect.stringMatching(/^Warning InvalidSpec: .*neither/)]);
    const resources = [{ provider: world.reference('provider', 'thing'), template: { spec: { size: '{{ 1 }}' } } }];
    await world.edit({ resources });
    expect(world.warm()[0].spec).toMatchObject({ resources, vars: {} });
  });
});

describe('a pool', () => {
  it('counts the unbound handles that name it, ignored ones too and terminating ones not (PL1, PL6, D43)', async () => {
    const world = await Stock.open({ minAvailable: 3 });
    const [ignored, terminating] = world.warm();
    await world.patch(ignored, IGNORED);
    await world.patch(terminating, { metadata: { finalizers: [DOMAIN, 'example.com/slow'] } });
    await world.delete(terminating);
    expect(world.list('handle')).toHaveLength(4);
    expect((await world.status()).resourceHandleCount).toEqual({ available: 3, ready: 0 });
  });

  it('lets no more than maxUnready be unready, and none with 0 (PL7)', async () => {
    const world = await Stock.open({ minAvailable: 5, maxUnready: 0 });
    expect(world.warm()).toEqual([]);
    await world.edit({ maxUnready: 2 });
    await world.status();
    expect(world.condition(world.pool, 'Ready').reason).toBe('MaxUnready');
    await world.mark('Ready', world.warm()[0]);
    expect(world.warm()).toHaveLength(3);
    await world.finish();
    await world.finish();
    expect(world.warm()).toHaveLength(5);
  });

  it('never overshoots, though its watch lags and an answer is lost (PL8, I6)', async () => {
    const world = await Stock.open({});
    const handles = world.track(() => world.list('handle').length);
    world.replica.transport.watchLagMs = ({ resource }) => (resource === 'resourcehandles' ? 4 * SECOND : 0);
    world.replica.transport.fail(CREATE, { loseReply: true }, 2);
    await world.edit({ minAvailable: 30 });
    await world.advance(30 * SECOND);
    expect(handles.most).toBe(30);
  });

  it('neither shrinks nor edits its members (PL9)', async () => {
    const world = await Stock.filled({ minAvailable: 2 });
    const before = world.warm();
    await world.edit({ minAvailable: 0, vars: { a: 1 }, provider: { parameterValues: { size: 2 } } });
    await world.advance(HOUR);
    expect(world.warm()).toEqual(before);
  });

  it('lists its members oldest first, and writes once for the changes of a second (PL10)', async () => {
    const world = await Stock.open({});
    expect(world.pool.status).toMatchObject({ resourceHandleCount: { available: 0, ready: 0 }, resourceHandles: [] });
    const [a, b, c] = await world.grow(3);
    await world.advance(2 * SECOND);
    const writes = await world.writesDuring(async () => {
      await world.mark('Ready', a, c);
      await world.mark('Failed', b);
      await world.advance(5 * SECOND);
    });
    expect(writes.filter((write) => write.includes('resourcepools'))).toHaveLength(2);
    expect(world.pool.status.resourceHandles).toEqual([
      { name: a.metadata.name, healthy: true, ready: true },
      { name: b.metadata.name, healthy: false, ready: false },
      { name: c.metadata.name, healthy: true, ready: true },
    ]);
  });

  it('shows nothing of the settings that it does not use', async () => {
    const world = await Stock.filled({ minAvailable: 1 });
    const fields = ['conditions', 'outdated', 'readyHandles', 'resourceHandleCount', 'resourceHandles', 'selector'];
    expect(Object.keys(await world.status()).sort()).toEqual(fields);
  });

  it('replaces unhealthy members only if told to, and at most once an interval (PL5)', async () => {
    const world = await Stock.open({ minAvailable: 1 }, {}, { poolsIntervalMs: 10 * SECOND });
    const [first] = world.warm();
    await world.mark('Failed', first);
    await world.advance(30 * SECOND);
    expect(world.condition(world.pool, 'Ready').reason).toBe('Unhealthy');
    await world.edit({ deleteUnhealthyResourceHandles: true });
    expect(world.fresh(first)).toBeUndefined();
    const [second] = world.warm();
    await world.mark('Failed', second);
    await world.advance(9 * SECOND);
    expect(world.fresh(second)).toBeDefined();
    await world.advance(SECOND);
    expect(world.fresh(second)).toBeUndefined();
  });

  it('takes its members and scalings along, and leaves bound and ignored handles (PL11, H34)', async () => {
    const world = await Stock.filled({ minAvailable: 2 });
    await world.scale('more', 1);
    const bound = world.handleOf(await world.claim('a'));
    const ignored = await world.patch(world.warm()[0], IGNORED);
    await world.delete(world.pool);
    expect([world.pool, ...world.list('scaling')]).toEqual([undefined]);
    expect(namesOf(world.list('handle'))).toEqual(namesOf([bound, ignored]));
    expect(world.list(THING)).toHaveLength(2);
  });

  it.each([
    ['its pool is deleted', (world) => world.delete(world.pool)],
    ['maxAvailable is lowered', (world) => world.edit({ minAvailable: 0, maxAvailable: 0 })],
    [
      'it is outdated',
      (world) => world.edit({ resourceLabels: { a: 'b' }, updateStrategy: { type: 'RollingReplace' } }),
    ],
  ])('spares a member that is bound just as %s (PL12, D2)', async (_, cause) => {
    const world = await Stock.filled({ minAvailable: 1 });
    const [member] = world.warm();
    world.replica.transport.fail({ verb: 'delete', resource: 'resourcehandles' }, { delayMs: SECOND });
    await cause(world);
    const claim = await world.claim('a');
    await world.advance(5 * SECOND);
    expect(world.handleOf(claim).metadata).toMatchObject({ uid: member.metadata.uid });
    expect(world.server.count({ verb: 'delete', resource: 'resourcehandles' })).toBe(1);
  });

  it('waits for its provider, and fills as soon as that is there (O10)', async () => {
    const world = await Stock.open({ minAvailable: 1, provider: { name: 'late' } });
    expect(world.condition(world.pool, 'Ready')).toMatchObject({ status: 'False', reason: 'ProviderNotFound' });
    await world.create('provider', 'late', world.get('provider', 'thing').spec);
    expect(world.warm()).toHaveLength(1);
  });
});

describe('a scaling', () => {
  it.each([
    [3, 7],
    [0, 4],
  ])('of 4 takes a pool of %i to %i, once (S1, S3, S5)', async (minAvailable, size) => {
    const world = await Stock.open({ minAvailable });
    const scaling = await world.scale('more', 4);
    const labelled = world.warm().filter(({ metadata }) => metadata.labels[`${DOMAIN}/resource-pool-scaling-name`]);
    expect([world.warm().length, labelled.length]).toEqual([size, 4]);
    expect(scaling.status).toEqual({ count: 4, state: 'done' });
    expect(scaling.metadata.ownerReferences).toMatchObject([{ uid: world.pool.metadata.uid, controller: true }]);
    await world.delete(labelled[0]);
    await world.restart();
    expect(world.warm()).toHaveLength(size - 1);
  });

  it('waits for its time, and is not done until its last handle (S2, S5, D41)', async () => {
    const world = await Stock.open({ maxUnready: 1 });
    const scaling = await world.scale('more', 2, { at: world.in(DAY) });
    expect(scaling.status).toEqual({ state: 'waiting' });
    await world.patch(scaling, { spec: { at: world.in(HOUR) } });
    await world.advance(HOUR);
    expect(world.fresh(scaling).status).toEqual({ count: 1, state: 'scaling' });
    await world.finish();
    expect(world.fresh(scaling).status).toEqual({ count: 2, state: 'done' });
    expect((await world.patch(scaling, { spec: { count: 3 } })).status.state).toBe('scaling');
  });

  it('is served in name order, unless it is ignored (S2)', async () => {
    const world = await Stock.open({ maxUnready: 0 });
    for (const name of ['c', 'b', 'a']) await world.scale(name, 2);
    await world.patch(world.get('scaling', 'a'), IGNORED);
    await world.edit({ maxUnready: 3 });
    expect(['a', 'b', 'c'].map((name) => world.get('scaling', name).status.count)).toEqual([undefined, 2, 1]);
  });

  it('makes up for an unhealthy member exactly once, however long that takes to go (S4, D43)', async () => {
    const world = await Stock.open({ deleteUnhealthyResourceHandles: true }, {}, { poolsIntervalMs: 10 * SECOND });
    const scaling = await world.scale('more', 2);
    const [sick] = world.warm();
    await world.patch(sick, { metadata: { finalizers: [DOMAIN, 'example.com/slow'] } });
    await world.mark('Failed', sick);
    await world.advance(60 * SECOND);
    expect(world.list('handle')).toHaveLength(3);
    expect(world.fresh(scaling).status).toEqual({ count: 2, state: 'done' });
  });

  it('warns while its pool is missing, and is served when that appears (S1)', async () => {
    const world = await Stock.open({});
    const scaling = await world.scale('more', 1, { resourcePool: { name: 'late' } });
    expect(world.eventsOf(scaling)).toEqual(['Warning PoolNotFound: ResourcePool late not found']);
    await world.create('pool', 'late', world.pool.spec);
    expect(world.fresh(scaling)).toMatchObject({ status: { state: 'done' }, metadata: { ownerReferences: [{}] } });
  });

  it('makes no handle twice when a crash falls between making and counting it (S3)', async () => {
    const world = await Stock.open({});
    world.replica.transport.fail(CREATE, { loseReply: 'hang' });
    const scaling = await world.scale('more', 2);
    await world.restart();
    expect([world.warm().length, world.fresh(scaling).status.count]).toEqual([2, 2]);
  });
});
