// What an `actor.ts` says of its kind of object: what wakes it, which messages it takes, and how it reconciles.
import type { KubernetesObject } from '../../protocols/kubernetes/object.js';
import type { LocalMessage } from '../../protocols/messages/message.js';
import type { Limiter, Priority } from '../../protocols/runtime/limiter.js';
import type { Belonging } from '../../protocols/runtime/shares.js';
import type { Cached } from './cached.js';
import type { Reporter } from './events.js';
import type { Store } from './store.js';
import type { Turn } from './turn.js';
import type { Wake, Watch } from './watch.js';

/** How a reconcile ended. An error that it throws counts as a failure that can be retried. */
export interface Result {
  /** It was put off for that long. A deadline that a step comes across on the way is noted on the turn instead. */
  readonly requeueAfterMs?: number;
  /** Posted as a Warning. If a retry cannot help, it waits for a change or the next periodic reconcile. */
  readonly failure?: Error & { readonly reason: string; readonly canRetry: boolean };
}

export interface Receiver<T extends KubernetesObject, Memory, Body = unknown, Reply = unknown> {
  readonly type: LocalMessage<Body, Reply>;
  /** The key of the object that a message from the replica group is for. Throw a Refusal to refuse it. */
  to?(body: Body): string;
  /** An answer that the stores alone can give, which needs no actor. */
  shortcut?(body: Body): Reply | undefined;
  /** Given if nobody waits for an answer. It merges a message into one that is still in the mailbox. */
  merge?(waiting: Body, next: Body): Body;
  /** Runs as a turn of the actor. After a conflict it runs again. */
  handle(turn: Turn<T, Memory>, body: Body): Reply | Promise<Reply>;
}

export function receive<T extends KubernetesObject, Memory, Body, Reply>(
  type: LocalMessage<Body, Reply>,
  receiver: Omit<Receiver<T, Memory, NoInfer<Body>, NoInfer<Reply>>, 'type'>,
): Receiver<T, Memory> {
  return { type, ...receiver };
}

/** For `merge`, where only the newest message matters. */
export const keepLatest = <Body>(_waiting: Body, next: Body): Body => next;

export interface ControllerOptions<T extends KubernetesObject, Digest, Memory> {
  /** `<lowercase kind>-controller` unless given. */
  readonly name?: string;
  /** Each of its objects that this replica owns gets an actor, which wakes when someone else changes the object. */
  readonly for: Store<T, Digest>;
  /** Watches on what the actors write themselves. An actor's own write does not wake it. */
  readonly owns?: readonly Watch<string>[];
  readonly watches?: readonly Watch<Wake<NoInfer<T>, NoInfer<Digest>>>[];
  readonly receives?: readonly Receiver<T, Memory>[];
  /** Other stores that reconciles read. No reconcile starts before all have loaded (R8). */
  readonly needs?: readonly { readonly loaded: Promise<void> }[];
  /** Objects with one shard key share a replica. By default each object is its own. */
  readonly shardKey?: (cached: Cached<T, Digest>) => string;
  /** Whether the stores hold what that object's actor will read. It starts at a `rebalance` after they do. */
  readonly mayStart?: (cached: Cached<T, Digest>) => boolean;
  /** Only the actor's own turns can reach it. */
  readonly memory?: (cached: Cached<T, Digest>) => Memory;
  readonly reconcile: (turn: Turn<T, Memory>) => Promise<Result | void>;
  /** A last turn on the last body seen. Best effort: a deletion during downtime is never seen (R48). */
  readonly gone?: (turn: Turn<T, Memory>) => Promise<void> | void;
  /** The actor takes no more work. Its last turn may still be running. */
  readonly releasing?: (memory: Memory, cached: Cached<T, Digest>) => void;
  /** The actor has ended, because its object is gone or moved, or the kernel is stopping. */
  readonly released?: (memory: Memory, cached: Cached<T, Digest>) => Promise<void> | void;
  /** The priority of a reconcile that a change to the object, or taking it on, calls for. `normal` unless given. */
  readonly priority?: (cached: Cached<T, Digest>) => Priority;
  /** Flows take turns. The namespace unless given. */
  readonly flow?: (cached: Cached<T, Digest>) => string;
  /** Whose share of the slots its reconciles and requests count against, besides its flow's. */
  readonly belongsTo?: (cached: Cached<T, Digest>) => Omit<Belonging, 'flow'>;
  /** Whether its next reconcile will end it. Such work is a group of its own, so it waits behind no other's backlog. */
  readonly isEnding?: (cached: Cached<T, Digest>) => boolean;
  /** The text of the Warning event for a failed reconcile, where the error's own is not fit for the object's readers. */
  readonly describe?: (error: unknown) => string;
  /** The text of a warning in the log, which has other readers than the object's events. */
  readonly forLog?: (message: string, object: T) => string;
  /** A reconcile at least this often, even when nothing changes. */
  readonly intervalMs?: number;
  /** Reconciles at once. */
  readonly concurrency?: number;
  /** In place of `concurrency`: a bound shared with other controllers, so that priorities hold across them. */
  readonly limiter?: Limiter;
  readonly reporter?: Reporter;
}
