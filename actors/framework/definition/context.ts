// What handlers are given (R6).
import type { PatchOperation } from '../../../protocols/json/diff.js';
import type { JsonObject } from '../../../protocols/json/value.js';
import type {
  CallOptions,
  CreateOptions,
  DeleteOptions,
  KubernetesApi,
  Scope,
  WriteOptions,
} from '../../../protocols/kubernetes/api.js';
import type { Draft, KubernetesObject, ObjectReference } from '../../../protocols/kubernetes/object.js';
import type { Clock } from '../../../protocols/runtime/clock.js';
import type { LogFields, Logger } from '../../../protocols/runtime/log.js';
import type { Metrics } from '../../../protocols/runtime/metrics.js';
import type { ObjectEvent } from '../../kernel/events.js';
import type { Difference, Essence } from '../object/essence.js';
import type { Selector } from '../object/filters.js';
import type { KindOf } from '../object/kinds.js';
import type { Patch } from '../object/object-patch.js';
import type { Child } from '../object/ownership.js';
import type { RetryOptions } from './outcome.js';

/** The cached objects of a watched kind. A miss is not proof of absence: use `read` before acting on one. */
export interface Cache<D extends KubernetesObject> {
  readonly get: (name: string, namespace?: string) => Readonly<D> | undefined;
  readonly list: () => Readonly<D>[];
  /** This and the next three are requests, as those of `api` are, whose answers the cache shows at once. */
  readonly read: (name: string, namespace?: string, options?: CallOptions) => Promise<Readonly<D> | undefined>;
  readonly create: (draft: Draft<D>, options?: CallOptions) => Promise<Readonly<D>>;
  /** Writes the difference, unless the object has changed meanwhile. Undefined if it has gone. */
  readonly update: (object: Readonly<D>, next: D, options?: CallOptions) => Promise<Readonly<D> | undefined>;
  /** Deletes that object and no namesake. */
  readonly delete: (object: Readonly<D>, options?: DeleteOptions) => Promise<void>;
}

/** A line is a message, with or without fields before it. */
export interface LogMethod {
  (message: string): void;
  (fields: LogFields, message: string): void;
}

export interface ContextLogger extends Logger {
  readonly debug: LogMethod;
  readonly info: LogMethod;
  readonly warn: LogMethod;
  readonly error: LogMethod;
  child(fields: LogFields): ContextLogger;
}

/** The API client. A kind from `defineKind`, given whole or spread into a reference, types the answer. */
export interface Api extends KubernetesApi {
  get<T extends KubernetesObject>(
    reference: ObjectReference & KindOf<T>,
    options?: CallOptions,
  ): Promise<T | undefined>;
  get<T extends KubernetesObject>(kind: KindOf<T>, name: string, namespace?: string): Promise<T | undefined>;
  list<T extends KubernetesObject>(kind: KindOf<T>, scope?: Scope, options?: CallOptions): Promise<T[]>;
  create<T extends KubernetesObject>(object: Draft<T> & KindOf<T>, options?: CreateOptions<T>): Promise<T>;
  patch<T extends KubernetesObject>(
    reference: ObjectReference & KindOf<T>,
    patch: JsonObject | readonly PatchOperation[],
    options?: WriteOptions,
  ): Promise<T>;
}

/** Made by `operator.index`, and read with `find`. */
export interface Index<D extends KubernetesObject> {
  readonly kind: KindOf<D>;
  readonly selector?: Selector;
  keysOf(object: Readonly<D>): string | readonly string[] | undefined;
}

/** What every function of an operator is given. */
export interface OperatorContext {
  readonly log: ContextLogger;
  readonly api: Api;
  /** The system's time, or the harness's. */
  readonly clock: Clock;
  /** Served on /metrics. Declaring a counter or histogram again gives the same one. */
  readonly metrics: Metrics;
  /** The cached objects that have that key in the index. */
  readonly find: <D extends KubernetesObject>(index: Index<D>, key: string) => Readonly<D>[];
  /** Aborts when the kernel will wait no longer. */
  readonly signal: AbortSignal;
}

export interface ObjectContext<T extends KubernetesObject, Memo> extends OperatorContext {
  /** Frozen. Change the object through the patch. */
  readonly body: Readonly<T>;
  readonly name: string;
  readonly namespace: string | undefined;
  /** Shared by the object's handlers, and lost on restart and handover. */
  readonly memo: Memo;
  /** A draft for `api.create` that this object controls, with its name and namespace unless others are given. */
  readonly adopt: <D extends KubernetesObject>(kind: KindOf<D>, child: NoInfer<Child<D>>) => Draft<D> & KindOf<D>;
  /** Posts a Kubernetes event about the object, in the background. */
  readonly post: (event: ObjectEvent) => void;
  /** Of a kind that the controller has declared with `watch`. */
  readonly cache: <D extends KubernetesObject>(kind: KindOf<D>) => Cache<D>;
}

export interface CycleContext<T extends KubernetesObject, Memo> extends ObjectContext<T, Memo> {
  readonly patch: Patch<T>;
  /** Asks for another cycle after that time, or after a growing backoff. It repeats no finished handler. */
  readonly requeue: (afterMs?: number) => void;
}

export interface EventContext<T extends KubernetesObject, Memo> extends CycleContext<T, Memo> {
  /** Undefined for an object that was listed or taken over. */
  readonly type: 'ADDED' | 'MODIFIED' | 'DELETED' | undefined;
}

export interface Attempt {
  /** Earlier attempts. */
  readonly retries: number;
  /** When the first attempt began. */
  readonly started: Date;
}

export interface ChangeContext<T extends KubernetesObject, Memo, Before = Essence<T> | undefined, After = Essence<T>>
  extends CycleContext<T, Memo>, Attempt {
  readonly cause: Cause;
  /** The essence that this handler last finished on; for a field handler, that field of it. */
  readonly before: Before;
  readonly after: After;
  readonly diff: readonly Difference[];
  /**
   * Runs steps that each keep their own progress. While one awaits a retry, this throws so that the handler is called
   * again later; do not catch that. It resolves once all have succeeded, and a permanent failure is the handler's too.
   */
  readonly subhandlers: (
    steps: Readonly<Record<string, Handler<ChangeContext<T, Memo, Before, After>, unknown>>>,
    options?: RetryOptions,
  ) => Promise<void>;
}

export type StopReason = 'deletion' | 'gone' | 'mismatch' | 'pause' | 'handover' | 'shutdown';

/** For timers and daemons. Read `context.body` each time for the newest body: destructuring keeps an old one. */
export interface TaskContext<T extends KubernetesObject, Memo> extends ObjectContext<T, Memo>, Attempt {
  /** Written when the run ends, or on `flush`. */
  readonly patch: Patch<T>;
  readonly flush: () => Promise<void>;
  /** Aborts when the task is asked to stop. Its `reason` is a StopReason. */
  readonly stopped: AbortSignal;
  /** Resolves with true after that time, or with false as soon as the task is asked to stop. */
  readonly sleep: (ms: number) => Promise<boolean>;
}

/** What a handler may return: the value of `status.<its id>`, or nothing. */
export type Result<T extends KubernetesObject, Id extends string> = unknown extends T['status']
  ? unknown
  : Id extends keyof NonNullable<T['status']>
    ? NonNullable<T['status']>[Id] | void
    : void;

export type Handler<Context, R = void> = (context: Context) => R | Promise<R>;

export type Cause = 'free' | 'delete' | 'create' | 'resume' | 'no-op' | 'update';
