// Runs an operator on the real kernel and client, against the in-memory API and a manual clock. Each method that
// changes something also lets everything run that can without time passing, so a spec reads top to bottom.
import type { Blueprint } from '../../actors/framework/definition/declaration.js';
import type { KindOf } from '../../actors/framework/object/kinds.js';
import type { Fields } from '../../actors/framework/object/object-patch.js';
import { Kernel } from '../../actors/kernel/kernel.js';
import { ShardedGroup } from '../../actors/sharding/sharded-group.js';
import type { PatchOperation } from '../../protocols/json/diff.js';
import { valueAt } from '../../protocols/json/pointer.js';
import { isObject, normalise, type JsonObject } from '../../protocols/json/value.js';
import { KubernetesClient } from '../../protocols/kubernetes/client.js';
import { applySchema, type Schema } from '../../protocols/kubernetes/crd-schema.js';
import {
  nameOf,
  type Draft,
  type Kind,
  type KubernetesObject,
  type ObjectReference,
} from '../../protocols/kubernetes/object.js';
import type { Clock } from '../../protocols/runtime/clock.js';
import { messageOf, type LogFields, type Logger } from '../../protocols/runtime/log.js';
import { noMetrics } from '../../protocols/runtime/metrics.js';
import { seededRandom, type Random } from '../../protocols/runtime/random.js';
import {
  MemoryApiServer,
  type Manifest,
  type MemoryTransport,
  type RecordedRequest,
} from '../../protocols/testing/api/server.js';
import { ManualClock } from '../../protocols/testing/manual-clock.js';
import { MemoryNetwork } from '../../protocols/testing/memory-network.js';
import { startInstalled, whyLettingGo, type Installable, type Installed } from './installable.js';
import { namespacesFrom } from './run.js';

export interface HarnessOptions {
  readonly seed?: number;
  /** Joins the replicas with an in-process bus. Without it each is standalone. */
  readonly sharded?: boolean;
}

export interface ReplicaOptions {
  readonly identity?: string;
  readonly priority?: number;
  readonly namespace?: string | readonly string[];
  readonly stopWhenCutOff?: boolean;
  /** Runs this in place of the harness's operator, such as its next release. */
  readonly operator?: Installable;
}

export interface TestReplica {
  readonly identity: string;
  readonly kernel: Kernel;
  readonly group: ShardedGroup;
  /** @deprecated Another name for `group`. */
  readonly cluster: ShardedGroup;
  /** Its connection to the API, on which faults and lag can be set. */
  readonly transport: MemoryTransport;
  /** Shuts down as on SIGTERM, moving the clock as far as that needs. */
  stop(): Promise<void>;
  /** Dies at once: no more requests, messages or timers. */
  crash(): void;
}

export interface LogLine {
  readonly level: 'debug' | 'info' | 'warn' | 'error';
  readonly message: string;
  readonly fields: LogFields;
}

export interface PostedEvent extends KubernetesObject {
  type: string;
  reason: string;
  message: string;
  involvedObject: ObjectReference & { uid: string };
}

const STEP_MS = 100;
const PATIENCE_MS = 600_000;
const JOINING_MS = 3000;

/** Objects are named `name`, in the namespace `default`, or `namespace/name`. Use one harness at a time. */
export class Harness {
  readonly clock = new ManualClock();
  readonly server: MemoryApiServer;
  readonly network: MemoryNetwork | undefined;
  readonly logs: LogLine[] = [];
  readonly #operator: Installable;
  readonly #random: Random;
  readonly #replicas = new Set<TestReplica>();
  #webhooks: Installed['webhooks'] = new Map();
  #started = 0;

  /** Kinds with schemas get their CRDs. Other kinds of the operator that are not built in get one that keeps every field. */
  constructor(operator: Installable, { seed = 1, sharded = false }: HarnessOptions = {}) {
    this.#operator = operator;
    this.#random = seededRandom(seed);
    const parts = { clock: this.clock, random: this.#random };
    this.server = new MemoryApiServer(parts);
    this.network = sharded ? new MemoryNetwork(parts) : undefined;
    for (const crd of operator.crds?.() ?? []) this.server.create(crd);
    for (const kind of operator.kinds as readonly KindOf<KubernetesObject>[]) {
      const { plural, scope } = kind.resource ?? {};
      if (!this.server.serves(kind)) this.server.define(kind, { plural, namespaced: scope !== 'Cluster' });
    }
  }

  /** Starts a replica. With a bus, it also gives it three seconds to join. */
  async start(options: ReplicaOptions = {}): Promise<TestReplica> {
    const { identity = `replica-${++this.#started}`, operator = this.#operator, namespace, ...membership } = options;
    let isDead = false;
    const clock: Clock = {
      now: () => this.clock.now(),
      monotonic: () => this.clock.monotonic(),
      after: (ms, callback) => this.clock.after(ms, () => isDead || callback()),
    };
    const runtime = { clock, random: this.#random, metrics: noMetrics, log: this.#logger({ replica: identity }) };
    const transport = this.server.transport({ name: identity });
    const api = new KubernetesClient(transport, runtime);
    const bus = this.network?.connect(identity);
    const group = new ShardedGroup({ runtime, bus, identity, ...membership });
    const kernel = new Kernel({ api, group, runtime, reporter: { component: operator.name, instance: identity } });
    const namespaces = namespacesFrom({ namespace, env: {} });
    const installed = operator.install({ kernel, namespaces, whyLettingGo: () => whyLettingGo(kernel, group) });
    const crash = (): void => {
      isDead = true;
      this.#replicas.delete(replica);
      this.network?.crash(identity);
      api.close();
      kernel.system.stop();
    };
    const stop = async (): Promise<void> => {
      await this.until(kernel.stop());
      await bus?.close();
      crash();
    };
    const replica: TestReplica = { identity, kernel, group, cluster: group, transport, stop, crash };
    this.#replicas.add(replica);
    this.#webhooks = installed?.webhooks ?? new Map();
    const starting = startInstalled(kernel, installed).catch((error: unknown) => {
      runtime.log.error({}, messageOf(error));
      crash();
      throw error;
    });
    const waited = this.advance(bus ? JOINING_MS : 0);
    await Promise.race([starting, waited]).finally(() => waited);
    return replica;
  }

  /** Shuts every replica down. */
  async stop(): Promise<void> {
    for (const replica of this.#replicas) await replica.stop();
  }

  async restart(options?: ReplicaOptions): Promise<TestReplica> {
    await this.stop();
    return this.start(options);
  }

  advance(ms: number): Promise<void> {
    return this.clock.advance(ms);
  }

  /** Moves the clock until the work has settled. */
  async until<V>(work: Promise<V>): Promise<V> {
    let isSettled = false;
    const settled = (): boolean => (isSettled = true);
    work.then(settled, settled);
    await this.advance(0);
    for (let waited = 0; !isSettled; waited += STEP_MS) {
      if (waited >= PATIENCE_MS) throw new Error(`Still waiting after ${PATIENCE_MS / 1000} s of the manual clock`);
      await this.advance(STEP_MS);
    }
    return work;
  }

  /** Resolves with the object as it was created. */
  async create<T extends KubernetesObject>(kind: KindOf<T>, key: string, fields: NoInfer<Blueprint<T>>): Promise<T> {
    const { name, namespace } = referenceOf(kind, key);
    if (namespace) this.server.addNamespace(namespace);
    const manifest = { ...fields, ...kind, metadata: { ...fields.metadata, name, namespace } };
    const created = this.server.create<T>(manifest as Manifest);
    await this.advance(0);
    return created;
  }

  get<T extends KubernetesObject>(kind: KindOf<T>, key: string): T | undefined {
    return this.server.get<T>(referenceOf(kind, key));
  }

  /** A merge patch. `status` goes to its subresource, if the kind has one. */
  async patch<T extends KubernetesObject>(kind: KindOf<T>, key: string, fields: NoInfer<Fields<T>>): Promise<void> {
    const reference = referenceOf(kind, key);
    const { status } = fields as JsonObject;
    if (status !== undefined && this.server.serves(kind)?.subresources.includes('status'))
      this.server.patch(reference, { status }, { subresource: 'status' });
    this.server.patch(reference, fields as JsonObject);
    await this.advance(0);
  }

  async delete(kind: Kind, key: string): Promise<void> {
    this.server.delete(referenceOf(kind, key));
    await this.advance(0);
  }

  /** Asks one webhook of the newest replica, as the API server would. `create` and `patch` pass none. */
  async admit<T extends KubernetesObject>(
    id: string,
    object: Draft<T> | undefined,
    old?: T,
  ): Promise<{ allowed: boolean; message?: string; warnings: readonly string[]; patch: PatchOperation[] }> {
    const admit = this.#webhooks.get(`/validate/${id}`) ?? this.#webhooks.get(`/mutate/${id}`);
    if (!admit) throw new RangeError(`No replica that has started has a webhook '${id}'`);
    const operation = object ? (old ? 'UPDATE' : 'CREATE') : 'DELETE';
    const request = normalise({
      uid: 'review',
      operation,
      object: object && this.#withDefaults(object as T),
      oldObject: old && this.#withDefaults(old),
    } as const);
    const { allowed, status, warnings = [], patch } = await this.until(admit(request, new AbortController().signal));
    return {
      allowed,
      message: status?.message,
      warnings,
      patch: patch ? JSON.parse(Buffer.from(patch, 'base64').toString()) : [],
    };
  }

  get events(): PostedEvent[] {
    return this.server.list<PostedEvent>({ apiVersion: 'v1', kind: 'Event' });
  }

  /** The writes that replicas have sent since this was last called, events aside. */
  takeWrites(): RecordedRequest[] {
    const isWrite = ({ verb }: RecordedRequest): boolean => ['create', 'update', 'patch', 'delete'].includes(verb);
    return this.server.requests.splice(0).filter((request) => isWrite(request) && request.resource !== 'events');
  }

  /** The API server fills in the defaults of a CRD before it asks a webhook. */
  #withDefaults<T extends KubernetesObject>(object: T): T {
    const { spec } = normalise(object) as unknown as JsonObject;
    const crd = (this.#operator.crds?.() as JsonObject[] | undefined)?.find(
      (one) =>
        valueAt(one, '/spec/names/kind') === object.kind &&
        object.apiVersion.startsWith(`${valueAt(one, '/spec/group')}/`),
    );
    if (!crd || !isObject(spec)) return object;
    const schema = valueAt(crd, '/spec/versions/0/schema/openAPIV3Schema/properties/spec') as Schema;
    return { ...object, spec: applySchema(spec, schema, { keywords: [] }).object };
  }

  #logger(bound: LogFields): Logger {
    const at = (level: LogLine['level']) => (fields: LogFields, message: string) =>
      void this.logs.push({ level, message, fields: { ...bound, ...fields } });
    const child = (fields: LogFields): Logger => this.#logger({ ...bound, ...fields });
    return { debug: at('debug'), info: at('info'), warn: at('warn'), error: at('error'), child };
  }
}

function referenceOf({ apiVersion, kind }: Kind, key: string): ObjectReference {
  const { name, namespace = 'default' } = nameOf(key);
  return { apiVersion, kind, name, namespace };
}
