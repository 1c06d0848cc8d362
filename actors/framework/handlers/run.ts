// Runs the change handlers that a plan calls for, and puts their progress in the cycle's patch (R20 to R25).
import { frozen, normalise } from '../../../protocols/json/value.js';
import { aborted } from '../../../protocols/kubernetes/errors.js';
import type { KubernetesObject } from '../../../protocols/kubernetes/object.js';
import { cutMiddle } from '../../../protocols/runtime/text.js';
import type { Cycle } from '../cycle.js';
import { exhausted, outcomeOfError, type Outcome } from '../definition/outcome.js';
import { withField } from '../object/fields.js';
import { instantOf, type Progress } from '../object/records.js';
import { isFinished, sightOf, type Job, type Plan } from './plan.js';

const MAX_MESSAGE_BYTES = 512;

export interface Handled {
  /** Whether every handler of the cause has finished. */
  readonly isDone: boolean;
  readonly progress: ReadonlyMap<string, Progress>;
  /** The resume handlers that finished in this cycle. */
  readonly resumed: readonly string[];
}

export async function runHandlers<T extends KubernetesObject, Memo>(
  cycle: Cycle<T, Memo>,
  plan: Plan<T, Memo>,
): Promise<Handled> {
  const { turn, clock } = cycle;
  const progress = new Map(plan.progress);
  const open = new Set(plan.jobs);
  const pendingOf = ({ handler }: Job<T, Memo>): Progress | undefined => {
    const record = progress.get(handler.id);
    return record?.purpose === handler.on && !isFinished(record) ? record : undefined;
  };
  const dueAt = (job: Job<T, Memo>): number => instantOf(pendingOf(job)?.delayed) ?? -Infinity;
  const due = plan.jobs
    .filter((job) => dueAt(job) <= clock.now())
    .map((job) => ({ id: job.handler.id, retries: pendingOf(job)?.retries ?? 0, job }));
  const chosen = due.length > 0 ? cycle.definition.order(due) : [];
  if (due.length > 0 && chosen.length === 0) throw new RangeError('The order chose none of the due handlers');

  for (const { id, retries, job } of chosen) {
    if (!turn.isOwned) break;
    const started = instantOf(pendingOf(job)?.started) ?? clock.now();
    const outcome = await attempt(cycle, plan, job, retries, started);
    cycle.reports.outcome(id, outcome);
    const { ahead } = progress.get(id) ?? {};
    progress.set(id, {
      purpose: job.handler.on,
      started: new Date(started).toISOString(),
      retries: retries + 1,
      success: outcome.is === 'success',
      failure: outcome.is === 'failure',
      message: outcome.is === 'success' ? undefined : cutMiddle(outcome.message, MAX_MESSAGE_BYTES),
      ...(outcome.is === 'retry'
        ? { delayed: new Date(clock.now() + outcome.delayMs).toISOString(), ahead }
        : { stopped: new Date(clock.now()).toISOString(), ...sightOf(job.handler, plan.base, plan.essence) }),
    });
    if (outcome.is !== 'retry') open.delete(job);
    if (outcome.is === 'success' && outcome.result !== undefined)
      cycle.patch.add((body) => withField(body, ['status', id], outcome.result));
  }

  for (const job of open) turn.wakeAt(Math.max(dueAt(job), clock.now()));
  const resumed = plan.jobs.filter((job) => job.handler.on === 'resume' && !open.has(job));
  return { isDone: open.size === 0, progress, resumed: resumed.map(({ handler }) => handler.id) };
}

async function attempt<T extends KubernetesObject, Memo>(
  cycle: Cycle<T, Memo>,
  { cause }: Plan<T, Memo>,
  { handler, ...change }: Job<T, Memo>,
  retries: number,
  started: number,
): Promise<Outcome> {
  const { context, clock } = cycle;
  const limit = retries > 0 && exhausted(handler.options, { attempts: retries, elapsedMs: clock.now() - started });
  if (limit) return { is: 'failure', message: limit };
  try {
    const result = await cycle.attend(`Handler '${handler.id}'`, () =>
      handler.run({ ...context, ...frozen(change), cause, retries, started: new Date(started) }),
    );
    return { is: 'success', result: normalise(result) };
  } catch (error) {
    if (context.signal.aborted) throw aborted('The handler outstayed a handover or shutdown');
    return outcomeOfError(error, handler.options, { attempts: retries + 1, elapsedMs: clock.now() - started });
  }
}
