// What makes a warm bind quick must not change what it stores.
import { describe, expect, it, vi } from 'vitest';
import { DOMAIN, HOUR, MINUTE, SECOND, THING, thingProvider, World } from '../../support/world.js';

const named = (owner = 'ada') => ({ provider: { name: 'thing', parameterValues: { owner } } });
const FINALIZER = { verb: 'patch', resource: 'resourceclaims' };
const INIT = `${DOMAIN}/resource-claim-init-timestamp`;

/** Of the objects that have been provisioned for a claim. */
const owners = (world: World): string[] =>
  world
    .list(THING)
    .filter(({ metadata }) => metadata.annotations[`${DOMAIN}/resource-claim-name`])
    .map(({ spec }) => spec.owner);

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

  it('the handle is bound, but the claim does not commit and nothing is provisioned', async () => {
    const { world, binds, claim } = await waiting(500);
    expect(binds()).toMatchObject([{ spec: { resources: [{ template: { spec: { owner: 'ada' } } }] } }]);
    expect([claim.metadata.finalizers, claim.status, owners(world)]).toEqual([undefined, undefined, []]);
    await world.advance(500);
    expect(world.fresh(claim)).toMatchObject({ metadata: { finalizers: [DOMAIN] }, status: { ready: true } });
    expect(owners(world)).toEqual(['ada']);
  });

  it('an edit of the claim counts, and it keeps the handle', async () => {
    const { world, binds, claim } = await waiting(500);
    await world.patch(claim, { spec: named('grace') });
    await world.advance(2 * SECOND);
    expect([binds().length, owners(world)]).toEqual([1, ['grace']]);
    expect(world.fresh(claim).metadata).toMatchObject({
      finalizers: [DOMAIN],
      annotations: { [INIT]: expect.stringMatching(/Z$/) },
    });
  });

  it('an edit of the handle is kept', async () => {
    const { world, claim } = await waiting(500);
    for (const handle of world.list('handle')) await world.patch(handle, { metadata: { labels: { rack: '7' } } });
    await world.advance(500);
    expect(world.handleOf(claim).metadata.labels.rack).toBe('7');
  });

  it('an edit of the provider counts', async () => {
    const { world } = await waiting(500);
    const template = { definition: { spec: { owner: 'Dr {{ owner }}' } } };
    await world.patch(world.get('provider', 'thing'), { spec: { template } });
    await world.advance(500);
    expect(owners(world)).toEqual(['Dr ada']);
  });

  it('the lifespan begins with the bind (C24)', async () => {
    const { world, claim } = await waiting(5 * SECOND);
    const lifespan = { start: world.in(0), end: world.in(HOUR) };
    await world.advance(5 * SECOND);
    expect(world.fresh(claim).status.lifespan).toMatchObject(lifespan);
  });

  it('a claim that is deleted takes the handle along, and its namesake gets another (I3, I5)', async () => {
    const { world, binds, claim } = await waiting(500);
    await world.delete(claim);
    await world.advance(500);
    expect([world.get('handle', binds()[0].metadata.name), world.list(THING).length]).toEqual([undefined, 1]);
    const successor = await world.create('claim', 'a', named());
    expect(world.handleOf(successor).metadata.annotations[`${DOMAIN}/resource-claim-uid`]).toBe(successor.metadata.uid);
  });

  it('a claim whose finalizer is refused says so, holds one handle, and goes on once it is allowed', async () => {
    const world = await stocked();
    let isRefused = true;
    world.replica.transport.intercept = ({ verb, resource, subresource }) =>
      isRefused && verb === 'patch' && resource === 'resourceclaims' && !subresource ? { refuse: 403 } : undefined;
    const claim = await world.create('claim', 'a', named());
    await world.advance(5 * MINUTE);
    expect(world.condition(claim, 'Bound')).toMatchObject({
      status: 'False',
      message: expect.stringMatching(/^Writing the claim/),
    });
    expect([world.warm().length, owners(world)]).toEqual([1, []]);
    isRefused = false;
    await world.advance(2 * MINUTE);
    expect([world.warm().length, owners(world)]).toEqual([1, ['ada']]);
  });

  it('a claim that gets defaults in its spec binds only when they are stored', async () => {
    const world = await stocked();
    const binds = bindsOf(world);
    world.replica.transport.fail(FINALIZER, { delayMs: 500 });
    await world.create('claim', 'a', { resources: [{ provider: { name: 'thing' }, template: { spec: { size: 1 } } }] });
    expect(binds()).toEqual([]);
    await world.advance(500);
    expect(binds()).toHaveLength(1);
  });
});

describe('a delete that began before the finalizer, and lands after the commit (H15)', () => {
  async function overtaken(count: number) {
    const world = await stocked();
    const deletes = Array.from({ length: count }, (_, index) => {
      const metadata = { name: `claim-${index}`, namespace: 'team' };
      world.server.create({ ...world.settings.names.kinds.claim, metadata, spec: named() });
      return world.server.beginDelete(world.reference('claim', metadata.name));
    });
    await world.advance(SECOND);
    expect(owners(world)).toHaveLength(count);
    return { world, land: () => deletes.forEach((finish) => finish()) };
  }

  it('takes the handles along, and does not engage the brake', async () => {
    const { world, land } = await overtaken(4);
    land();
    await world.advance(0);
    expect([world.list('handle'), world.list(THING)]).toEqual([[], []]);
  });

  it('leaves nothing behind when the name is used again at once', async () => {
    const { world, land } = await overtaken(1);
    land();
    await world.create('claim', 'claim-0', named('grace'));
    await world.advance(SECOND);
    expect([owners(world), world.list('handle').length]).toEqual([['grace'], 1]);
  });

  it('is not taken for the cause when old claims go in that way', async () => {
    const { world, land } = await overtaken(4);
    await world.advance(5 * MINUTE);
    land();
    await world.advance(MINUTE);
    expect(world.list('handle').map((handle) => world.condition(handle, 'Degraded').reason)).toEqual(
      Array(4).fill('Held'),
    );
  });
});

describe('a claim that arrives with the finalizer (O21, C10)', () => {
  it('has its init timestamp before its commit, so that no backup lacks it', async () => {
    const world = await stocked();
    const requests = await world.requestsDuring(() => world.create('claim', 'a', named(), { finalizers: [DOMAIN] }));
    expect(requests.filter((request) => /resource(claim|handle)s/.test(request))).toEqual([
      'patch resourceclaims',
      'update resourcehandles',
      'update resourceclaims/status',
      'patch resourceclaims/status',
    ]);
    const claim = world.get('claim', 'a');
    expect([claim, world.handleOf(claim)].map((one) => one.metadata.annotations[INIT])).toEqual([
      world.in(0),
      world.in(0),
    ]);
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
