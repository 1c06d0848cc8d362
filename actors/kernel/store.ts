// The objects of one kind, kept current by a watch and by the answers to our own requests (R34, R35).
//
// Guarantee: what a request made through the store has confirmed is visible from then on.
// Caveat: a miss is never proof of absence. Use `read` before acting on one.
import type { PatchOperation } from '../../protocols/json/diff.js';
import { equal, type JsonObject } from '../../protocols/json/value.js';
import type {
  ApplyOptions,
  CallOptions,
  CreateOptions,
  DeleteOptions,
  KubernetesApi,
  Scope,
  Watch,
  WriteOptions,
} from '../../protocols/kubernetes/api.js';
import { ApiError, isNotFound } from '../../protocols/kubernetes/errors.js';
import {
  isTerminating,
  keyOf,
  nameOf,
  referenceTo,
  type Draft,
  type Kind,
  type KubernetesObject,
} from '../../protocols/kubernetes/object.js';
import { inSlices } from '../../protocols/runtime/clock.js';
import type { Lane } from '../../protocols/runtime/limiter.js';
import type { Runtime } from '../../protocols/runtime/runtime.js';
import type { Shards } from '../sharding/shards.js';
import { Cached } from './cached.js';
import { Compressor, type Activity, type Codec } from './compressor.js';
import { LabelWrites } from './label-writes.js';
import { guarded, guardOf } from './patch.js';
import { Selection } from './selection.js';
import { hiddenLabelOf, isDelivered, withHiddenLabel, type ShardLabel } from './shard-label.js';
import { Feed } from './watch.js';
import { SharedStrings } from './shared-strings.js';
import { WatchLag, type Sighting } from './watch-lag.js';

export interface StoreOptions<T extends KubernetesObject, Digest> {
  readonly kind: Kind;
  readonly scope?: Scope;
  /** In place of the scope's namespace: a watch in each of these. */
  readonly namespaces?: readonly string[];
  /** The scope's selectors as a test. No watch would keep an object outside them current, so it counts as gone (R67). */
  readonly selects?: (object: T) => boolean;
  readonly digest?: (object: T) => Digest;
  /** Whether to keep an object parsed; by default all are. Asked again when ownership changes. */
  readonly keepsWhole?: (cached: Cached<T, Digest>) => boolean;
  readonly activity?: Activity;
  /** Whether to keep an object at all; by default all are. */
  readonly keeps?: (object: T) => boolean;
  /** What to keep in place of an object that is too large to keep. Requests still answer with all of it. */
  readonly abridge?: (object: T) => T;
  /** Nothing is wrong if its CRD is not installed, so that is no warning. */
  readonly mayBeAbsent?: boolean;
  readonly onTrouble?: (error: ApiError | undefined) => void;
  /** Whether refused requests start the watch again. The server checks the right to watch only at the start. */
  readonly rechecksRights?: boolean;
  /** Given if the store is to receive only some shards. It then has one watch, and no label selector of its own. */
  readonly sharing?: Sharing<T, Digest>;
}

export interface Sharing<T extends KubernetesObject, Digest> {
  readonly label: ShardLabel;
  /** The shards to start with. */
  readonly shards: Shards;
  /** The label that an object should have. It rides on any write but one to a subresource. */
  wanted(cached: Cached<T, Digest>): string | undefined;
  /** More shards have been listed. */
  grown(): void;
}

/** An object appeared, changed or went. A namesake with a new uid is one going and another appearing (R3). */
export interface Change<T extends KubernetesObject, Digest = undefined> {
  readonly key: string;
  readonly type: Sighting<T>['type'];
  readonly before?: Cached<T, Digest>;
  readonly after?: Cached<T, Digest>;
  /** The `author` of the write that made this change, so that an actor can tell its own echo. */
  readonly author?: unknown;
  /** Without `after`: it still exists, in another replica's share. Where that cannot be told, this is not set. */
  readonly hasLeft?: boolean;
}

export interface Authored {
  readonly author?: unknown;
}

type Name = { readonly name: string; readonly namespace?: string };

interface Request extends Authored, Lane {
  readonly isRead?: boolean;
  /** The version that a write was conditional on. */
  readonly guard?: unknown;
}

const WATCH_PATIENCE_MS = 5000;
const MAX_REREADS = 3;
const REFUSALS_BEFORE_RECHECK = 3;
const RECHECK_RIGHTS_AFTER_MS = 30_000;
const strings = new SharedStrings();

export class Store<T extends KubernetesObject, Digest = undefined> {
  /** Resolves when the first list is complete (R8). */
  readonly loaded: Promise<void>;
  isLoaded = false;
  trouble: ApiError | undefined;
  /** The last state in each DELETED event, even where an answer has told of the deletion already. */
  readonly lastStates = new Feed<T>();
  /** Only with `sharing`. */
  readonly selection?: Selection<T>;
  readonly labelWrites?: LabelWrites;
  readonly #api: KubernetesApi;
  readonly #runtime: Runtime;
  readonly #options: StoreOptions<T, Digest>;
  readonly #entries = new Map<string, Cached<T, Digest>>();
  readonly #lags = new Map<string, WatchLag<T>>();
  readonly #listeners = new Set<(change: Change<T, Digest>) => void>();
  readonly #compressor: Compressor;
  #markLoaded!: () => void;
  #watch?: Watch;
  #listsBegun = 0;
  #lastEventAt = -Infinity;
  /** In a row. */
  #refusals = 0;
  #rightsCheckedAt = -Infinity;

  constructor(api: KubernetesApi, runtime: Runtime, options: StoreOptions<T, Digest>) {
    this.#api = api;
    this.#runtime = runtime;
    this.#options = options;
    const compress = (key: string, codec: Codec): void => {
      const cached = this.#entries.get(key);
      if (cached && options.keepsWhole?.(cached) === false) cached.compress(codec);
    };
    this.#compressor = new Compressor(runtime.clock, compress, options.activity);
    this.loaded = new Promise((resolve) => (this.#markLoaded = resolve));
    const { sharing, kind, scope, abridge } = options;
    if (!sharing) return;
    this.labelWrites = new LabelWrites(runtime, kind);
    this.selection = new Selection<T>(
      {
        ...{ api, runtime, kind, scope, abridge, label: sharing.label },
        found: (object) => this.#found(object),
        shed: () => this.#shed(),
        grown: () => sharing.grown(),
      },
      sharing.shards,
    );
  }

  get kind(): Kind {
    return this.#options.kind;
  }

  get isAlive(): boolean {
    return this.#watch?.isAlive ?? true;
  }

  get size(): number {
    return this.#entries.size;
  }

  start(): void {
    if (this.#watch) return;
    const { scope = {}, namespaces = [scope.namespace] } = this.#options;
    const unlisted = new Set(namespaces);
    const troubles = new Map<string | undefined, ApiError | undefined>();
    const watches = namespaces.map((namespace) => {
      // Every watch of a cluster-scoped kind shows all its objects, so only the first is heeded.
      const covers = (key: string): boolean =>
        namespaces.length === 1 || (nameOf(key).namespace ?? namespaces[0]) === namespace;
      let list = 0;
      let listed = new Set<string>();
      return this.#api.watch<T>(
        this.kind,
        { ...scope, namespace, ...(this.selection && { labelSelector: this.selection.selector }) },
        {
          listing: () => {
            [list, listed] = [++this.#listsBegun, new Set()];
            this.selection?.listBegan();
          },
          abridge: this.#options.abridge,
          mayBeAbsent: this.#options.mayBeAbsent,
          page: (items) => {
            for (const object of items) {
              const key = keyOf(object.metadata);
              listed.add(key);
              if (covers(key)) this.#sighted(key, { type: 'LISTED', object: this.#abridged(object), list });
            }
          },
          listed: () => {
            for (const key of new Set([...this.#entries.keys(), ...this.#lags.keys()]))
              if (!listed.has(key) && covers(key)) this.#sighted(key, { type: 'LISTED', list });
            listed.clear();
            unlisted.delete(namespace);
            if (unlisted.size > 0) return;
            this.isLoaded = true;
            this.#markLoaded();
            this.selection?.listEnded();
          },
          changed: (type, object) => {
            const key = keyOf(object.metadata);
            this.#lastEventAt = this.#runtime.clock.monotonic();
            this.selection?.watched(key);
            if (type === 'DELETED' && covers(key)) this.lastStates.publish(object);
            if (covers(key)) this.#sighted(key, { type, object: this.#abridged(object) });
          },
          trouble: (error) => {
            this.trouble = [...troubles.set(namespace, error).values()].find(Boolean);
            this.#options.onTrouble?.(this.trouble);
          },
        },
      );
    });
    this.#watch = {
      get isAlive() {
        return watches.every(({ isAlive }) => isAlive);
      },
      reconnect: () => watches.forEach((watch) => watch.reconnect?.()),
      stop: () => watches.forEach((watch) => watch.stop()),
    };
    this.selection?.follow(watches[0]);
  }

  stop(): void {
    this.#watch?.stop();
    this.#watch = undefined;
    this.selection?.follow(undefined);
    this.#compressor.stop();
    for (const lag of this.#lags.values()) lag.timer?.cancel();
  }

  subscribe(listener: (change: Change<T, Digest>) => void): () => void {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  }

  entry(key: string): Cached<T, Digest> | undefined {
    return this.#entries.get(key);
  }

  entries(): IterableIterator<Cached<T, Digest>> {
    return this.#entries.values();
  }

  get(key: string): T | undefined {
    return this.#entries.get(key)?.object;
  }

  /** Nothing need wait for it: an object reads the same, compressed or not. */
  recompress(): void {
    if (this.#options.keepsWhole) void inSlices(this.#entries.keys(), (key) => this.reconsider(key));
  }

  /** Asks `keepsWhole` again about one object. */
  reconsider(key: string): void {
    const cached = this.#entries.get(key);
    if (!cached || !this.#watch) return;
    if (this.#options.keepsWhole?.(cached) !== false) cached.decompress();
    else if (!cached.isCompressed) this.#compressor.later(key);
  }

  /** Drops an object that `keeps` no longer wants, without reporting it as gone. */
  forget(key: string): void {
    this.#entries.delete(key);
  }

  /** Whether the watch is sent that object, which a request through this store has answered with. */
  receives(object: T): boolean {
    return !this.selection || isDelivered(hiddenLabelOf(object), this.selection.shards);
  }

  /** A live read. */
  read({ name, namespace }: Name, options: CallOptions & Authored = {}): Promise<T | undefined> {
    const call = (): Promise<T | undefined> => this.#api.get<T>({ ...this.kind, name, namespace }, options);
    return this.#track(keyOf({ name, namespace }), call, { ...options, isRead: true });
  }

  create(draft: Draft<T> & { metadata: Name }, options: CreateOptions<T> & Authored = {}): Promise<T> {
    const call = (): Promise<T> => this.#sendBody(draft as T, (body) => this.#api.create<T>(body, options));
    return this.#track(keyOf(draft.metadata), call, options);
  }

  /** Undefined if the object is gone, or went with its last finalizer. */
  patch(
    object: T,
    patch: JsonObject | readonly PatchOperation[],
    options: WriteOptions & Authored & { readonly unlabelled?: boolean } = {},
  ): Promise<T | undefined> {
    const { name, namespace } = object.metadata;
    const write = (sent: typeof patch): Promise<T> =>
      this.#api.patch<T>({ ...this.kind, name, namespace }, sent, options);
    const label = options.subresource || options.unlabelled ? undefined : this.#options.sharing?.label;
    const send = (): Promise<T> =>
      label ? this.#labelled(object, (value, had) => write(label.inPatch(patch, object, had, value))) : write(patch);
    const call = (): Promise<T | undefined> => afterWrite(this.#api, object, send(), options);
    return this.#track(keyOf(object.metadata), call, { ...options, guard: guardOf(patch) });
  }

  /** As `patch`, with the whole of the next body, which carries the version that guards it. */
  replace(object: T, next: T, options: WriteOptions & Authored = {}): Promise<T | undefined> {
    const write = (body: T): Promise<T> => this.#api.replace(body, options);
    const send = (): Promise<T> => (options.subresource ? write(next) : this.#sendBody(next, write));
    const call = (): Promise<T | undefined> => afterWrite(this.#api, object, send(), options);
    return this.#track(keyOf(object.metadata), call, { ...options, guard: next.metadata.resourceVersion });
  }

  /** Server-side apply. */
  apply(draft: Draft<T> & { metadata: Name }, options: ApplyOptions & Authored = {}): Promise<T> {
    const guard = (draft.metadata as { resourceVersion?: string }).resourceVersion;
    const call = (): Promise<T> => this.#sendBody(draft as T, (body) => this.#api.apply<T>(body, options));
    return this.#track(keyOf(draft.metadata), call, { ...options, guard });
  }

  /** Sets or removes the shard label, and nothing else. */
  relabel(object: T, value: string | undefined, options: CallOptions & Authored): Promise<T | undefined> {
    const { name, namespace, resourceVersion } = object.metadata;
    const patch = guarded(
      { metadata: { labels: { [this.#options.sharing!.label.key]: value ?? null } } },
      resourceVersion,
    );
    const send = (): Promise<T> => this.#api.patch<T>({ ...this.kind, name, namespace }, patch, options);
    const call = (): Promise<T | undefined> => afterWrite(this.#api, object, send(), options);
    return this.#track(keyOf(object.metadata), call, { ...options, guard: resourceVersion });
  }

  /** Deletes that uid and no other (R76). Gives the object if it lingers as terminating. */
  delete(
    { name, namespace, uid }: Name & { readonly uid: string },
    options: DeleteOptions = {},
  ): Promise<T | undefined> {
    const call = (): Promise<T | undefined> =>
      this.#api.delete<T>({ ...this.kind, name, namespace }, { ...options, uid });
    return this.#track(keyOf({ name, namespace }), call, { priority: options.priority, flow: options.flow });
  }

  /** Takes in an object that another actor wrote on our behalf, unless the call answers with none. */
  async adopt<Answer>(
    key: string,
    call: () => Promise<Answer>,
    objectOf: (answer: Answer) => T | undefined,
  ): Promise<Answer> {
    let answer!: Answer;
    const unchanged = this.#entries.get(key)?.object;
    await this.#track(key, async () => objectOf((answer = await call())) ?? unchanged, { isRead: true });
    return answer;
  }

  #sendBody(body: T, write: (body: T) => Promise<T>): Promise<T> {
    const label = this.#options.sharing?.label;
    return label ? this.#labelled(body, (value) => write(label.inBody(body, value))) : write(body);
  }

  #labelled(body: T, write: (value: string | undefined, had: string | undefined) => Promise<T>): Promise<T> {
    const { sharing, digest } = this.#options;
    const had = this.#entries.get(keyOf(body.metadata))?.label;
    const wanted = sharing!.wanted(new Cached(withHiddenLabel({ ...body }, had), digest?.(body) as Digest));
    return this.labelWrites!.send(body.metadata.namespace, { had, wanted }, (value) => write(value, had));
  }

  async #track<R extends T | undefined>(key: string, call: () => Promise<R>, request: Request): Promise<R> {
    const lag = this.#lags.get(key) ?? new WatchLag<T>();
    const [before, changes] = [this.#entries.get(key), lag.changes];
    this.#lags.set(key, lag);
    lag.flights++;
    try {
      const answer = await call();
      this.#refusals = 0;
      const current = this.#entries.get(key);
      if (answer) this.#options.sharing?.label.hide(answer);
      const selected =
        answer && (this.#options.selects?.(answer) === false || !this.receives(answer)) ? undefined : answer;
      if (selected?.metadata.resourceVersion === current?.version) return answer;
      // A guarded write makes the very next version. Otherwise only a read can order two answers that overlapped.
      const follows = (cached?: Cached<T, Digest>): boolean => cached !== undefined && cached.version === request.guard;
      if (lag.changes === changes || follows(current)) this.#takeIn(key, lag, selected, request, answer);
      else if (!request.isRead && !(answer && follows(before))) await this.#reread(key, request);
      return answer;
    } catch (error) {
      if (error instanceof ApiError && (error.code === 401 || error.code === 403)) this.#recheckRights();
      throw error;
    } finally {
      lag.flights--;
      this.#catchUp(key, lag, lag.expected !== undefined && this.#entries.get(key) !== before);
    }
  }

  #recheckRights(): void {
    const now = this.#runtime.clock.monotonic();
    if (!this.#options.rechecksRights || ++this.#refusals < REFUSALS_BEFORE_RECHECK) return;
    if (now - this.#rightsCheckedAt < RECHECK_RIGHTS_AFTER_MS) return;
    this.#rightsCheckedAt = now;
    this.#watch?.reconnect?.();
  }

  #takeIn(key: string, lag: WatchLag<T>, answer: T | undefined, { author, isRead }: Request, live?: T): void {
    const current = this.#entries.get(key);
    const uid = answer?.metadata.uid ?? current!.uid;
    // The watch may have shown this version long ago, when the store had no use for it.
    const isUnlisted = answer && this.selection && !isDelivered(hiddenLabelOf(answer), this.selection.listed);
    const mayHavePassed = isRead && !current && !lag.expected && (this.#options.keeps ?? isUnlisted);
    if (!mayHavePassed) lag.expect(uid, answer?.metadata.resourceVersion, current?.uid, this.#listsBegun);
    lag.changes++;
    if (!answer && live && this.selection && live.metadata.uid === uid) return this.#drop(current!, author, true);
    this.#apply(key, current?.uid === uid ? 'MODIFIED' : 'ADDED', answer && this.#abridged(answer), author);
  }

  #abridged(object: T): T {
    const { sharing, abridge } = this.#options;
    sharing?.label.hide(object);
    const kept = abridge?.(object) ?? object;
    return kept === object ? kept : withHiddenLabel(kept, hiddenLabelOf(object));
  }

  /** If it fails, the write has succeeded all the same, and the watch will show it. */
  async #reread(key: string, { priority, flow }: Request): Promise<void> {
    for (let tries = 0; tries < MAX_REREADS; tries++) {
      const live = await this.read(nameOf(key), { priority, flow }).catch(() => this.get(key));
      if (live?.metadata.resourceVersion === this.#entries.get(key)?.version) return;
    }
  }

  /** What the store holds, or has an answer about, is at least as sure to become current as what a list says. */
  #found(object: T): void {
    const key = keyOf(object.metadata);
    const lag = this.#lags.get(key);
    // What is held back is older than the list, and may say that the object has left.
    if (lag?.isHolding) this.#sighted(key, { type: 'LISTED', object: this.#abridged(object), list: 0 });
    else if (!this.#entries.has(key) && !lag?.expected) this.#apply(key, 'LISTED', this.#abridged(object), undefined);
  }

  #shed(): Promise<void> {
    const lost = [...this.#entries.values()].filter(({ label }) => !isDelivered(label, this.selection!.shards));
    return inSlices(lost, (cached) => this.#entries.get(cached.key) === cached && this.#drop(cached, undefined, true));
  }

  #sighted(key: string, sighting: Sighting<T>): void {
    const lag = this.#lags.get(key);
    if (!lag) return this.#applySighting(key, sighting);
    lag.hold(sighting);
    this.#catchUp(key, lag, true);
  }

  #catchUp(key: string, lag: WatchLag<T>, mayBeStuck: boolean): void {
    const sightings = lag.release();
    if (sightings) {
      lag.timer?.cancel();
      this.#lags.delete(key);
      for (const sighting of sightings) this.#sighted(key, sighting);
    } else if (mayBeStuck && lag.expected) this.#awaitWatch(key, lag);
  }

  /** If the watch neither shows the expected version nor is merely working through a backlog, reads afresh. */
  #awaitWatch(key: string, lag: WatchLag<T>): void {
    if (lag.timer || !this.#watch) return;
    const { clock } = this.#runtime;
    lag.timer = clock.after(WATCH_PATIENCE_MS, () => {
      lag.timer = undefined;
      if (!lag.isHolding && clock.monotonic() - this.#lastEventAt < WATCH_PATIENCE_MS)
        return this.#awaitWatch(key, lag);
      this.read(nameOf(key), { priority: 'background', signal: lag.untilCaughtUp() }).catch(
        () => this.#lags.get(key) === lag && this.#awaitWatch(key, lag),
      );
    });
  }

  #applySighting(key: string, { type, object }: Sighting<T>): void {
    if (object && type !== 'DELETED') return this.#apply(key, type, object, undefined);
    const before = this.#entries.get(key);
    // The event carries the last state that was selected. With a finalizer, an object is terminating before it goes.
    const hasLeft = this.selection && object?.metadata.finalizers?.length && !isTerminating(object);
    if (before) this.#drop(before, undefined, Boolean(hasLeft) && object!.metadata.uid === before.uid);
  }

  #drop(before: Cached<T, Digest>, author: unknown, hasLeft = false): void {
    this.#entries.delete(before.key);
    this.#compressor.left(before.key);
    this.#announce({ key: before.key, type: 'DELETED', before, author, ...(hasLeft && { hasLeft }) });
  }

  #apply(key: string, type: Change<T>['type'], object: T | undefined, author: unknown): void {
    const { digest, keeps } = this.#options;
    let before = this.#entries.get(key);
    if (before && before.uid !== object?.metadata.uid) {
      this.#drop(before, author);
      before = undefined;
    }
    if (!object) return;
    if (!this.receives(object)) return before && this.#drop(before, author, true);
    // After etcd is restored its versions are given out again, so in a list the same version may be another body.
    // A body that came in a message has lost its shard label, which is among the others if this store does not hide it.
    const isSame =
      before?.version === object.metadata.resourceVersion &&
      (this.selection
        ? before.label === hiddenLabelOf(object)
        : equal(before.object.metadata.labels, object.metadata.labels));
    if (isSame && (type !== 'LISTED' || equal(before!.object, object))) return;
    if (keeps && !keeps(object)) return this.forget(key);
    strings.shareIn(object);
    const after = new Cached(object, digest?.(object) as Digest);
    this.#entries.set(key, after);
    this.#announce({ key, type, before, after, author });
    this.reconsider(key);
  }

  #announce(change: Change<T, Digest>): void {
    for (const listener of this.#listeners) {
      try {
        listener(change);
      } catch (error) {
        this.#runtime.log.error({ err: error, kind: this.kind.kind, key: change.key }, 'A store listener failed');
      }
    }
  }
}

/** What became of an object that a patch or an update was sent for: undefined if it is gone. */
async function afterWrite<T extends KubernetesObject>(
  api: KubernetesApi,
  object: T,
  answering: Promise<T>,
  options: WriteOptions,
): Promise<T | undefined> {
  const { finalizers, resourceVersion } = object.metadata;
  try {
    const answer = await answering;
    // Removing the last finalizer answers with the old version.
    const wasLast = isTerminating(answer) && finalizers?.length && !answer.metadata.finalizers?.length;
    return wasLast && answer.metadata.resourceVersion === resourceVersion ? undefined : answer;
  } catch (error) {
    // A missing subresource answers 404 too, so only a read can say that the object has gone.
    if (!isNotFound(error)) throw error;
    if (options.subresource && (await api.get(referenceTo(object), options))) throw error;
    return undefined;
  }
}
