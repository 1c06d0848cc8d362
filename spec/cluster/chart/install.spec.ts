import { join } from 'node:path';
import { afterAll, beforeAll, expect, it, onTestFinished } from 'vitest';
import { Names } from '../../../protocols/api/names.js';
import { crdFor } from '../../../protocols/testing/api/kinds.js';
import { referenceTo } from '../../../protocols/kubernetes/object.js';
import { startBundledNats } from '../../support/chart/bundled-nats.js';
import { CHART, describeChart, helm, Rendered, ROOT, THREE_REPLICAS } from '../../support/chart/helm.js';
import {
  describeCluster,
  eventually,
  parseManifests,
  readManifests,
  startControlPlane,
  until,
  type ControlPlane,
} from '../../support/control-plane/describe.js';
import { OperatorProcess } from '../../support/site.js';
import { THING, thingProvider } from '../../support/world.js';

const CAPSULE = 'capsule.clastix.io/v1beta2';
const rbac = { managedKinds: [{ apiGroups: ['example.com'], resources: ['things'] }] };
let plane: ControlPlane;

const fresh = (object: any): Promise<any> => plane.api.get(referenceTo(object));
const untilIt = (object: any, test: (object: any) => unknown) =>
  until(() => fresh(object).then((current) => test(current) && current));
const holds = (type: string, status: string) => (object: any) =>
  object.status?.conditions?.some((each: any) => each.type === type && each.status === status);
const namespace = (name: string, labels = {}) => ({ apiVersion: 'v1', kind: 'Namespace', metadata: { name, labels } });

/** Installs into a namespace that enforces the `restricted` level, and has the server admit each kind of pod there. */
async function install(name: string, values: object): Promise<Rendered> {
  await plane.apply([namespace(name, { 'pod-security.kubernetes.io/enforce': 'restricted' })]);
  const { stdout } = await helm(['install', name, CHART, '-o', 'json'], { kubeconfig: plane.kubeconfig, values });
  const chart = new Rendered(parseManifests(JSON.parse(stdout).manifest));
  for (const { metadata, spec } of [...chart.all('Deployment'), ...chart.all('StatefulSet')]) {
    const pod = { apiVersion: 'v1', kind: 'Pod', metadata: { name: metadata.name, namespace: name } };
    await expect(plane.api.create<any>({ ...pod, spec: { containers: [{ name: 'a', image: 'a' }] } })).rejects.toThrow(
      'PodSecurity',
    );
    await plane.api.create<any>({ ...pod, spec: spec.template.spec });
  }
  // Helm has asked this server, which is not OpenShift.
  expect(JSON.stringify(chart.all('Role'))).not.toContain('securitycontextconstraints');
  return chart;
}

/** Runs the chart's replicas with its environment, as its service account. Gives a check of what they asked. */
async function run(chart: Rendered, env: Record<string, string> = {}): Promise<() => Promise<void>> {
  const { metadata, spec } = chart.get('Deployment');
  const user = `system:serviceaccount:${metadata.namespace}:${chart.pod.serviceAccountName}`;
  const replicas = Array.from(
    { length: spec.replicas },
    (_, n) =>
      new OperatorProcess({ ...chart.env(), KUBECONFIG: plane.kubeconfigFor(user), HOSTNAME: `pod-${n}`, ...env }),
  );
  onTestFinished(async () => void (await Promise.all(replicas.map((replica) => replica.stop('SIGKILL')))));
  await Promise.all(replicas.map((replica) => replica.ready()));
  return async () => {
    await Promise.all(replicas.map((replica) => replica.stop()));
    const requests = plane.requestsOf(user);
    expect(requests).toContainEqual(expect.objectContaining({ verb: 'delete', resource: 'things', code: 200 }));
    expect(requests.filter(({ code }) => code === 403)).toEqual([]);
  };
}

/** A pool with a scaling, a warm claim that is changed and deleted, and a cold one whose lifespan ends. */
async function liveThroughClaims(chart: Rendered): Promise<void> {
  const names = new Names(chart.env().OPERATOR_NAMESPACE!, chart.env().OPERATOR_DOMAIN);
  const team = await plane.namespace('team');
  const create = (kind: keyof Names['kinds'], name: string, spec: object): Promise<any> =>
    plane.api.create<any>({
      ...names.kinds[kind],
      metadata: { name, namespace: kind === 'claim' ? team : names.namespace },
      spec,
    });
  const handles = () => plane.api.list<any>(names.kinds.handle);
  const isProvisioned = ({ status }: any) => status?.resources?.[0]?.state;

  const override = { ...THING, metadata: { name: 'thing-{{ guid }}', namespace: team } };
  await create('provider', 'thing', thingProvider({ override, lifespan: { default: '1h', maximum: '1d' } }));
  const pool = await create('pool', 'things', { minAvailable: 1, provider: { name: 'thing' } });
  const at = '2020-01-01T00:00:00Z';
  const scaling = await create('scaling', 'more', { resourcePool: { name: 'things' }, at, count: 1 });
  await untilIt(scaling, ({ metadata, status }) => metadata.ownerReferences && status?.state === 'done');
  await until(async () => (await handles()).every(({ status }) => status?.resources?.[0]?.reference));

  const warm = await untilIt(await create('claim', 'warm', { provider: { name: 'thing' } }), isProvisioned);
  const thing = warm.status.resources[0].state;
  await plane.api.patch(referenceTo(thing), { status: { phase: 'Ready' } }, { subresource: 'status' });
  await untilIt(warm, holds('Ready', 'True'));
  await plane.api.patch(referenceTo(warm), { spec: { provider: { parameterValues: { owner: 'someone' } } } });
  await untilIt(thing, ({ spec }) => spec.owner === 'someone');

  const cold = await create('claim', 'cold', { provider: { name: 'thing', parameterValues: { size: 2 } } });
  await untilIt(cold, isProvisioned);
  await until(async () => (await plane.api.list({ apiVersion: 'v1', kind: 'Event' }, { namespace: team })).length);
  await plane.api.patch(referenceTo(cold), { spec: { lifespan: { end: at } } });
  for (const object of [warm, pool]) await plane.api.delete(referenceTo(object));
  for (const object of [warm, cold, pool]) await eventually(async () => !(await fresh(object)));
  await eventually(
    async () => (await handles()).length + (await plane.api.list(THING, { namespace: team })).length === 0,
  );
}

async function liveThroughQuotaClaim(): Promise<void> {
  const [, pool, claim] = await plane.apply(
    [
      namespace('budgeted', { budget: 'yes' }),
      {
        apiVersion: CAPSULE,
        kind: 'ResourcePool',
        metadata: { name: 'budget' },
        spec: {
          selectors: [{ matchLabels: { budget: 'yes' } }],
          quota: { hard: { pods: '4' } },
          config: { deleteBoundResources: true },
        },
      },
      { apiVersion: CAPSULE, kind: 'ResourcePoolClaim', metadata: { name: 'some' }, spec: { claim: { pods: '2' } } },
    ],
    'budgeted',
  );
  await untilIt(claim, holds('Exhausted', 'False'));
  const quota = { apiVersion: 'v1', kind: 'ResourceQuota', name: 'capsule-pool-budget', namespace: 'budgeted' };
  expect(await plane.api.get(quota)).toMatchObject({ spec: { hard: { pods: '2' } } });
  await plane.api.delete(referenceTo(pool!));
  await eventually(async () => !(await fresh(pool)) && !(await plane.api.get(quota)));
}

// A plane of its own, because the quota CRDs and policies can exist only once, and for two strict admission plugins.
describeCluster('the chart on a real API server (O30, O33)', () =>
  describeChart('with only its own rights', () => {
    beforeAll(async () => {
      const apiServerFlags = [
        '--enable-admission-plugins=OwnerReferencesPermissionEnforcement,LimitPodHardAntiAffinityTopology',
      ];
      plane = await startControlPlane({ controllers: false, apiServerFlags });
      await plane.apply([crdFor(THING, { namespaced: true, status: true })]);
    });
    afterAll(() => plane?.stop());

    it('is accepted in its default form, and takes claims through their lives', async () => {
      const chart = await install('poolboy', { rbac });
      const expectNoRefusals = await run(chart);
      await liveThroughClaims(chart);
      await expectNoRefusals();
    });

    it("stays clear of a running Capsule, and leaves Capsule's CRDs alone", async () => {
      const [crd] = readManifests(join(ROOT, 'deploy/quota/crds'));
      const rules = [
        { apiGroups: ['capsule.clastix.io'], apiVersions: ['*'], resources: ['resourcepools'], operations: ['UPDATE'] },
      ];
      const clientConfig = { service: { name: 'capsule', namespace: 'capsule' } };
      const [, webhooks] = await plane.apply([
        crd!,
        {
          apiVersion: 'admissionregistration.k8s.io/v1',
          kind: 'ValidatingWebhookConfiguration',
          metadata: { name: 'capsule-validating-webhook-configuration' },
          webhooks: [
            { name: 'pools.example.com', rules, clientConfig, sideEffects: 'None', admissionReviewVersions: ['v1'] },
          ],
        },
      ]);
      const values = { nameOverride: 'beside', crds: { create: false }, quotaPools: { enabled: true } };
      const plan = () =>
        helm(['template', 'beside', CHART, '--dry-run=server'], { kubeconfig: plane.kubeconfig, values });
      await expect(plan()).rejects.toThrow('Capsule serves quota pools here');
      await plane.api.delete(referenceTo(webhooks!));
      expect(new Rendered(parseManifests((await plan()).stdout)).all(crd!.kind)).toMatchObject([
        { metadata: { name: 'resourcepools.capsule.clastix.io' } },
      ]);
    });

    it('is accepted with three replicas, which serve claims and quota pools over its three NATS servers', async () => {
      const values = { ...THREE_REPLICAS, nameOverride: 'three', rbac, quotaPools: { enabled: true } };
      const chart = await install('three', values);
      const nats = await startBundledNats(chart);
      onTestFinished(nats.stop);
      const expectNoRefusals = await run(chart, { NATS_URL: nats.servers.join(',') });
      await Promise.all([liveThroughClaims(chart), liveThroughQuotaClaim()]);
      await expectNoRefusals();
    });
  }),
);
