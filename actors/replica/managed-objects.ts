// The managed objects of all handles: where their states come from, and whom a change to one concerns (W3 to W5).
import type { Names } from '../../protocols/api/names.js';
import type { Handle, State } from '../../protocols/api/resources.js';
import type { PatchOperation } from '../../protocols/json/diff.js';
import type { JsonObject } from '../../protocols/json/value.js';
import type { ApplyOptions, CallOptions, DeleteOptions, KubernetesApi } from '../../protocols/kubernetes/api.js';
import { isKindNotServed, isStale } from '../../protocols/kubernetes/errors.js';
import {
  keyOf,
  nameOf,
  referenceTo,
  toTimestamp,
  type Kind,
  type ObjectReference,
} from '../../protocols/kubernetes/object.js';
import { settlesWithin } from '../../protocols/runtime/clock.js';
import type { Kernel } from '../kernel/kernel.js';
import { isDelivered, shardNamed } from '../kernel/shard-label.js';
import { StoreIndex } from '../kernel/store-index.js';
import type { Authored, Change, Store } from '../kernel/store.js';
import { Feed } from '../kernel/watch.js';
import { isAnnotatedFor } from '../rules/handle/references.js';
import type { Definition } from '../rules/provider/definition.js';
import type { CachedHandle, HandleDigest } from './digests.js';
import type { Instruments } from './instruments.js';
import { isCurrent, ManagedWatches } from './managed-watches.js';
import { parseReferenceKey, referenceKey } from './reference-keys.js';
import { ScopesInUse } from './scopes-in-use.js';
import { hasOwnShard, labelOfObject } from './shard-labels.js';
import { LOAD_PATIENCE_MS, type Share } from './share.js';

export type ObjectCall = CallOptions & Authored;

/** How long a late create is watched for after its handle has gone. */
export const SWEEP_MEMORY_MS = 600_000;

interface Parts {
  readonly kernel: Kernel;
  readonly names: Names;
  readonly handles: Store<Handle, HandleDigest>;
  readonly instruments: Instruments;
  readonly share: Share;
}

export class ManagedObjects {
  readonly scopes: ScopesInUse;
  /** Changes to objects, with the handles that refer to each. */
  readonly changes = new Feed<Change<State> & { readonly handles: readonly CachedHandle[] }>();
  /** Kinds that are now seen by another watch or by one that was broken, or whose version is no longer served. */
  readonly coverage = new Feed<Kind>();
  /** Objects that this replica is about to create. */
  readonly creations = new Feed<Definition>();
  readonly #api: KubernetesApi;
  readonly #names: Names;
  readonly #instruments: Instruments;
  readonly #handlesByObject: StoreIndex<Handle, HandleDigest>;
  readonly #watches: ManagedWatches;
  readonly #owns: (handle: CachedHandle) => boolean;
  /** By reference key, the objects of this replica's handles that a wrong shard label keeps from its watches. */
  readonly #astray = new Set<string>();

  constructor({ kernel, handles, names, instruments, share }: Parts, refreshIntervalMs: number) {
    this.#api = kernel.api;
    this.#names = names;
    this.#instruments = instruments;
    this.#owns = ({ digest }) => kernel.group.owns(digest.shardKey);
    this.scopes = new ScopesInUse(handles);
    this.#handlesByObject = new StoreIndex(handles, ({ digest }) => digest.references);
    this.#watches = new ManagedWatches(kernel, this.scopes, {
      lingerMs: Math.max(refreshIntervalMs, SWEEP_MEMORY_MS),
      // An object can be seen before the status that refers to it, so one with our annotation is kept too.
      keeps: (state) =>
        Boolean(state.metadata.annotations?.[names.keys.handleName]) || this.isReferenced(referenceTo(state)),
      // An object of a shard that was gained may be listed before its handle.
      keepsWhole: (kind, { key, label }) =>
        (shardNamed(label) !== undefined && isDelivered(label, kernel.group.shards!)) ||
        this.#handlesOf({ ...kind, ...nameOf(key) }).some(this.#owns),
      share,
      isUndivided: (kind) => hasOwnShard(names, kind),
      labelOf: (cached) => labelOfObject({ names, handles }, cached),
      changed: (kind, change) =>
        this.changes.publish({ ...change, handles: this.#handlesOf({ ...kind, ...nameOf(change.key) }) }),
      coverageChanged: (kind) => this.coverage.publish(kind),
    });
    handles.subscribe(({ before, after }) => {
      if (after && before?.digest.shardKey !== after.digest.shardKey) this.#recompress(after);
      if (!after) for (const key of before!.digest.references) this.#astray.delete(key);
    });
    kernel.add({
      load: async () => void (await settlesWithin(kernel.runtime.clock, LOAD_PATIENCE_MS, this.#watches.start())),
      stop: () => this.#watches.stop(),
    });
  }

  isReferenced(reference: ObjectReference): boolean {
    return this.#handlesByObject.count(referenceKey(reference)) > 0;
  }

  /** Whether a healthy watch would report a change to that object. */
  isWatched(reference: ObjectReference): boolean {
    const isAstray = this.#astray.size > 0 && this.#astray.has(referenceKey(reference)) && !this.peek(reference);
    return !isAstray && isCurrent(this.#watches.storeFor(reference));
  }

  stores(): Store<State>[] {
    return this.#watches.stores();
  }

  storeFor(reference: ObjectReference): Store<State> {
    return this.#watches.storeFor(reference);
  }

  /** From the cache. A miss proves nothing. */
  peek(reference: ObjectReference): State | undefined {
    const store = this.#watches.storeFor(reference);
    return isCurrent(store) ? store.get(keyOf(reference)) : undefined;
  }

  async read(reference: ObjectReference, call: ObjectCall): Promise<State | undefined> {
    const store = this.#watches.storeFor(reference);
    const state = await this.#timed('get_object', () => store.read(reference, call));
    if (state && !store.receives(state)) return this.#reclaim(store, state, call);
    if (this.#astray.size > 0) this.#astray.delete(referenceKey(reference));
    return state;
  }

  /** A live read through whichever version is served. Fails with KindNotServed only if none is. */
  async find(reference: ObjectReference, call: ObjectCall): Promise<State | undefined> {
    try {
      return await this.read(reference, call);
    } catch (error) {
      const other = isKindNotServed(error) && (await this.#api.otherVersionOf(reference, call));
      if (!other) throw error;
      return this.read({ ...reference, ...other }, call);
    }
  }

  /** Marks the object as Poolboy does, which other controllers look for, and deletes it. Gives it if it lingers. */
  async remove(state: State, now: number, call: ObjectCall): Promise<State | undefined> {
    const marked = await this.annotate(state, this.#names.keys.handleDeleted, now, call);
    return marked && this.delete(marked, call);
  }

  /** Sets an annotation to that time, unless it is there. Undefined if the object has gone. */
  async annotate(state: State, key: string, now: number, call: ObjectCall): Promise<State | undefined> {
    if (state.metadata.annotations?.[key] !== undefined) return state;
    // The uid cannot be changed, so it makes the patch fail on a namesake.
    return this.patch(state, { metadata: { uid: state.metadata.uid, annotations: { [key]: toTimestamp(now) } } }, call);
  }

  create(reference: ObjectReference, definition: Definition, call: ObjectCall): Promise<State> {
    const store = this.#watches.storeFor(reference);
    this.creations.publish(definition);
    return this.#timed('create_object', () => store.create(definition as Parameters<typeof store.create>[0], call));
  }

  apply(reference: ObjectReference, body: Definition, call: ObjectCall & ApplyOptions): Promise<State> {
    const store = this.#watches.storeFor(reference);
    return this.#timed('patch_object', () => store.apply(body as Parameters<typeof store.apply>[0], call));
  }

  /** Undefined if the object has gone. */
  patch(state: State, patch: JsonObject | readonly PatchOperation[], call: ObjectCall): Promise<State | undefined> {
    return this.#timed('patch_object', () => this.#watches.storeFor(referenceTo(state)).patch(state, patch, call));
  }

  delete(state: State, call: DeleteOptions): Promise<State | undefined> {
    return this.#timed('delete_object', () => this.#watches.storeFor(referenceTo(state)).delete(state.metadata, call));
  }

  /** Takes off a label that sends one of our objects to another replica. If it stays on, the object is polled. */
  async #reclaim(store: Store<State>, state: State, call: ObjectCall): Promise<State | undefined> {
    const reference = referenceTo(state);
    const ours = this.#handlesOf(reference).filter(this.#owns);
    if (ours.length > 0) this.#astray.add(referenceKey(reference));
    if (!ours.some(({ object }) => isAnnotatedFor(this.#names, state, object))) return state;
    return store.relabel(state, undefined, call).catch((error: unknown) => {
      if (isStale(error)) throw error;
      return state;
    });
  }

  #timed<T>(method: string, work: () => Promise<T>): Promise<T> {
    return this.#instruments.timed('PoolboyK8s', method, work);
  }

  #handlesOf(reference: ObjectReference): CachedHandle[] {
    return this.#handlesByObject.find(referenceKey(reference));
  }

  /** A handle's objects move with it. */
  #recompress({ digest }: CachedHandle): void {
    for (const reference of digest.references.map(parseReferenceKey)) {
      this.#watches.storeFor(reference).reconsider(keyOf(reference));
    }
  }
}
