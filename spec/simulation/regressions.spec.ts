// What the simulation has found, each as the shortest story that shows it. A seed would shift with any change.
import { describe, expect, it } from 'vitest';
import { SECRET } from '../../protocols/api/secret.js';
import { DOMAIN, MINUTE, SECOND, THING, thingProvider, World } from '../support/world.js';

async function withWarmHandle() {
  const world = await World.start();
  await world.create('provider', 'thing', thingProvider());
  const handle = await world.create('handle', 'guid-bcdfg', { provider: { name: 'thing' } });
  await world.setPhase('Ready');
  await world.advance(10 * SECOND);
  return { world, handle, transport: world.replica.transport };
}

/** As its owner on another replica would. */
async function cleanUp(world, handle) {
  await world.delete(handle);
  const [thing] = world.list(THING);
  await world.patch(handle, { metadata: { finalizers: null } });
  await world.delete(thing);
}

describe('the sweep', () => {
  it('I5 removes what a replica creates for a handle that it never saw terminate', async () => {
    const { world, handle, transport } = await withWarmHandle();
    transport.silenceWatches({ resource: 'resourcehandles' });
    await cleanUp(world, handle);
    expect(world.list(THING)).toHaveLength(1);
    await world.advance(31 * SECOND);
    expect(world.list(THING)).toEqual([]);
  });

  it('I4 leaves an object that the replica first sees after its handle was removed by force', async () => {
    const { world, handle, transport } = await withWarmHandle();
    const [thing] = world.list(THING);
    transport.silenceWatches({ resource: 'things' });
    const { name, namespace, annotations } = thing.metadata;
    world.server.create({ ...THING, metadata: { name: `${name}-unseen`, namespace, annotations } });
    await world.advance(2 * SECOND);
    await world.patch(handle, { metadata: { labels: { [`${DOMAIN}/ignore`]: '' }, finalizers: null } });
    await world.delete(handle);
    transport.expireWatches();
    await world.advance(5 * MINUTE);
    expect(world.list(THING)).toHaveLength(2);
  });

  it('I4 removes only what it created itself, when it never saw that the handle was removed by force', async () => {
    const world = await World.start();
    await world.create(
      'provider',
      'part',
      thingProvider({ override: { ...THING, metadata: { name: 'part', namespace: 'things' } } }),
    );
    await world.create('provider', 'whole', thingProvider({ linkedResourceProviders: [{ name: 'part' }] }));
    const handle = await world.create('handle', 'guid-bcdfg', { provider: { name: 'whole' } });
    await world.setPhase('Ready');
    await world.advance(10 * SECOND);
    const [first, second] = world.list(THING);
    world.replica.transport.silenceWatches({ resource: 'resourcehandles' });
    await world.patch(handle, { metadata: { finalizers: null } });
    await world.delete(handle);
    await world.delete(second);
    expect(world.list(THING)).toHaveLength(2);
    await world.advance(5 * MINUTE);
    expect(world.list(THING).map(({ metadata }) => metadata.uid)).toEqual([first.metadata.uid]);
  });

  it('I4 leaves an object that was kept on purpose while the replica was not looking', async () => {
    const { world, handle, transport } = await withWarmHandle();
    transport.silenceWatches({ resource: 'resourcehandles' });
    await world.patch(handle, { metadata: { finalizers: null } });
    await world.delete(handle);
    transport.expireWatches();
    await world.advance(5 * MINUTE);
    expect(world.list(THING)).toHaveLength(1);
  });

  it('I5 removes a late object that it saw before its handle went, while its watch is broken', async () => {
    const { world, handle, transport } = await withWarmHandle();
    const [thing] = world.list(THING);
    // The label keeps this replica out of it: others clean up, and create late.
    await world.patch(handle, { metadata: { labels: { [`${DOMAIN}/ignore`]: '' } } });
    await world.delete(handle);
    await world.delete(thing);
    world.server.create({ ...thing, metadata: { ...thing.metadata, resourceVersion: undefined } });
    await world.advance(SECOND);
    transport.fail({ resource: 'things', verb: 'watch' }, { refuse: 500 }, Infinity);
    transport.closeWatches({ resource: 'things' });
    await world.advance(SECOND);
    await world.patch(handle, { metadata: { finalizers: null } });
    expect(world.list(THING)).toHaveLength(1);
    await world.advance(MINUTE);
    expect(world.list(THING)).toEqual([]);
  });
});

describe('two owners of one claim', () => {
  it('do not flood the API server when their views differ, and agree again afterwards', async () => {
    const world = await World.start();
    await world.create('provider', 'thing', thingProvider());
    const claim = await world.create('claim', 'mine', { provider: { name: 'thing' } });
    const stale = world.replica.transport;
    await world.start();
    stale.latencyMs = world.replica.transport.latencyMs = 5;
    stale.silenceWatches({ resource: 'things' });
    await world.setPhase('Ready');
    expect((await world.requestsDuring(() => world.advance(20 * SECOND))).length).toBeLessThan(200);

    stale.closeWatches();
    await world.advance(10 * SECOND);
    expect(world.fresh(claim).status.ready).toBe(true);
    expect(await world.requestsDuring(() => world.advance(20 * SECOND))).toEqual([]);
  });
});

describe('a bind whose claim is edited beside it', () => {
  it('O21 commits only once the claim has the init timestamp that its handle recorded', async () => {
    const { world, handle, transport } = await withWarmHandle();
    const key = `${DOMAIN}/resource-claim-init-timestamp`;
    const committed: any[] = [];
    world.server.observe(({ object }: any) => void (object.status?.resourceHandle && committed.push(object)));
    transport.fail({ verb: 'patch', resource: 'resourceclaims' }, { delayMs: 2 * SECOND });
    const claim = await world.create('claim', 'a', { provider: { name: 'thing' } });
    const recorded = world.fresh(handle).metadata.annotations[key];
    await world.patch(claim, { metadata: { labels: { edited: 'yes' } } });
    await world.advance(5 * SECOND);
    expect(recorded).toBeDefined();
    expect(committed[0].metadata.annotations[key]).toBe(recorded);
  });
});

describe('outputs', () => {
  it('C73 leave no Secret behind whose name was changed before the status recorded it', async () => {
    const world = await World.start();
    await world.create('provider', 'thing', thingProvider({ outputs: { owner: '{{ owner }}' } }));
    const claim = await world.create('claim', 'a', { provider: { name: 'thing' } });
    world.server.observe(({ type, object }) => {
      if (type === 'ADDED' && object.metadata.name === 'a-outputs')
        world.server.patch(world.reference('claim', 'a'), { spec: { outputSecretName: 'other' } });
    });
    await world.setPhase('Ready');
    await world.advance(5 * SECOND);
    expect(world.fresh(claim).status.outputSecretName).toBe('other');
    expect(world.list(SECRET).map(({ metadata }) => metadata.name)).toEqual(['other']);
  });
});
