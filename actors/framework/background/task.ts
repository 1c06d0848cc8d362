// One timer or daemon of one object (R39 to R43). It runs beside the object's actor, which only writes its patches.
import { normalise } from '../../../protocols/json/value.js';
import { aborted, isAborted } from '../../../protocols/kubernetes/errors.js';
import type { KubernetesObject } from '../../../protocols/kubernetes/object.js';
import { sleep, type Clock, type Timer } from '../../../protocols/runtime/clock.js';
import { messageOf } from '../../../protocols/runtime/log.js';
import type { ObjectContext, StopReason, TaskContext } from '../definition/context.js';
import type { TaskHandler } from '../definition/definition.js';
import { outcomeOfError, type Outcome, type Spent } from '../definition/outcome.js';
import { withField } from '../object/fields.js';
import { ObjectPatch } from '../object/object-patch.js';
import type { Reports } from '../reports.js';

export interface TaskHost<T extends KubernetesObject, Memo> {
  readonly clock: Clock;
  readonly context: Omit<ObjectContext<T, Memo>, 'body' | 'signal'>;
  readonly reports: Reports;
  newest(): T;
  /** Rejects as aborted if the object has gone or moved. */
  write(patch: ObjectPatch<T>): Promise<void>;
  /** Called once: when the task has ended, or is abandoned. */
  ended(isForGood: boolean): void;
}

const REMINDER_MS = 60_000;

export class Task<T extends KubernetesObject, Memo> {
  /** Resolves when the task has ended or been abandoned. */
  readonly over: Promise<void>;
  readonly #handler: TaskHandler<T, Memo>;
  readonly #host: TaskHost<T, Memo>;
  readonly #stop = new AbortController();
  readonly #abort = new AbortController();
  #markOver?: () => void;
  #stage?: Timer;
  #changedAt: number;
  #changed?: () => void;

  constructor(handler: TaskHandler<T, Memo>, host: TaskHost<T, Memo>) {
    this.#handler = handler;
    this.#host = host;
    this.#changedAt = host.clock.monotonic();
    this.over = new Promise((resolve) => (this.#markOver = resolve));
  }

  start(): void {
    this.#run().then(
      (isForGood) => this.#end(isForGood),
      (error: unknown) => {
        this.#log({ is: 'failure', message: messageOf(error), error });
        this.#end(true);
      },
    );
  }

  essenceChanged(): void {
    this.#changedAt = this.#host.clock.monotonic();
    this.#changed?.();
  }

  stop(reason: StopReason): void {
    if (this.#stop.signal.aborted || !this.#markOver) return;
    const { graceMs = 0, cancelTimeoutMs } = this.#handler.options;
    const { clock, context } = this.#host;
    const remind = (): void => {
      context.log.info({ reason }, `Still waiting for '${this.#handler.id}' to stop`);
      this.#stage = clock.after(REMINDER_MS, remind);
    };
    const cancel = (): void => {
      this.#stage = clock.after(cancelTimeoutMs!, () => this.abandon());
      this.#abort.abort();
    };
    this.#stage = cancelTimeoutMs === undefined ? clock.after(REMINDER_MS, remind) : clock.after(graceMs, cancel);
    this.#stop.abort(reason);
    this.#changed?.();
  }

  abandon(): void {
    if (!this.#markOver) return;
    this.#host.context.log.warn({}, `'${this.#handler.id}' did not stop in time, and is abandoned`);
    this.#end(false);
    this.#abort.abort();
  }

  #end(isForGood: boolean): void {
    if (!this.#markOver) return;
    this.#stage?.cancel();
    this.#markOver();
    this.#markOver = undefined;
    this.#host.ended(isForGood);
  }

  /** Resolves with whether it is never to start again (R41). */
  async #run(): Promise<boolean> {
    const { clock } = this.#host;
    const { schedule, options } = this.#handler;
    const { initialDelayMs = 0 } = options;
    const delayMs = typeof initialDelayMs === 'function' ? initialDelayMs(this.#host.newest()) : initialDelayMs;
    if (delayMs > 0) await this.#sleep(delayMs);
    let gridAt: number | undefined;
    let attempts = 0;
    let started = 0;
    for (;;) {
      if (schedule?.idleMs !== undefined) await this.#untilIdle(schedule.idleMs);
      if (this.#stop.signal.aborted) return false;
      const changedAt = this.#changedAt;
      gridAt ??= clock.monotonic();
      if (attempts === 0) started = clock.now();
      const outcome = await this.#attempt(attempts++, started);
      // Ending because it was asked to is not ending for good, however it ends.
      if (this.#stop.signal.aborted && outcome.is === 'success') return false;
      if (this.#markOver) this.#log(outcome);
      if (this.#stop.signal.aborted) return false;
      if (outcome.is === 'retry') {
        await this.#sleep(outcome.delayMs);
        continue;
      }
      if (outcome.is === 'failure' || !schedule) return true;
      attempts = 0;
      const { intervalMs, sharp } = schedule;
      if (intervalMs === undefined) {
        if (this.#changedAt === changedAt) await new Promise<void>((resolve) => (this.#changed = resolve));
      } else if (sharp) {
        gridAt += intervalMs * Math.max(1, Math.ceil((clock.monotonic() - gridAt) / intervalMs));
        await this.#sleep(gridAt - clock.monotonic());
      } else await this.#sleep(intervalMs);
    }
  }

  async #untilIdle(idleMs: number): Promise<void> {
    const left = (): number => this.#changedAt + idleMs - this.#host.clock.monotonic();
    while (left() > 0 && (await this.#sleep(left())));
  }

  async #attempt(retries: number, started: number): Promise<Outcome> {
    const { id, options, schedule, run } = this.#handler;
    const host = this.#host;
    const patch = new ObjectPatch<T>();
    const flush = async (): Promise<void> => {
      if (!this.#markOver) throw aborted(`'${id}' has been abandoned, and may write no more`);
      if (!patch.isEmpty) await host.write(patch.take());
    };
    const context: TaskContext<T, Memo> = {
      ...host.context,
      get body() {
        return host.newest();
      },
      ...{ patch, flush, retries, started: new Date(started) },
      signal: this.#abort.signal,
      stopped: this.#stop.signal,
      sleep: (ms) => this.#sleep(ms),
    };
    const spent = (): Spent => ({ attempts: retries + 1, elapsedMs: host.clock.now() - started });
    let outcome: Outcome = { is: 'success' };
    try {
      const work = (): unknown => run(context);
      const result = normalise(await (schedule ? host.reports.attend(`Timer '${id}'`, context.signal, work) : work()));
      if (result !== undefined) patch.add((body) => withField(body, ['status', id], result));
    } catch (error) {
      const wasAskedFor = this.#stop.signal.aborted && (isAborted(error) || this.#abort.signal.aborted);
      if (!wasAskedFor) outcome = outcomeOfError(error, options, spent());
    }
    try {
      await flush();
    } catch (error) {
      if (outcome.is === 'success' && !isAborted(error))
        return outcomeOfError(error, { backoffMs: options.backoffMs }, spent());
    }
    return outcome;
  }

  async #sleep(ms: number): Promise<boolean> {
    await sleep(this.#host.clock, ms, this.#stop.signal);
    return !this.#stop.signal.aborted;
  }

  #log(outcome: Outcome): void {
    this.#host.reports.outcome(this.#handler.id, outcome);
  }
}
