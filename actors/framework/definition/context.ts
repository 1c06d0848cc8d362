// What handlers are given (R6).
import type { KubernetesApi } from '../../../protocols/kubernetes/api.js';
import type { KubernetesObject } from '../../../protocols/kubernetes/object.js';
import type { LogFields, Logger } from '../../../protocols/runtime/log.js';
import type { ObjectEvent } from '../../kernel/events.js';
import type { Difference, Essence } from '../object/essence.js';
import type { KindOf } from '../object/kinds.js';
import type { Patch } from '../object/object-patch.js';

/** The cached objects of a watched kind. A miss is not proof of absence: use `api.get` before acting on one. */
export interface Cache<D extends KubernetesObject> {
  readonly get: (name: string, namespace?: string) => Readonly<D> | undefined;
  readonly list: () => Readonly<D>[];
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

export interface ObjectContext<T extends KubernetesObject, Memo> {
  /** Frozen. Change the object through the patch. */
  readonly body: Readonly<T>;
  readonly name: string;
  readonly namespace: string | undefined;
  /** Shared by the object's handlers, and lost on restart and handover. */
  readonly memo: Memo;
  readonly log: ContextLogger;
  readonly api: KubernetesApi;
  /** Aborts when the kernel will wait no longer. */
  readonly signal: AbortSignal;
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
