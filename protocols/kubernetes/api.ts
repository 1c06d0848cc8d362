// What actors may ask of Kubernetes. Bodies are plain JSON, and every failure is an ApiError.
import type { PatchOperation } from '../json/diff.js';
import type { JsonObject } from '../json/value.js';
import type { Lane } from '../runtime/limiter.js';
import type { ApiError } from './errors.js';
import type { FieldManager } from './managed-fields.js';
import type { Draft, Kind, KubernetesObject, ObjectReference } from './object.js';

/** What discovery says of a kind (R73). */
export interface ResourceInfo extends Kind {
  readonly plural: string;
  readonly namespaced: boolean;
  readonly subresources: readonly string[];
}

export interface CallOptions extends Lane {
  /** Once aborted, the call is neither sent nor retried. A request already on the wire runs to its end. */
  readonly signal?: AbortSignal;
  /** Is told each warning that the API server sends with its answer, also with a refusal. */
  readonly onWarning?: (text: string) => void;
}

export interface WriteOptions extends CallOptions {
  readonly subresource?: 'status' | 'scale';
  /** The server admits and validates the write, answers as it would, and stores nothing. */
  readonly dryRun?: boolean;
}

export interface CreateOptions<T extends KubernetesObject> extends Omit<WriteOptions, 'subresource'> {
  /** Brings the object up to date when its request has got a slot, or aborts the call by giving none. It must not throw. */
  readonly atSending?: (draft: Draft<T>) => Draft<T> | undefined;
}

export interface ApplyOptions extends WriteOptions {
  /** `poolkeeper` unless given. */
  readonly fieldManager?: string;
  /** Takes over fields that another manager has set to something else. Without it, that is a Conflict. */
  readonly force?: boolean;
  /** Is told the answer's `managedFields`, which the answer itself lacks. */
  readonly onManagers?: (managers: readonly FieldManager[]) => void;
}

export interface DeleteOptions extends CallOptions {
  readonly uid?: string;
  readonly resourceVersion?: string;
  /** `Background` unless given; always sent (R76). */
  readonly propagationPolicy?: 'Background' | 'Foreground' | 'Orphan';
}

/** Which objects of a kind. No namespace means all. */
export interface Scope {
  readonly namespace?: string;
  readonly labelSelector?: string;
  readonly fieldSelector?: string;
}

export interface ListOptions<T> extends CallOptions {
  /** Applied to each item as it is read, so that the list never holds more than the caller will keep. */
  readonly abridge?: (object: T) => T;
  /** Is given the items a page at a time, and the list itself stays empty. A list that has to start again repeats some. */
  readonly eachPage?: (items: T[]) => void;
  /** Any state from that version on will do, so the server may answer from its cache. */
  readonly notOlderThan?: string;
}

export interface WatchSink<T extends KubernetesObject> {
  /** A list is about to be requested. It will be at least as recent as anything answered before this call. */
  listing(): void;
  /** Nothing is wrong if the kind is not served. */
  readonly mayBeAbsent?: boolean;
  /** Applied to each item of a list as it is read, so that the list never holds more than the sink will keep. */
  readonly abridge?: (object: T) => T;
  /** If given, it takes the items a page at a time, and `listed` gets none. A list that starts again calls `listing`. */
  page?(items: T[]): void;
  /** The whole collection. Comes first, and again whenever the watch cannot be resumed. */
  listed(items: T[]): void;
  changed(type: 'ADDED' | 'MODIFIED' | 'DELETED', object: T): void;
  /** The watch is broken and being retried, or (with undefined) is running again. */
  trouble(error: ApiError | undefined): void;
}

export interface Watch {
  /** False only if it is neither running nor retrying, which is a bug that a restart mends (R61). */
  readonly isAlive: boolean;
  /** Starts it again now, from the last version seen, without waiting for a silence or a backoff to end. */
  reconnect?(): void;
  /** The version that it has reached, once it has listed. */
  readonly version?: string;
  /** Goes on from that version under another label selector. Nothing is said of what the change itself adds or drops. */
  reselect?(labelSelector: string | undefined): void;
  stop(): void;
}

export interface ReachabilitySink {
  /** Asked before each check. */
  isWanted(): boolean;
  /** The API server is out of reach, or (with undefined) within reach again. */
  trouble(why: string | undefined): void;
}

/**
 * Calls are retried by R70 where that is safe: reads, deletes, creates with a name, and guarded writes.
 * A repeated write whose first attempt did land fails with Conflict or AlreadyExists and `mayHaveApplied`.
 */
export interface KubernetesApi {
  resolve(kind: Kind, options?: CallOptions): Promise<ResourceInfo>;
  /** The same kind in another version of its group, the server's preferred one first. Undefined if none serves it. */
  otherVersionOf(kind: Kind, options?: CallOptions): Promise<Kind | undefined>;
  /** Whether the kind's CRD is being deleted, or is gone. The answer is from after this call, and needs no grant. */
  isGoing(kind: Kind, options?: CallOptions): Promise<boolean>;
  /** A live read. Undefined if the object does not exist; a kind that is not served is an error. */
  get<T extends KubernetesObject>(reference: ObjectReference, options?: CallOptions): Promise<T | undefined>;
  /** A live read of all pages. */
  list<T extends KubernetesObject>(kind: Kind, scope?: Scope, options?: ListOptions<T>): Promise<T[]>;
  create<T extends KubernetesObject>(object: Draft<T>, options?: CreateOptions<T>): Promise<T>;
  replace<T extends KubernetesObject>(object: T, options?: WriteOptions): Promise<T>;
  /**
   * An object is sent as a merge patch and a list as a JSON Patch. Either is guarded by setting
   * `metadata.resourceVersion` (in a JSON Patch, with a `replace` operation).
   */
  patch<T extends KubernetesObject>(
    reference: ObjectReference,
    patch: JsonObject | readonly PatchOperation[],
    options?: WriteOptions,
  ): Promise<T>;
  /**
   * Server-side apply, which creates the object if there is none. A `metadata.uid` keeps it from doing so, and a
   * `metadata.resourceVersion` guards an object that exists. A field that the kind lacks is refused as Invalid.
   */
  apply<T extends KubernetesObject>(object: Draft<T>, options?: ApplyOptions): Promise<T>;
  /** The object if it lingers as terminating; undefined if it is gone, or already was. */
  delete<T extends KubernetesObject>(reference: ObjectReference, options?: DeleteOptions): Promise<T | undefined>;
  /** Lists, then watches, until stopped. It never gives up, and never calls the sink before returning. */
  watch<T extends KubernetesObject>(kind: Kind, scope: Scope, sink: WatchSink<T>): Watch;
  /** Checks every few seconds that the server answers, until stopped. When it is back, every watch reconnects. */
  watchReachability?(sink: ReachabilitySink): Watch;
}
