// What makes a warm bind quick must not change what it stores.
import { describe, expect, it, vi } from 'vitest';
import { DOMAIN, HOUR, SECOND, thingProvider, World } from '../../support/world.js';

const named = (owner = 'ada') => ({ provider: { name: 'thing', parameterValues: { owner } } });
const FINALIZER = { verb: 'patch', resource: 'resourceclaims' };

async function stocked(poolChanges: object = {}) {
  const world = await World.start();
  await world.create('provider', 'thing', thingProvider({ lifespan: { default: '1h' } }));
  const pool = await world.create('pool', 'warm', { minAvailable: 2, provider: { name: 'thing' }, ...poolChanges });
  await world.setPhase('Ready');
  await world.patch(pool, { spec: { minAvailable: 0 } });
  await world.advance(2 * SECOND);
  return world;
}

/** The bodies with which handles are bound from now on. */
function bindsOf(world: World): () => any[] {
  const sent = vi.spyOn(world.replica.transport, 'request');
  return () =>
    sent.mock.calls.flatMap(([{ method, path, body }]) =>
      method === 'PUT' && path.includes('/resourcehandles/') ? JSON.parse(body!) : [],
    );
}

describe('while the finalizer is on its way (O21)', () => {
  async function waiting(delayMs: number) {
    const world = await stocked();
    const binds = bindsOf(world);
    world.replica.transport.fail(FINALIZER, { delayMs });
    return { world, binds, claim: await world.create('claim', 'a', named()) };
  }

  it('the handle is not written', async () => {
    const { world, binds, claim } = await waiting(500);
    expect([claim.metadata.finalizers, binds()]).toEqual([undefined, []]);
    world.replica.transport.fail({ verb: 'update' }, { delayMs: SECOND });
    await world.advance(500);
    expect(world.fresh(claim).metadata.finalizers).toEqual([DOMAIN]);
    expect(binds()).toMatchObject([{ spec: { resources: [{ template: { spec: { owner: 'ada' } } }] } }]);
  });

  it('an edit of the claim counts', async () => {
    const { world, binds, claim } = await waiting(500);
    await world.patch(claim, { spec: named('grace') });
    await world.advance(500);
    expect(binds()).toMatchObject([{ spec: { resources: [{ template: { spec: { owner: 'grace' } } }] } }]);
  });

  it('an edit of the handle is kept', async () => {
    const { world, binds } = await waiting(500);
    for (const handle of world.warm()) await world.patch(handle, { metadata: { labels: { rack: '7' } } });
    await world.advance(500);
    expect(binds()).toMatchObject([{ metadata: { labels: { rack: '7' } } }]);
  });

  it('an edit of the provider counts', async () => {
    const { world, binds } = await waiting(500);
    const template = { definition: { spec: { owner: 'Dr {{ owner }}' } } };
    await world.patch(world.get('provider', 'thing'), { spec: { template } });
    await world.advance(500);
    expect(binds()).toMatchObject([{ spec: { resources: [{ template: { spec: { owner: 'Dr ada' } } }] } }]);
  });

  it('the lifespan has not begun', async () => {
    const { world, binds } = await waiting(5 * SECOND);
    await world.advance(5 * SECOND);
    expect(binds()).toMatchObject([{ spec: { lifespan: { end: world.in(HOUR) } } }]);
  });

  it('a claim that is deleted leaves the handle to the next', async () => {
    const { world, binds, claim } = await waiting(500);
    await world.delete(claim);
    await world.advance(500);
    expect([binds(), world.warm().length]).toEqual([[], 2]);
    const successor = await world.create('claim', 'a', named());
    expect(world.handleOf(successor).metadata.annotations[`${DOMAIN}/resource-claim-uid`]).toBe(successor.metadata.uid);
  });
});

describe('binding by update', () => {
  async function bindingWrites(world: World, name: string): Promise<string[]> {
    const requests = await world.requestsDuring(() => world.create('claim', name, named()));
    expect(world.get('claim', name).status.ready).toBe(true);
    return requests.filter((request) => /^(update \S+|patch resourcehandles)$/.test(request));
  }

  it('falls back on patches without the grant, and asks only once', async () => {
    const world = await stocked();
    world.replica.transport.fail({ verb: 'update' }, { refuse: 403 }, Infinity);
    expect(await bindingWrites(world, 'a')).toEqual([
      'update resourcehandles',
      'patch resourcehandles',
      'update resourceclaims/status',
    ]);
    expect(await bindingWrites(world, 'b')).toEqual(['patch resourcehandles']);
    expect(world.logs.filter(({ level }) => level !== 'info')).toEqual([]);
  });

  it('is not given up because a policy has refused one write', async () => {
    const world = await stocked();
    world.replica.transport.fail({ resource: 'resourcehandles' }, { refuse: 403 }, 2);
    await world.create('claim', 'a', named());
    expect(await bindingWrites(world, 'b')).toEqual(['update resourcehandles', 'update resourceclaims/status']);
  });

  it('does not rewrite a number that JavaScript may have rounded', async () => {
    const world = await stocked({ vars: { ids: [2 ** 60] } });
    expect(await bindingWrites(world, 'a')).toEqual(['patch resourcehandles', 'update resourceclaims/status']);
  });
});
