// An installation to measure: an API server, NATS if it needs one, replicas, the sample workload, and an audit.
import { setTimeout as sleep } from 'node:timers/promises';
import { Audit } from '../../../bootstrap/load/audit.js';
import { Mirror } from '../../../bootstrap/load/mirror.js';
import * as sample from '../../../bootstrap/load/sample.js';
import { Names } from '../../../protocols/api/names.js';
import type { Claim, Handle, State } from '../../../protocols/api/resources.js';
import type { KubernetesApi } from '../../../protocols/kubernetes/api.js';
import { startProxy, type Proxy } from '../../support/control-plane/index.js';
import { startNats, type Nats } from '../../support/nats.js';
import { memoryBackend, realBackend, type Backend, type Request } from './backend.js';
import { Claims, TEAMS, type Milestone, type Ticket } from './claims.js';
import { round } from './figures.js';
import { Floor, FLOOR_NAMESPACE } from './floor.js';
import { Replicas } from './replicas.js';

export interface StandOptions {
  readonly replicas: number;
  readonly inMemory?: boolean;
  /** One for several replicas and none for one, unless given. */
  readonly natsServers?: number;
  /** Puts a proxy between the replicas and the real API server. */
  readonly proxied?: boolean;
  /** A template for the namespace of each Machine. */
  readonly machineNamespace?: string;
  /** A limit on each replica's heap. */
  readonly heapMiB?: number;
}

export const INSTALLATION = 'bench';
/** The stand does not watch claims with this label. */
export const UNOBSERVED = 'unobserved';
/** A wait fails when nothing has changed for this long. */
const STUCK_MS = 120_000;

export class Stand {
  readonly names = new Names('poolboy');
  readonly audit = new Audit({ namespaces: TEAMS, provider: sample.SAMPLE_PROVIDER });
  readonly claims: Claims;
  readonly floor: Floor;
  readonly replicas: Replicas;
  readonly handles: Mirror<Handle>;
  readonly machines: Mirror<State>;
  readonly #claims: Mirror<Claim>;
  #changedAt = performance.now();
  #poolSize = 0;

  private constructor(
    { replicas, heapMiB }: StandOptions,
    readonly backend: Backend,
    readonly api: KubernetesApi,
    provisioner: KubernetesApi,
    readonly nats?: Nats,
    readonly proxy?: Proxy,
  ) {
    const { names, audit } = this;
    const env = { OPERATOR_NAMESPACE: names.namespace, NATS_URL: nats?.url, NATS_INSTALLATION: INSTALLATION };
    const flags = ['--kubeconfig', backend.kubeconfig, ...(proxy ? ['--server', proxy.url] : [])];
    const touch = () => void (this.#changedAt = performance.now());
    this.replicas = new Replicas(
      replicas,
      { ...env, NODE_OPTIONS: heapMiB ? `--max-old-space-size=${heapMiB}` : undefined },
      flags,
    );
    this.claims = new Claims(api, names, audit);
    this.floor = new Floor(api, names);
    this.#claims = new Mirror<Claim>(api, names.kinds.claim, { labelSelector: `!${UNOBSERVED}` }, (claim, isGone) => {
      touch();
      this.claims.see(claim, isGone);
      this.floor.see(claim);
      audit.seeClaim(claim, isGone);
    });
    this.handles = new Mirror<Handle>(api, names.kinds.handle, { namespace: names.namespace }, (handle, isGone) => {
      touch();
      this.claims.seeHandle(handle);
      audit.seeHandle(handle, isGone);
    });
    this.machines = sample.provisionMachines(provisioner, touch);
  }

  /** Measures on a new stand, whose replicas are not started yet. A broken invariant fails the benchmark. */
  static async use<T>(options: StandOptions, measure: (stand: Stand) => Promise<T>): Promise<T> {
    const { inMemory, replicas, natsServers = replicas > 1 ? 1 : 0, proxied } = options;
    const backend = await (inMemory ? memoryBackend() : realBackend());
    const nats = natsServers > 0 ? await startNats({ size: natsServers }) : undefined;
    const proxy = proxied ? await startProxy(backend.plane!.address.url) : undefined;
    const stand = new Stand(options, backend, await backend.client(), await backend.client(), nats, proxy);
    try {
      await stand.#furnish(options);
      const figures = await measure(stand);
      stand.replicas.check();
      const breaches = stand.audit.verdicts().flatMap(({ id, examples }) => examples.map((text) => `${id}: ${text}`));
      if (breaches.length > 0) throw new Error(`Invariants were broken:\n${breaches.join('\n')}`);
      return figures;
    } finally {
      await stand.replicas.close();
      proxy?.close();
      await Promise.all([nats?.stop(), backend.close()]);
    }
  }

  async addNamespaces(names: readonly string[]): Promise<void> {
    await Promise.all(
      names.map((name) => this.api.create({ apiVersion: 'v1', kind: 'Namespace', metadata: { name } })),
    );
  }

  async setPoolSize(minAvailable: number): Promise<void> {
    this.#poolSize = minAvailable;
    await this.api.patch(this.names.reference('pool', sample.SAMPLE_POOL), { spec: { minAvailable } });
  }

  /** Waits until the pool is full of ready handles. */
  async fill(size = this.#poolSize): Promise<void> {
    if (size !== this.#poolSize) await this.setPoolSize(size);
    await this.until('the pool to fill', () => this.audit.ready.size >= size);
  }

  /** Gives the time at which the last of them got there. */
  async reach(milestone: Milestone, tickets: readonly Ticket[]): Promise<number> {
    let done = 0;
    await this.until(`${tickets.length} claims to have ${milestone}`, () => {
      while (tickets[done]?.[milestone] !== undefined) done++;
      return done === tickets.length;
    });
    return tickets.reduce((last, ticket) => Math.max(last, ticket[milestone]!), 0);
  }

  /** Deletes every claim, and waits until their handles and Machines have gone too. */
  async releaseAll(): Promise<void> {
    await Promise.all([...this.claims.open.values()].map((ticket) => this.claims.release(ticket)));
    await this.until(
      'claims, handles and Machines to go',
      () => this.audit.isEmpty && this.machines.objects.size <= this.audit.available.size,
    );
  }

  /** Waits until no claim, handle or Machine has changed for that long. */
  async quiet(ms: number): Promise<void> {
    const from = performance.now();
    await this.until('a lull', () => performance.now() - Math.max(from, this.#changedAt) >= ms);
  }

  async until(what: string, isSo: () => boolean): Promise<void> {
    const from = performance.now();
    while (!isSo()) {
      this.replicas.check();
      if (performance.now() - Math.max(from, this.#changedAt) > STUCK_MS) {
        const unready = [...this.#claims.objects.values()].find(({ status }) => !status?.ready);
        throw new Error(`Waited in vain for ${what}. A claim that is not ready: ${JSON.stringify(unready) ?? 'none'}`);
      }
      await sleep(10);
    }
  }

  /** Starts counting the operator's requests. The result gives the count so far, divided by `per`. */
  meter() {
    const from = this.backend.requests().length;
    return (per = 1) => tally(this.backend.requests().slice(from), per);
  }

  async #furnish({ machineNamespace }: StandOptions): Promise<void> {
    await this.addNamespaces([this.names.namespace, sample.MACHINE_NAMESPACE, FLOOR_NAMESPACE, ...TEAMS]);
    await this.api.create(sample.sampleProvider(this.names, machineNamespace));
    await this.api.create(sample.samplePool(this.names, 0));
    await Promise.all([this.#claims, this.handles, this.machines].map(({ loaded }) => loaded));
  }
}

function tally(requests: readonly Request[], per: number) {
  const count = (verbs: RegExp) => round(requests.filter(({ verb }) => verbs.test(verb)).length / per);
  const byKind = new Map<string, number>();
  for (const { verb, resource, subresource } of requests) {
    const key = `${verb} ${resource}${subresource ? `/${subresource}` : ''}`;
    byKind.set(key, (byKind.get(key) ?? 0) + 1);
  }
  return {
    requests: count(/^(?!watch$)/),
    writes: count(/^(create|update|patch|delete)/),
    reads: count(/^(get|list)$/),
    watchesOpened: count(/^watch$/),
    byKind: Object.fromEntries([...byKind].sort().map(([key, total]) => [key, round(total / per)])),
  };
}
