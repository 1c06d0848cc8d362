// One object's actor. Its reconciles and the messages sent to it go through one mailbox, so they never overlap (R2).
// A wake-up only says "look again": however many arrive, at most one is pending (R4).
import { isConflict, isStale } from '../../protocols/kubernetes/errors.js';
import { nameOf, type KubernetesObject } from '../../protocols/kubernetes/object.js';
import { Refusal, type LocalMessage } from '../../protocols/messages/message.js';
import { backoffMs } from '../../protocols/runtime/backoff.js';
import type { Clock, Timer } from '../../protocols/runtime/clock.js';
import { PRIORITIES, type Lane, type Limiter, type Priority, type Ticket } from '../../protocols/runtime/limiter.js';
import { messageOf } from '../../protocols/runtime/log.js';
import type { Runtime } from '../../protocols/runtime/runtime.js';
import type { Beats } from './beats.js';
import type { Cached } from './cached.js';
import type { ConflictBackoff } from './conflict-backoff.js';
import type { ControllerOptions, Receiver } from './controller-options.js';
import { awaitsTheUnwatched, isCrash, isRefusal, loggable, reasonOf, TerminalError } from './errors.js';
import type { ActorSystem, Mailbox, ReplyTo } from './mailbox.js';
import type { Store } from './store.js';
import { Turn, type TurnHost, type TurnOwner } from './turn.js';

export interface ActorHost<T extends KubernetesObject, Digest, Memory> extends TurnHost<T> {
  readonly store: Store<T, Digest>;
  readonly options: ControllerOptions<T, Digest, Memory>;
  readonly system: ActorSystem;
  readonly limiter: Limiter;
  /** Absent if there are no periodic reconciles. */
  readonly beats?: Beats;
  owns(cached: Cached<T, Digest>): boolean;
  priorityOf(cached: Cached<T, Digest>): Priority;
  reconcileEnded(outcome: 'success' | 'conflict' | 'error'): void;
}

interface Message {
  readonly type: LocalMessage<unknown, unknown>;
  body: unknown;
  /** Absent if nobody waits for the answer. */
  readonly replyTo?: ReplyTo<unknown>;
}

const RECONCILE = 'reconcile';
const ENDING = 'the end of';
/** For messages that are answered. Of any other type, and of reconciles, at most one waits. */
const MAILBOX_CAPACITY = 64;
const UNWATCHED_RETRY_MS = 30_000;
const CONFLICTS_BEFORE_PAUSE = 3;

export class ObjectActor<T extends KubernetesObject, Digest, Memory> implements TurnOwner<Memory> {
  readonly key: string;
  readonly memory: Memory;
  /** The newest version; the controller keeps it current. */
  cached: Cached<T, Digest>;
  /** Whether the last reconcile failed because a message got no answer. */
  wasRefused = false;
  topics: string[] = [];
  warned?: ReadonlySet<string>;
  futile?: TurnOwner<Memory>['futile'];
  /** Only once someone else has written its status. */
  conflictBackoff?: ConflictBackoff;
  readonly #host: ActorHost<T, Digest, Memory>;
  readonly #mailbox: Mailbox<Message | typeof RECONCILE>;
  /** The messages in the mailbox that later ones merge into. */
  #mergeable?: Message[];
  #askers = 0;
  #state: 'live' | 'gone' | 'retired' = 'live';
  /** Set while a reconcile is wanted and has not begun. */
  #due?: Priority;
  #ticket?: Ticket;
  #isQueuedAsEnding?: boolean;
  #reconciling: 'none' | 'queued' | 'admitted' = 'none';
  #turn?: Turn<T, Memory>;
  #timer?: Timer;
  #pause?: Timer;
  #failures = 0;
  #conflicts = 0;
  #finished?: () => void;

  constructor(host: ActorHost<T, Digest, Memory>, cached: Cached<T, Digest>) {
    this.#host = host;
    this.key = cached.key;
    this.cached = cached;
    this.memory = host.options.memory?.(cached) as Memory;
    this.#mailbox = host.system.spawn(Infinity, (message) =>
      message === RECONCILE ? this.#runReconcile() : this.#receive(message),
    );
  }

  get isOwned(): boolean {
    return this.#state !== 'retired' && this.#host.owns(this.cached);
  }

  get isBackingOff(): boolean {
    return this.#failures > 0;
  }

  get depth(): number {
    return this.#mailbox.depth + (this.#reconciling === 'queued' ? 1 : 0);
  }

  wake(priority = this.#host.priorityOf(this.cached)): void {
    if (this.#state === 'retired') return;
    const isSooner = !this.#due || PRIORITIES.indexOf(priority) < PRIORITIES.indexOf(this.#due);
    if (isSooner) this.#due = priority;
    else if (this.#isQueuedAsEnding || !this.#host.options.isEnding?.(this.cached)) return;
    if (this.#reconciling !== 'admitted') this.#enqueue(this.#due!);
  }

  /** Unless such a wake-up is pending already. */
  wakeAfter(ms: number, priority?: Priority): void {
    this.#pause ??= this.#host.runtime.clock.after(ms, () => {
      this.#pause = undefined;
      this.wake(priority);
    });
  }

  /** Messages go ahead of reconciles that have not been admitted yet. */
  async ask(message: Message): Promise<unknown> {
    if (this.#receiverOf(message).merge) return this.tell(message);
    if (this.#askers >= MAILBOX_CAPACITY) throw new Refusal('busy', `The mailbox of ${this.key} is full`);
    return new Promise((resolve, reject) => {
      if (!this.#mailbox.send({ ...message, replyTo: { resolve, reject } })) return reject(this.#notHere());
      this.#askers++;
      this.#turn?.boost.turnOn();
    });
  }

  tell({ type, body }: Message): void {
    const message = { type, body };
    const waiting = this.#mergeable?.find((one) => one.type === type);
    if (waiting) waiting.body = this.#receiverOf(message).merge!(waiting.body, body);
    else if (this.#mailbox.send(message)) (this.#mergeable ??= []).push(message);
  }

  /** The object no longer exists. Calls back when the gone hook, if there is one, has succeeded. */
  finish(finished: () => void): void {
    this.#state = 'gone';
    this.#finished = finished;
    if (this.#host.options.gone) this.wake('normal');
    else finished();
  }

  /** With a selector, an object that went can come back under the same uid (R67). */
  revive(): void {
    if (this.#state === 'gone') this.#state = 'live';
  }

  /** Takes no more work, and resolves when the running turn is over. After the grace time its requests are aborted. */
  async retire(graceMs: number): Promise<void> {
    this.#state = 'retired';
    this.#timer?.cancel();
    this.#pause?.cancel();
    if (this.#reconciling === 'queued') this.#ticket?.release();
    const deadline = this.#turn && this.#host.runtime.clock.after(graceMs, () => this.#turn?.abort());
    await this.#mailbox.close();
    deadline?.cancel();
    await this.#host.options.released?.(this.memory, this.cached);
  }

  #enqueue(priority: Priority): void {
    this.#ticket?.release();
    this.#reconciling = 'queued';
    const lane = this.#lane(priority);
    this.#isQueuedAsEnding = lane.group?.startsWith(ENDING);
    this.#ticket = this.#host.limiter.enter(lane, () => {
      this.#reconciling = 'admitted';
      this.#mailbox.send(RECONCILE);
    });
  }

  #lane(priority: Priority): Lane {
    const { flow, belongsTo, isEnding } = this.#host.options;
    const lane = {
      priority,
      flow: flow?.(this.cached) ?? nameOf(this.key).namespace ?? '',
      ...belongsTo?.(this.cached),
    };
    return isEnding?.(this.cached) ? { ...lane, group: `${ENDING} ${lane.group}` } : lane;
  }

  #begin(priority: Priority): Turn<T, Memory> {
    const turn = (this.#turn = new Turn(this.#host, this, this.cached.object, this.#lane(priority)));
    if (this.#askers > 0) turn.boost.turnOn();
    return turn;
  }

  #notHere(): Refusal {
    return new Refusal('not-here', `${this.key} has moved or gone`);
  }

  #receiverOf({ type }: Message): Receiver<T, Memory> {
    return this.#host.options.receives!.find((receiver) => receiver.type === type)!;
  }

  async #receive(message: Message): Promise<void> {
    const { replyTo } = message;
    if (replyTo) this.#askers--;
    else this.#mergeable!.shift();
    await this.#handle(message).then(replyTo?.resolve, (error: unknown) => {
      if (replyTo) replyTo.reject(error);
      else if (!(error instanceof Refusal)) throw error;
    });
  }

  /** After a conflict it reads the object again, and decides again (R32). */
  async #handle(message: Message): Promise<unknown> {
    for (let conflicts = 0; this.#isActive; conflicts++) {
      const turn = this.#begin('urgent');
      try {
        const reply = await this.#receiverOf(message).handle(turn, message.body);
        if (turn.wantsReconcile) this.wake();
        return reply;
      } catch (error) {
        if (isStale(error) && !this.#isActive) break;
        if (!isConflict(error) || conflicts >= CONFLICTS_BEFORE_PAUSE) throw error;
        await this.#refresh(turn, undefined);
      } finally {
        this.#turn = undefined;
      }
    }
    throw this.#notHere();
  }

  get #isActive(): boolean {
    return this.#state === 'live' && this.isOwned;
  }

  /** Reads the object live, unless the watch has already brought something newer than the turn had. */
  async #refresh(turn: Turn<T, Memory>, author: unknown): Promise<void> {
    if (this.cached.version !== turn.object.metadata.resourceVersion) return;
    await this.#host.store.read(turn.object.metadata, { ...turn.call, author }).catch(() => undefined);
  }

  async #runReconcile(): Promise<void> {
    // What has been told since is news that this reconcile should have.
    if (this.#mergeable?.length && this.#mailbox.send(RECONCILE)) return;
    const priority = this.#due ?? 'normal';
    this.#due = undefined;
    this.#timer?.cancel();
    try {
      if (this.isOwned) await this.#reconcile(this.#begin(priority), priority);
    } finally {
      this.#turn = undefined;
      this.#ticket?.release();
      this.#ticket = undefined;
      this.#reconciling = 'none';
      if (this.#due && this.#state !== 'retired') this.#enqueue(this.#due);
    }
  }

  async #reconcile(turn: Turn<T, Memory>, priority: Priority): Promise<void> {
    const { options } = this.#host;
    const wasGone = this.#state === 'gone';
    this.wasRefused = false;
    this.topics = [];
    try {
      const { requeueAfterMs = Infinity, failure } =
        (await (wasGone ? options.gone?.(turn) : options.reconcile(turn))) ?? {};
      turn.wakeIn(requeueAfterMs);
      if (failure) this.#failed(turn, failure, failure.canRetry);
      else {
        this.#failures = this.#conflicts = 0;
        this.warned = turn.warnings;
        this.#host.reconcileEnded('success');
        if (wasGone && this.#state === 'gone') return this.#finished?.();
      }
    } catch (error) {
      const isOver = !wasGone && !this.#isActive;
      if (isConflict(error) && !isOver) await this.#decideAgain(turn);
      else if (!(isStale(error) && isOver)) this.#failed(turn, error, !(error instanceof TerminalError));
    }
    this.#arm(turn, priority);
  }

  /** A conflict is ordinary: no warning and no long wait (R69). */
  async #decideAgain(turn: Turn<T, Memory>): Promise<void> {
    const { runtime } = this.#host;
    this.#host.reconcileEnded('conflict');
    if (turn.warnings) this.warned = new Set([...(this.warned ?? []), ...turn.warnings]);
    await this.#refresh(turn, this);
    const excess = ++this.#conflicts - CONFLICTS_BEFORE_PAUSE;
    turn.wakeIn(excess > 0 ? backoffMs(excess, runtime.random, { unitMs: 20, maxMs: 5000 }) : 0);
  }

  #failed(turn: Turn<T, Memory>, error: unknown, canRetry: boolean): void {
    if (this.#state === 'retired') return;
    this.#host.reconcileEnded('error');
    this.wasRefused = isRefusal(error);
    if (this.#state === 'gone') turn.log.warn({ err: loggable(error) }, `The gone hook failed: ${messageOf(error)}`);
    else turn.warn(reasonOf(error), this.#host.options.describe?.(error) ?? messageOf(error));
    if (isCrash(error)) turn.log.error({ err: loggable(error) }, 'A reconcile crashed');
    this.warned = turn.warnings;
    if (!canRetry) {
      this.#failures = 0;
      return this.#state === 'gone' ? this.#finished?.() : undefined;
    }
    const maxMs = awaitsTheUnwatched(error) ? UNWATCHED_RETRY_MS : undefined;
    turn.wakeIn(backoffMs(++this.#failures, this.#host.runtime.random, { maxMs }));
  }

  /** Sleeps until the time that the reconcile asked for, or the next periodic one if that is sooner. */
  #arm({ wakesAt, isAtRest, warnings, object }: Turn<T, Memory>, priority: Priority): void {
    const { runtime, beats } = this.#host;
    const periodic = beats ? untilResync(beats.intervalMs, runtime) : Infinity;
    const asked = wakesAt - runtime.clock.monotonic();
    if (this.#state === 'retired' || Math.min(asked, periodic) === Infinity) return;
    if (asked <= periodic)
      return this.#sleep(asked, priority === 'urgent' && this.#failures === 0 ? 'urgent' : 'normal');
    if (!isAtRest || warnings) return void (this.#timer = runtime.clock.after(periodic, () => this.#resync(wakesAt)));
    const rest = { isAtRest, object, wakesAt, offsetMs: clockOffsetMs(runtime.clock), left: CHECKS_PER_RECONCILE };
    this.#timer = beats!.repeat(periodic, () => this.#check(rest));
  }

  #sleep(ms: number, priority: Priority): void {
    this.#timer?.cancel();
    if (ms <= 0) this.wake(priority);
    else this.#timer = this.#host.runtime.clock.after(ms, () => this.wake(priority));
  }

  /** A periodic reconcile may queue for long, and the time that was asked for still holds meanwhile. */
  #resync(wakesAt: number): void {
    this.#sleep(0, 'background');
    if (this.#reconciling === 'queued' && wakesAt < Infinity)
      this.#sleep(wakesAt - this.#host.runtime.clock.monotonic(), 'normal');
  }

  #check(rest: Rest<T>): void {
    if (!this.#staysAtRest(rest)) return this.#resync(rest.wakesAt);
    this.#host.reconcileEnded('success');
    const asked = rest.wakesAt - this.#host.runtime.clock.monotonic();
    if (asked <= this.#host.beats!.intervalMs) this.#sleep(asked, 'normal');
  }

  #staysAtRest(rest: Rest<T>): boolean {
    // Deadlines are kept on the monotonic clock, so they are worked out again if the wall clock has been set.
    const hasClockMoved = Math.abs(clockOffsetMs(this.#host.runtime.clock) - rest.offsetMs) > CLOCK_TOLERANCE_MS;
    if (rest.left-- <= 0 || hasClockMoved || !this.#isActive || this.cached.object !== rest.object) return false;
    try {
      return rest.isAtRest();
    } catch {
      // The reconcile will meet the same error, and report it.
      return false;
    }
  }
}

/** What a reconcile that had nothing to do leaves in place of the periodic ones (O11). */
interface Rest<T> {
  readonly isAtRest: () => boolean;
  readonly object: T;
  readonly wakesAt: number;
  readonly offsetMs: number;
  left: number;
}

/** After this many checks there is a reconcile in any case, for whatever a check does not know of. */
export const CHECKS_PER_RECONCILE = 19;
const CLOCK_TOLERANCE_MS = 1000;

const clockOffsetMs = (clock: Clock): number => clock.now() - clock.monotonic();

const LONGEST_BEAT_MS = 250;

/**
 * Between 85% and all of the interval. Jitter spreads out objects that were all taken on at once. The result then
 * falls on a common beat, because a reconcile that runs alone finds the processor's caches cold and costs twice as much.
 */
export function untilResync(intervalMs: number, { clock, random }: Pick<Runtime, 'clock' | 'random'>): number {
  const jittered = intervalMs * (1 - random.fraction() / 10);
  return jittered - ((clock.monotonic() + jittered) % Math.min(LONGEST_BEAT_MS, intervalMs / 20));
}
