// Each setting of a pool and a provider, on a real API server with a real operator process.
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { contradictionsOf } from '../../../actors/rules/pool/limits.js';
import { describeCluster, eventually, until } from '../../support/control-plane/describe.js';
import { findProgram } from '../../support/control-plane/programs.js';
import { Site } from '../../support/site.js';

const condition = (object: any, type: string) => object.status?.conditions?.find((one: any) => one.type === type);

describeCluster('pools that look after themselves', (cluster) => {
  let site: Site;

  beforeAll(async () => {
    site = await Site.create(cluster);
    await site.run({ ETA_TEMPLATES_ENABLED: 'true' });
  });

  afterAll(() => site.stop());

  /** A pool and a provider of one name. Its Things are ready at once, unless the provider says otherwise. */
  async function open(name: string, spec: object, changes: object = {}) {
    const override = { ...site.thing, metadata: { namespace: site.team }, spec: { image: 'v1' } };
    const provider = await site.create('provider', name, {
      override,
      template: { enable: true },
      readinessCheck: 'true',
      ...changes,
    });
    const pool = await site.create('pool', name, { provider: { name }, ...spec });
    const annotations = { [site.names.keys.poolName]: name };
    return {
      provider,
      pool,
      holds: (count: number) =>
        site.until(
          pool,
          ({ status }) => status?.resourceHandles?.length === count && status.resourceHandleCount.ready === count,
        ),
      claim: (suffix: string) => site.create('claim', `${name}-${suffix}`, { provider: { name } }, { annotations }),
      handles: async () => (await site.list('handle')).filter(({ spec }) => spec.resourcePool?.name === name),
    };
  }

  const bound = (claim: any) => site.until(claim, ({ status }) => status?.resourceHandle && status.ready);

  describe.concurrent('with the operator running', () => {
    it('maxAvailable trims unbound handles only', async () => {
      const { pool, holds, claim, handles } = await open('trim', { minAvailable: 3 });
      await holds(3);
      const { status } = await bound(await claim('a'));
      await site.patch(pool, { spec: { minAvailable: 0, maxAvailable: 1 } });
      await eventually(async () => expect(await handles()).toHaveLength(2));
      expect((await handles()).map(({ metadata }) => metadata.name)).toContain(status.resourceHandle.name);
    });

    it('maxTotal builds for one claim, and makes the next wait for it to end', async () => {
      const { pool, claim, handles } = await open('cap', { maxTotal: 1 });
      const first = await bound(await claim('a'));
      const second = await site.until(await claim('b'), (it) => condition(it, 'Bound')?.reason === 'WaitingForPool');
      await site.until(pool, ({ status }) => status.total === 1 && status.waitingClaims === 1);
      await site.delete(first);
      expect((await bound(second)).status.resourcePool.name).toBe('cap');
      expect(await handles()).toHaveLength(1);
    });

    it('readinessTimeout replaces a handle, backs off and says why', async () => {
      const { pool } = await open('slow', { minAvailable: 1, readinessTimeout: '2s' }, { readinessCheck: 'false' });
      const failing = await site.until(pool, ({ status }) => status?.readinessTimeouts?.count >= 2);
      expect(condition(failing, 'Ready')).toMatchObject({ status: 'False', reason: 'ReadinessTimeout' });
      await site.delete(pool);
    });

    it('outdated handles are counted, and RollingReplace replaces the unbound ones', async () => {
      const { pool, provider, holds, claim, handles } = await open('roll', { minAvailable: 2 });
      await holds(2);
      const held = await bound(await claim('a'));
      // The pool's status may still be that from before the claim.
      await eventually(async () => expect((await handles()).filter(({ status }) => status?.ready)).toHaveLength(3));
      await site.patch(provider, { spec: { override: { spec: { image: 'v2' } } } });
      await site.until(pool, ({ status }) => status.outdated === 2);
      await site.patch(pool, { spec: { updateStrategy: { type: 'RollingReplace', maxUnavailable: '50%' } } });
      await site.until(pool, (it) => condition(it, 'UpToDate')?.status === 'True');
      await eventually(async () => {
        const things = await Promise.all(
          (await handles()).map(({ status }) => cluster.api.get<any>(status.resources[0].reference)),
        );
        expect(things.map(({ spec }) => spec.image).sort()).toEqual(['v1', 'v2', 'v2']);
      });
      expect((await site.fresh(held)).status.resources[0].state.spec.image).toBe('v1');
    });

    it('an open window raises the minimum, and deleteSurplus follows it down', async () => {
      const schedules = [{ cron: '0 0 * * *', duration: '2d', timeZone: 'Asia/Kolkata', minAvailable: 2 }];
      const { pool, holds } = await open('window', { minAvailable: 1, deleteSurplus: true, schedules });
      expect((await holds(2)).status.target).toMatchObject({ size: 2, reason: 'Schedule' });
      await site.patch(pool, { spec: { schedules: null } });
      await holds(1);
    });

    it('autoscale grows on a miss, and stores what it has measured', async () => {
      const { pool, claim, holds } = await open('auto', { autoscale: { maxAvailable: 1, targetHitRate: 0.9 } });
      await holds(0);
      await claim('a');
      const { status } = await site.until(pool, ({ status }) => status.autoscale.secondsToReady > 0);
      expect(status).toMatchObject({
        target: { size: 1, reason: 'Autoscale' },
        autoscale: { arrivals: { sustained: 1 } },
      });
    });

    it('kubectl scale sets minAvailable within the caps, and the scale shows what an HPA needs', async () => {
      const { pool, holds } = await open('scaled', { maxAvailable: 2 });
      const program = await findProgram('kubectl');
      const kubectl = (...args: string[]) =>
        promisify(execFile)(program!, [
          '--kubeconfig',
          cluster.kubeconfig,
          '--cache-dir',
          '',
          '-n',
          site.names.namespace,
          ...args,
        ]);
      const name = `resourcepools.${site.names.domain}/scaled`;
      await kubectl('scale', name, '--replicas=2');
      expect((await holds(2)).spec.minAvailable).toBe(2);
      const { stdout } = await kubectl('get', name, '--subresource=scale', '-o', 'json');
      expect(JSON.parse(stdout).status).toEqual({ replicas: 2, selector: `${site.names.keys.poolName}=scaled` });
      await expect(kubectl('scale', name, '--replicas=3')).rejects.toThrow('minAvailable is above maxAvailable');
      expect((await site.fresh(pool)).spec.minAvailable).toBe(2);
    });

    it("an eta provider with requireParameters and redactState serves a claim, and keeps a Secret's data from it", async () => {
      const { provider, claim } = await open(
        'secret',
        { minAvailable: 1 },
        {
          requireParameters: true,
          redactState: ['/data'],
          template: { enable: true, style: 'eta' },
          readinessCheck: 'it.data?.password !== undefined',
          override: {
            apiVersion: 'v1',
            kind: 'Secret',
            metadata: { namespace: site.team },
            stringData: { password: "<%= strgen('[a-z]{16}') %>" },
          },
        },
      );
      const [{ state, reference }] = (await bound(await claim('a'))).status.resources;
      expect([state.kind, state.data]).toEqual(['Secret', undefined]);
      expect(atob((await cluster.api.get<any>(reference)).data.password)).toMatch(/^[a-z]{16}$/);
      const listed = await site.create('claim', 'listed', {
        resources: [{ provider: site.names.reference('provider', 'secret') }],
      });
      const refused = await site.until(listed, (it) => condition(it, 'Bound'));
      expect(condition(refused, 'Bound')).toMatchObject({
        status: 'False',
        message: expect.stringContaining('spec.provider'),
      });
      await site.until(provider, (it) => condition(it, 'Ready')?.status === 'True');
    });

    it('a broken provider says so in a condition and an event', async () => {
      const provider = await site.create('provider', 'broken', { linkedResourceProviders: [{ name: 'absent' }] });
      await site.until(provider, (it) => condition(it, 'Ready')?.reason === 'ProviderNotFound');
      const event = await until(async () =>
        (await cluster.api.list<any>({ apiVersion: 'v1', kind: 'Event' }, { namespace: site.names.namespace })).find(
          ({ involvedObject }) => involvedObject.uid === provider.metadata.uid,
        ),
      );
      expect(event).toMatchObject({ type: 'Warning', reason: 'ProviderNotFound' });
    });
  });

  describe('the CRD', () => {
    const window = { cron: '0 9 * * MON-FRI', duration: '1h30m', timeZone: 'Europe/Berlin', minAvailable: 3 };
    const rolling = (maxUnavailable: unknown) => ({ updateStrategy: { type: 'RollingReplace', maxUnavailable } });
    let serial = 0;
    /** Outside the operator's namespace, so that nothing is built. */
    const apply = (spec: object) => site.create('pool', `pool-${serial++}`, spec, { namespace: site.team });

    it.each<any>([
      { minAvailable: 3, maxAvailable: 2 },
      { minAvailable: 3, maxTotal: 2 },
      { minAvailable: 3, autoscale: { maxAvailable: 2 } },
      { maxAvailable: 2, autoscale: { maxAvailable: 3 } },
      { maxAvailable: 2, schedules: [window] },
      { maxTotal: 2, schedules: [window] },
      { minAvailable: 2, maxAvailable: 2, ...rolling(0) },
      { minAvailable: 2, maxTotal: 2, ...rolling(0) },
    ])('refuses the contradiction %j, as lint does', async (spec) => {
      await expect(apply(spec)).rejects.toThrow(/is above|needs room/);
      expect(contradictionsOf(spec)).toHaveLength(1);
    });

    it.each([
      [{ schedules: [{ ...window, timeZone: 'Europe/Atlantis' }] }, 'time zone'],
      [{ schedules: [{ ...window, cron: '0 9 * *' }] }, 'cron'],
      [{ schedules: [{ ...window, duration: '0h' }] }, 'duration'],
      [{ readinessTimeout: '10' }, 'readinessTimeout'],
      [{ autoscale: { maxAvailable: 1, targetHitRate: 95 } }, 'targetHitRate'],
      [rolling(-1), 'maxUnavailable'],
      [rolling('half'), 'maxUnavailable'],
    ])('refuses the value in %j', async (spec, word) => {
      await expect(apply(spec)).rejects.toThrow(word);
    });

    it.each<any>([
      {
        minAvailable: 3,
        maxAvailable: 3,
        maxTotal: 3,
        schedules: [window],
        autoscale: { maxAvailable: 3 },
        ...rolling('25%'),
      },
      { minAvailable: 2, maxTotal: 3, readinessTimeout: '1d12h', deleteSurplus: false, ...rolling(0) },
      { maxAvailable: 5, maxTotal: 0, updateStrategy: {} },
    ])('keeps %j', async (spec) => {
      expect((await apply(spec)).spec).toEqual(spec);
      expect(contradictionsOf(spec)).toEqual([]);
    });
  });
});
