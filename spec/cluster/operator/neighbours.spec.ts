// One tenant's trouble stays that tenant's. The cases share an operator, which has a small heap.
import { afterAll, beforeAll, expect, it } from 'vitest';
import type { KubernetesApi } from '../../../protocols/kubernetes/api.js';
import { referenceTo } from '../../../protocols/kubernetes/object.js';
import { describeCluster, eventually, uniqueName, until } from '../../support/control-plane/describe.js';
import { hangingWebhook, HANGS } from '../../support/hanging-webhook.js';
import { Site } from '../../support/site.js';

describeCluster('a tenant beside others', (cluster) => {
  const user = uniqueName('operator');
  let site: Site;
  let tenant: KubernetesApi;
  const run = () => site.run({ KUBECONFIG: cluster.kubeconfigFor(user), NODE_OPTIONS: '--max-old-space-size=100' });
  const condition = (claim: any, type: string) => claim.status?.conditions?.find((one: any) => one.type === type);
  const isReady = (claim: any) => condition(claim, 'Ready')?.status === 'True';
  const empties = (length: number) => Array.from({ length }, () => ({}));
  const claim = (name: string, provider: string, parameterValues?: object, metadata?: object) =>
    tenant.create<any>({
      ...site.names.kinds.claim,
      metadata: { name, namespace: site.team, ...metadata },
      spec: { provider: { name: provider, parameterValues } },
    });
  const handlesOf = async (prefix: string) =>
    (await site.list('handle')).filter(({ spec }) => spec.resourceClaim.name.startsWith(prefix));
  const thingOf = ({ status }: any) => cluster.api.get<any>(status.resources[0].reference);

  beforeAll(async () => {
    site = await Site.create(cluster);
    const name = uniqueName('tenant');
    await cluster.grant(user);
    await cluster.grant(name, [{ apiGroups: [site.names.domain], resources: ['resourceclaims'], verbs: ['*'] }]);
    tenant = await cluster.client(cluster.kubeconfigFor(name));
    const override = (labels?: object) => ({ ...site.thing, metadata: { namespace: site.team, labels } });
    await site.create('provider', 'hung', { override: override(HANGS) });
    await site.create('provider', 'thing', {
      template: { enable: true },
      parameters: [{ name: 'data', allowUpdate: true }],
      override: { ...override(), spec: { note: "{{ resource_claim.metadata.annotations.note | default('') }}" } },
      updateFilters: [{ pathMatch: '/spec/.*' }],
      readinessCheck: "status.phase | default('') != 'Down'",
      lifespan: { default: '1h', maximum: '1d' },
    });
    await run();
  });

  afterAll(() => site.stop());

  it('refuses claims past the limit on size, keeps little of them, also over a restart (C52)', async () => {
    // Kept whole, these would take more than the heap.
    const refused = [
      await claim('large-text', 'thing', { data: 'x'.repeat(800_000) }),
      await claim('large-note', 'thing', { data: 'x'.repeat(100_000) }, { annotations: { note: 'x'.repeat(200_000) } }),
    ];
    for (let index = 0; index < 6; index++)
      refused.push({ ...(await claim(`large-${index}`, 'thing', { data: empties(300_000) })), spec: undefined });
    // Reading such a claim costs the API server much, so each is read once.
    const isRefusal = ({ name, subresource, code }: any) => name?.startsWith('large') && subresource && code === 200;
    await eventually(() => cluster.requestsOf(user).filter(isRefusal).length >= refused.length, {
      timeoutMs: 90_000,
      intervalMs: 500,
    });
    for (const [index, one] of refused.slice(0, 3).entries()) {
      const stored = await site.fresh(one);
      expect(condition(stored, 'Bound')).toMatchObject({ status: 'False', reason: 'TooLarge' });
      expect(condition(stored, 'Bound').message).toContain(index < 2 ? '256 KiB' : '10,000 values');
    }
    expect(await handlesOf('large')).toEqual([]);

    await site.stop();
    await run();
    await tenant.patch(referenceTo(refused[0]), { spec: { provider: { parameterValues: { data: 'small' } } } });
    await site.until(refused[0], isReady);
    await tenant.delete(referenceTo(refused[0]));
  }, 120_000);

  it('lets a bound claim that grows past the limit keep its environment, be extended and be deleted (C53)', async () => {
    const bound = await site.until(
      await claim('grown', 'thing', { data: 1 }, { annotations: { note: 'kept' } }),
      isReady,
    );
    const end = new Date(Date.now() + 5 * 3600_000).toISOString().replace(/\.\d+/, '');
    const data = empties(20_000);
    await tenant.patch(referenceTo(bound), { spec: { lifespan: { end }, provider: { parameterValues: { data } } } });
    await site.until(bound, ({ status }) => status.lifespan.end === end);
    await site.patch(await thingOf(bound), { status: { phase: 'Down' } });
    const grown = await site.until(bound, ({ status }) => status.ready === false);

    expect(condition(grown, 'Degraded')).toMatchObject({ reason: 'TooLarge' });
    expect(grown.spec.provider.parameterValues.data).toEqual(data);
    expect(grown.metadata.annotations).toEqual(bound.metadata.annotations);
    expect((await handlesOf('grown'))[0].spec).toMatchObject({
      lifespan: { end },
      provider: { parameterValues: { data: 1 } },
    });
    expect((await thingOf(bound)).spec.note).toBe('kept');

    await tenant.delete(referenceTo(bound));
    await site.untilGone(bound);
    await until(async () => !(await thingOf(bound)));
  });

  it('shows the last of many changes in fewer writes, and a change of readiness after them (C54)', async () => {
    const bound = await site.until(await claim('busy', 'thing'), isReady);
    const thing = await site.patch(await thingOf(bound), { status: { log: 'x'.repeat(100_000) } });
    const shows = (tick: number) => site.until(bound, ({ status }) => status.resources[0].state.status?.tick === tick);
    const writes = () =>
      cluster.requestsOf(user).filter(({ name, subresource }) => name === 'busy' && subresource).length;
    const before = writes();
    for (let tick = 1; tick <= 60; tick++) await site.patch(thing, { status: { tick } });
    expect((await shows(60)).status.resources[0].state.status.log).toHaveLength(100_000);
    expect(writes() - before).toBeLessThan(25);
    await site.patch(thing, { status: { phase: 'Down' } });
    await site.until(bound, ({ status }) => status.ready === false);
  });

  it("serves a provider while a webhook hangs on another's objects, of the same kind and namespace (C55)", async () => {
    const webhook = await hangingWebhook(cluster, site.thing, site.team);
    try {
      const hung = await Promise.all(empties(60).map((_, index) => claim(`hung-${index}`, 'hung')));
      for (const one of hung) await site.until(one, ({ status }) => status?.resourceHandle);
      await until(() => webhook.holding >= 12);
      const hasTimedOut = () =>
        cluster.requestsOf(user).some(({ resource, code }) => resource === 'things' && code >= 500);

      const healthy = await site.until(await claim('healthy', 'thing'), isReady);
      await tenant.delete(referenceTo(healthy));
      await until(async () => !(await thingOf(healthy)));
      expect([webhook.holding, hasTimedOut()]).toEqual([12, false]);

      webhook.recover();
      for (const one of hung) await site.until(one, isReady);
    } finally {
      await webhook.stop();
    }
  }, 90_000);
});
