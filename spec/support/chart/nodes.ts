// Real Deployment and ReplicaSet controllers and a real scheduler, over nodes that only pretend to run pods.
import { setTimeout as sleep } from 'node:timers/promises';
import { connect } from '../../../protocols/kubernetes/connect.js';
import { ApiError } from '../../../protocols/kubernetes/errors.js';
import { referenceTo } from '../../../protocols/kubernetes/object.js';
import type { Transport } from '../../../protocols/kubernetes/transport.js';
import { Processes, type Cluster } from '../control-plane/index.js';

export const POD = { apiVersion: 'v1', kind: 'Pod' };
/** How long a deleted pod takes to stop. */
const STOPPING_MS = 200;

/** Pods with the same answer may run together. */
function generationOf({ metadata, spec }: any): string {
  const [{ image, env }] = spec.containers;
  const setting = (name: string) => env.find((each: any) => each.name === name)?.value;
  if (!image.includes('poolkeeper')) return 'poolboy';
  return setting('NATS_URL') ? `sharded over ${setting('NATS_URL')}` : `standalone ${metadata.name}`;
}

export class Nodes {
  /** Pods that do not finish stopping, by uid. */
  readonly stuck = new Set<string>();
  readonly #overlaps = new Map<string, Set<string>>();
  readonly #deletedAt = new Map<string, number>();
  readonly #processes = new Processes();
  #transport!: Transport;
  #playing: Promise<void> | undefined;
  #isStopped = false;

  constructor(private readonly cluster: Cluster) {}

  async start(programs: { manager: string; scheduler: string }): Promise<this> {
    const flags = [`--kubeconfig=${this.cluster.kubeconfig}`, '--secure-port=0', '--leader-elect=false'];
    const controllers = '--controllers=deployment,replicaset,garbagecollector';
    this.#processes.start('manager', programs.manager, [...flags, controllers, '--kube-api-qps=200']);
    this.#processes.start('scheduler', programs.scheduler, flags);
    for (const name of ['left', 'right']) {
      const node = await this.cluster.api.create<any>({
        apiVersion: 'v1',
        kind: 'Node',
        metadata: { name, labels: { 'kubernetes.io/os': 'linux', 'kubernetes.io/hostname': name } },
        status: { capacity: { cpu: '64', memory: '64Gi', pods: '110' } },
      });
      await this.cluster.api.patch(referenceTo(node), { spec: { taints: null } });
    }
    this.#transport = (await connect({ kubeconfig: this.cluster.kubeconfig })).transport;
    this.#playing = this.#play();
    return this;
  }

  /** The operators that were ever on nodes together in a namespace, and should not have been. */
  overlapsIn(namespace: string): string[] {
    return [...(this.#overlaps.get(namespace) ?? [])];
  }

  async stop(): Promise<void> {
    this.#isStopped = true;
    await this.#playing?.finally(() => this.#processes.close());
    this.#transport.closeIdle();
  }

  /** Only this loop takes a pod off a node, so it sees every overlap. */
  async #play(): Promise<void> {
    while (!this.#isStopped) {
      const pods = (await this.cluster.api.list<any>(POD)).filter(({ spec }) => spec.nodeName);
      for (const namespace of new Set<string>(pods.map(({ metadata }) => metadata.namespace))) {
        const running = new Set(pods.filter(({ metadata }) => metadata.namespace === namespace).map(generationOf));
        if (running.size > 1)
          this.#overlaps.set(namespace, new Set([...this.overlapsIn(namespace), [...running].join(' and ')]));
      }
      for (const pod of pods) await this.#tend(pod).catch(ignoreRaces);
      await sleep(100);
    }
  }

  async #tend(pod: any): Promise<void> {
    const { uid, name, namespace, deletionTimestamp } = pod.metadata;
    if (deletionTimestamp) {
      if (!this.#deletedAt.has(uid)) this.#deletedAt.set(uid, performance.now());
      if (this.stuck.has(uid) || performance.now() < this.#deletedAt.get(uid)! + STOPPING_MS) return;
      // The client has no option for a grace period.
      const path = `/api/v1/namespaces/${namespace}/pods/${name}`;
      await new Promise((answered, failed) =>
        this.#transport.request({ method: 'DELETE', path, query: { gracePeriodSeconds: '0' } }, { answered, failed }),
      );
    } else if (pod.status.phase !== 'Running') {
      const status = { phase: 'Running', conditions: [{ type: 'Ready', status: 'True' }] };
      await this.cluster.api.patch(referenceTo(pod), { status }, { subresource: 'status' });
    }
  }
}

function ignoreRaces(error: unknown): void {
  if (!(error instanceof ApiError && [404, 409].includes(error.code))) throw error;
}
