import { afterAll, beforeAll, expect, it } from 'vitest';
import { describeCluster, eventually, uniqueName, until } from '../../support/control-plane/describe.js';
import { sharedFile } from '../../support/shared.js';
import { OUR_CRDS, Site } from '../../support/site.js';
import { thingProvider } from '../../support/world.js';

const POOLBOY_CRDS = sharedFile('compat/poolboy-crds.json', "the operator's life on Poolboy's CRDs");
const ALL = ['create', 'delete', 'get', 'list', 'patch', 'update', 'watch'];
const OURS = ['resourceclaims', 'resourcehandles', 'resourcepools', 'resourcepoolscalings', 'resourcewatches'];
const RBAC = 'rbac.authorization.k8s.io';

for (const [whose, crds] of Object.entries({ our: OUR_CRDS, ...(POOLBOY_CRDS && { "Poolboy's": POOLBOY_CRDS }) })) {
  describeCluster(`under another domain, on ${whose} CRDs, with only Poolboy's grants (O13, O30, O31)`, (cluster) => {
    const user = uniqueName('operator');
    let site: Site;
    let things: string;

    beforeAll(async () => {
      site = await Site.create(cluster, { crds });
      things = await cluster.namespace('things');
      const metadata = { name: user, namespace: things };
      await cluster.apply([
        {
          apiVersion: `${RBAC}/v1`,
          kind: 'Role',
          metadata,
          rules: [{ apiGroups: [site.thing.apiVersion.split('/')[0]], resources: ['things'], verbs: ALL }],
        },
        {
          apiVersion: `${RBAC}/v1`,
          kind: 'RoleBinding',
          metadata,
          roleRef: { apiGroup: RBAC, kind: 'Role', name: user },
          subjects: [{ apiGroup: RBAC, kind: 'User', name: user }],
        },
      ]);
      await cluster.grant(user, [
        { apiGroups: [site.names.domain], resources: ['resourceproviders'], verbs: ['get', 'list', 'watch'] },
        {
          apiGroups: [site.names.domain],
          resources: OURS.flatMap((plural) => [plural, `${plural}/status`]),
          verbs: ALL,
        },
        { apiGroups: [''], resources: ['namespaces'], verbs: ['get', 'list'] },
        { apiGroups: ['user.openshift.io'], resources: ['users', 'identities'], verbs: ['get'] },
        { apiGroups: [''], resources: ['events'], verbs: ['create', 'patch', 'update'] },
      ]);
      const override = { ...site.thing, metadata: { name: 'thing-{{ guid }}', namespace: things } };
      await site.create(
        'provider',
        'thing',
        thingProvider({ override, lifespan: { default: '1 hour', maximum: '1d12h', unclaimed: '2d' } }),
      );
      await site.run({ KUBECONFIG: cluster.kubeconfigFor(user) });
    });

    afterAll(() => site.stop());

    it('takes a claim through its whole life', async () => {
      const pool = await site.create('pool', 'warm', { minAvailable: 1, provider: { name: 'thing' } });
      const thing = await until(async () => (await site.list(site.thing))[0]);
      await site.patch(thing, { status: { phase: 'Ready' } });
      await site.until(pool, ({ status }) => status?.resourceHandleCount.ready === 1);

      const claim = await site.create('claim', 'a', { provider: { name: 'thing', parameterValues: { owner: 'ada' } } });
      const { status } = await site.until(claim, ({ status }) => status?.resources?.[0].state?.spec.owner === 'ada');
      expect(status).toMatchObject({ ready: true, lifespan: { maximum: '36h', firstReady: status.lifespan.start } });
      expect(status.resources[0].state.metadata.uid).toBe(thing.metadata.uid);
      expect(Date.parse(status.lifespan.end) - Date.parse(status.lifespan.start)).toBe(3_600_000);

      await site.patch(claim, { spec: { lifespan: { end: new Date(Date.now() + 7_200_000).toISOString() } } });
      await site.until(claim, (current) => current.status.lifespan.end > status.lifespan.end);
      const events = () => cluster.api.list<any>({ apiVersion: 'v1', kind: 'Event' }, { namespace: site.team });
      await until(async () => (await events()).find(({ reason }) => reason === 'Lifespan end changed'));

      await site.patch(claim, { spec: { lifespan: { end: '2020-01-01T12:00:00.000+05:00' } } });
      await site.untilGone(claim);
      await site.delete(pool);
      await eventually(async () => expect([await site.list('handle'), await site.list(site.thing)]).toEqual([[], []]));
      // A provider's status, sets and the catalogue are extras, which these grants do not cover.
      const extras = ['resourceproviders', 'resourceclaimsets', 'catalogueentries'];
      const forbidden = cluster
        .requestsOf(user)
        .filter(({ code, resource }) => code === 403 && !extras.includes(resource));
      expect(forbidden).toEqual([]);
    });

    it('keeps the binding when a state is too large for etcd, and deletes the claim all the same', async () => {
      const claim = await site.create('claim', 'large', {
        resources: [{ provider: { name: 'thing' }, template: { spec: { data: 'x'.repeat(200_000) } } }],
      });
      const { status: bound } = await site.until(claim, ({ status }) => status?.resources?.[0].state);
      await site.patch(bound.resources[0].state, { status: { log: 'x'.repeat(1_100_000) } });
      const { status } = await site.until(claim, ({ status }) => !status.resources[0].state);
      expect(status).toMatchObject({ resourceHandle: bound.resourceHandle, resources: [{ healthy: true }] });
      await site.delete(claim);
      await eventually(async () => expect(await site.list(site.thing)).toEqual([]));
    });
  });
}
