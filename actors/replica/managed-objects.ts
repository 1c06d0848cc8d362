// The managed objects of all handles: where their states come from, and whom a change to one concerns (W3 to W5).
import type { Handle, State } from '../../protocols/api/resources.js';
import type { PatchOperation } from '../../protocols/json/diff.js';
import type { JsonObject } from '../../protocols/json/value.js';
import type { CallOptions, DeleteOptions } from '../../protocols/kubernetes/api.js';
import { keyOf, nameOf, referenceTo, type Kind, type ObjectReference } from '../../protocols/kubernetes/object.js';
import { settlesWithin } from '../../protocols/runtime/clock.js';
import { StoreIndex } from '../kernel/store-index.js';
import type { Authored, Change } from '../kernel/store.js';
import { SWEEP_MEMORY_MS, Sweeper } from '../managed/sweeper.js';
import type { Definition } from '../rules/provider/definition.js';
import type { HandleDigest } from './digests.js';
import { isCurrent, ManagedWatches } from './managed-watches.js';
import { parseReferenceKey, referenceKey } from './reference-keys.js';
import type { CachedHandle, Replica } from './replica.js';
import { ScopesInUse } from './scopes-in-use.js';

export type ObjectCall = CallOptions & Authored;

export interface ObjectListener {
  changed(handle: CachedHandle, author: unknown): void;
  coverageChanged(isAffected: (handle: CachedHandle) => boolean): void;
}

/** One kind that cannot be listed must not keep the replica from serving the others. */
const LOAD_PATIENCE_MS = 20_000;

export class ManagedObjects {
  readonly scopes: ScopesInUse;
  listener?: ObjectListener;
  readonly #replica: Replica;
  readonly #handlesByObject: StoreIndex<Handle, HandleDigest>;
  readonly #watches: ManagedWatches;
  readonly #sweeper: Sweeper;

  constructor(replica: Replica) {
    const { kernel, handles, names, settings } = (this.#replica = replica);
    this.scopes = new ScopesInUse(handles);
    this.#handlesByObject = new StoreIndex(handles, ({ references }) => references);
    this.#sweeper = new Sweeper(replica, this);
    this.#watches = new ManagedWatches(kernel, this.scopes, {
      lingerMs: Math.max(settings.refreshIntervalMs, SWEEP_MEMORY_MS),
      // An object can be seen before the status that refers to it, so one with our annotation is kept too.
      keeps: (state) =>
        Boolean(state.metadata.annotations?.[names.keys.handleName]) || this.isReferenced(referenceTo(state)),
      keepsWhole: (kind, key) =>
        this.#handlesOf({ ...kind, ...nameOf(key) }).some(({ digest }) => kernel.group.owns(digest.shardKey)),
      changed: (kind, change) => this.#changed(kind, change),
      coverageChanged: ({ apiVersion, kind }) =>
        this.listener?.coverageChanged(({ digest }) =>
          digest.references.map(parseReferenceKey).some((one) => one.kind === kind && one.apiVersion === apiVersion),
        ),
    });
    handles.subscribe(({ before, after }) => {
      if (after && before?.digest.shardKey !== after.digest.shardKey) this.#recompress(after);
    });
    kernel.add({
      load: async () => void (await settlesWithin(kernel.runtime.clock, LOAD_PATIENCE_MS, this.#watches.start())),
      stop: () => this.#watches.stop(),
    });
  }

  isReferenced(reference: ObjectReference): boolean {
    return this.#handlesByObject.has(referenceKey(reference));
  }

  /** Whether a healthy watch would report a change to that object. */
  isWatched(reference: ObjectReference): boolean {
    return isCurrent(this.#watches.storeFor(reference));
  }

  /** From the cache. A miss proves nothing. */
  peek(reference: ObjectReference): State | undefined {
    const store = this.#watches.storeFor(reference);
    return isCurrent(store) ? store.get(keyOf(reference)) : undefined;
  }

  read(reference: ObjectReference, call: ObjectCall): Promise<State | undefined> {
    return this.#timed('get_object', () => this.#watches.storeFor(reference).read(reference, call));
  }

  create(reference: ObjectReference, definition: Definition, call: ObjectCall): Promise<State> {
    const store = this.#watches.storeFor(reference);
    this.#sweeper.creating(definition);
    return this.#timed('create_object', () => store.create(definition as Parameters<typeof store.create>[0], call));
  }

  /** Undefined if the object has gone. */
  patch(state: State, patch: JsonObject | readonly PatchOperation[], call: ObjectCall): Promise<State | undefined> {
    return this.#timed('patch_object', () => this.#watches.storeFor(referenceTo(state)).patch(state, patch, call));
  }

  delete(state: State, call: DeleteOptions): Promise<void> {
    return this.#timed('delete_object', () => this.#watches.storeFor(referenceTo(state)).delete(state.metadata, call));
  }

  #timed<T>(method: string, work: () => Promise<T>): Promise<T> {
    return this.#replica.instruments.timed('PoolboyK8s', method, work);
  }

  #handlesOf(reference: ObjectReference): CachedHandle[] {
    return this.#handlesByObject.find(referenceKey(reference));
  }

  #changed(kind: Kind, { key, before, after, author }: Change<State>): void {
    for (const handle of this.#handlesOf({ ...kind, ...nameOf(key) })) this.listener?.changed(handle, author);
    if (after && !before) this.#sweeper.appeared(after.object);
  }

  /** A handle's objects move with it. */
  #recompress({ digest }: CachedHandle): void {
    for (const reference of digest.references.map(parseReferenceKey)) {
      this.#watches.storeFor(reference).reconsider(keyOf(reference));
    }
  }
}
