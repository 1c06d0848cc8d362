// Runs the change handlers that a plan calls for, with their sub-handlers, and keeps their progress (R20 to R25).
import { frozen, normalise } from '../../../protocols/json/value.js';
import { aborted } from '../../../protocols/kubernetes/errors.js';
import type { KubernetesObject } from '../../../protocols/kubernetes/object.js';
import { cutMiddle } from '../../../protocols/runtime/text.js';
import type { Cycle } from '../cycle.js';
import { checkOptions } from '../definition/builder.js';
import type { ChangeContext, Handler } from '../definition/context.js';
import {
  exhausted,
  outcomeOfError,
  PermanentError,
  TemporaryError,
  type Outcome,
  type RetryOptions,
} from '../definition/outcome.js';
import { withField } from '../object/fields.js';
import { instantOf, type Progress } from '../object/records.js';
import { isFinished, sightOf, type Job, type Plan } from './plan.js';

const MAX_MESSAGE_BYTES = 512;
/** With a message each, that many records still fit in an object's annotations. */
const MAX_SUBHANDLERS = 200;

export interface Handled {
  /** Whether every handler of the cause has finished. */
  readonly isDone: boolean;
  readonly progress: ReadonlyMap<string, Progress>;
  /** The resume handlers that finished in this cycle. */
  readonly resumed: readonly string[];
}

type Context<T extends KubernetesObject, Memo> = ChangeContext<T, Memo, unknown, unknown>;

/** A handler or a sub-handler. */
interface Step<T extends KubernetesObject, Memo> {
  readonly id: string;
  readonly on: string;
  readonly options: RetryOptions;
  readonly run: Handler<Context<T, Memo>, unknown>;
}

/** Unwinds a handler whose sub-handlers have not all finished. It is no failure, and uses up no attempt. */
class Unfinished extends TemporaryError {}

export class HandlerRun<T extends KubernetesObject, Memo> {
  readonly #progress: Map<string, Progress>;

  constructor(
    readonly cycle: Cycle<T, Memo>,
    readonly plan: Plan<T, Memo>,
  ) {
    this.#progress = new Map(plan.progress);
  }

  async run(): Promise<Handled> {
    const { cycle, plan } = this;
    const { turn, clock } = cycle;
    const open = new Set(plan.jobs);
    const due = plan.jobs
      .filter(({ handler }) => this.#dueAt(handler) <= clock.now())
      .map((job) => ({ id: job.handler.id, retries: this.#pendingOf(job.handler)?.retries ?? 0, job }));
    const chosen = due.length > 0 ? cycle.definition.order(due) : [];
    if (due.length > 0 && chosen.length === 0) throw new RangeError('The order chose none of the due handlers');

    for (const { id, job } of chosen) {
      if (!turn.isOwned) break;
      const outcome = await this.#attempt(job.handler, job);
      if (outcome.is !== 'retry') open.delete(job);
      if (outcome.is === 'success' && outcome.result !== undefined)
        cycle.patch.add((body) => withField(body, ['status', id], outcome.result));
    }

    for (const { handler } of open) turn.wakeAt(Math.max(this.#dueAt(handler), clock.now()));
    const resumed = plan.jobs.filter((job) => job.handler.on === 'resume' && !open.has(job));
    return { isDone: open.size === 0, progress: this.#progress, resumed: resumed.map(({ handler }) => handler.id) };
  }

  #pendingOf({ id, on }: Step<T, Memo>): Progress | undefined {
    const record = this.#progress.get(id);
    return record?.purpose === on && !isFinished(record) ? record : undefined;
  }

  #dueAt(step: Step<T, Memo>): number {
    return instantOf(this.#pendingOf(step)?.delayed) ?? -Infinity;
  }

  /** The ids of the records of its sub-handlers. A handler of the controller may have a slash in its id too. */
  #idsUnder(id: string): string[] {
    const isHandler = (key: string): boolean => this.cycle.definition.changeHandlers.some((one) => one.id === key);
    return [...this.#progress.keys()].filter((key) => key.startsWith(`${id}/`) && !isHandler(key));
  }

  async #attempt(step: Step<T, Memo>, job: Job<T, Memo>): Promise<Outcome> {
    const { clock, reports } = this.cycle;
    const pending = this.#pendingOf(step);
    const [retries, started] = [pending?.retries ?? 0, instantOf(pending?.started) ?? clock.now()];
    const outcome = await this.#call(step, job, retries, started);
    const waits = outcome.error instanceof Unfinished;
    if (!waits) reports.outcome(step.id, outcome);
    if (outcome.is !== 'retry') for (const id of this.#idsUnder(step.id)) this.#progress.delete(id);
    const { ahead } = this.#progress.get(step.id) ?? {};
    const sight: Pick<Progress, 'saw' | 'ahead'> =
      outcome.is === 'retry' ? { ahead } : sightOf(step, this.plan.base, this.plan.essence);
    this.#progress.set(step.id, {
      purpose: step.on,
      started: new Date(started).toISOString(),
      retries: waits ? retries : retries + 1,
      success: outcome.is === 'success',
      failure: outcome.is === 'failure',
      message: outcome.is === 'success' ? undefined : cutMiddle(outcome.message, MAX_MESSAGE_BYTES),
      ...(outcome.is === 'retry'
        ? { delayed: new Date(clock.now() + outcome.delayMs).toISOString() }
        : { stopped: new Date(clock.now()).toISOString() }),
      ...(step === job.handler ? sight : { saw: sight.saw }),
    });
    return outcome;
  }

  async #call(step: Step<T, Memo>, job: Job<T, Memo>, retries: number, started: number): Promise<Outcome> {
    const { clock, turn } = this.cycle;
    const limit = retries > 0 && exhausted(step.options, { attempts: retries, elapsedMs: clock.now() - started });
    if (limit) return { is: 'failure', message: limit };
    const { handler, ...change } = job;
    const context: Context<T, Memo> = {
      ...this.cycle.context,
      ...frozen(change),
      ...{ cause: this.plan.cause, retries, started: new Date(started) },
      subhandlers: (steps, options = {}) =>
        this.#runSubhandlers(
          Object.entries(steps).map(([name, run]) => ({ id: `${step.id}/${name}`, on: step.on, options, run })),
          job,
        ),
    };
    try {
      const result = await this.cycle.attend(`Handler '${step.id}'`, () => step.run(context));
      return { is: 'success', result: normalise(result) };
    } catch (error) {
      if (turn.signal.aborted) throw aborted('The handler outstayed a handover or shutdown');
      if (error instanceof Unfinished) return { is: 'retry', message: error.message, delayMs: error.delayMs, error };
      return outcomeOfError(error, step.options, { attempts: retries + 1, elapsedMs: clock.now() - started });
    }
  }

  async #runSubhandlers(steps: readonly Step<T, Memo>[], job: Job<T, Memo>): Promise<void> {
    const { clock, turn } = this.cycle;
    if (new Set([...this.#idsUnder(job.handler.id), ...steps.map(({ id }) => id)]).size > MAX_SUBHANDLERS)
      throw new PermanentError(`a handler may have at most ${MAX_SUBHANDLERS} sub-handlers`);
    for (const step of steps) checkOptions(`Handler '${step.id}'`, step.run, step.options);
    const { saw } = sightOf(job.handler, this.plan.base, this.plan.essence);
    // One that finished on an older essence runs again (R18). kopf does not say what its sub-handlers saw.
    const isOpen = ({ id, on }: Step<T, Memo>): boolean => {
      const record = this.#progress.get(id);
      return record?.purpose !== on || !isFinished(record) || (record.saw ?? saw) !== saw;
    };
    for (const step of steps) {
      if (turn.isOwned && isOpen(step) && this.#dueAt(step) <= clock.now()) await this.#attempt(step, job);
    }
    const names = (some: readonly Step<T, Memo>[]): string => some.map(({ id }) => `'${id}'`).join(', ');
    const open = steps.filter(isOpen);
    const delayMs = Math.min(...open.map((step) => this.#dueAt(step))) - clock.now();
    if (open.length > 0) throw new Unfinished(`waiting for ${names(open)}`, { delayMs });
    const failed = steps.filter(({ id }) => this.#progress.get(id)!.failure);
    if (failed.length > 0) throw new PermanentError(`${names(failed)} failed`);
  }
}
