import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { parse } from 'yaml';
import { lintCluster } from '../../../bootstrap/commands/lint/cluster.js';
import { describeCluster } from '../../support/control-plane/describe.js';
import { eventually, readManifests, uniqueName } from '../../support/control-plane/index.js';
import { runWorkloads } from '../../support/kubelet.js';
import { Site } from '../../support/site.js';
import { condition } from '../updates/catalogue.js';
import { planOf } from '../updates/rehearsal.js';

const VERBS = ['create', 'delete', 'get', 'list', 'patch', 'watch'];
const specIn = (file: string): any => readManifests(`deploy/examples/${file}.yaml`)[0]!.spec;

/** What the manual says that the examples need. */
function documentedRules(): any[] {
  const blocks = readFileSync('docs/deploying.md', 'utf8').split(/```(?:yaml)?/);
  const { managedKinds, extraRules } = parse(blocks.find((text) => text.includes('statefulsets'))!).rbac;
  const ofSandbox = { apiGroups: ['*'], resources: ['pods', 'serviceaccounts', 'networkpolicies', 'roles'] };
  return [
    ...[...managedKinds, ofSandbox].map((rule) => ({ ...rule, verbs: VERBS })),
    ...extraRules,
    { apiGroups: [''], resources: ['pods/exec'], verbs: ['get', 'create'] },
  ];
}

describeCluster('providers with objects', (cluster) => {
  const user = uniqueName('operator');
  let site: Site;
  let stopWorkloads: () => Promise<void>;

  const ready = (claim: any) =>
    site.until(claim, (one) => {
      const { status, observedGeneration } = condition(one, 'Ready') ?? {};
      return status === 'True' && observedGeneration === one.metadata.generation;
    });
  const objectsOf = (claim: any): Promise<any[]> =>
    Promise.all(claim.status.resources.map(({ reference }: any) => cluster.api.get(reference)));

  beforeAll(async () => {
    site = await Site.create(cluster);
    const ours = { apiGroups: [site.names.domain, 'coordination.k8s.io'], resources: ['*'], verbs: ['*'] };
    await cluster.grant(user, [
      ours,
      { apiGroups: [''], resources: ['events'], verbs: ['create'] },
      ...documentedRules(),
    ]);
    await site.run({ KUBECONFIG: cluster.kubeconfigFor(user) });
    stopWorkloads = runWorkloads(cluster.api, site.names.domain);
  });
  afterAll(() => Promise.all([stopWorkloads?.(), site?.stop()]));

  it('P67 P68 serves the preview warm, follows a new branch, plans an edit, and deletes in reverse', async () => {
    const spec = specIn('1-providers');
    const provider = await site.create('provider', 'preview', spec);
    const pool = await site.create('pool', 'previews', { minAvailable: 1, provider: { name: 'preview' } });
    await site.until(pool, ({ status }) => status?.readyHandles === 1);
    const asking = (branch: string) => ({ provider: { name: 'preview', parameterValues: { branch } } });
    let claim = await ready(await site.create('claim', 'mine', asking('{{ 7 * 7 }}')));
    const [namespace, login] = await objectsOf(claim);
    expect(claim.status.resourcePool).toEqual({ name: 'previews' });
    expect(namespace.metadata.annotations.branch).toBe('{{ 7 * 7 }}');
    const outputs: any = await cluster.api.get({
      apiVersion: 'v1',
      kind: 'Secret',
      name: 'mine-outputs',
      namespace: site.team,
    });
    expect(outputs.data.password).toBe(login.data.POSTGRES_PASSWORD);
    for (const text of [outputs.data.password, atob(outputs.data.password)])
      expect(JSON.stringify(claim)).not.toContain(text);

    // Only the object that shows the branch is written.
    const versions = async () => (await objectsOf(claim)).slice(1).map(({ metadata }) => metadata.resourceVersion);
    const before = await versions();
    claim = await ready(await site.patch(claim, { spec: asking('fix-2') }));
    expect((await objectsOf(claim))[0].metadata.annotations.branch).toBe('fix-2');
    expect(await versions()).toEqual(before);

    const edited = structuredClone(spec);
    edited.objects[2].manifest.spec.ports[0].port = 5433;
    const {
      apiVersion,
      kind,
      metadata: { name, namespace: ours },
    } = provider;
    const plan = await planOf(site, cluster.api, [
      { apiVersion, kind, metadata: { name, namespace: ours }, spec: edited },
    ]);
    expect(new Set(plan.patched.flatMap(({ objects }) => objects.map((one) => `${one.provider} ${one.kind}`)))).toEqual(
      new Set(['preview Service']),
    );
    expect([plan.created, plan.deleted, plan.failing]).toEqual([[], [], []]);

    await site.delete(claim);
    await site.until(namespace, ({ metadata }) => metadata.deletionTimestamp);
    await eventually(() => {
      const deleted = cluster
        .requestsOf(user)
        .filter((one) => one.verb === 'delete' && [one.namespace, one.name].includes(namespace.metadata.name));
      expect(deleted.map(({ resource }) => resource)).toEqual([
        'rolebindings',
        'statefulsets',
        'services',
        'secrets',
        'namespaces',
      ]);
    });
  });

  it('serves the sandbox, in whose objects the API server finds no fault but one that is put there', async () => {
    const spec = specIn('sandbox/1-provider');
    await site.create('provider', 'agent-sandbox', spec);
    const claim = await ready(await site.create('claim', 'agent', { provider: { name: 'agent-sandbox' } }));
    expect(claim.status.outputs).toEqual({ namespace: expect.stringMatching(/^agent-/), pod: 'sandbox' });

    spec.objects[3].manifest.spec.hostNetwrk = false;
    await site.create('provider', 'misspelt', spec);
    const { findings } = await lintCluster(cluster.api, { names: site.names, isNamespaceGiven: true });
    expect(findings.map(({ name, field }) => `${name} ${field}`)).toEqual([
      'misspelt /spec/objects/3/manifest/spec/hostNetwrk',
    ]);
  });
});
