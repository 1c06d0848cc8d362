import { describe, expect, it, vi } from 'vitest';
import { Refusal } from '../../../protocols/messages/message.js';
import { DOMAIN, MINUTE, THING, thingProvider, World } from '../../support/world.js';

const named = (parameterValues?: object) => ({ provider: { name: 'thing', parameterValues } });
const commit = { verb: 'update', resource: 'resourceclaims', subresource: 'status' };

async function withPool(minAvailable: number, changes?: object) {
  const world = await World.start();
  await world.create('provider', 'thing', thingProvider(changes));
  const pool = await world.create('pool', 'warm', { minAvailable, ...named() });
  await world.setPhase('Ready');
  await world.patch(pool, { spec: { minAvailable: 0 } });
  return world;
}

describe('a handle made for a claim', () => {
  it('is bound from birth, and the claim says why it was needed (H1, H2, O17, O21, C16, C23)', async () => {
    const world = await withPool(1);
    const claim = await world.create('claim', 'a', named({ size: 2 }));
    const { metadata, spec } = world.handleOf(claim);
    expect(metadata).toMatchObject({
      name: expect.stringMatching(/^guid-[a-z0-9]{5}$/),
      generateName: 'guid-',
      finalizers: [DOMAIN],
      labels: { [`${DOMAIN}/resource-claim-name`]: 'a', [`${DOMAIN}/resource-claim-namespace`]: 'team' },
    });
    expect(spec).toEqual({
      provider: { name: 'thing', parameterValues: { size: 2, owner: 'nobody' } },
      resourceClaim: world.reference('claim', 'a'),
      resources: [
        {
          name: 'thing',
          provider: world.reference('provider', 'thing'),
          template: { spec: { size: 2, owner: 'nobody' } },
        },
      ],
    });
    expect(claim.status.resourceHandle).toEqual(world.reference('handle', metadata.name));
    expect(claim.status.lifespan).toEqual({ start: '2031-04-09T09:00:00Z' });
    expect(world.eventsOf(claim)).toEqual([
      expect.stringMatching(/^Normal ColdBuild: .*ResourcePool warm.*\/spec\/size/),
    ]);
  });

  it('is made when the named pool has nothing (C26)', async () => {
    const world = await withPool(1);
    const claim = await world.create('claim', 'a', named(), {
      annotations: { [`${DOMAIN}/resource-pool-name`]: 'other' },
    });
    expect(world.handleOf(claim).spec.resourcePool).toBeUndefined();
    expect(world.warm()).toHaveLength(1);
  });

  it('is not made twice when the reply to its creation is lost (C22, R71)', async () => {
    const world = await withPool(0);
    world.replica.transport.fail({ verb: 'create', resource: 'resourcehandles' }, { loseReply: true });
    const claim = await world.create('claim', 'a', named());
    await world.advance(5000);
    expect(world.list('handle')).toEqual([world.handleOf(claim)]);
  });

  it('is not made when a provider that only bundles others disables creation (C25, D8)', async () => {
    const world = await withPool(0);
    await world.create('provider', 'bundle', { disableCreation: true, linkedResourceProviders: [{ name: 'thing' }] });
    const claim = await world.create('claim', 'a', { provider: { name: 'bundle' } });
    expect(claim.status.resources).toEqual([{ name: 'thing', provider: world.reference('provider', 'thing') }]);
    expect(world.condition(claim, 'Bound').reason).toBe('WaitingForHandle');
    expect([world.list('handle'), world.eventsOf(claim)]).toEqual([[], []]);
    await world.patch(world.get('pool', 'warm'), { spec: { minAvailable: 1 } });
    expect(world.handleOf(claim).spec.resourcePool.name).toBe('warm');
  });

  it('is not made because the supervisor does not answer', async () => {
    const world = await withPool(1);
    const ask = vi.spyOn(world.replica.group, 'ask').mockRejectedValue(new Refusal('timeout', 'no answer'));
    const claim = await world.create('claim', 'a', named());
    await world.advance(MINUTE);
    expect(world.condition(claim, 'Bound').reason).toBe('ReplicaUnreachable');
    expect(world.list('handle')).toEqual(world.warm());
    ask.mockRestore();
    await world.advance(1000);
    expect(world.handleOf(claim).spec.resourcePool.name).toBe('warm');
  });
});

describe('a warm handle', () => {
  it("takes a list-mode claim's templates and loses its provider in the one write that binds it (H9, D5)", async () => {
    const world = await withPool(1);
    const specs: any[] = [];
    world.server.observe(({ object }) => object.kind === 'ResourceHandle' && specs.push(object.spec));
    await world.create('claim', 'a', {
      resources: [{ provider: { name: 'thing' }, template: { spec: { owner: 'bo' } } }],
    });
    expect(specs.at(-1)).toEqual(specs[0]);
    expect(specs[0].provider).toBeUndefined();
    expect(specs[0].resources).toEqual([
      { provider: world.reference('provider', 'thing'), template: { spec: { size: 1, owner: 'bo' } } },
    ]);
  });

  it('does not make its claim ready before the entries that it lacked are', async () => {
    const world = await withPool(1);
    const override = { ...THING, metadata: { name: 'app-{{ guid }}', namespace: 'things' } };
    await world.create('provider', 'app', thingProvider({ override, linkedResourceProviders: [{ name: 'thing' }] }));
    const seen: any[] = [];
    world.server.observe(({ object }) => object.kind === 'ResourceClaim' && seen.push((object.status as any)?.ready));
    const claim = await world.create('claim', 'a', { provider: { name: 'app' } });
    expect(world.handleOf(claim).spec.resourcePool.name).toBe('warm');
    expect(seen).not.toContain(true);
    await world.setPhase('Ready');
    expect(world.fresh(claim).status.ready).toBe(true);
  });

  it('goes to one of many claims, and the others get their own (C22, I1)', async () => {
    const world = await withPool(3);
    for (const name of 'abcde')
      world.server.create({
        ...world.settings.names.kinds.claim,
        metadata: { name, namespace: 'team' },
        spec: named(),
      });
    await world.clock.settle();
    const handles = world.list('claim').map((claim) => world.handleOf(claim));
    expect(new Set(handles.map(({ metadata }) => metadata.name)).size).toBe(5);
    expect(handles.filter(({ spec }) => spec.resourcePool)).toHaveLength(3);
  });

  it('is judged again by itself when the supervisor is behind, and the next in rank is tried (H11, D2)', async () => {
    const world = await withPool(2);
    const [first, second] = world.warm();
    await world.patch(first, { spec: { preferenceScore: 5 } });
    world.replica.transport.watchLagMs = ({ resource }) => (resource === 'resourcehandles' ? 3000 : 0);
    await world.patch(first, { metadata: { labels: { [`${DOMAIN}/ignore`]: '' } } });
    const claim = await world.create('claim', 'a', named());
    expect(claim.status.resourceHandle.name).toBe(second.metadata.name);
    expect(world.fresh(first).spec.resourceClaim).toBeUndefined();
  });
});

describe('recovery', () => {
  it('takes the same handle, and the same random default, after a crash before the commit (C21, C24, H16)', async () => {
    const parameters = [
      { name: 'size', default: { value: 1 } },
      { name: 'owner', default: { template: "{{ '[a-z]{20}' | strgen }}" } },
    ];
    const world = await withPool(0, { parameters, lifespan: { default: '1h' } });
    world.replica.transport.fail(commit, { refuse: 500 }, 100);
    const claim = await world.create('claim', 'a', named());
    const [handle] = world.list('handle');
    expect(world.list(THING)).toEqual([]);
    await world.stop();
    await world.advance(30_000);
    await world.start();
    expect(world.list('handle').map(({ metadata }) => metadata.uid)).toEqual([handle.metadata.uid]);
    expect(world.fresh(claim).status).toMatchObject({
      provider: handle.spec.provider,
      lifespan: { start: '2031-04-09T09:00:00Z', end: '2031-04-09T10:00:00Z' },
    });
    expect(world.objectOf(claim).spec.owner).toBe(handle.spec.provider.parameterValues.owner);
  });

  it("never gives a new claim its namesake's handle, nor deletes it with that handle (C21, H32, I3, D6)", async () => {
    const world = await withPool(0);
    const old = await world.create('claim', 'a', named());
    const [handle, thing] = [world.handleOf(old), world.objectOf(old)];
    await world.stop();
    await world.patch(old, { metadata: { finalizers: null } });
    await world.delete(old);
    const claim = await world.create('claim', 'a', named());
    await world.start();
    await world.advance(4000);
    expect(world.handleOf(claim).metadata.name).not.toBe(handle.metadata.name);
    // It has provisioned for a claim, so someone's work may be in it.
    expect(world.fresh(thing)).toBeDefined();
    expect(world.eventsOf(handle)).toEqual([
      expect.stringMatching(/^Warning NotPaired: .*new claim under the old name/),
    ]);
    await world.delete(handle);
    expect(world.fresh(thing)).toBeUndefined();
    expect(world.fresh(claim).metadata.deletionTimestamp).toBeUndefined();
  });

  it.each([false, true])(
    'drops the handle of a claim that vanishes in mid-bind; made again: %s (H15, I3)',
    async (isRemade) => {
      const world = await withPool(2);
      let most = 0;
      world.server.observe(() => {
        const live = world
          .list('handle')
          .filter(({ metadata, spec }) => spec.resourceClaim && !metadata.deletionTimestamp);
        most = Math.max(most, live.length);
      });
      world.replica.transport.fail({ verb: 'update', resource: 'resourcehandles' }, { delayMs: 500 });
      const old = await world.create('claim', 'a', named());
      await world.patch(old, { metadata: { finalizers: null } });
      await world.delete(old);
      if (isRemade) await world.create('claim', 'a', named());
      await world.advance(1000);
      expect(world.list('handle')).toEqual(isRemade ? [world.handleOf(old)] : world.warm());
      expect([world.list('handle').length, most]).toEqual([1, 1]);
    },
  );

  it('lets a late second handle delete itself without provisioning, and one that Poolboy bound stay (H16, I2)', async () => {
    const world = await withPool(0);
    const claim = await world.create('claim', 'a', named());
    const { metadata, spec } = world.handleOf(claim);
    expect(await world.create('handle', 'guid-late', spec, { annotations: metadata.annotations })).toBeUndefined();
    const stray = await world.create('handle', 'guid-stray', spec);
    expect(world.eventsOf(stray)).toEqual([expect.stringContaining('uses another handle')]);
    expect(world.list(THING)).toEqual([world.objectOf(claim)]);
  });

  it('binds nothing when the handle that names the claim has other providers (C21)', async () => {
    const world = await withPool(0);
    await world.stop();
    const claim = await world.create('claim', 'a', named());
    const resources = [{ provider: world.reference('provider', 'other') }];
    await world.create('handle', 'guid-other', { resourceClaim: world.reference('claim', 'a'), resources });
    await world.start();
    expect(world.condition(claim, 'Bound').reason).toBe('HandleMismatch');
    expect(world.list('handle')).toHaveLength(1);
  });

  const restores = [true, false].flatMap((status) => ['claim', 'handle'].map((first) => ({ status, first })));
  it.each(restores)(
    'carries on after a restore, with status: $status, $first first (O20, P41, H22)',
    async ({ status, first }) => {
      const world = await withPool(0, { approval: { required: true } });
      await world.patch(await world.create('claim', 'a', named()), { status: { approval: { state: 'approved' } } });
      const backup = { claim: world.get('claim', 'a'), handle: world.list('handle')[0] };
      const thing = world.objectOf(backup.claim);
      await world.stop();
      for (const object of Object.values(backup))
        await world.patch(object, { metadata: { finalizers: null } }).then(() => world.delete(object));
      await world.advance(MINUTE);
      await world.start();

      for (const [kind, { metadata, spec }] of Object.entries(backup)) {
        const { name, annotations, generateName, labels } = metadata;
        await world.create(kind as any, name, spec, {
          annotations,
          generateName,
          labels: { ...labels, [`${DOMAIN}/ignore`]: '' },
        });
      }
      if (status) await world.patch(backup.claim, { status: backup.claim.status });
      for (const object of first === 'claim' ? [backup.claim, backup.handle] : [backup.handle, backup.claim]) {
        await world.patch(object, { metadata: { labels: { [`${DOMAIN}/ignore`]: null } } });
        await world.advance(2 * MINUTE);
      }
      const handle = world.handleOf(backup.claim);
      expect(world.list('handle')).toEqual([handle]);
      expect(handle.metadata.annotations[`${DOMAIN}/resource-claim-uid`]).toBe(world.fresh(backup.claim).metadata.uid);
      expect(world.objectOf(backup.claim).metadata.uid).toBe(thing.metadata.uid);
      expect(world.fresh(thing).metadata.annotations[`${DOMAIN}/resource-handle-uid`]).toBe(handle.metadata.uid);
    },
  );
});
