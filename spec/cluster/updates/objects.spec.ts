// How an edit reaches the objects that exist, where only a real API server shows what is right.
import { beforeAll, describe, expect, it } from 'vitest';
import { referenceTo } from '../../../protocols/kubernetes/object.js';
import { crdFor } from '../../../protocols/testing/api/kinds.js';
import { describeCluster, eventually, uniqueName } from '../../support/control-plane/describe.js';
import { APPLY, catalogue, condition, CONFIG_MAP } from './catalogue.js';

const SECRET = { apiVersion: 'v1', kind: 'Secret' };
const DATABASE = { apiVersion: `${uniqueName('updates')}.example.com/v1`, kind: 'Database' };
const BROAD = { updateFilters: [{ pathMatch: '/spec/.*' }] };

const changeable = (values: object) =>
  Object.entries(values).map(([name, value]) => ({ name, allowUpdate: true, default: { value } }));
const textOf = ({ data = {} }: any) =>
  Object.fromEntries(
    Object.entries<string>(data).map(([key, value]) => [key, Buffer.from(value, 'base64').toString()]),
  );
const deployment = (container: object = {}) => ({
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  spec: {
    selector: { matchLabels: { a: 'b' } },
    template: {
      metadata: { labels: { a: 'b' } },
      spec: { containers: [{ name: 'app', image: 'example.invalid/app:{{ version | default(1) }}', ...container }] },
    },
  },
});
const JOB = {
  apiVersion: 'batch/v1',
  kind: 'Job',
  spec: { template: { spec: { restartPolicy: 'Never', containers: [{ name: 'c', image: 'example.invalid/x:1' }] } } },
};
const podOf = ({ spec }: any) => spec.template.spec;

describeCluster('updates', (cluster) => {
  const stage = catalogue(cluster);
  const { provider, claim, give, objectOf, touch, writesTo } = stage;
  const edit = (object: any, spec: object) => stage.site.patch(object, { spec });
  const until = (object: any, test: (object: any) => unknown) => stage.site.until(object, test);

  beforeAll(async () => {
    const properties = {
      engine: { type: 'string' },
      note: { type: 'string' },
      replicas: { type: 'integer', default: 1 },
    };
    await cluster.apply([
      crdFor(DATABASE, { schema: { type: 'object', properties: { spec: { type: 'object', properties } } } as any }),
    ]);
  });

  describe.concurrent('of a Secret (P52)', () => {
    it('leave its data under a filter on /data', async () => {
      const stringData = { user: 'ann', password: 'not-a-real-one' };
      await provider('login', { ...SECRET, stringData }, { updateFilters: [{ pathMatch: '/data(/.*)?' }] });
      expect(textOf(await touch(await claim('login')))).toEqual(stringData);
    });

    it.each([
      ['string', { updateFilters: [{ pathMatch: '/stringData/user' }] }],
      ['encoded', { updateFilters: [{ pathMatch: '/data/user' }] }],
      ['applied', APPLY],
    ])("give a warm one its claim's value, and keep its password: %s", async (name, policy) => {
      const definition = { stringData: { user: '{{ user }}' } };
      const secret = { ...SECRET, stringData: { password: "{{ '[a-z]{12}' | strgen }}" } };
      await provider(name, secret, {
        definition,
        parameters: changeable({ user: 'nobody' }),
        matchIgnore: ['/stringData/user'],
        ...policy,
      });
      const pool = await stage.ready(await stage.site.create('pool', name, { minAvailable: 1, provider: { name } }));
      const warm: any = await cluster.api.get(
        stage.site.names.reference('handle', pool.status.resourceHandles[0].name),
      );
      const before = await cluster.api.get(warm.status.resources[0].reference);
      await claim(name, name, { user: 'ann' });
      const after = await until(before, (one) => textOf(one).user === 'ann');
      expect(textOf(after)).toEqual({ ...textOf(before), user: 'ann' });
    });
  });

  describe.concurrent('of a workload', () => {
    it.each([
      ['filtered', { updateFilters: [{ pathMatch: '/spec/template/spec/containers/0/(image|env/.*)' }] }],
      ['owned', APPLY],
    ])('reach our container, and not the one that was put before it (P51): %s', async (name, policy) => {
      const stored = await provider(name, deployment({ env: [{ name: 'A', value: '1' }] }), policy);
      const object = await objectOf(await claim(name));
      const value = { name: 'proxy', image: 'example.invalid/proxy:1', env: [{ name: 'P', value: 'p' }] };
      const injected = await cluster.api.patch(referenceTo(object), [
        { op: 'add', path: '/spec/template/spec/containers/0', value },
      ]);
      const env = [
        { name: 'B', value: '2' },
        { name: 'A', value: '1' },
      ];
      await edit(stored, { vars: { version: 2 }, override: deployment({ env }) });
      const { containers } = podOf(await until(object, (one) => JSON.stringify(one.spec).includes('app:2')));
      expect(containers).toMatchObject([
        podOf(injected).containers[0],
        { name: 'app', image: 'example.invalid/app:2', env },
      ]);
    });

    it.each([
      ['job', BROAD],
      ['applied-job', APPLY],
    ])('leave a Job alone that nobody edited (P53): %s', async (name, policy) => {
      await provider(name, JOB, policy);
      const mine = await claim(name);
      const job = await touch(mine);
      expect(job.metadata.generation).toBe(1);
      expect(writesTo(job).length).toBeLessThanOrEqual(2);
      expect(condition(await stage.site.fresh(mine), 'Degraded')).toBeUndefined();
    });

    it.each([
      ['scaled', BROAD],
      ['applied-scaled', APPLY],
    ])('leave replicas, and still remove what the provider drops (P53): %s', async (name, policy) => {
      const stored = await provider(name, deployment({ args: ['x'], resources: { limits: { cpu: '1000m' } } }), policy);
      const object = await objectOf(await claim(name));
      await cluster.api.patch(referenceTo(object), { spec: { replicas: 4 } }, { subresource: 'scale' });
      await edit(stored, { override: deployment() });
      const after = await until(object, (one) => !podOf(one).containers[0].args);
      expect([after.spec.replicas, podOf(after).containers[0].resources]).toEqual([4, {}]);
    });

    it('remove a default that no longer goes with the definition (P53)', async () => {
      const stored = await provider('recreated', deployment(), BROAD);
      const object = await objectOf(await claim('recreated'));
      await edit(stored, { override: { spec: { strategy: { type: 'Recreate' } } } });
      expect((await until(object, ({ spec }) => spec.strategy.type === 'Recreate')).spec.strategy).toEqual({
        type: 'Recreate',
      });
    });

    it("learn a custom kind's defaults from a dry run (P53)", async () => {
      const stored = await provider('custom', { ...DATABASE, spec: { engine: 'a', note: 'n' } }, BROAD);
      const object = await objectOf(await claim('custom'));
      await stage.site.patch(object, { spec: { replicas: 3 } });
      await edit(stored, { override: { spec: { note: null } } });
      expect((await until(object, ({ spec }) => !spec.note)).spec).toEqual({ engine: 'a', replicas: 3 });
    });
  });

  describe.concurrent('by server-side apply', () => {
    it('undo drift in our fields, leave those of others, and are not repeated (P54, P55)', async () => {
      await provider('drift', { ...CONFIG_MAP, data: { ours: '1' } }, APPLY);
      const mine = await claim('drift');
      const object = await objectOf(mine);
      await stage.site.patch(object, { data: { theirs: 'x' } });
      await until(mine, ({ status }) => status.resources[0].state.data.theirs);
      await stage.site.patch(object, { data: { ours: '2' } });
      expect((await until(object, ({ data }) => data.ours === '1')).data).toEqual({ ours: '1', theirs: 'x' });
      await eventually(() => writesTo(object).length >= 2);
      expect(writesTo(object)).toEqual(['patch 201', 'patch 200']);
    });

    it('take over an object that filters made, so that its fields can be removed later (P56)', async () => {
      const stored = await provider('moved', { ...CONFIG_MAP, data: { a: '1', b: '1' } });
      const object = await objectOf(await claim('moved'));
      await stage.site.patch(object, { data: { theirs: 'x' } });
      await edit(stored, APPLY);
      await until(object, ({ metadata }) => metadata.annotations[stage.site.names.keys.applied]);
      await edit(stored, { override: { data: { b: null } } });
      expect((await until(object, ({ data }) => !data.b)).data).toEqual({ a: '1', theirs: 'x' });
    });

    it("never create over another handle's object (P41, P54)", async () => {
      const metadata = { name: 'only-one', namespace: stage.site.team };
      await provider('single', { ...CONFIG_MAP, metadata }, APPLY);
      const object = await objectOf(await claim('single'));
      const second = await stage.site.create('claim', 'second', { provider: { name: 'single' } });
      await until(second, (one) => condition(one, 'Degraded')?.reason === 'OwnedByAnotherHandle');
      expect(await stage.site.fresh(object)).toEqual(object);
    });
  });

  describe.concurrent('of links (H18)', () => {
    const sized = { definition: { data: { size: '{{ size }}' } }, updateFilters: [{ pathMatch: '/data/size' }] };
    const drawn = { ...CONFIG_MAP, data: { index: 'i{{ resource_index }}', password: "{{ '[a-z]{12}' | strgen }}" } };

    it("add and remove an object when the claim's edit flips a when, and disturb no other", async () => {
      await provider('extra', CONFIG_MAP);
      await provider('main', drawn, {
        ...sized,
        updateFilters: [{ pathMatch: '/data/.*' }],
        parameters: changeable({ size: 's', extra: true }),
        linkedResourceProviders: [{ name: 'extra', when: 'extra', waitFor: 'true' }],
      });
      const [loses, gains] = await Promise.all([claim('loses', 'main'), claim('gains', 'main', { extra: false })]);
      const [extra, ...mains] = await Promise.all([objectOf(loses, 0), objectOf(loses, 1), objectOf(gains, 0)]);
      await Promise.all([give(loses, { extra: false, size: 'xl' }), give(gains, { extra: true, size: 'xl' })]);

      await stage.site.untilGone(extra);
      expect((await objectOf(gains, 1)).metadata.name).toMatch(/^extra-/);
      for (const main of mains)
        expect((await until(main, ({ data }) => data.size === 'xl')).data).toEqual({ ...main.data, size: 'xl' });
      const after = await until(loses, ({ status }) => !status.resources[0].reference && status.ready);
      expect(after.status.resources[0].state).toBeUndefined();
      for (const one of [after, await stage.ready(gains)])
        expect(one.status.conditions.map(({ type }: any) => type)).toEqual(['Bound', 'Ready']);

      await give(loses, { extra: true });
      expect((await objectOf(loses, 0)).metadata.name).toBe(extra.metadata.name);
    });

    it('add the object of a new link, and keep and report that of a dropped one until the handle goes', async () => {
      const disk = await provider('disk', CONFIG_MAP);
      const machine = await provider('machine', CONFIG_MAP, { ...sized, parameters: changeable({ size: 's' }) });
      const mine = await claim('machine');
      await edit(machine, { linkedResourceProviders: [{ name: 'disk' }] });
      const added = await objectOf(mine, 1);
      await give(mine, { size: 'm' });
      await until(await objectOf(mine), ({ data }) => data.size === 'm');

      await edit(machine, { linkedResourceProviders: null });
      await stage.site.delete(disk);
      await give(mine, { size: 'l' });
      const after = await until(
        mine,
        (one) => one.status.resources[0].state.data.size === 'l' && condition(one, 'UpToDate'),
      );
      expect(condition(after, 'UpToDate')).toMatchObject({
        reason: 'ProviderChanged',
        message: expect.stringContaining(added.metadata.name),
      });
      expect([condition(after, 'Ready').status, condition(after, 'Degraded')]).toEqual(['True', undefined]);
      expect(await stage.site.fresh(added)).toEqual(added);
      await stage.site.delete(mine);
      await stage.site.untilGone(added);
    });
  });

  describe.concurrent("with the API server's warnings (P57)", () => {
    it.each([
      ['misspelt', {}],
      ['misapplied', APPLY],
    ])('show a misspelt field on the provider and in events, until it is mended: %s', async (name, policy) => {
      const stored = await provider(name, { ...DATABASE, spec: { enigne: 'postgres' } }, policy);
      const mine = await stage.site.create('claim', name, { provider: { name } });
      const text = 'unknown field "spec.enigne"';
      const shown = condition(await until(stored, (one) => condition(one, 'Degraded')), 'Degraded');
      expect(shown).toMatchObject({ reason: 'ApiWarning', message: `Database: ${text}` });
      await Promise.all([stage.warned(stored, text), stage.warned(mine, text)]);
      await edit(stored, { override: { spec: { enigne: null, engine: 'postgres' } } });
      await Promise.all([until(stored, (one) => !condition(one, 'Degraded')), stage.ready(mine)]);
    });
  });
});
