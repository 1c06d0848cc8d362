// The ways in which a bind is made cheap for the API server, where only a real one can show what they do.
import { expect, it, onTestFinished } from 'vitest';
import { connect } from '../../../protocols/kubernetes/connect.js';
import type { HttpRequest } from '../../../protocols/kubernetes/transport.js';
import { describeCluster, eventually, uniqueName, until } from '../../support/control-plane/describe.js';
import { Site } from '../../support/site.js';
import { thingProvider } from '../../support/world.js';

describeCluster('binding', (cluster) => {
  /** With two warm handles. */
  async function stocked(kubeconfig = cluster.kubeconfig) {
    const site = await Site.create(cluster);
    onTestFinished(() => site.stop());
    const override = { ...site.thing, metadata: { name: 'thing-{{ guid }}', namespace: site.team } };
    await site.create('provider', 'thing', thingProvider({ override }));
    await site.run({ KUBECONFIG: kubeconfig });
    const pool = await site.create('pool', 'warm', { minAvailable: 2, provider: { name: 'thing' } });
    await until(async () => (await site.list(site.thing))[1]);
    await site.patch(pool, { spec: { minAvailable: 0 } });
    const claimBoth = async () => {
      const claims: any[] = [];
      for (const name of ['a', 'b']) {
        const claim = await site.create('claim', name, { provider: { name: 'thing' } });
        claims.push(await site.until(claim, ({ status }) => status?.resourcePool));
      }
      return claims;
    };
    return { site, handles: await site.list('handle'), claimBoth };
  }

  /** The client drops managedFields, rounds numbers, and cannot apply. */
  async function raw({ apiVersion, kind, metadata }, request: Partial<HttpRequest> = {}): Promise<string> {
    const { transport } = await connect({ kubeconfig: cluster.kubeconfig });
    const path = `/apis/${apiVersion}/namespaces/${metadata.namespace}/${kind.toLowerCase()}s/${metadata.name}`;
    return new Promise<string>((done, failed) =>
      transport.request({ method: 'GET', path, ...request }, { answered: ({ body }) => done(body), failed }),
    ).finally(() => transport.closeIdle());
  }

  const managersOf = async (object) =>
    JSON.parse(await raw(object)).metadata.managedFields?.map(({ manager }) => manager);

  async function applyLabels(object, labels) {
    const { apiVersion, kind, metadata } = object;
    const body = JSON.stringify({ apiVersion, kind, metadata: { name: metadata.name, labels } });
    const contentType = 'application/apply-patch+yaml';
    return JSON.parse(await raw(object, { method: 'PATCH', query: { fieldManager: 'admin' }, contentType, body }));
  }

  it("clears a handle's managedFields, unless someone else is in them, and leaves a claim its own", async () => {
    const { site, handles, claimBoth } = await stocked();
    const [ours, shared] = handles;
    await applyLabels(shared, { team: 'a' });
    for (const claim of await claimBoth()) expect(await managersOf(claim)).toContain('poolkeeper');
    expect(await managersOf(ours)).toBeUndefined();
    expect(await managersOf(shared)).toEqual(expect.arrayContaining(['admin', 'poolkeeper']));

    // On either, what an applier sets goes again when it leaves that out.
    await applyLabels(ours, { team: 'a' });
    for (const handle of handles) {
      const { metadata, spec } = await applyLabels(handle, {});
      expect([metadata.labels.team, spec.resourceClaim.namespace]).toEqual([undefined, site.team]);
    }
  });

  it('keeps an integer that JavaScript would round', async () => {
    const { handles, claimBoth } = await stocked();
    const body = '{"spec":{"vars":{"id":9007199254740993}}}';
    await raw(handles[0], { method: 'PATCH', contentType: 'application/merge-patch+json', body });
    await claimBoth();
    expect(await raw(handles[0])).toContain('"id":9007199254740993');
  });

  it('needs no grant to update', async () => {
    const user = uniqueName('operator');
    const verbs = ['create', 'delete', 'get', 'list', 'patch', 'watch'];
    await cluster.grant(user, [{ apiGroups: ['*'], resources: ['*'], verbs }]);
    const { handles, claimBoth } = await stocked(cluster.kubeconfigFor(user));
    await claimBoth();
    expect(await managersOf(handles[0])).toBeUndefined();
    const refused = () => cluster.requestsOf(user).flatMap(({ code, resource }) => (code === 403 ? resource : []));
    await eventually(() => expect(refused()).toEqual(['resourcehandles', 'resourceclaims']));
  });
});
