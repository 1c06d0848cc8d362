// The operator has only the chart's grants here, and the tenant only rights on claims.
import { setTimeout } from 'node:timers/promises';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { SECRET } from '../../../protocols/api/secret.js';
import { referenceTo } from '../../../protocols/kubernetes/object.js';
import { render } from '../../support/chart/helm.js';
import { describeCluster, eventually, uniqueName } from '../../support/control-plane/describe.js';
import { reasonOf, Tenancy } from './tenancy.js';

describeCluster('what a claimant gets', (cluster) => {
  let tenancy: Tenancy;
  let user: string;
  let key: string;
  let early: any;

  const claim = (name: string, provider: string, claimant?: string, spec: object = {}): Promise<any> => {
    const { names, team } = tenancy.site;
    const metadata = { name, namespace: team, annotations: claimant ? { [key]: claimant } : {} };
    return tenancy.tenant.create<any>({
      ...names.kinds.claim,
      metadata,
      spec: { provider: { name: provider }, ...spec },
    });
  };
  const refusal = (request: Promise<unknown>) => request.then(String, ({ code, message }) => `${code} ${message}`);

  beforeAll(async () => {
    tenancy = await Tenancy.create(cluster);
    const { site, lab, tenant } = tenancy;
    const { domain, namespace, keys } = site.names;
    key = keys.claimant;
    const review = { apiVersion: 'authentication.k8s.io/v1', kind: 'SelfSubjectReview', metadata: {} };
    user = (await tenant.create<any>(review)).status.userInfo.username;
    early = await claim('early', 'named', 'somebody-else');

    const name = uniqueName('operator');
    const chart = await render({
      nameOverride: name,
      namespace: { name: namespace, create: false },
      operatorDomain: { name: domain },
      rbac: { outputSecrets: true, managedKinds: [{ apiGroups: [''], resources: ['configmaps'], namespaces: [lab] }] },
    });
    await cluster.apply(chart.objects.filter(({ kind }) => /Role|Policy/.test(kind)));
    const inForce = setTimeout(3000);
    await site.create('provider', 'login', {
      template: { enable: true },
      override: { ...SECRET, metadata: { namespace: lab }, stringData: { password: 'hunter2' } },
      redactState: ['/data'],
      outputs: { name: '{{ resources[0].state.metadata.name }}' },
      secretOutputs: { password: '{{ resources[0].state.data.password | b64decode }}' },
    });
    await site.create('provider', 'named', {
      template: { enable: true },
      override: {
        apiVersion: 'v1',
        kind: 'ConfigMap',
        metadata: { namespace: lab },
        data: { user: '{{ resource_claim.claimant }}' },
      },
    });
    await site.run({ KUBECONFIG: cluster.kubeconfigFor(`system:serviceaccount:${namespace}:${name}`) });
    await inForce;
  });
  afterAll(() => tenancy.site.stop());

  it.concurrent('a Secret that is there when the claim is ready, and comes back (C72, C73)', async () => {
    const { site } = tenancy;
    const { status } = await tenancy.shows(await claim('a', 'login'), 'Provisioned', 'Ready');
    const address = { ...SECRET, name: 'a-outputs', namespace: site.team };
    const secret = await cluster.api.get<any>(address);
    expect(secret.data).toEqual({ name: btoa(status.outputs.name), password: btoa('hunter2') });
    expect(JSON.stringify(status)).not.toMatch(new RegExp(`hunter2|${btoa('hunter2')}`));
    await site.delete(secret);
    expect((await site.until(secret, Boolean)).data).toEqual(secret.data);
  });

  it.concurrent('their own name in templates, and no other name (C78)', async () => {
    const own = await claim('own', 'named', user);
    const { status } = await tenancy.shows(own, 'Provisioned', 'Ready');
    expect([status.claimant, status.resources[0].state.data]).toEqual([{ name: user }, { user }]);

    const refused = expect.stringMatching(new RegExp(`^403 .*your own user name, which is ${user}`));
    expect(await refusal(claim('forged', 'named', 'somebody-else'))).toEqual(refused);
    expect(await refusal(tenancy.edit(own, { metadata: { annotations: { [key]: 'somebody-else' } } }))).toEqual(
      refused,
    );

    await tenancy.edit(early, { metadata: { labels: { edited: 'yes' } } });
    const doubted = await tenancy.shows(early, 'TemplateError', 'Ready');
    expect(doubted.status.claimant).toEqual({ message: expect.stringContaining('was not in force yet') });
    expect(doubted.status.resources[0].state).toBeUndefined();
  });

  it.concurrent('the same for the claims of a set (C78)', async () => {
    const { names, team } = tenancy.site;
    await cluster.grant(user, [{ apiGroups: [names.domain], resources: ['resourceclaimsets'], verbs: ['create'] }]);
    const book = (claimant: string) =>
      tenancy.tenant.create<any>({
        ...names.kinds.claimSet,
        metadata: { name: 'class', namespace: team, annotations: { [key]: claimant } },
        spec: { count: 1, template: { spec: { provider: { name: 'named' } } } },
      });
    expect(await refusal(book('somebody-else'))).toMatch(/^403 .*your own user name/);
    await book(user);
    const seat = { ...names.kinds.claim, metadata: { name: 'class-0', namespace: team } };
    const { status } = await tenancy.site.until(seat, (one) => reasonOf(one, 'Ready') === 'Provisioned');
    expect(status.resources[0].state.data).toEqual({ user });
  });

  it.concurrent('an end to a claim that nobody renews (C76)', async () => {
    const lease = { duration: '5s' };
    const [kept, dropped] = [
      await claim('kept', 'login', '', { lease }),
      await claim('dropped', 'login', '', { lease }),
    ];
    let count = 0;
    await eventually(async () => {
      await tenancy.edit(kept, {
        metadata: { annotations: { [tenancy.site.names.keys.leaseRenewed]: String(count++) } },
      });
      await setTimeout(500);
      return !(await cluster.api.get(referenceTo(dropped)));
    });
    expect((await tenancy.site.fresh(kept)).metadata.deletionTimestamp).toBeUndefined();
    expect(await refusal(claim('bad', 'login', '', { lease: { duration: 'soon' } }))).toMatch(
      /^422 .*spec.lease.duration/,
    );
  });
});
