import { describe, expect, it } from 'vitest';
import { claimRef, GRANTED, poolRef, quotaRef, READY, refused } from '../../support/quota/objects.js';
import { QuotaWorld } from '../../support/quota/world.js';

describe('a quota pool', () => {
  it('says that its CRDs are missing, holds nothing else up, and starts when they come', async () => {
    const world = new QuotaWorld({ crds: false });
    const { kernel } = world.start();
    await world.settle(120_000);
    expect([kernel.isReady, kernel.isAlive]).toEqual([true, true]);
    expect(world.warnings.filter((text) => text.startsWith('Quota pools')).sort()).toEqual([
      'Quota pools are waiting for ResourcePool (capsule.clastix.io/v1beta2): install its CRD',
      'Quota pools are waiting for ResourcePoolClaim (capsule.clastix.io/v1beta2): install its CRD',
    ]);
    world.installCrds();
    world.addPool('main', { cpu: 1 }, ['a']);
    const claim = world.addClaim('a', 'first', { cpu: 1 });
    await world.settle(60_000);
    expect(world.conditions(claim)).toEqual(GRANTED);
  });

  it('touches nothing while it may not read namespaces (Q8)', async () => {
    const world = new QuotaWorld();
    world.addPool('main', { cpu: 1 }, ['a']);
    const first = world.start();
    await world.settle();
    await first.stop();
    world.start('two', { intercept: ({ resource }) => (resource === 'namespaces' ? { refuse: 403 } : undefined) });
    await world.settle(60_000);
    expect(world.warnings).toContain('Quota pools are waiting for Namespace (v1): grant get, list and watch on it');
    expect(world.get(quotaRef('a', 'main'))).toBeDefined();
  });

  it('batches a burst, and then asks nothing of the server, across a restart too', async () => {
    const world = new QuotaWorld({ audited: false });
    const { server } = world;
    world.addPool('main', { cpu: 150 }, ['a', 'b', 'c']);
    const replica = world.start();
    for (let index = 0; index < 200; index++) {
      world.addClaim('abc'[index % 3]!, `claim-${index}`, { cpu: 1 }, 'main');
      await world.settle(10);
    }
    await world.settle();
    expect(world.pool('main').status.claimCount).toBe(150);
    expect(server.count({ resource: 'resourcepools', subresource: 'status' })).toBeLessThan(20);

    // Each of these rests in a state that differs from its spec.
    world.use('a', 'main', { cpu: '1' });
    world.addClaim('a', 'lost', { cpu: 1 }, 'missing');
    world.addPool('fine', { cpu: 1 }, ['d'], { defaults: { cpu: '1n' }, config: { defaultsZero: true } });
    await world.settle();
    server.patch(claimRef('a', 'claim-0'), { spec: { claim: { cpu: 999 } } });
    await world.settle();
    expect(world.limits('d', 'fine')).toEqual({ cpu: '1m' });

    server.requests.length = 0;
    await world.settle(3_600_000);
    await replica.stop();
    world.start();
    await world.settle(60_000);
    expect(
      server.requests.filter(({ verb, resource }) => !['list', 'watch'].includes(verb) && resource !== 'discovery'),
    ).toEqual([]);
  });

  it('reports a quota that has another controller, and serves the other namespaces (Q28, Q29, Q40)', async () => {
    const world = new QuotaWorld();
    const { server } = world;
    world.addPool('main', { cpu: 4 }, ['a', 'b']);
    const { uid } = server.create({
      apiVersion: 'v1',
      kind: 'ConfigMap',
      metadata: { name: 'boss', namespace: 'a' },
    }).metadata;
    const { name, namespace, ...kind } = quotaRef('a', 'main');
    const ownerReferences = [{ apiVersion: 'v1', kind: 'ConfigMap', name: 'boss', uid, controller: true }];
    const foreign = server.create({
      ...kind,
      metadata: { name, namespace, ownerReferences },
      spec: { hard: { cpu: '9' } },
    });
    const claim = world.addClaim('b', 'first', { cpu: 1 });
    world.start();
    await world.settle();
    expect(world.conditions(poolRef('main')).Ready).toBe(
      'False/Failed: ResourceQuota a/capsule-pool-main: it is already controlled by ConfigMap boss',
    );
    expect([world.conditions(claim), world.get(quotaRef('a', 'main'))]).toEqual([GRANTED, foreign]);
    server.delete(quotaRef('a', 'main'));
    await world.settle();
    expect(world.conditions(poolRef('main')).Ready).toBe(READY);
  });

  it('keeps its ledger and quotas while its spec is bad, and can still be deleted (Q55)', async () => {
    const world = new QuotaWorld();
    world.addPool('main', { cpu: 4 }, ['a']);
    const claim = world.addClaim('a', 'first', { cpu: 1 });
    world.start();
    await world.settle();
    world.server.patch(poolRef('main'), { spec: { quota: { hard: { cpu: '-4' } } } });
    await world.settle();
    expect(world.conditions(poolRef('main'))).toMatchObject(refused('spec.quota.hard[cpu]: "-4" is negative'));
    expect([world.conditions(claim), world.limits('a', 'main')]).toEqual([GRANTED, { cpu: '1' }]);
    world.server.delete(poolRef('main'));
    await world.settle();
    expect([world.pool('main'), world.get(claim).status.pool]).toEqual([undefined, undefined]);
  });

  it('measures overuse beyond claims and defaults, in the resources of its budget (Q61)', async () => {
    const world = new QuotaWorld();
    world.addPool('main', { cpu: 4, pods: 9 }, ['a', 'b', 'c'], { defaults: { cpu: 1, secrets: 1 } });
    world.addClaim('a', 'first', { cpu: 2 });
    world.start();
    await world.settle();
    for (const [namespace, cpu] of Object.entries({ a: '3500m', b: '2', c: '1' })) {
      world.use(namespace, 'main', { cpu, secrets: '5' });
    }
    await world.settle();
    expect(world.conditions(poolRef('main')).Overused).toBe(
      'True/UsageAboveQuota: workloads exceed their quota by cpu=500m in a; cpu=1 in b',
    );
    expect(world.scrape('poolkeeper_quota')).toEqual([
      'poolkeeper_quota_pool_overuse{pool=main,resource=cpu} 1.5',
      'poolkeeper_quota_pool_overuse{pool=main,resource=pods} 0',
    ]);
  });

  it('exports gauges that vanish with their subjects (Q42, Q43)', async () => {
    const world = new QuotaWorld();
    world.addPool('main', { cpu: 2 }, ['a']);
    const claims = [world.addClaim('a', 'x', { cpu: '500m' }), world.addClaim('a', 'y', { cpu: 3 })];
    world.start();
    await world.settle();
    expect(world.scrape().filter((line) => !line.includes('name=y'))).toEqual([
      'capsule_pool_resource{pool=main,resource=cpu} 1',
      'capsule_pool_limit{pool=main,resource=cpu} 2',
      'capsule_pool_usage{pool=main,resource=cpu} 0.5',
      'capsule_pool_available{pool=main,resource=cpu} 1.5',
      'capsule_pool_usage_percentage{pool=main,resource=cpu} 25',
      'capsule_pool_exhaustion{pool=main,resource=cpu} 3',
      'capsule_pool_exhaustion_percentage{pool=main,resource=cpu} 100',
      'capsule_pool_namespace_usage{pool=main,target_namespace=a,resource=cpu} 0.5',
      'capsule_pool_namespace_usage_percentage{pool=main,target_namespace=a,resource=cpu} 25',
      'capsule_pool_condition{pool=main,condition=Exhausted} 1',
      'capsule_pool_condition{pool=main,condition=Ready} 1',
      'capsule_claim_condition{name=x,target_namespace=a,condition=Ready} 1',
      'capsule_claim_condition{name=x,target_namespace=a,condition=Exhausted} 0',
      'capsule_claim_condition{name=x,target_namespace=a,condition=Bound} 0',
      'capsule_claim_pool{name=x,target_namespace=a,pool=main} 1',
      'capsule_claim_resource{name=x,target_namespace=a,resource=cpu} 0.5',
    ]);
    for (const claim of claims) world.server.delete(claim);
    await world.settle();
    expect(world.scrape().filter((line) => /namespace|exhaustion/.test(line))).toEqual([]);
    world.server.delete(poolRef('main'));
    await world.settle();
    expect(world.scrape()).toEqual([]);
  });
});
