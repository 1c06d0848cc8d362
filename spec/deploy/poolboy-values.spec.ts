import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { configFrom } from '../../bootstrap/config.js';
import { describeChart, render, ROOT } from '../support/chart/helm.js';
import { crdsFor } from '../support/site.js';

describeChart("Poolboy's values (O33)", () => {
  it('renders one replica by default, with the version of the package', async () => {
    const chart = await render();
    expect(chart.names).toEqual([
      'ClusterRole poolboy',
      'ClusterRole poolboy-aggregate-to-admin',
      'ClusterRole poolboy-aggregate-to-edit',
      'ClusterRole poolboy-catalogue-reader',
      'ClusterRole poolboy-tenant',
      'ClusterRoleBinding poolboy',
      'ClusterRoleBinding poolboy-catalogue-reader',
      'Deployment poolboy/poolboy',
      'Namespace poolboy',
      'Role poolboy/poolboy',
      'RoleBinding poolboy/poolboy',
      'Service poolboy/poolboy',
      'ServiceAccount poolboy/poolboy',
      'ValidatingAdmissionPolicy claimant.poolboy.gpte.redhat.com',
      'ValidatingAdmissionPolicyBinding claimant.poolboy.gpte.redhat.com',
    ]);
    const { version } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));
    expect(chart.get('Deployment').spec).toMatchObject({ replicas: 1, strategy: { type: 'Recreate' } });
    expect(chart.pod).toMatchObject({
      terminationGracePeriodSeconds: 30,
      containers: [{ image: `poolkeeper:v${version}`, imagePullPolicy: 'Always' }],
    });
    expect(configFrom(chart.env())).toEqual(configFrom({ OPERATOR_NAMESPACE: 'poolboy', CLUSTER_DOMAIN: 'unknown' }));
    expect(chart.get('ClusterRole', 'poolboy-aggregate-to-edit').rules).toEqual([
      {
        apiGroups: ['poolboy.gpte.redhat.com'],
        resources: ['resourceclaims', 'resourceclaimsets'],
        verbs: ['get', 'list', 'watch'],
      },
      { apiGroups: ['poolboy.gpte.redhat.com'], resources: ['resourceclaimsets/scale'], verbs: ['get'] },
    ]);
  });

  it('gives each value its effect, and lets unknown keys pass', async () => {
    const pod = {
      imagePullSecrets: [{ name: 'pull' }],
      nodeSelector: { role: 'infra' },
      tolerations: [{ key: 'infra', operator: 'Exists' }],
    };
    const term = { topologyKey: 'rack', labelSelector: { matchLabels: { app: 'noisy' } } };
    const chart = await render({
      ...pod,
      affinity: { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [term] } },
      nameOverride: 'lab',
      fullnameOverride: 'unused',
      namespace: { create: false, name: 'labs', unknown: 1 },
      operatorDomain: { name: 'poolboy.dev.local' },
      operatorMode: 'all-in-one',
      manageClaimsInterval: 5,
      manageHandlesInterval: '6',
      managePoolsInterval: 7,
      resourceRefreshInterval: 2_000_000,
      resourceHandlerCount: 4,
      resourceHandlerResources: { limits: { cpu: 1 } },
      resourceWatchResources: {},
      clusterDomain: 'east.example.com',
      image: { repository: 'mine/operator', pullPolicy: 'Never', tagOverride: 20310409, unknown: 1 },
      resources: { limits: { memory: '1Gi' } },
      serviceAccount: { name: 'robot', annotations: { role: 'pools' } },
      service: { type: 'NodePort', ports: [{ name: 'metrics', port: 80, targetPort: 9091 }] },
      enablePrometheusMetrics: true,
      metrics: { username: 'scraper', unknown: 1 },
      anarchy: { create: true, domain: 'anarchy.dev.local', namespace: 'chaos', service: 'anarchist' },
      admin: { deploy: true },
    });
    expect(chart.env()).toMatchObject({ OPERATOR_MODE: 'all-in-one' });
    expect(configFrom(chart.env())).toMatchObject({
      names: { namespace: 'labs', domain: 'poolboy.dev.local' },
      claimsIntervalMs: 5000,
      handlesIntervalMs: 6000,
      poolsIntervalMs: 7000,
      refreshIntervalMs: 2e9,
      clusterDomain: 'east.example.com',
    });
    expect(chart.pod).toMatchObject({
      ...pod,
      serviceAccountName: 'robot',
      containers: [
        { image: 'mine/operator:20310409', imagePullPolicy: 'Never', resources: { limits: { memory: '1Gi' } } },
      ],
    });
    expect(chart.pod.affinity.podAntiAffinity.requiredDuringSchedulingIgnoredDuringExecution).toContainEqual(term);
    expect(chart.get('Namespace')).toBeUndefined();
    expect(chart.get('ServiceAccount', 'robot').metadata.annotations).toEqual({ role: 'pools' });
    expect(chart.get('Service', 'lab').spec).toMatchObject({
      type: 'NodePort',
      ports: [{ port: 80, targetPort: 9091 }],
    });
    expect(chart.get('StringSecret', 'lab-metrics-credentials').spec).toMatchObject({
      data: { metrics_username: 'scraper' },
      fields: [{ fieldName: 'metrics_password' }],
    });
    const monitor = chart.get('ServiceMonitor', 'lab-metrics').spec;
    expect(monitor.endpoints).toMatchObject([
      { interval: '30s', basicAuth: { password: { name: 'lab-metrics-credentials' } } },
    ]);
    expect(chart.get('Service', 'lab').metadata.labels).toMatchObject(monitor.selector.matchLabels);
    expect(chart.get('Role', 'lab-anarchy-subjects')).toMatchObject({
      metadata: { namespace: 'chaos' },
      rules: [{ apiGroups: ['anarchy.dev.local'], resources: ['anarchysubjects'] }],
    });
    expect(chart.get('RoleBinding', 'lab-anarchy-subjects').subjects).toMatchObject([
      { name: 'robot', namespace: 'labs' },
    ]);
    expect(chart.get('ClusterRoleBinding', 'lab-anarchy-claims').subjects).toMatchObject([
      { name: 'anarchist', namespace: 'chaos' },
    ]);
  });

  it('falls back as Poolboy does', async () => {
    const chart = await render({
      image: { repository: 'mine@sha256:abc', tagOverride: '-' },
      serviceAccount: { create: false },
      operatorDomain: { generate: false },
      replicaCount: 0,
      resources: null,
      tolerations: {},
    });
    expect(chart.pod).toMatchObject({ serviceAccountName: 'default', containers: [{ image: 'mine@sha256:abc' }] });
    expect(chart.get('ServiceAccount')).toBeUndefined();
    expect(chart.get('Deployment').spec.replicas).toBe(0);
    expect(chart.env().OPERATOR_DOMAIN).toBe('default');
  });

  it('renders only CRDs and grants for an operator that runs elsewhere', async () => {
    const chart = await render({ deploy: false, nameOverride: 'dev', crds: { create: true } });
    expect(new Set(chart.objects.map(({ kind }) => kind))).toEqual(
      new Set(['CustomResourceDefinition', 'ClusterRole', 'ClusterRoleBinding']),
    );
    expect(chart.all('ClusterRoleBinding').map(({ roleRef }) => roleRef.name)).toEqual(['dev-catalogue-reader']);
    expect(chart.all('CustomResourceDefinition').map(({ metadata, spec }) => [metadata.name, spec])).toEqual(
      crdsFor('dev.gpte.redhat.com').map(({ metadata, spec }: any) => [metadata.name, spec]),
    );
    expect(chart.get('ClusterRole', 'dev').rules.flatMap(({ resources }: any) => resources)).toContain(
      'resourcehandles',
    );
  });

  it.each([
    [undefined, ['ServiceMonitor']],
    [false, []],
  ])('with enablePrometheusMetrics %s and only Prometheus installed, renders %j', async (wanted, kinds) => {
    const chart = await render({ enablePrometheusMetrics: wanted }, ['--api-versions', 'monitoring.coreos.com/v1']);
    const rendered = [...chart.all('ServiceMonitor'), ...chart.all('StringSecret')];
    expect(rendered.map(({ kind }) => kind)).toEqual(kinds);
    expect(JSON.stringify(rendered)).not.toContain('basicAuth');
  });
});
