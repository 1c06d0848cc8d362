// The real actors on the in-memory API and a manual clock. Every helper that changes something lets them run dry.
import { readFileSync } from 'node:fs';
import { parse } from 'yaml';
import { Kernel } from '../../actors/kernel/kernel.js';
import type { Settings } from '../../actors/replica/replica.js';
import { ShardedGroup } from '../../actors/sharding/sharded-group.js';
import { recordedReferences } from '../../actors/rules/handle/references.js';
import { configFrom } from '../../bootstrap/config.js';
import { createLogger } from '../../bootstrap/logger.js';
import { PrometheusMetrics } from '../../bootstrap/prometheus.js';
import { addWarmPools } from '../../bootstrap/warm-pools.js';
import type { KindName } from '../../protocols/api/names.js';
import { KubernetesClient } from '../../protocols/kubernetes/client.js';
import { referenceTo, type Kind } from '../../protocols/kubernetes/object.js';
import { withServerTime } from '../../protocols/kubernetes/server-clock.js';
import { seededRandom } from '../../protocols/runtime/random.js';
import { MemoryApiServer } from '../../protocols/testing/api/server.js';
import { ManualClock } from '../../protocols/testing/manual-clock.js';
import type { MemoryNetwork } from '../../protocols/testing/memory-network.js';

export const DOMAIN = 'poolboy.gpte.redhat.com';
export const THING = { apiVersion: 'example.com/v1', kind: 'Thing' };
export const [SECOND, MINUTE, HOUR, DAY] = [1000, 60_000, 3_600_000, 86_400_000];

const CRDS = ['claims', 'claimsets', 'handles', 'pools', 'poolscalings', 'providers', 'watches'].map((plural) =>
  parse(readFileSync(new URL(`../../deploy/crds/resource${plural}.yaml`, import.meta.url), 'utf8')),
);

/** A provider of one Thing in the namespace `things`, which is ready once its `status.phase` is `Ready`. */
export const thingProvider = (changes: object = {}) => ({
  parameters: [
    { name: 'size', default: { value: 1 }, validation: { openAPIV3Schema: { type: 'integer', maximum: 8 } } },
    { name: 'owner', allowUpdate: true, default: { value: 'nobody' } },
  ],
  template: { enable: true, definition: { spec: { size: '{{ size | int }}', owner: '{{ owner }}' } } },
  override: { ...THING, metadata: { name: 'thing-{{ guid }}', namespace: 'things' } },
  matchIgnore: ['/spec/owner'],
  updateFilters: [{ pathMatch: '/spec/owner' }],
  healthCheck: "status.phase | default('') != 'Failed'",
  readinessCheck: "status.phase | default('') == 'Ready'",
  ...changes,
});

export class World {
  readonly clock = new ManualClock('2031-04-09T09:00:00Z');
  readonly random = seededRandom(1);
  readonly server = new MemoryApiServer(this);
  readonly settings: Settings;
  readonly logs: any[] = [];
  /** If it is set before the start, the replica is on it. */
  network?: MemoryNetwork;
  replica!: ReturnType<World['boot']>;
  #started = 0;

  constructor(settings: Partial<Settings> = {}) {
    this.settings = { ...configFrom({ OPERATOR_NAMESPACE: 'poolboy' }), ...settings };
    for (const crd of CRDS) this.server.create(crd);
    this.server.define(THING, { namespaced: true, status: true });
    this.server.addNamespace('poolboy', 'team', 'things');
  }

  /** With the operator running. */
  static async start(settings?: Partial<Settings>): Promise<World> {
    return new World(settings).start();
  }

  boot() {
    const metrics = new PrometheusMetrics();
    const log = createLogger({ level: 'info', format: 'json' }, (line) => this.logs.push(JSON.parse(line)));
    const runtime = withServerTime({ clock: this.clock, random: this.random, log, metrics });
    const identity = `replica-${this.#started++}`;
    const transport = this.server.transport({ name: identity });
    const api = new KubernetesClient(transport, runtime);
    const bus = this.network?.connect(identity);
    const group = new ShardedGroup({ runtime, identity, bus });
    const kernel = new Kernel({ api, group, runtime, reporter: { component: 'poolboy', instance: identity } });
    return { transport, api, bus, group, kernel, metrics, shared: addWarmPools(kernel, this.settings) };
  }

  async start(prepare?: (replica: World['replica']) => void): Promise<this> {
    this.replica = this.boot();
    prepare?.(this.replica);
    void this.replica.kernel.start();
    await this.clock.settle();
    return this;
  }

  /** As SIGKILL would: nothing more of it reaches the API server. */
  async stop(): Promise<void> {
    this.replica.transport.disconnect();
    this.replica.api.close();
    void this.replica.kernel.stop();
    await this.clock.settle();
  }

  async restart(): Promise<void> {
    await this.stop();
    await this.start();
  }

  advance(ms: number): Promise<void> {
    return this.clock.advance(ms);
  }

  /** The timestamp that far from now. */
  in(ms: number): string {
    return new Date(this.clock.now() + ms).toISOString().replace(/\.\d+/, '');
  }

  /** Claims and sets go in the namespace `team`, and the other kinds in the operator's. */
  async create(kind: KindName, name: string, spec: object, metadata: object = {}): Promise<any> {
    const { namespace, ...type } = this.reference(kind, name);
    const created = this.server.create({
      apiVersion: type.apiVersion,
      kind: type.kind,
      metadata: { name, namespace, ...metadata },
      spec,
    });
    await this.clock.settle();
    return this.fresh(created);
  }

  /** The stored object, or undefined. */
  get(kind: KindName, name: string): any {
    return this.server.get(this.reference(kind, name));
  }

  fresh(object: any): any {
    return this.server.get(referenceTo(object));
  }

  list(kind: KindName | Kind): any[] {
    return this.server.list(typeof kind === 'string' ? this.settings.names.kinds[kind] : kind);
  }

  /** A merge patch; one with a `status` key goes to the status subresource. Gives the object as it is afterwards. */
  async patch(object: any, patch: any): Promise<any> {
    this.server.patch(referenceTo(object), patch, { subresource: 'status' in patch ? 'status' : undefined });
    await this.clock.settle();
    return this.fresh(object);
  }

  async delete(object: any): Promise<void> {
    this.server.delete(referenceTo(object));
    await this.clock.settle();
  }

  handleOf(claim: any): any {
    return this.get('handle', this.fresh(claim)?.status?.resourceHandle?.name ?? 'none');
  }

  /** The managed object of a claim's or a handle's entry. */
  objectOf(owner: any, index = 0): any {
    const stored = this.fresh(owner);
    const reference = stored && recordedReferences(this.settings.names, stored)[index];
    return reference && this.server.get(reference);
  }

  /** Unbound handles, by name. */
  warm(): any[] {
    return this.list('handle').filter(({ spec }) => !spec.resourceClaim);
  }

  /** Sets `status.phase` on those Things, by default all. */
  async setPhase(phase: string, things = this.list(THING)): Promise<void> {
    for (const thing of things) await this.patch(thing, { status: { phase } });
  }

  condition(object: any, type: string): any {
    return this.fresh(object)?.status?.conditions?.find((condition: any) => condition.type === type);
  }

  /** As `Type Reason: message`, in no particular order. */
  eventsOf({ metadata }: any): string[] {
    return this.list({ apiVersion: 'v1', kind: 'Event' })
      .filter(({ involvedObject }) => involvedObject.uid === metadata.uid)
      .map(({ type, reason, message }) => `${type} ${reason}: ${message}`);
  }

  /** The operator's requests during the action, watches aside, as `verb resource`. */
  async requestsDuring(action: () => Promise<unknown>): Promise<string[]> {
    const from = this.server.requests.length;
    await action();
    return this.server.requests
      .slice(from)
      .filter(({ verb }) => verb !== 'watch')
      .map(({ verb, resource, subresource }) => `${verb} ${resource}${subresource ? `/${subresource}` : ''}`);
  }

  reference(kind: KindName, name: string) {
    return this.settings.names.reference(kind, name, kind.startsWith('claim') ? 'team' : undefined);
  }
}
