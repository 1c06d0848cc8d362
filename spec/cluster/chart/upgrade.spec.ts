import { existsSync, realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { referenceTo } from '../../../protocols/kubernetes/object.js';
import { CHART, describeChart, helm, render, THREE_REPLICAS } from '../../support/chart/helm.js';
import { Nodes, POD } from '../../support/chart/nodes.js';
import {
  describeMissing,
  eventually,
  findProgram,
  startControlPlane,
  type ControlPlane,
} from '../../support/control-plane/describe.js';

const POOLBOY = join(import.meta.dirname, 'poolboy');
const TITLE = 'upgrades never run two operators that cannot share work (O14, O33)';

const manager = await findProgram('kube-controller-manager');
const scheduler = manager && [join(dirname(realpathSync(manager)), 'kube-scheduler')].find(existsSync);
let plane: ControlPlane;
let nodes: Nodes;

/** An installation whose release, name and namespace are all `name`. */
class Release {
  constructor(readonly name: string) {}

  helm(command: string, args: string[], values?: object) {
    const named = values && { nameOverride: this.name, ...values };
    return helm([command, this.name, ...args], { kubeconfig: plane.kubeconfig, values: named });
  }

  upgrade(values: object = {}, chart = CHART, flags: string[] = []) {
    return this.helm('upgrade', [chart, '--install', '--disable-openapi-validation', ...flags], values);
  }

  get(kind: string, name = this.name, apiVersion = 'v1'): Promise<any> {
    return plane.api.get({ apiVersion, kind, name, namespace: this.name });
  }

  deployment() {
    return this.get('Deployment', this.name, 'apps/v1');
  }

  pods() {
    return plane.api.list<any>(POD, { namespace: this.name });
  }

  /** Waits until exactly that many pods exist, all running that image. */
  runs(count: number, image: string): Promise<any[]> {
    return eventually(async () => {
      const pods = await this.pods();
      const states = pods.map(({ metadata, spec, status }) =>
        metadata.deletionTimestamp ? 'stopping' : `${status.phase} ${spec.containers[0].image.split(':')[0]}`,
      );
      expect(states).toEqual(Array(count).fill(`Running ${image}`));
      return pods;
    });
  }

  async untilHeldBack(): Promise<void> {
    await eventually(async () =>
      (await this.pods()).some(({ status }) => status.conditions?.[0].message?.includes('anti-affinity') === true),
    );
  }

  /** The successor of a single replica waits for it. */
  async outlastsEviction(): Promise<void> {
    const [evicted] = await this.runs(1, 'poolkeeper');
    nodes.stuck.add(evicted.metadata.uid);
    await plane.api.delete(referenceTo(evicted));
    await this.untilHeldBack();
    nodes.stuck.delete(evicted.metadata.uid);
    await this.runs(1, 'poolkeeper');
  }

  /** As Poolboy's manager does (O14). */
  startWorker({ metadata: { name, uid } }: any) {
    const labels = { manager: name, worker: 'handler-0' };
    const container = {
      name: 'worker',
      image: 'example/poolboy',
      env: [{ name: 'OPERATOR_MODE', value: 'resource-handler' }],
    };
    return plane.api.create<any>({
      apiVersion: 'apps/v1',
      kind: 'ReplicaSet',
      metadata: { name: `${name}-handler-0`, namespace: this.name, ownerReferences: [{ ...POD, name, uid }] },
      spec: {
        selector: { matchLabels: labels },
        template: { metadata: { labels }, spec: { containers: [container] } },
      },
    });
  }
}

function suite(): void {
  beforeAll(async () => {
    plane = await startControlPlane({ controllers: false });
    nodes = await new Nodes(plane).start({ manager: manager!, scheduler: scheduler! });
  });
  afterAll(async () => {
    await nodes?.stop();
    await plane?.stop();
  });

  it.concurrent('goes from Poolboy straight to three replicas once its workers have gone, and back', async () => {
    const release = new Release('direct');
    // Helm 3 installed Poolboy, and Helm 4 keeps to the way that a release was applied.
    const isHelm3 = (await helm(['version', '--short'])).stdout.startsWith('v3');
    await release.upgrade({}, POOLBOY, isHelm3 ? [] : ['--server-side=false']);
    const before = await release.deployment();
    await release.startWorker((await release.runs(1, 'example/poolboy'))[0]);
    const worker = (await release.runs(2, 'example/poolboy')).find(({ metadata }) => metadata.labels.worker);
    nodes.stuck.add(worker.metadata.uid);

    await release.upgrade(THREE_REPLICAS);
    expect(await release.deployment()).toMatchObject({
      metadata: { uid: before.metadata.uid },
      spec: { strategy: { type: 'Recreate' }, selector: before.spec.selector },
    });
    await release.untilHeldBack();
    nodes.stuck.delete(worker.metadata.uid);
    const [pod] = await release.runs(3, 'poolkeeper');
    expect(pod.spec.containers).toHaveLength(1);
    expect(pod.metadata.labels).toMatchObject((await release.get('Service')).spec.selector);

    await release.upgrade(THREE_REPLICAS);
    expect((await release.deployment()).spec.strategy.type).toBe('RollingUpdate');
    await release.helm('rollback', ['1']);
    await release.runs(1, 'example/poolboy');
    expect(nodes.overlapsIn('direct')).toEqual([]);
  });

  it.concurrent('refuses what would harm Poolboy, then replaces it, and an uninstall keeps the handles', async () => {
    const release = new Release('careful');
    const old = { image: { repository: 'mirror/poolboy', tagOverride: 'v1.17.3' } };
    await release.upgrade(old, POOLBOY);
    await release.runs(1, 'mirror/poolboy');
    const before = await release.deployment();
    const handle = await eventually(() =>
      plane.api.create<any>({
        apiVersion: 'careful.gpte.redhat.com/v1',
        kind: 'ResourceHandle',
        metadata: { name: 'guid-aaaaa', namespace: 'careful' },
      }),
    );

    const refusals: [object, string, string[]?][] = [
      [{ image: { repository: 'mirror/poolboy' } }, 'repository or tag of the running Poolboy'],
      [{ image: { tagOverride: 'v1.17.3' } }, 'repository or tag of the running Poolboy'],
      [{ crds: { create: false } }, 'kubectl annotate crd/resourcehandles.careful.gpte.redhat.com'],
      [{ namespace: { name: 'elsewhere' } }, 'kubectl annotate namespace/careful'],
      [
        {
          nameOverride: 'renamed',
          namespace: { name: 'careful' },
          operatorDomain: { name: 'careful.gpte.redhat.com' },
        },
        'careful/renamed would start beside it',
      ],
      [{}, '--reset-then-reuse-values', ['--reuse-values']],
    ];
    for (const [values, message, flags] of refusals)
      await expect(release.upgrade(values, CHART, flags)).rejects.toThrow(message);

    // Rendered manifests cannot know what is running.
    const rendered = (await render({ nameOverride: 'careful', ...THREE_REPLICAS })).get('Deployment');
    await expect(plane.apply([rendered])).rejects.toThrow('field is immutable');
    expect((await release.deployment()).metadata.generation).toBe(before.metadata.generation);

    await release.startWorker((await release.pods())[0]);
    await eventually(async () => (await release.pods()).length === 2);
    await release.upgrade();
    await release.outlastsEviction();
    expect(nodes.overlapsIn('careful')).toEqual([]);

    await release.helm('uninstall', []);
    expect(await release.deployment()).toBeUndefined();
    const crd = { apiVersion: 'apiextensions.k8s.io/v1', kind: 'CustomResourceDefinition' };
    for (const kept of [
      { apiVersion: 'v1', kind: 'Namespace', name: 'careful' },
      { ...crd, name: 'resourcehandles.careful.gpte.redhat.com' },
      referenceTo(handle),
    ])
      expect((await plane.api.get(kept))!.metadata).not.toHaveProperty('deletionTimestamp');
  });

  it.concurrent(
    'keeps one replica alone, goes to three and rolls them with the same password, and goes back',
    async () => {
      const release = new Release('growing');
      const one = { crds: { create: false } };
      await release.upgrade(one);
      await release.outlastsEviction();

      await release.upgrade({ ...one, ...THREE_REPLICAS });
      expect((await release.deployment()).spec.strategy.type).toBe('Recreate');
      const [lingering] = await release.runs(3, 'poolkeeper');
      const { data } = await release.get('Secret', 'growing-nats');

      nodes.stuck.add(lingering.metadata.uid);
      await release.upgrade({ ...one, ...THREE_REPLICAS, image: { repository: 'next/poolkeeper' } });
      await eventually(
        async () => (await release.pods()).length === 4 && (await release.deployment()).status.updatedReplicas === 3,
      );
      await eventually(async () => (await release.deployment()).status.availableReplicas === 3);
      nodes.stuck.delete(lingering.metadata.uid);
      await release.runs(3, 'next/poolkeeper');
      expect((await release.get('Secret', 'growing-nats')).data).toEqual(data);
      expect((await release.get('StatefulSet', 'growing-nats', 'apps/v1')).metadata.generation).toBe(1);

      await release.upgrade(one);
      await release.runs(1, 'poolkeeper');
      expect(nodes.overlapsIn('growing')).toEqual([]);
    },
  );
}

if (scheduler) describeChart(TITLE, suite);
else
  describeMissing(
    TITLE,
    "It needs kube-scheduler beside kube-controller-manager, as in conda-forge's kubernetes-server.",
  );
