// The kinds and policies of quota pools are cluster-scoped, so everything that needs them is in this one suite.
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { connectNats } from '../../../protocols/bus/connect-nats.js';
import { natsOptionsFrom } from '../../../protocols/bus/nats-options.js';
import { connect } from '../../../protocols/kubernetes/connect.js';
import { referenceTo } from '../../../protocols/kubernetes/object.js';
import { QUOTA_CLAIM, QUOTA_POOL } from '../../../protocols/quota/names.js';
import {
  describeCluster,
  eventually,
  quietRuntime,
  readManifests,
  uniqueName,
} from '../../support/control-plane/describe.js';
import { startNats, type Nats } from '../../support/nats.js';
import { inProject, OPERATOR_RIGHTS, QUOTA_CRDS, quotaRef } from '../../support/quota/objects.js';
import { quotaReplica } from '../../support/quota/replica.js';
import { sharedFile } from '../../support/shared.js';
import { badInput, canonicalForms, driftAndScopes, events, namespaceDeletion } from './edges.js';
import { warmSandboxes } from './example.js';
import { claimRightAfterPool, invalidAmounts, poolAfterClaims, refusingPolicy } from './refusals.js';
import { SCENARIOS } from './scenarios.js';
import { denied, Site } from './site.js';
import { leftByCapsule } from './takeover.js';
import { appliesAgain, releaseByTenant } from './users.js';

const CAPSULE_CRDS = sharedFile('compat/capsule-crds.json', "quota pools on Capsule's CRDs");
const POLICIES = readManifests(inProject('deploy/quota/policies'));
const MANAGED = 'Labeling resources as controller managed can only be done by the controller or administrators';

describeCluster('quota pools', (cluster) => {
  const [operator, tenant] = [uniqueName('quota-operator'), uniqueName('tenant')];
  const site = () => new Site(cluster.api);
  let replicas: ReturnType<typeof quotaReplica>[] = [];
  const stop = () => Promise.all(replicas.splice(0).map((replica) => replica.stop()));

  async function start(count = 1, nats?: Nats) {
    const options = natsOptionsFrom({ NATS_URL: nats?.url });
    const launch = async (member: string) => {
      const { transport } = await connect({ kubeconfig: cluster.kubeconfigFor(operator) });
      const bus = options && (await connectNats({ ...options, installation: 'quota', member }, quietRuntime));
      return quotaReplica(member, transport, quietRuntime, bus);
    };
    replicas = await Promise.all(Array.from({ length: count }, (_, index) => launch(`replica-${index}`)));
    const sharing = ({ group }: (typeof replicas)[0]) => group.describe().members.filter(({ shards }) => shards > 0);
    await eventually(() => replicas.every((replica) => sharing(replica).length === count));
  }

  function scenarios(pattern = /./) {
    for (const [title, run] of Object.entries(SCENARIOS))
      if (pattern.test(title)) it.concurrent(title, () => run(site()));
  }

  function onEitherCrds(hasOurCrds: boolean) {
    it.concurrent('refuses amounts that no quota takes, and holds up nobody (Q55, Q60)', () => invalidAmounts(site()));
    it.concurrent('grants only what an admission policy lets into the quota (Q60)', () => refusingPolicy(site()));
    it.concurrent('keeps the order of claims that are older than their pool (Q19)', () => poolAfterClaims(site()));
    it.concurrent('does not refuse a claim that comes right after its pool (Q15)', () => claimRightAfterPool(site()));
    it.concurrent('restricts release, and shows the overuse that follows one (Q61, Q63)', () =>
      releaseByTenant(cluster, site(), hasOurCrds),
    );
    it.concurrent.each([[['--server-side']], [[]]])(
      'leaves a manifest as it is under kubectl apply %j (Q62)',
      (flags) => appliesAgain(cluster, site(), flags),
    );
  }

  /** The server takes a moment to use a schema that has been replaced. `isInForce` probes for it. */
  async function useCrds(crds: object[], isInForce: (probe: Site) => Promise<unknown>) {
    await cluster.apply(crds);
    await eventually(async () => void (await isInForce(site())));
  }

  beforeAll(async () => {
    await cluster.apply([...QUOTA_CRDS, ...POLICIES]);
    await cluster.grant(operator, OPERATOR_RIGHTS);
    await cluster.grant(tenant, [{ apiGroups: [''], resources: ['resourcequotas'], verbs: ['*'] }]);
  });

  afterAll(async () => {
    await stop();
    for (const policy of POLICIES) await cluster.api.delete(referenceTo(policy as any));
  });

  it('takes over ledgers in both forms without changing a quota (Q57, Q59)', async () => {
    const withoutConditions = structuredClone(QUOTA_CRDS) as any[];
    for (const crd of withoutConditions) delete crd.spec.versions[0].schema.openAPIV3Schema.properties.status.required;
    await cluster.apply(withoutConditions);
    const checks = [await eventually(() => leftByCapsule(site(), '0.12')), await leftByCapsule(site(), '0.14')];
    await cluster.apply(QUOTA_CRDS);
    await start();
    await Promise.all(checks.map((check) => check()));
    await stop();
    const quotaWrites = cluster.requestsOf(operator).filter((it) => it.resource === 'resourcequotas' && it.name);
    expect(quotaWrites.filter(({ verb }) => verb === 'create' || verb === 'delete')).toEqual([]);
  });

  it('keeps tenants from managed quotas, and from no others (Q52)', async () => {
    const api = await cluster.client(cluster.kubeconfigFor(tenant));
    const namespace = await cluster.namespace();
    const labels = { 'projectcapsule.dev/managed-by': 'controller' };
    const quota = (name: string, labels?: any) => ({
      apiVersion: 'v1',
      kind: 'ResourceQuota',
      metadata: { name, namespace, labels },
    });
    await eventually(() => denied(api.create(quota(uniqueName('forged'), labels)), MANAGED));
    const managed = referenceTo(await cluster.api.create(quota('managed', labels)));
    await denied(api.patch(managed, { spec: { hard: { pods: '9' } } }), MANAGED);
    await denied(api.patch(managed, { metadata: { labels: null } }), MANAGED);
    await denied(api.delete(managed), MANAGED);
    await api.delete(referenceTo(await api.create(quota('own'))));

    for (const account of ['poolkeeper:poolkeeper', 'kube-system:generic-garbage-collector']) {
      const user = `system:serviceaccount:${account}`;
      await cluster.grant(user, [{ apiGroups: [''], resources: ['resourcequotas'], verbs: ['delete'] }]);
      const exempt = await cluster.client(cluster.kubeconfigFor(user));
      await exempt.delete(referenceTo(await cluster.api.create(quota('exempt', labels))));
    }

    // The finalizer keeps the namespace controller from being first.
    await cluster.api.patch(managed, { metadata: { finalizers: ['example.com/hold'] } });
    await cluster.api.delete({ apiVersion: 'v1', kind: 'Namespace', name: namespace });
    expect(await eventually(() => api.delete(managed))).toHaveProperty('metadata.deletionTimestamp');
    await cluster.api.patch(managed, { metadata: { finalizers: null } });
  });

  it('makes the sandbox of the example ready only once its quota is granted', () => warmSandboxes(cluster));

  describe("on Capsule's CRDs", () => {
    if (!CAPSULE_CRDS) return void it.skip('needs ../shared/compat');
    const withoutPool = (probe: Site) =>
      probe.api.create({
        ...QUOTA_CLAIM,
        metadata: { name: probe.name, namespace: 'default' },
        spec: { claim: {} },
      } as any);
    beforeAll(async () => {
      await useCrds(readManifests(CAPSULE_CRDS), (probe) => expect(withoutPool(probe)).rejects.toThrow('spec.pool'));
      await start();
    });
    afterAll(async () => {
      await stop();
      await useCrds(QUOTA_CRDS, withoutPool);
    });
    scenarios(/^(1|4|5|10)\./);
    onEitherCrds(false);
    it.concurrent('fails bad input alone (Q55)', () => badInput(site()));
  });

  describe('on one replica', () => {
    beforeAll(() => start());
    afterAll(stop);
    it.concurrent('lets a namespace go whose claim is in use (Q51)', () => namespaceDeletion(site()));
    scenarios();
    onEitherCrds(true);
    it.concurrent('fails bad input alone (Q55)', () => badInput(site()));
    it.concurrent('prints quantities as the API server stores them (Q3, Q4)', () => canonicalForms(site()));
    it.concurrent('adopts and repairs quotas, and replaces them for valid new scopes (Q29)', () =>
      driftAndScopes(site()),
    );
    it.concurrent('posts events that the server accepts (Q41)', () => events(site()));
  });

  describe('on three replicas', () => {
    let nats: Nats;
    beforeAll(async () => start(3, (nats = await startNats())));
    afterAll(async () => {
      await stop();
      await nats.stop();
    });
    scenarios();

    it('has spread the pools, and grants with NATS down', async () => {
      const pools = await cluster.api.list(QUOTA_POOL);
      const owned = replicas.map(({ group }) => pools.filter((it) => group.owns(`quota-pool:${it.metadata.name}`)));
      expect(owned.flat()).toHaveLength(pools.length);
      expect(owned.filter(({ length }) => length > 0).length).toBeGreaterThan(1);
      await nats.kill();
      const here = site();
      await here.createPool();
      const namespace = await here.namespace();
      await here.granted(await here.claim(namespace, { 'limits.cpu': 1 }));
      expect(await here.get(quotaRef(namespace, here.name))).toMatchObject({ spec: { hard: { 'limits.cpu': '1' } } });
    });
  });
});
