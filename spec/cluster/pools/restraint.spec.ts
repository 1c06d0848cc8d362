// What keeps a pool from building by mistake, on a real API server with a real operator process.
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { describeCluster, eventually } from '../../support/control-plane/describe.js';
import { sharedFile } from '../../support/shared.js';
import { OUR_CRDS, Site } from '../../support/site.js';

const POOLBOY_CRDS = sharedFile('compat/poolboy-crds.json', "a pool's back-off on Poolboy's CRDs");
const condition = (object: any, type: string) => object.status?.conditions?.find((one: any) => one.type === type);

describeCluster('a pool that must not build', (cluster) => {
  const sites: Site[] = [];
  let shared: Site;

  async function open(crds = OUR_CRDS): Promise<Site> {
    const site = await Site.create(cluster, { crds });
    sites.push(site);
    await site.run({ MANAGE_POOLS_INTERVAL: '1' });
    return site;
  }

  const provide = (site: Site, name: string, changes: object = {}) =>
    site.create('provider', name, {
      override: { ...site.thing, metadata: { namespace: site.team } },
      readinessCheck: 'true',
      ...changes,
    });
  const claim = (site: Site, pool: string, suffix: string) =>
    site.create(
      'claim',
      `${pool}-${suffix}`,
      { provider: { name: pool } },
      { annotations: { [site.names.keys.poolName]: pool } },
    );
  const handlesOf = async (site: Site, provider: string) =>
    (await site.list('handle')).filter(({ spec }) => spec.provider.name === provider);

  beforeAll(async () => void (shared = await open()));
  afterAll(() => Promise.all(sites.map((site) => site.stop())));

  describe.concurrent('with the operator running', () => {
    it.each(Object.entries({ our: OUR_CRDS, ...(POOLBOY_CRDS && { "Poolboy's": POOLBOY_CRDS }) }))(
      'backs off from unhealthy members on %s CRDs, says why, and keeps count through a restart (PL5)',
      async (_, crds) => {
        const site = await open(crds);
        const provider = await provide(site, 'lemon', { healthCheck: 'false' });
        const spec = { provider: { name: 'lemon' }, minAvailable: 2, deleteUnhealthyResourceHandles: true };
        const pool = await site.create('pool', 'lemon', spec);
        const waiting = await site.until(pool, ({ status }) => status?.healthFailures?.count >= 4);
        expect(condition(waiting, 'Degraded')).toMatchObject({
          reason: 'Unhealthy',
          message: expect.stringMatching(/fails its healthCheck. That is \d rounds in a row, so the next begins at/),
        });
        await site.stop();
        await site.run({ MANAGE_POOLS_INTERVAL: '1' });
        const { count, retryAt } = waiting.status.healthFailures;
        const later = await site.until(pool, ({ status }) => status.healthFailures.count > count);
        expect(Date.parse(later.status.healthFailures.lastAt)).toBeGreaterThanOrEqual(Date.parse(retryAt));
        await site.patch(provider, { spec: { healthCheck: 'true' } });
        await site.until(pool, (it) => condition(it, 'Ready').reason === 'Filled' && !condition(it, 'Degraded'));
      },
    );

    it('keeps its queue while it is deleted, through a restart, and counts its handles on its return (PL21)', async () => {
      const site = await open();
      await provide(site, 'cap');
      const spec = { provider: { name: 'cap' }, maxTotal: 1 };
      const pool = await site.create('pool', 'cap', spec);
      await site.until(pool, ({ status }) => status);
      const first = await site.until(await claim(site, 'cap', 'a'), ({ status }) => status?.resourceHandle);
      const queue = await Promise.all(['b', 'c', 'd'].map((suffix) => claim(site, 'cap', suffix)));
      await site.until(pool, ({ status }) => status.waitingClaims === 3);
      await site.delete(pool);
      await site.untilGone(pool);
      for (const one of queue)
        await site.until(one, (it) => condition(it, 'Bound').message.includes('has been deleted'));
      await site.stop();
      await site.run();
      await sleep(1000);
      await site.create('pool', 'cap', spec);
      await site.until(pool, ({ status }) => status?.total === 1 && status.waitingClaims === 3);
      expect(await handlesOf(site, 'cap')).toHaveLength(1);
      await site.delete(first);
      await site.until(pool, ({ status }) => status.total === 1 && status.waitingClaims === 2);
    });

    it.each(['pool', 'provider'] as const)(
      'builds and trims nothing while its %s is paused, and still binds (PL20)',
      async (kind) => {
        const [site, name] = [shared, `paused-${kind}`];
        const provider = await provide(site, name);
        const pool = await site.create('pool', name, { provider: { name }, minAvailable: 3 });
        const paused = { pool, provider }[kind];
        const edit = async (spec: object) => {
          const { generation } = (await site.patch(pool, { spec })).metadata;
          return site.until(pool, (it) => condition(it, 'Ready').observedGeneration === generation);
        };
        await site.until(pool, ({ status }) => status?.resourceHandleCount.ready === 3);
        await site.patch(paused, { spec: { paused: true } });
        await site.until(pool, (it) => condition(it, 'Paused')?.status === 'True');
        const bound = await site.until(await claim(site, name, 'a'), ({ status }) => status?.ready);
        expect(bound.status.resourcePool.name).toBe(name);
        expect(condition(await edit({ minAvailable: 4 }), 'Ready')).toMatchObject({
          status: 'False',
          reason: 'Paused',
        });
        await edit({ minAvailable: 0, maxAvailable: 0 });
        expect(await handlesOf(site, name)).toHaveLength(3);
        await site.patch(paused, { spec: { paused: false } });
        await eventually(async () => expect(await handlesOf(site, name)).toHaveLength(1));
      },
    );
  });
});
