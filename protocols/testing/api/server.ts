// A Kubernetes API server in memory, for specs, simulations and load tests. It takes time and chance only from what it
// is given. Clients reach it through transports; its own methods arrange and inspect, at once and unrecorded.
//
// Caveats: no RBAC, admission webhooks, CEL, server-side apply or strategic merge patch. Built-in kinds are stored as
// they are written, without validation of their fields or canonical quantities. No Pod runs, and no quota is enforced.
import type { PatchOperation } from '../../json/diff.js';
import { equal, frozen, type JsonObject } from '../../json/value.js';
import type { DeleteOptions, ResourceInfo, Scope, WriteOptions } from '../../kubernetes/api.js';
import { ApiError } from '../../kubernetes/errors.js';
import type { Draft, DraftMetadata, Kind, KubernetesObject, ObjectReference } from '../../kubernetes/object.js';
import { homePath, objectPath } from '../../kubernetes/paths.js';
import type { HttpRequest } from '../../kubernetes/transport.js';
import type { Clock } from '../../runtime/clock.js';
import type { Random } from '../../runtime/random.js';
import { DEFINITIONS, NAMESPACES } from './built-ins.js';
import { Catalogue } from './catalogue.js';
import { Collector } from './collector.js';
import {
  CRD,
  crdFor,
  fromStored,
  servedBy,
  type AnyObject,
  type CustomResourceDefinition,
  type KindOptions,
  type Served,
} from './kinds.js';
import { Reads } from './reads.js';
import { route, Router, type RequestInfo } from './router.js';
import { Store, type Commit } from './store.js';
import { matches, MemoryTransport, type Backend, type RequestMatch, type TransportOptions } from './transport.js';
import { Writes } from './writes.js';

export type { AnyObject, KindOptions } from './kinds.js';
export type { RequestInfo } from './router.js';
export type { Fault, MemoryTransport, RequestMatch, TransportOptions } from './transport.js';

export interface MemoryApiOptions {
  readonly clock: Clock;
  readonly random: Random;
  /** How many changes of each kind a watch can catch up on, at least: 1,000 unless given. */
  readonly historyLimit?: number;
  /** How long garbage collection and the emptying of namespaces lag: 0 unless given, but always on a timer. */
  readonly collectorDelayMs?: number;
  /** False keeps `requests` empty, for long runs. */
  readonly recordRequests?: boolean;
}

export interface RecordedRequest extends RequestInfo {
  readonly code: number;
  /** Monotonic time. */
  readonly at: number;
}

export interface Change {
  readonly type: 'ADDED' | 'MODIFIED' | 'DELETED';
  readonly object: AnyObject;
  readonly previous?: AnyObject;
  /** The transport that wrote. Undefined for the server's own methods and its garbage collector. */
  readonly client?: string;
}

/** An object to store, of any kind. */
export type Manifest = Kind & { metadata: DraftMetadata; [field: string]: unknown };

export class MemoryApiServer {
  /** Every request that arrived through a transport, oldest first. Set its length to 0 to start a count. */
  readonly requests: RecordedRequest[] = [];

  readonly #catalogue = new Catalogue();
  readonly #store: Store;
  readonly #reads: Reads;
  readonly #writes: Writes;
  readonly #router: Router;
  readonly #backend: Backend;
  readonly #requestObservers = new Set<(request: RecordedRequest) => void>();
  #client: string | undefined;

  constructor({ clock, random, historyLimit = 1000, collectorDelayMs = 0, recordRequests = true }: MemoryApiOptions) {
    const store = (this.#store = new Store(historyLimit));
    this.#reads = new Reads(store, clock);
    this.#writes = new Writes(store, clock, random);
    const router = (this.#router = new Router(this.#catalogue, store, this.#reads, this.#writes));
    const collector = new Collector(store, this.#catalogue, this.#writes, clock, collectorDelayMs);
    store.listeners.add((commit) => this.#followDefinition(commit)).add((commit) => collector.committed(commit));
    const record = (info: RequestInfo, code: number): void => {
      const request = { ...info, code, at: clock.monotonic() };
      if (recordRequests) this.requests.push(request);
      for (const observer of this.#requestObservers) observer(request);
    };
    this.#backend = {
      clock,
      record,
      answer: (routed) => {
        this.#client = routed.info.client;
        const response = router.answer(routed);
        this.#client = undefined;
        record(routed.info, response.code);
        return response;
      },
      watch(routed, outlet) {
        const result = router.watch(routed, outlet);
        record(routed.info, 'code' in result ? result.code : 200);
        return result;
      },
    };
    this.addNamespace('default', 'kube-system');
  }

  transport(options?: TransportOptions): MemoryTransport {
    return new MemoryTransport(this.#backend, options);
  }

  /** Installs a CRD for the kind, or replaces it. Creating a CustomResourceDefinition does the same. */
  define(kind: Kind, options?: KindOptions): void {
    const crd = crdFor(kind, options);
    const reference = { ...CRD, name: crd.metadata.name };
    if (this.get(reference)) this.patch(reference, { spec: crd.spec as unknown as JsonObject });
    else this.create({ ...crd });
  }

  /** Deletes the kind's CRD. It is served until the clock has run and its objects have gone (R74). */
  undefine(kind: Kind): void {
    this.delete({ ...CRD, name: this.#served(kind).collection });
  }

  /** What discovery would say of the kind. */
  serves(kind: Kind): ResourceInfo | undefined {
    return this.#catalogue.byKind(kind);
  }

  /** Creates those that do not exist yet. */
  addNamespace(...names: string[]): void {
    for (const name of names) {
      if (!this.#store.get(NAMESPACES, '', name)) this.#writes.create(NAMESPACES, undefined, { metadata: { name } });
    }
  }

  /** The stored object itself, frozen. */
  get<T extends KubernetesObject = AnyObject>(reference: ObjectReference): T | undefined {
    const served = this.#catalogue.byKind(reference);
    const entry = served && this.#store.get(served, reference.namespace, reference.name);
    return entry && (frozen(fromStored(served, entry.object)) as KubernetesObject as T);
  }

  /** The stored objects themselves, frozen, by namespace and name. Empty for a kind that is not served. */
  list<T extends KubernetesObject = AnyObject>(kind: Kind, scope: Scope = {}): T[] {
    const served = this.#catalogue.byKind(kind);
    if (!served) return [];
    return this.#reads
      .select(served, scope)
      .map(({ object }) => frozen(fromStored(served, object)) as KubernetesObject as T);
  }

  /** As through the API, so a kind with a status subresource is created without its status. */
  create<T extends KubernetesObject = AnyObject>(object: Draft<T> | Manifest): T {
    const { apiVersion, kind, metadata } = object as Manifest;
    return this.#perform('POST', homePath(this.#served({ apiVersion, kind }), metadata.namespace), object);
  }

  /** Stores a new object unchecked, with its uid and status, as a snapshot of etcd would. Takes it over, and gives its version. */
  load(object: KubernetesObject): string {
    return this.#store.put(this.#served(object), object as AnyObject).object.metadata.resourceVersion;
  }

  replace<T extends KubernetesObject>(object: T, { subresource }: WriteOptions = {}): T {
    const { namespace, name } = object.metadata;
    return this.#perform('PUT', objectPath(this.#served(object), namespace, name, subresource), object);
  }

  patch<T extends KubernetesObject = AnyObject>(
    reference: ObjectReference,
    patch: JsonObject | readonly PatchOperation[],
    { subresource }: WriteOptions = {},
  ): T {
    const path = objectPath(this.#served(reference), reference.namespace, reference.name, subresource);
    return this.#perform('PATCH', path, patch, `application/${Array.isArray(patch) ? 'json' : 'merge'}-patch+json`);
  }

  /** Does nothing if the object is gone already. */
  delete(reference: ObjectReference, options?: DeleteOptions): void {
    const entry = this.#store.get(this.#served(reference), reference.namespace, reference.name);
    if (entry) this.#writes.delete(entry, options);
  }

  /**
   * A delete in two steps, as the real server makes it: it looks for finalizers now, and the result carries it out. An
   * object that had none goes then, even if it has gained one in between.
   */
  beginDelete(reference: ObjectReference): () => void {
    const find = () => this.#store.get(this.#served(reference), reference.namespace, reference.name);
    const seen = find()?.object.metadata;
    return () => {
      const entry = find();
      if (!entry || entry.object.metadata.uid !== seen?.uid) return;
      if (seen.finalizers?.length) this.#writes.delete(entry);
      else this.#store.remove(entry);
    };
  }

  /** Calls back within every write that changes something; the observer must neither throw nor write. */
  observe(observer: (change: Change) => void): () => void {
    const listener = ({ type, entry, previous }: Commit): void =>
      observer({ type, object: frozen(entry.object), previous: frozen(previous?.object), client: this.#client });
    this.#store.listeners.add(listener);
    return () => void this.#store.listeners.delete(listener);
  }

  observeRequests(observer: (request: RecordedRequest) => void): () => void {
    this.#requestObservers.add(observer);
    return () => void this.#requestObservers.delete(observer);
  }

  /** How many recorded requests match. */
  count(match: RequestMatch = {}): number {
    return this.requests.filter((request) => matches(match, request)).length;
  }

  /** Forgets all history: resuming a watch from an earlier version, or continuing a list, then gives 410. */
  compact(): void {
    this.#store.compact();
  }

  #served(kind: Kind): Served {
    const served = this.#catalogue.byKind(kind);
    if (served) return served;
    throw new ApiError(
      `The kind ${kind.kind} in ${kind.apiVersion} is not served; define it first`,
      404,
      'KindNotServed',
    );
  }

  #perform<T>(method: HttpRequest['method'], path: string, body: unknown, contentType?: string): T {
    return JSON.parse(this.#router.perform(route({ method, path, contentType, body: JSON.stringify(body) }, ''))) as T;
  }

  #followDefinition({ type, entry, previous }: Commit): void {
    if (entry.served !== DEFINITIONS) return;
    if (type === 'MODIFIED' && equal(entry.object.spec, previous?.object.spec)) return;
    const crd = entry.object as unknown as CustomResourceDefinition;
    this.#catalogue.replace(crd.metadata.name, type === 'DELETED' ? [] : servedBy(crd));
    for (const follower of [...this.#store.collection(crd.metadata.name).followers]) follower.dismissed();
  }
}
