// The brake's finer points. spec/cluster/operator/endings.spec.ts has the emergencies themselves, on a real server.
import { describe, expect, it } from 'vitest';
import { RESTORE_GRACE_MS } from '../../../actors/rules/brake.js';
import { referenceTo } from '../../../protocols/kubernetes/object.js';
import { DOMAIN, HOUR, MINUTE, SECOND, THING, thingProvider, World } from '../../support/world.js';
const BRAKE = `${DOMAIN}/brake`;

async function running(count: number, changes: object = {}) {
  const world = await World.start();
  await world.create('provider', 'thing', thingProvider({ lifespan: { default: '1h' }, ...changes }));
  for (let index = 0; index < count; index++) await world.create('claim', `c${index}`, { provider: { name: 'thing' } });
  await world.setPhase('Ready');
  const claims = world.list('claim');
  const vanish = (objects: any[]) => {
    for (const object of objects) {
      world.server.patch(referenceTo(object), { metadata: { finalizers: null } });
      world.server.delete(referenceTo(object));
    }
    return world.advance(0);
  };
  const restore = ({ apiVersion, kind, metadata: { name, namespace, labels, annotations }, spec }: any) => {
    world.server.create({ apiVersion, kind, metadata: { name, namespace, labels, annotations }, spec });
    return world.advance(0);
  };
  const held = () =>
    [...world.list('claim'), ...world.list('handle')].filter(
      ({ metadata }) => metadata.annotations?.[BRAKE] === 'held',
    );
  const release = async () => {
    for (const object of held()) await world.patch(object, { metadata: { annotations: { [BRAKE]: 'released' } } });
  };
  await world.advance(2 * SECOND);
  return { world, claims, handles: claims.map((claim) => world.handleOf(claim)), vanish, restore, held, release };
}

describe('the brake (H15, C27)', () => {
  it('lets strays go one after another, and holds three that come within a moment', async () => {
    const { world, claims, vanish, held } = await running(6);
    for (const claim of claims.slice(0, 3)) await vanish([claim]).then(() => world.advance(6 * SECOND));
    expect(world.list(THING)).toHaveLength(3);
    for (const claim of claims.slice(3)) await vanish([claim]).then(() => world.advance(2 * SECOND));
    await world.advance(10 * SECOND);
    expect([held().length, world.list(THING).length]).toEqual([3, 3]);
  });

  it('holds a restored handle although the cache still shows the claim from before the restore', async () => {
    const { world, claims, handles, vanish, restore, held } = await running(1);
    world.replica.transport.silenceWatches({ resource: 'resourceclaims' });
    await vanish(handles.map((handle) => world.fresh(handle)).concat(claims));
    await restore(handles[0]);
    world.replica.transport.expireWatches();
    await world.advance(MINUTE);
    expect([held().length, world.list(THING).length]).toEqual([1, 1]);
  });

  it('holds no longer than any claim could have asked for, unless the provider is paused', async () => {
    const { world, claims, vanish, held } = await running(3, { lifespan: { default: '1h', maximum: '2h' } });
    const [provider] = world.list('provider');
    await vanish(claims);
    await world.advance(3 * HOUR - MINUTE);
    expect(held()).toHaveLength(3);
    await world.patch(provider, { spec: { paused: true } });
    await world.advance(HOUR);
    expect(held()).toHaveLength(3);
    await world.patch(provider, { spec: { paused: null } });
    await world.advance(SECOND);
    expect([world.list('handle'), world.list(THING)]).toEqual([[], []]);
  });

  it("leaves no claim saying that it is ready, when another's finalizer keeps it past its end", async () => {
    const { world, claims } = await running(1);
    await world.patch(claims[0], { metadata: { finalizers: [DOMAIN, 'example.com/mine'] } });
    await world.advance(HOUR + MINUTE);
    expect(world.list(THING)).toEqual([]);
    expect(world.condition(claims[0], 'Ready')).toMatchObject({ status: 'False', reason: 'Terminating' });
  });

  it.each([true, false])(
    'hands out nothing that was bound since the backup; its claim is there: %s',
    async (hasClaim) => {
      const { world, vanish, restore, held } = await running(0);
      const warm = await world.create('handle', 'guid-bcdfg', { provider: { name: 'thing' } });
      await world.setPhase('Ready');
      const backup = world.fresh(warm);
      const late = await world.create('claim', 'late', {
        provider: { name: 'thing', parameterValues: { owner: 'late' } },
      });
      await world.advance(2 * SECOND);
      const [thing] = world.list(THING);
      await vanish(hasClaim ? [warm] : [warm, late]);
      await restore(backup);
      await world.advance(SECOND);
      const other = await world.create('claim', 'other', { provider: { name: 'thing' } });
      await world.advance(MINUTE);
      expect(world.handleOf(other).metadata.name).not.toBe('guid-bcdfg');
      expect(held()).toEqual([]);
      if (hasClaim) {
        expect(world.condition(late, 'Ready').status).toBe('True');
        expect(world.fresh(warm).spec.lifespan.end).toBe(late.status.lifespan.end);
      } else await world.delete(world.fresh(warm));
      expect(world.fresh(thing)).toMatchObject({ metadata: { uid: thing.metadata.uid }, spec: { owner: 'late' } });
    },
  );

  it('lets no autoDelete end a claim while its provider is paused', async () => {
    const { world, claims } = await running(1);
    const [provider] = world.list('provider');
    await world.patch(provider, { spec: { paused: true } });
    await world.patch(claims[0], { spec: { autoDelete: { when: 'true' } } });
    expect(world.list(THING)).toHaveLength(1);
    await world.patch(provider, { spec: { paused: null } });
    await world.advance(SECOND);
    expect(world.list(THING)).toEqual([]);
  });

  it('holds past the end of the lifespan, and the last one still when all others are back', async () => {
    const { world, claims, vanish, restore, held, release } = await running(3);
    await vanish(claims);
    await world.advance(2 * HOUR);
    const extended = { provider: { name: 'thing' }, lifespan: { end: world.in(HOUR) } };
    for (const claim of claims.slice(1)) await restore({ ...claim, spec: extended });
    await world.restart();
    await world.advance(10 * MINUTE);
    expect(held().map(({ spec }) => spec.resourceClaim.name)).toEqual(['c0']);
    expect(await world.replica.metrics.scrape()).toContain('poolkeeper_brake_held{kind="ResourceHandle"} 1');
    expect(claims.slice(1).map((claim) => world.condition(claim, 'Ready').status)).toEqual(['True', 'True']);
    expect(world.list(THING)).toHaveLength(3);
    await release();
    expect([world.list('handle').length, world.list(THING).length]).toEqual([2, 2]);
  });

  it('does not slow a claim that is deleted while it is engaged', async () => {
    const { world, claims, vanish } = await running(4);
    await vanish(claims.slice(1));
    await world.delete(claims[0]);
    expect(world.list(THING)).toHaveLength(3);
  });

  it('holds claims whose handles have vanished, and on release deletes their objects too, unless they are to be kept', async () => {
    for (const [policy, left] of [
      ['Delete', 0],
      ['Keep', 3],
    ] as const) {
      const { world, claims, handles, vanish, release } = await running(3, { deletion: { policy } });
      await vanish(handles);
      await world.advance(2 * HOUR);
      expect(claims.map((claim) => world.condition(claim, 'Degraded').reason)).toEqual(['Held', 'Held', 'Held']);
      await release();
      expect([world.list('claim').length, world.list(THING).length]).toEqual([0, left]);
      await world.stop();
    }
  });

  it('holds even a single restored handle, which knows its objects without its status', async () => {
    const { world, claims, handles, vanish, restore, held, release } = await running(1);
    await vanish([...claims, ...handles]);
    await restore(handles[0]);
    await world.advance(2 * HOUR);
    expect([held().length, world.list(THING).length]).toEqual([1, 1]);
    await release();
    expect([world.list('handle'), world.list(THING)]).toEqual([[], []]);
  });

  it('lets a single restored claim wait for its handle for a moment, and many for as long as it takes (C21)', async () => {
    const { world, claims, handles, vanish, restore } = await running(4);
    await vanish([...claims, ...handles]);
    await restore(claims[0]);
    expect(world.condition(claims[0], 'Bound').reason).toBe('WaitingForRestore');
    await world.advance(RESTORE_GRACE_MS);
    expect(world.handleOf(claims[0]).metadata.name).not.toBe(handles[0].metadata.name);

    for (const claim of claims.slice(1)) await restore(claim);
    await world.advance(30 * MINUTE);
    for (const handle of handles.slice(1)) await restore(handle);
    expect(claims.slice(1).map((claim) => world.handleOf(claim).metadata.name)).toEqual(
      handles.slice(1).map(({ metadata }) => metadata.name),
    );
    expect(claims.slice(1).map((claim) => world.fresh(claim).metadata.annotations[BRAKE])).toEqual([
      undefined,
      undefined,
      undefined,
    ]);
  });

  it.each([
    ['its own, if that is restored in time', true],
    ['that one in the end', false],
  ])('gives a restored claim that a late create has left an empty handle %s (C21, I2)', async (_, isRestored) => {
    const { world, claims, handles, vanish, restore } = await running(1);
    const [[claim], [own]] = [claims, handles];
    await vanish([claim, own]);
    const record = { 'resource-handle-name': 'guid-late', 'resource-handle-uid': 'new', references: undefined };
    const annotations = { ...own.metadata.annotations };
    for (const [key, value] of Object.entries(record)) annotations[`${DOMAIN}/${key}`] = value;
    await restore(claim);
    await restore({ ...own, metadata: { ...own.metadata, name: 'guid-late', annotations } });
    await world.advance(RESTORE_GRACE_MS / 2);
    expect(world.condition(claim, 'Bound').reason).toBe('WaitingForRestore');
    if (isRestored) await restore(own);
    await world.advance(RESTORE_GRACE_MS);
    const name = isRestored ? own.metadata.name : 'guid-late';
    expect(world.fresh(claim).status.resourceHandle.name).toBe(name);
    expect(world.list('handle').map(({ metadata }) => metadata.name)).toEqual([name]);
  });

  it('gives the restore a moment to bring an object back, before making an empty one (H21)', async () => {
    const { world, claims, handles, vanish, restore } = await running(2);
    const things = world.list(THING);
    await vanish([...claims, ...handles, ...things]);
    for (const object of [...handles, ...claims]) await restore(object);
    await world.advance(RESTORE_GRACE_MS / 2);
    expect([world.list(THING), world.condition(claims[0], 'Ready').reason]).toEqual([[], 'WaitingForRestore']);
    await restore({ ...things[0], spec: { ...things[0].spec, work: 'mine' } });
    await world.advance(RESTORE_GRACE_MS);
    expect(world.list(THING).map(({ spec }) => spec.work)).toEqual(['mine', undefined]);
  });

  it('keeps holding a handle whose claim is made anew under the old name', async () => {
    const { world, claims, vanish, held } = await running(3);
    await vanish(claims);
    await world.advance(10 * SECOND);
    for (const { metadata } of claims)
      await world.create('claim', metadata.name, {
        provider: { name: 'thing' },
        lifespan: { end: world.in(9 * HOUR) },
      });
    await world.advance(2 * HOUR);
    expect([held().length, world.list(THING).length]).toEqual([3, 6]);
  });
});
