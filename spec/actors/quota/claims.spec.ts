import { describe, expect, it } from 'vitest';
import { GRANTED, IN_USE, notFound, oversized, poolRef, READY, refused, waiting } from '../../support/quota/objects.js';
import { QuotaWorld } from '../../support/quota/world.js';

const SELECTS_MAIN = { selectors: [{ matchLabels: { budget: 'main' } }] };
const RELEASE = { metadata: { annotations: { 'projectcapsule.dev/release': 'TRUE' } } };

async function granted({ isUsed = false, spec = {} } = {}) {
  const world = new QuotaWorld();
  world.addPool('main', { cpu: 4 }, ['a'], spec);
  const replica = world.start();
  await world.settle();
  const claim = world.addClaim('a', 'first', { cpu: 2 });
  await world.settle();
  if (isUsed) world.use('a', 'main', { cpu: '1' });
  await world.settle();
  expect(world.conditions(claim)).toEqual(isUsed ? IN_USE : GRANTED);
  return { world, replica, claim, server: world.server };
}

describe('a quota claim', () => {
  it('chooses a pool with room, by name, or else waits in any that is eligible (Q10)', async () => {
    const { world } = await granted();
    for (const name of ['roomy-b', 'roomy-a']) world.addPool(name, { cpu: 8 }, [], SELECTS_MAIN);
    await world.settle();
    const claims = [1, 3, 9].map((cpu) => world.addClaim('a', `cpu-${cpu}`, { cpu }));
    await world.settle();
    expect(claims.map((claim) => world.get(claim).spec.pool)).toEqual(['main', 'roomy-a', 'main']);
  });

  it('is assigned once its pool gains the resource (Q10, Q11, Q15)', async () => {
    const { world, server } = await granted();
    const [named, blank] = [world.addClaim('a', 'named', { gpu: 1 }, 'main'), world.addClaim('a', 'blank', { gpu: 1 })];
    await world.settle();
    expect(world.conditions(named)).toEqual(refused('resource gpu is not available in pool main'));
    server.patch(poolRef('main'), { spec: { quota: { hard: { gpu: 2 } } } });
    await world.settle();
    expect([named, blank].map(world.conditions)).toEqual([GRANTED, GRANTED]);
  });

  it('keeps its allocation when it is pointed at a missing pool (Q13, Q14)', async () => {
    const { world, server, claim } = await granted();
    server.patch(claim, { spec: { pool: 'missing' } });
    await world.settle();
    expect(world.conditions(claim)).toEqual({ ...GRANTED, ...notFound('missing') });
    expect(world.get(claim).status).toMatchObject({ pool: { name: 'main' }, observedGeneration: 3 });
    expect(world.limits('a', 'main')).toEqual({ cpu: '2' });
  });

  it('moves only once it is unused, and keeps its other owners (Q11, Q12, Q16)', async () => {
    const { world, server, claim } = await granted({ isUsed: true });
    const { uid } = world.addPool('next', { cpu: 4 }, [], SELECTS_MAIN).metadata;
    const map = server.create({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'owner', namespace: 'a' } });
    const other = { apiVersion: 'v1', kind: 'ConfigMap', name: 'owner', uid: map.metadata.uid };
    const ownerReferences = [other, ...world.get(claim).metadata.ownerReferences];
    server.patch(claim, { metadata: { ownerReferences }, spec: { pool: 'next' } });
    await world.settle();
    expect(world.conditions(claim)).toEqual({
      ...IN_USE,
      ...refused('can not change pool while claim is in use for pool main'),
    });

    world.use('a', 'main', { cpu: '0' });
    await world.settle();
    expect(world.conditions(claim)).toEqual(GRANTED);
    expect(world.get(claim).metadata.ownerReferences).toEqual([other, { ...poolRef('next'), uid }]);
    expect([world.limits('a', 'main'), world.limits('a', 'next')]).toEqual([undefined, { cpu: '2' }]);
  });

  it('is told that it can never fit only while it exceeds the whole budget (Q23)', async () => {
    const { world, server } = await granted();
    const claim = world.addClaim('a', 'large', { cpu: 5 }, 'main');
    await world.settle();
    expect(world.conditions(claim)).toEqual(oversized('cpu', '5', '2', '4'));
    server.patch(poolRef('main'), { spec: { quota: { hard: { cpu: 5 } } } });
    await world.settle();
    expect(world.conditions(claim)).toEqual(waiting('requested: cpu=5, available: cpu=3'));
  });

  it('keeps its entry while in use if a resize gets past the guards and does not fit (Q54)', async () => {
    const { world, server, claim } = await granted({ isUsed: true });
    server.patch(claim, { spec: { claim: { cpu: 9 } } });
    await world.settle();
    expect(world.conditions(claim)).toEqual({ ...oversized('cpu', '9', '4', '4'), Bound: IN_USE.Bound });
    expect(world.limits('a', 'main')).toEqual({ cpu: '2' });
  });

  it('stays released across a restart, until its spec changes (Q35, Q36)', async () => {
    const { world, server, claim, replica } = await granted({
      isUsed: true,
      spec: { config: { deleteBoundResources: true } },
    });
    server.patch(claim, RELEASE);
    await world.settle();
    await replica.stop();
    world.start();
    await world.settle();
    expect(world.conditions(claim)).toEqual({ Ready: READY });
    expect([world.get(claim).metadata.ownerReferences, world.pool('main').status.claims]).toEqual([
      undefined,
      undefined,
    ]);
    server.patch(claim, { spec: { claim: { cpu: 1 } } });
    await world.settle();
    expect(world.conditions(claim)).toEqual(IN_USE);
    expect(world.get(claim).metadata.annotations).toBeUndefined();
  });

  it("queues again after a release when the pool's namespaces change (Q36)", async () => {
    const { world, server, claim, replica } = await granted({ isUsed: true });
    server.patch(claim, RELEASE);
    await world.settle();
    await replica.stop();
    world.label('default', 'main');
    world.start();
    await world.settle();
    expect(world.conditions(claim)).toEqual(IN_USE);
  });

  it('keeps its owner after deselection under deleteBoundResources, and goes with the pool (Q33)', async () => {
    const { world, server, claim } = await granted({ spec: { config: { deleteBoundResources: true } } });
    world.label('a', 'other');
    await world.settle();
    expect(world.conditions(claim)).toEqual(refused('resourcepool not available'));
    server.delete(poolRef('main'));
    await world.settle();
    expect(world.get(claim)).toBeUndefined();
  });

  it('refuses too many resources and overlong names of resources', async () => {
    const { world } = await granted();
    const many = world.addClaim('a', 'many', Object.fromEntries(Array.from({ length: 65 }, (_, n) => [`r${n}`, 1])));
    const long = world.addClaim('a', 'long', { ['r'.repeat(318)]: 1 });
    await world.settle();
    expect(world.conditions(many)).toEqual(refused('spec.claim must not name more than 64 resources'));
    expect(world.conditions(long).Ready).toContain('must not be longer than 317 characters');
  });

  it('posts an event for each change that has one, and mirrors assignment (Q5, Q41, Q58, Q59)', async () => {
    const { world, server, claim } = await granted({ isUsed: true });
    world.use('a', 'main', { cpu: '0' });
    await world.settle();
    const since = (type: string) =>
      world.get(claim).status.conditions.find((it: any) => it.type === type).lastTransitionTime;
    const [ready, times] = [since('Ready'), new Set()];
    for (const cpu of [8, 9]) {
      server.patch(claim, { spec: { claim: { cpu } } });
      await world.settle();
      times.add(since('Exhausted'));
    }
    expect([since('Ready'), times.size]).toEqual([ready, 2]);
    expect(world.get(claim).status.condition).toMatchObject({
      type: 'Assigned',
      status: 'True',
      reason: 'Succeeded',
      message: '',
    });

    world.label('a', 'other');
    await world.settle();
    expect(world.events('a').map(({ type, reason, action, note }) => `${type} ${reason} ${action}: ${note}`)).toEqual([
      'Warning NoExhaustions Reconciled: resource claimable from pool',
      'Normal PoolExhausted Reconciled: requested: cpu=8, available: cpu=4',
      'Warning Failed Reconciled: claim causes exhaustions',
      'Normal PoolExhausted Reconciled: requested: cpu=9, available: cpu=4',
      'Normal Disassociated Disassociating: claim is disassociated from the pool',
      'Warning Failed Reconciled: resourcepool not available',
    ]);
    expect(world.events('a').at(-1).metadata.annotations).toEqual({ Status: 'False', Type: 'Assigned' });
    expect(world.get(claim).status.condition).toMatchObject({ status: 'False', message: 'resourcepool not available' });
  });
});
