import { describe, expect, it } from 'vitest';
import { STRAY_GRACE_MS } from '../../../actors/rules/brake.js';
import { DOMAIN, MINUTE, THING, thingProvider, World } from '../../support/world.js';

async function withHandle(spec?: object, deletion?: object) {
  const world = await World.start();
  await world.create('provider', 'thing', thingProvider({ deletion }));
  return { world, handle: await world.create('handle', 'guid-one', { provider: { name: 'thing' }, ...spec }) };
}

describe('a terminating handle', () => {
  it('marks its object, deletes it, and with deletion.wait false does not wait for it (H31, H33)', async () => {
    const { world, handle } = await withHandle({}, { wait: false });
    const thing = await world.patch(world.objectOf(handle), { metadata: { finalizers: ['example.com/slow'] } });
    await world.delete(handle);
    expect(world.fresh(handle)).toBeUndefined();
    expect(world.fresh(thing).metadata).toMatchObject({
      deletionTimestamp: world.in(0),
      annotations: { [`${DOMAIN}/resource-handle-deleted`]: world.in(0) },
    });
  });

  it('reports an object that outlasts an hour, forces nothing, and costs no request while it waits (H33)', async () => {
    const { world, handle } = await withHandle();
    const thing = await world.patch(world.objectOf(handle), { metadata: { finalizers: ['example.com/slow'] } });
    await world.delete(handle);
    expect(await world.requestsDuring(() => world.advance(59 * MINUTE))).toEqual([]);
    await world.restart();
    await world.advance(MINUTE);
    expect(world.condition(handle, 'Degraded')).toMatchObject({
      reason: 'DeletionStuck',
      message: 'Thing things/thing-one has not gone within 1h: it is held by the finalizers example.com/slow',
    });
    expect(await world.replica.metrics.scrape()).toContain('poolkeeper_deletions_stuck 1');
    await world.patch(thing, { metadata: { finalizers: null } });
    expect(world.fresh(handle)).toBeUndefined();
    expect(await world.replica.metrics.scrape()).toContain('poolkeeper_deletions_stuck 0');
  });

  it('keeps an object with deletion.policy Keep, even if the provider has gone first (H31)', async () => {
    const { world, handle } = await withHandle({}, { policy: 'Keep' });
    await world.delete(world.get('provider', 'thing'));
    await world.restart();
    await world.delete(handle);
    expect(world.list('handle')).toEqual([]);
    expect(world.list(THING)).toMatchObject([
      { metadata: { annotations: { [`${DOMAIN}/resource-kept`]: world.in(0) } } },
    ]);
    await world.restart();
    await world.advance(MINUTE);
    expect(await world.replica.metrics.scrape()).not.toContain('poolkeeper_orphaned_objects_total{');
  });

  it('follows a chain of links backwards with deletion.order Reverse, and keeps only the object that says Keep (H31)', async () => {
    const world = await World.start();
    const part = (name: string, links: string[], deletion?: object) =>
      world.create('provider', name, {
        template: { enable: true },
        override: { ...THING, metadata: { name, namespace: 'things', finalizers: ['example.com/slow'] } },
        linkedResourceProviders: links.map((link) => ({ name: link })),
        deletion,
      });
    await part('volume', [], { policy: 'Keep' });
    await part('network', []);
    await part('database', ['network', 'volume']);
    await part('app', ['database'], { order: 'Reverse' });
    const handle = await world.create('handle', 'guid-one', { provider: { name: 'app' } });
    await world.delete(handle);
    for (const name of ['app', 'database', 'network']) {
      const going = world.list(THING).filter(({ metadata }) => metadata.deletionTimestamp);
      expect(going.map(({ metadata }) => metadata.name)).toEqual([name]);
      await world.patch(going[0], { metadata: { finalizers: null } });
    }
    expect([world.fresh(handle), world.list(THING).map(({ metadata }) => metadata.name)]).toEqual([
      undefined,
      ['volume'],
    ]);
  });

  it('keeps its finalizer, and says why, until the object can be deleted (H31)', async () => {
    const { world, handle } = await withHandle();
    world.replica.transport.fail({ verb: 'delete', resource: 'things' }, { refuse: 403 }, 3);
    await world.delete(handle);
    expect(world.fresh(handle).metadata.finalizers).toEqual([DOMAIN]);
    await world.advance(10_000);
    expect([world.list('handle'), world.list(THING)]).toEqual([[], []]);
    expect(world.eventsOf(handle)).toEqual([
      expect.stringMatching(/^Warning Forbidden: Could not delete Thing things\/thing-one/),
    ]);
  });

  it("deletes what only its spec refers to, skips a kind that is gone, and drops Poolboy's finalizers (O22, D36, D33, D39)", async () => {
    const world = new World();
    world.server.create({ ...THING, metadata: { name: 'old', namespace: 'things' } });
    const resources = ['Vanished', 'Thing'].map((kind) => ({
      provider: world.reference('provider', 'missing'),
      reference: { ...THING, kind, name: 'old', namespace: 'things' },
    }));
    await world.delete(
      await world.create(
        'handle',
        'guid-old',
        { resources },
        { finalizers: [`${DOMAIN}/handler`, `${DOMAIN}/handler-2`] },
      ),
    );
    await world.start();
    expect([world.list('handle'), world.list(THING)]).toEqual([[], []]);
  });

  it('creates nothing once its deletion has been requested (H13, H15, D29)', async () => {
    const { world } = await withHandle();
    const requests = await world.requestsDuring(() =>
      world.create('handle', 'guid-two', {
        provider: { name: 'thing' },
        resourceClaim: world.reference('claim', 'gone'),
      }),
    );
    requests.push(...(await world.requestsDuring(() => world.advance(STRAY_GRACE_MS))));
    expect(world.get('handle', 'guid-two')).toBeUndefined();
    expect(requests).not.toContain('create things');
  });

  it('survives an end that was moved a moment before it passed (H14, PL12, D2)', async () => {
    const { world, handle } = await withHandle({ lifespan: { end: '2031-04-09T09:00:10Z' } });
    world.replica.transport.watchLagMs = 30_000;
    await world.patch(handle, { spec: { lifespan: { end: '2031-04-09T09:02:00Z' } } });
    await world.advance(MINUTE);
    expect(world.objectOf(handle)).toBeDefined();
    await world.advance(MINUTE + 1);
    expect(world.list(THING)).toEqual([]);
  });
});
