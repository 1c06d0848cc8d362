// A pool's reconcile: settle its size, discard what it should not keep, create what is missing, and say how it stands.
import { equal } from '../../protocols/json/value.js';
import { withFinalizer, withoutFinalizer } from '../../protocols/kubernetes/metadata.js';
import type { Result } from '../kernel/controller-options.js';
import { resized, UNUSED, withClaim, withReadyHandle } from '../rules/pool/autoscale.js';
import { Build } from '../rules/pool/build.js';
import { contradictionsOf } from '../rules/pool/limits.js';
import { memberTemplateOf, type MemberTemplate } from '../rules/pool/member.js';
import { pauseOfPool } from '../rules/pool/paused.js';
import { postponed, statusOf, statusPeriodMs } from '../rules/pool/status.js';
import { targetOf, timetableOf, type Target } from '../rules/pool/target.js';
import { readinessTimeoutMs } from '../rules/pool/timeouts.js';
import { attempt, Problem, problemOf, resultOf } from '../rules/problems.js';
import { isCountCertain, settledRecord } from './cap.js';
import type { PoolContext } from './context.js';
import { discard, discardOutdated, discardOverdue, discardSurplus, discardUnhealthy } from './discard.js';
import { fill } from './fill.js';

const RESIZE_PERIOD_MS = 60_000;
/** A timer can fire a little early, and that reconcile must not put off the write that it came for. */
const TIMER_SLACK_MS = 10;

export async function reconcile(pool: PoolContext): Promise<Result> {
  const { replica, turn } = pool;
  await turn.write(withFinalizer(turn.object, replica.finalizer));
  const { spec } = turn.object;
  if (spec.maxTotal === undefined) turn.memory.serial = undefined;
  const problems = contradictionsOf(spec).map(({ message }) => new Problem('InvalidSpec', message));
  const template = attempt(problems, () => memberTemplateOf(replica.context(turn), turn.object));
  const timeoutMs = attempt(problems, () => readinessTimeoutMs(spec));
  const target = settleTarget(pool, problems);
  pool.minimum = target.size;
  settleBuild(pool);
  pool.pause = pauseOfPool(replica.context(turn), turn.object, turn.memory.build!.providers);
  try {
    if (!pool.pause) await adjustMembers(pool, template, timeoutMs);
  } catch (error) {
    problems.push(problemOf(error, 'Filling the pool'));
  }
  await report(pool, target, problems);
  return resultOf(problems);
}

async function adjustMembers(pool: PoolContext, template?: MemberTemplate, timeoutMs?: number): Promise<void> {
  await discardUnhealthy(pool);
  await discardOverdue(pool, timeoutMs);
  if (pool.retryAt > pool.replica.now) pool.turn.wakeAt(pool.retryAt);
  await discardSurplus(pool);
  if (!template) return;
  await discardOutdated(pool);
  await fill(pool, template);
}

/** A deleted pool takes its unbound handles with it, and leaves bound ones to their claims (PL11). */
export async function cleanUp(pool: PoolContext): Promise<void> {
  const { replica, inventory, turn } = pool;
  await inventory.verify(turn);
  for (const member of pool.members) if (!member.isIgnored) await discard(pool, member, 'its pool is being deleted');
  await turn.write(withoutFinalizer(turn.object, replica.finalizer));
}

function settleTarget({ replica: { now }, turn, bookkeeping }: PoolContext, problems: Problem[]): Target {
  const { memory } = turn;
  const { spec } = turn.object;
  const known = memory.timetable;
  const stands = known && known.at <= now && now < known.changesAt && equal(known.schedules, spec.schedules);
  const timetable = (memory.timetable = stands ? known : timetableOf(spec, now));
  problems.push(...timetable.problems);
  turn.wakeAt(timetable.changesAt);

  const { autoscale } = spec;
  const samples = memory.samples.splice(0);
  if (autoscale) {
    const informed = samples.reduce(
      (state, item) => ('tookMs' in item ? withReadyHandle(state, item.tookMs) : withClaim(state, autoscale, item)),
      bookkeeping.autoscale ?? UNUSED,
    );
    bookkeeping.autoscale = resized(informed, autoscale, now);
    turn.wakeIn(RESIZE_PERIOD_MS);
  } else bookkeeping.autoscale = undefined;
  return targetOf(spec, timetable, bookkeeping.autoscale);
}

/** Members that Poolboy or a person made have no build hash, and count as built the way things stood when first seen. */
function settleBuild(pool: PoolContext): void {
  const { replica, turn, bookkeeping } = pool;
  const { memory } = turn;
  const build = Build.current(replica.context(turn), turn.object, memory.build);
  if (build !== memory.build) [memory.build, memory.judged] = [build, undefined];
  const isNeeded = pool.members.some(({ hasBuildHash }) => !hasBuildHash);
  bookkeeping.assumedBuild = isNeeded ? (bookkeeping.assumedBuild ?? build.hash) : undefined;
}

/** The first change is written at once, and those that soon follow share one write. */
async function report(pool: PoolContext, target: Target, problems: readonly Problem[]): Promise<void> {
  const { replica, turn, bookkeeping } = pool;
  const time = replica.kernel.runtime.clock.monotonic();
  const pace = turn.memory.statusPace;
  if (pace && time < pace.dueAt - TIMER_SLACK_MS) {
    turn.memory.statusPace = postponed(pace, turn.object, problems.length > 0 || pool.pause !== undefined, time);
    return turn.wakeIn(turn.memory.statusPace.dueAt - time);
  }
  const facts = { state: pool.state, target, bookkeeping, problems, pause: pool.pause };
  const status = {
    ...statusOf(replica.names, turn.object, facts, replica.now),
    creating: settledRecord(pool),
  };
  if (equal(status, turn.object.status)) return;
  const wasCertain = isCountCertain(pool);
  await turn.writeStatus(status);
  if (wasCertain && status.creating) turn.memory.serial = status.creating.serial;
  turn.memory.statusPace = { writtenAt: time, dueAt: time + statusPeriodMs(facts.state.members.length) };
}
