import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, relative } from 'node:path';
import { connect } from 'nats';
import { describe, expect, it, onTestFinished } from 'vitest';
import { startBundledNats } from '../support/chart/bundled-nats.js';
import { CHART, describeChart, helm, render, ROOT, THREE_REPLICAS } from '../support/chart/helm.js';
import { eventually, readManifests } from '../support/control-plane/index.js';

const textsUnder = (folder: string) =>
  Object.fromEntries(
    readdirSync(folder, { recursive: true, withFileTypes: true })
      .filter((entry) => !entry.isDirectory())
      .map(({ parentPath, name }) => join(parentPath, name))
      .map((path) => [relative(folder, path), readFileSync(path, 'utf8')]),
  );

describe("the chart's sources", () => {
  it.each(['crds', 'quota'])('has a current copy of deploy/%s', (folder) => {
    expect(textsUnder(join(CHART, 'copies', folder)), 'Run: node deploy/chart/copy-sources.mjs').toEqual(
      textsUnder(join(ROOT, 'deploy', folder)),
    );
  });
});

describeChart('what the chart adds', () => {
  it('grants ConfigMaps for the records only when there is a receiver of events', async () => {
    const chart = await render({ events: { url: 'https://billing.example.com' }, expiryWarningSeconds: 0 });
    expect(chart.env()).toMatchObject({ EVENTS_URL: 'https://billing.example.com', EXPIRY_WARNING_SECONDS: '0' });
    const mayWatch = (rendered: typeof chart) =>
      rendered
        .get('Role')
        .rules.some(({ resources, verbs }: any) => resources[0] === 'configmaps' && verbs.includes('watch'));
    expect([chart, await render()].map(mayWatch)).toEqual([true, false]);
  });

  it.each([
    [{ replicaCount: 2 }, 'Several replicas need NATS'],
    [{ autoscaling: { enabled: true } }, 'Several replicas need NATS'],
    [{ strategy: 'RollingUpdate' }, 'needs NATS'],
    [{ leaderElection: true, nats: { enabled: true } }, 'set only one'],
    [{ leaderElection: true, autoscaling: { enabled: true } }, 'autoscaling needs NATS'],
    [{ nats: { enabled: true, url: 'nats://other' } }, 'set only one'],
    [{ nats: { enabled: true }, autoscaling: { enabled: true } }, 'resources.requests.cpu'],
    [{ nats: { enabled: true, replicas: 2 } }, 'replicas'],
    [{ nats: { enabled: true, password: "it's" } }, 'password'],
    [{ manageClaimsInterval: '1m' }, 'manageClaimsInterval'],
  ])('refuses %j', async (values, message) => {
    await expect(render(values)).rejects.toThrow(message);
  });

  it.each([
    [{}, []],
    [{ shardLabels: false }, [{ name: 'SHARD_LABELS', value: 'false' }]],
    // As under `helm upgrade --reuse-values` from a chart that lacks the value.
    [{ shardLabels: null }, []],
  ])('switches shard labels off only when told to: %j', async (values, expected) => {
    const chart = await render({ nats: { url: 'nats://nats:4222' }, ...values });
    const { env } = chart.get('Deployment').spec.template.spec.containers[0];
    expect(env.filter(({ name }: any) => name === 'SHARD_LABELS')).toEqual(expected);
  });

  it('runs a standby beside a leader, with the rights to one Lease', async () => {
    const chart = await render({ replicaCount: 2, leaderElection: true });
    const { replicas, strategy, template } = chart.get('Deployment').spec;
    expect([replicas, strategy.type, template.spec.affinity]).toEqual([2, 'RollingUpdate', undefined]);
    expect(template.spec.containers[0].env).toContainEqual({ name: 'LEADER_ELECTION', value: 'true' });
    expect(chart.get('Role').rules.slice(0, 2)).toMatchObject([
      { resources: ['leases'], verbs: ['create'] },
      { resources: ['leases'], resourceNames: ['poolkeeper.poolboy.gpte.redhat.com'], verbs: ['get', 'update'] },
    ]);
    const peersOf = ({ spec }: any) => spec.template.metadata.annotations['poolkeeper/peers'];
    expect(peersOf(chart.get('Deployment'))).not.toBe(peersOf((await render({})).get('Deployment')));
  });

  it('rolls, spreads and guards several replicas, and admits only them to NATS', async () => {
    const chart = await render({
      ...THREE_REPLICAS,
      autoscaling: { enabled: true },
      resources: { requests: { cpu: 1 } },
    });
    const { spec } = chart.get('Deployment');
    const selected = ({ matchLabels }: any) =>
      [chart.get('Deployment'), chart.get('StatefulSet')]
        .filter(({ spec }) =>
          Object.entries(matchLabels).every(([key, value]) => spec.template.metadata.labels[key] === value),
        )
        .map(({ metadata }) => metadata.name);
    expect(spec).not.toHaveProperty('replicas');
    expect(spec.strategy).toEqual({ type: 'RollingUpdate', rollingUpdate: { maxSurge: 1, maxUnavailable: 0 } });
    expect(chart.get('HorizontalPodAutoscaler').spec).toMatchObject({
      scaleTargetRef: { name: 'poolboy' },
      minReplicas: 2,
    });
    expect(selected(chart.pod.topologySpreadConstraints[0].labelSelector)).toEqual(['poolboy']);
    for (const name of ['poolboy', 'poolboy-nats']) {
      expect(selected(chart.get('PodDisruptionBudget', name).spec.selector)).toEqual([name]);
      expect(selected({ matchLabels: chart.get('Service', name).spec.selector })).toEqual([name]);
    }
    const { podSelector, ingress } = chart.get('NetworkPolicy').spec;
    expect(selected(podSelector)).toEqual(['poolboy-nats']);
    expect(ingress.map(({ ports, from }: any) => [ports, from.map((peer: any) => selected(peer.podSelector))])).toEqual(
      [
        [[{ port: 4222 }], [['poolboy']]],
        [[{ port: 6222 }], [['poolboy-nats']]],
      ],
    );
  });

  it("does not roll over a Deployment whose selector it was given, since that may be Poolboy's", async () => {
    const { spec } = (await render({ ...THREE_REPLICAS, selectorLabels: { app: 'old' } })).get('Deployment');
    expect(spec).toMatchObject({ strategy: { type: 'Recreate' }, template: { metadata: { labels: { app: 'old' } } } });
    expect(spec.selector).toEqual({ matchLabels: { app: 'old' } });
  });

  it.each([1, 3])('configures %i NATS servers that take only the right password', async (replicas) => {
    // nats-server would read this one as a number.
    const chart = await render({ nats: { enabled: true, replicas, password: replicas === 3 ? '12k' : '' } });
    const { servers, probe, stop } = await startBundledNats(chart);
    onTestFinished(stop);
    const { NATS_USER: user, NATS_PASSWORD: pass } = chart.env();
    for (const wrong of [{}, { user, pass: 'wrong' }])
      await expect(connect({ servers, ...wrong })).rejects.toThrow('Authorization Violation');
    const client = await connect({ servers, user, pass });
    expect(client.info!.jetstream).toBe(true);
    await client.close();
    await eventually(async () => (await probe()).every(({ remotes }) => remotes === replicas - 1));
  });

  it('renders the same each time with a Secret of your own, and leaves the user to OpenShift', async () => {
    const again = () => render({ nats: { enabled: true, existingSecret: 'mine' } }, ['-a', 'security.openshift.io/v1']);
    const chart = await again();
    expect(chart).toEqual(await again());
    expect(chart.get('Secret')).toBeUndefined();
    expect(JSON.stringify(chart)).not.toContain('runAsUser');
  });

  it('lets NATS run as its user on OpenShift when nothing says which cluster it is for', async () => {
    const nats = { enabled: true };
    const [unknown, openshift, plain] = await Promise.all(
      [undefined, true, false].map((openshift) => render({ nats, openshift })),
    );
    const podOf = (chart: any) => chart.get('StatefulSet').spec.template.spec;
    const account = unknown.get('ServiceAccount', podOf(unknown).serviceAccountName).metadata;
    expect(podOf(unknown).securityContext).toMatchObject({ runAsUser: 1000, runAsNonRoot: true });
    expect(unknown.get('Role', 'poolboy-nats').rules).toMatchObject([
      { resourceNames: ['nonroot-v2'], verbs: ['use'] },
    ]);
    expect(unknown.get('RoleBinding', 'poolboy-nats').subjects).toEqual([
      { kind: 'ServiceAccount', name: 'poolboy-nats', namespace: account.namespace },
    ]);
    expect(podOf(openshift).securityContext).not.toHaveProperty('runAsUser');
    expect(podOf(plain).securityContext.runAsUser).toBe(1000);
    for (const known of [openshift, plain]) {
      expect(known.get('Role', 'poolboy-nats')).toBeUndefined();
      expect(podOf(known)).not.toHaveProperty('serviceAccountName');
    }
  });

  it('names the registry of each image that it does not build', async () => {
    const { containers } = (await render({ nats: { enabled: true } })).get('StatefulSet').spec.template.spec;
    const [, base] = /^ARG NODE_IMAGE=(.*)/m.exec(readFileSync(join(ROOT, 'deploy/Containerfile'), 'utf8'))!;
    for (const image of [containers[0].image, base]) expect(image).toMatch(/^\w+\.\w+\//);
  });

  it.each([
    [{}, 'a note'],
    [{ metrics: { serviceMonitor: true } }, 'it'],
    [{ openshift: true }, 'it'],
    [{ openshift: true, metrics: { serviceMonitor: false } }, 'nothing'],
    [{ enablePrometheusMetrics: false }, 'nothing'],
  ])('for the ServiceMonitor with %j and no cluster, renders %s', async (values, outcome) => {
    const { stdout } = await helm(['template', CHART], { values: { crds: { create: false }, ...values } });
    expect(stdout.includes('kind: ServiceMonitor')).toBe(outcome === 'it');
    expect(stdout.includes('Set metrics.serviceMonitor to true')).toBe(outcome === 'a note');
    expect(stdout).not.toContain('StringSecret');
  });

  it("takes Kubernetes 1.30 and later, with a vendor's suffix too", async () => {
    await expect(render({}, ['--kube-version', '1.29.9'])).rejects.toThrow('kubeVersion');
    expect((await render({}, ['--kube-version', 'v1.30.0-eks-1'])).get('Deployment')).toBeDefined();
  });

  it('adds no affinity term beside one from the values, since no pod could match both', async () => {
    const required = 'requiredDuringSchedulingIgnoredDuringExecution';
    const term = { topologyKey: 'rack', labelSelector: { matchLabels: { app: 'database' } } };
    const { affinity } = (await render({ affinity: { podAffinity: { [required]: [term] } } })).pod;
    expect(affinity.podAffinity[required]).toEqual([term]);
    expect(affinity.podAntiAffinity[required]).toMatchObject([{ topologyKey: 'kubernetes.io/os' }]);
  });

  it('makes no priority level when it is given one', async () => {
    const chart = await render({ flowSchema: { enabled: true, priorityLevel: 'workload-high' } });
    expect(chart.get('FlowSchema').spec.priorityLevelConfiguration).toEqual({ name: 'workload-high' });
    expect(chart.get('PriorityLevelConfiguration')).toBeUndefined();
  });

  it.each([
    ['password', ['NATS_PASSWORD', 'NATS_USER']],
    ['token', ['NATS_TOKEN']],
    ['creds', ['NATS_CREDS']],
  ])('reaches an external NATS with a %s and TLS', async (authentication, variables) => {
    const tls = { caSecret: 'ca', clientSecret: 'client' };
    const chart = await render({
      replicaCount: 2,
      nats: { url: 'tls://bus', existingSecret: 'login', authentication, tls },
    });
    const [{ env, volumeMounts }] = chart.pod.containers;
    const settings = env.filter(({ name }: any) => name.startsWith('NATS_'));
    expect(settings.map(({ name }: any) => name).sort()).toEqual(
      [...variables, 'NATS_CA', 'NATS_CERT', 'NATS_KEY', 'NATS_URL'].sort(),
    );
    const files = chart.pod.volumes[0].projected.sources.flatMap(({ secret }: any) =>
      secret.items.map(({ path }: any) => `${volumeMounts[0].mountPath}/${path}`),
    );
    expect(
      settings
        .map(({ value }: any) => value)
        .filter((value?: string) => value?.startsWith('/'))
        .sort(),
    ).toEqual(files.sort());
    expect(chart.get('StatefulSet')).toBeUndefined();
  });

  it('grants managed kinds where they are asked for, and nothing on pods or secrets (O30)', async () => {
    const managedKinds = [
      { apiGroups: [''], resources: ['configmaps'], namespaces: ['a', 'b'] },
      { apiGroups: ['example.com'], resources: ['things'], namespaces: ['b'] },
    ];
    const chart = await render({ rbac: { managedKinds }, quotaPools: { enabled: true, crds: false } });
    expect(
      chart
        .all('Role')
        .filter(({ metadata }) => metadata.name === 'poolboy-managed-kinds')
        .map(({ metadata, rules }) => [metadata.namespace, rules.flatMap(({ resources }: any) => resources)]),
    ).toEqual([
      ['a', ['configmaps']],
      ['b', ['configmaps', 'things']],
    ]);
    expect(JSON.stringify([chart.get('ClusterRole', 'poolboy'), chart.get('Role', 'poolboy')])).not.toMatch(
      /pods|replicasets|secrets|configmaps|things|\*/,
    );
  });

  it('leaves out the policy on release, and no other, when asked', async () => {
    const values = { quotaPools: { enabled: true, restrictRelease: false } };
    const { objects } = await render(values, ['--kube-version', '1.30.0']);
    const names = objects.filter(({ kind }) => kind.startsWith('ValidatingAdm')).map(({ metadata }) => metadata.name);
    expect(names).toContain('poolkeeper-quota-claims-in-use');
    expect(names).not.toContain('poolkeeper-quota-release');
  });

  it('works from a package, with the quota policies naming its account, and with alerts and a dashboard', async () => {
    const folder = mkdtempSync(join(tmpdir(), 'poolkeeper-chart-'));
    onTestFinished(() => rmSync(folder, { recursive: true }));
    await helm(['package', CHART, '--destination', folder]);
    const values = {
      crds: { create: true },
      quotaPools: { enabled: true },
      metrics: { alerts: true, dashboard: true },
    };
    const chart = await render(
      { ...values, nameOverride: 'lab' },
      ['--kube-version', '1.30.0'],
      join(folder, readdirSync(folder)[0]!),
    );

    const kept = chart.objects.filter(({ metadata }) => metadata.annotations?.['helm.sh/resource-policy'] === 'keep');
    expect(kept.map(({ kind }) => kind)).toEqual(['Namespace', ...Array(10).fill('CustomResourceDefinition')]);
    for (const { kind, metadata, spec } of readManifests(join(ROOT, 'deploy/quota/policies'))) {
      const wanted = JSON.stringify(spec).replace(
        /system:serviceaccount:poolkeeper:\w+/,
        'system:serviceaccount:lab:lab',
      );
      expect(chart.get(kind, metadata.name).spec).toEqual(JSON.parse(wanted));
    }
    for (const { expr } of chart.get('PrometheusRule').spec.groups[0].rules) {
      expect(expr).toContain('job="lab", namespace="lab"');
      expect(expr).not.toContain('"poolboy"');
    }
    expect(JSON.parse(chart.get('ConfigMap', 'lab-dashboard').data['poolkeeper.json']).uid).toBe('poolkeeper');
  });
});
