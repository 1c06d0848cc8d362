// Each mistake shows on the claim, and mending it needs no restart. The operator's intervals are an hour,
// so no cause is found by a periodic pass.
import { afterAll, beforeAll, expect, it } from 'vitest';
import { crdFor } from '../../../protocols/testing/api/kinds.js';
import { describeCluster, uniqueName, until } from '../../support/control-plane/describe.js';
import { Site } from '../../support/site.js';

describeCluster('a claim in trouble', (cluster) => {
  const user = uniqueName('operator');
  let site: Site;
  const thing = (changes: object = {}, namespace = site.team) => ({
    template: { enable: true },
    override: { ...site.thing, metadata: { namespace }, ...changes },
  });
  const ready = (claim: any) => claim.status?.conditions?.find(({ type }: any) => type === 'Ready');

  beforeAll(async () => {
    site = await Site.create(cluster);
    await cluster.grant(user, [
      { apiGroups: [site.names.domain, `things.${site.names.domain}`], resources: ['*'], verbs: ['*'] },
      { apiGroups: [''], resources: ['namespaces', 'events'], verbs: ['get', 'create'] },
    ]);
    await site.run({
      KUBECONFIG: cluster.kubeconfigFor(user),
      MANAGE_CLAIMS_INTERVAL: '3600',
      MANAGE_HANDLES_INTERVAL: '3600',
    });
  });

  afterAll(() => site.stop());

  async function shows(
    name: string,
    provider: object | undefined,
    reason: string,
    text: RegExp,
    parameterValues?: object,
  ) {
    const stored = provider && (await site.create('provider', name, provider));
    const claim = await site.create('claim', name, { provider: { name, parameterValues } });
    expect(ready(await site.until(claim, (current) => ready(current)?.reason === reason)).message).toMatch(text);
    if (reason !== 'ApprovalPending') {
      const scope = { namespace: site.team, fieldSelector: `involvedObject.uid=${claim.metadata.uid},type=Warning` };
      await until(async () =>
        (await cluster.api.list<any>({ apiVersion: 'v1', kind: 'Event' }, scope)).some(({ message }) =>
          text.test(message),
        ),
      );
    }
    return {
      claim,
      provider: stored,
      recovers: () => site.until(claim, (current) => ready(current).status === 'True'),
    };
  }

  it.concurrent('bad Jinja', async () => {
    const { provider, recovers } = await shows(
      'jinja',
      thing({ spec: { a: '{{ guid | uper }}' } }),
      'TemplateError',
      /ResourceProvider jinja, spec\.override.*uper/,
    );
    await site.patch(provider, { spec: { override: { spec: { a: '{{ guid | upper }}' } } } });
    await recovers();
  });

  it.concurrent('missing provider', async () => {
    const { recovers } = await shows('absent', undefined, 'ProviderNotFound', /ResourceProvider \(absent\) not found/);
    await site.create('provider', 'absent', thing());
    await recovers();
  });

  it.concurrent('missing CRD', async () => {
    const { recovers } = await shows(
      'crd',
      thing({ kind: 'Later' }),
      'KindNotServed',
      /Later in [^;]+; is its CRD installed\?$/,
    );
    await cluster.apply([crdFor({ ...site.thing, kind: 'Later' }, { namespaced: true })]);
    await recovers();
  });

  it.concurrent('missing namespace', async () => {
    const name = uniqueName('later');
    const { recovers } = await shows(
      'namespace',
      thing({}, name),
      'NamespaceNotFound',
      new RegExp(`namespace "${name}" not found`),
    );
    await cluster.apply([{ apiVersion: 'v1', kind: 'Namespace', metadata: { name } }]);
    await recovers();
  });

  it.concurrent('missing RBAC', async () => {
    const { recovers } = await shows(
      'rbac',
      thing({ apiVersion: 'v1', kind: 'ConfigMap' }),
      'Forbidden',
      /cannot create resource "configmaps"/,
    );
    await cluster.grant(user, [{ apiGroups: [''], resources: ['configmaps'], verbs: ['*'] }]);
    await recovers();
  });

  it.concurrent('wrong parameter', async () => {
    const parameters = [{ name: 'size', validation: { openAPIV3Schema: { maximum: 8 } } }];
    const { claim, recovers } = await shows(
      'parameter',
      { ...thing(), parameters },
      'InvalidParameters',
      /Parameter size .*12 is greater than the maximum of 8/,
      { size: 12 },
    );
    await site.patch(claim, { spec: { provider: { parameterValues: { size: 2 } } } });
    await recovers();
  });

  it.concurrent('pending approval', async () => {
    const { claim, recovers } = await shows(
      'approval',
      { ...thing(), approval: { required: true } },
      'ApprovalPending',
      /Approval pending/,
    );
    await site.patch(claim, { status: { approval: { state: 'approved' } } });
    await recovers();
  });

  it.concurrent('an object that the API server refuses, without quoting the value', async () => {
    const provider = {
      ...thing({ metadata: { namespace: site.team, labels: { key: '{{ token }}' } } }),
      vars: { token: 'hunter 2' },
    };
    const { claim } = await shows('invalid', provider, 'Invalid', /invalid at metadata\.labels/);
    const events = await cluster.api.list({ apiVersion: 'v1', kind: 'Event' }, { namespace: site.team });
    expect(JSON.stringify([await site.fresh(claim), events])).not.toContain('hunter');
  });

  it.concurrent(
    'a spec nested as deeply as the API server allows stops no other claim, and can be deleted',
    async () => {
      const template = JSON.parse(`${'{"a":'.repeat(2000)}1${'}'.repeat(2000)}`);
      const claim = await site.create('claim', 'deep', { resources: [{ provider: { name: 'absent' }, template }] });
      await site.until(claim, (current) => ready(current)?.reason === 'InvalidSpec');
      await site.delete(claim);
      await site.untilGone(claim);
      expect(site.operators[0]!.child.exitCode).toBeNull();
    },
  );
});
