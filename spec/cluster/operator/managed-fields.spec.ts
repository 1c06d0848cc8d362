import { expect, it, onTestFinished } from 'vitest';
import { connect } from '../../../protocols/kubernetes/connect.js';
import type { HttpRequest } from '../../../protocols/kubernetes/transport.js';
import { describeCluster, until } from '../../support/control-plane/describe.js';
import { Site } from '../../support/site.js';
import { thingProvider } from '../../support/world.js';

describeCluster('managedFields', (cluster) => {
  it('are cleared when a handle is bound, unless someone else is in them, and a claim keeps its own', async () => {
    const site = await Site.create(cluster);
    const { transport } = await connect({ kubeconfig: cluster.kubeconfig });
    onTestFinished(() => (transport.closeIdle(), site.stop()));
    // The client drops managedFields, and cannot apply.
    const raw = ({ apiVersion, kind, metadata: { namespace, name } }, request: Partial<HttpRequest> = {}) =>
      new Promise<any>((done, failed) => {
        const path = `/apis/${apiVersion}/namespaces/${namespace}/${kind.toLowerCase()}s/${name}`;
        transport.request(
          { method: 'GET', path, ...request },
          { answered: ({ body }) => done(JSON.parse(body)), failed },
        );
      });
    const managersOf = async (object) => (await raw(object)).metadata.managedFields?.map(({ manager }) => manager);
    const applyLabels = (object, labels) =>
      raw(object, {
        method: 'PATCH',
        query: { fieldManager: 'admin' },
        contentType: 'application/apply-patch+yaml',
        body: JSON.stringify({ ...site.names.kinds.handle, metadata: { name: object.metadata.name, labels } }),
      });

    const override = { ...site.thing, metadata: { name: 'thing-{{ guid }}', namespace: site.team } };
    await site.create('provider', 'thing', thingProvider({ override }));
    await site.run();
    const pool = await site.create('pool', 'warm', { minAvailable: 2, provider: { name: 'thing' } });
    await until(async () => (await site.list(site.thing))[1]);
    await site.patch(pool, { spec: { minAvailable: 0 } });
    const [ours, shared] = await site.list('handle');
    await applyLabels(shared, { team: 'a' });

    for (const name of ['a', 'b']) {
      const claim = await site.create('claim', name, { provider: { name: 'thing' } });
      await site.until(claim, ({ status }) => status?.resourceHandle);
      expect(await managersOf(claim)).toContain('poolkeeper');
    }
    expect(await managersOf(ours)).toBeUndefined();
    expect(await managersOf(shared)).toEqual(expect.arrayContaining(['admin', 'poolkeeper']));

    // On either, what an applier sets goes again when it leaves that out.
    await applyLabels(ours, { team: 'a' });
    for (const handle of [ours, shared]) {
      const { metadata, spec } = await applyLabels(handle, {});
      expect([metadata.labels.team, spec.resourceClaim.namespace]).toEqual([undefined, site.team]);
    }
  });
});
