import { describe, expect, it } from 'vitest';
import { DOMAIN, MINUTE, THING, thingProvider, World } from '../../support/world.js';

async function withHandle(spec?: object) {
  const world = await World.start();
  await world.create('provider', 'thing', thingProvider());
  return { world, handle: await world.create('handle', 'guid-one', { provider: { name: 'thing' }, ...spec }) };
}

describe('a terminating handle', () => {
  it('marks its object, deletes it, and does not wait for it (H31, H33)', async () => {
    const { world, handle } = await withHandle();
    const thing = await world.patch(world.objectOf(handle), { metadata: { finalizers: ['example.com/slow'] } });
    await world.delete(handle);
    expect(world.fresh(handle)).toBeUndefined();
    expect(world.fresh(thing).metadata).toMatchObject({
      deletionTimestamp: world.in(0),
      annotations: { [`${DOMAIN}/resource-handle-deleted`]: world.in(0) },
    });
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
