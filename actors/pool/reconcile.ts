// A pool's pass: settle its size, discard what it should not keep, create what is missing, and say how it stands.
import { equal } from '../../protocols/json/value.js';
import { withFinalizer, withoutFinalizer } from '../../protocols/kubernetes/metadata.js';
import { resized, UNUSED, withClaim, withReadyHandle } from '../rules/pool/autoscale.js';
import { Build } from '../rules/pool/build.js';
import { contradictionsOf } from '../rules/pool/limits.js';
import { blueprintOf } from '../rules/pool/member.js';
import { statusOf, statusPeriodMs } from '../rules/pool/status.js';
import { targetOf, timetableOf, type Target } from '../rules/pool/target.js';
import { readinessTimeoutMs } from '../rules/pool/timeouts.js';
import { attempt, failOn, Problem, problemOf } from '../rules/problems.js';
import { isCountCertain, settledRecord } from './cap.js';
import type { Round } from './context.js';
import { discard, discardOutdated, discardOverdue, discardSurplus, discardUnhealthy } from './discard.js';
import { fill } from './fill.js';

const RESIZE_PERIOD_MS = 60_000;

export async function manage(round: Round): Promise<void> {
  const { installation, turn } = round;
  await turn.write(withFinalizer(turn.object, installation.finalizer));
  const { spec } = turn.object;
  turn.memory.providers = [];
  if (spec.maxTotal === undefined) turn.memory.serial = undefined;
  const problems = contradictionsOf(spec).map(({ message }) => new Problem('InvalidSpec', message));
  const blueprint = attempt(problems, () => blueprintOf(installation.context(turn.memory), turn.object));
  const timeoutMs = attempt(problems, () => readinessTimeoutMs(spec));
  const target = settleTarget(round, problems);
  round.minimum = target.size;
  settleBuild(round);
  try {
    await discardUnhealthy(round);
    await discardOverdue(round, timeoutMs);
    await discardSurplus(round);
    if (blueprint) await discardOutdated(round);
    if (blueprint) await fill(round, blueprint);
  } catch (error) {
    problems.push(problemOf(error, 'Filling the pool'));
  }
  await report(round, target, problems);
  failOn(problems);
}

/** PL11. */
export async function cleanUp(round: Round): Promise<void> {
  const { installation, census, turn } = round;
  await census.verify(turn);
  for (const member of round.members) if (!member.isIgnored) await discard(round, member, 'its pool is being deleted');
  await turn.write(withoutFinalizer(turn.object, installation.finalizer));
}

function settleTarget({ installation: { now }, turn, learnt }: Round, problems: Problem[]): Target {
  const { memory } = turn;
  const { spec } = turn.object;
  const known = memory.timetable;
  const stands = known && known.at <= now && now < known.changesAt && equal(known.schedules, spec.schedules);
  const timetable = (memory.timetable = stands ? known : timetableOf(spec, now));
  problems.push(...timetable.problems);
  turn.wakeAt(timetable.changesAt);

  const { autoscale } = spec;
  const news = memory.news.splice(0);
  if (autoscale) {
    const informed = news.reduce(
      (state, item) => ('tookMs' in item ? withReadyHandle(state, item.tookMs) : withClaim(state, autoscale, item)),
      learnt.autoscale ?? UNUSED,
    );
    learnt.autoscale = resized(informed, autoscale, now);
    turn.wakeIn(RESIZE_PERIOD_MS);
  } else learnt.autoscale = undefined;
  return targetOf(spec, timetable, learnt.autoscale);
}

/** Members that Poolboy or a person made have no stamp, and count as built the way things stood when first seen. */
function settleBuild(round: Round): void {
  const { installation, turn, learnt } = round;
  const { memory } = turn;
  const build = Build.current(installation.context(memory), turn.object, memory.build);
  if (build !== memory.build) [memory.build, memory.judged] = [build, undefined];
  const isNeeded = round.members.some(({ isStamped }) => !isStamped);
  learnt.assumedBuild = isNeeded ? (learnt.assumedBuild ?? build.stamp) : undefined;
}

/** The first change is written at once, and those that soon follow share one write. */
async function report(round: Round, target: Target, problems: readonly Problem[]): Promise<void> {
  const { installation, turn, learnt } = round;
  const time = installation.kernel.runtime.clock.monotonic();
  if (time < (turn.memory.statusDueAt ?? time)) return turn.wakeIn(turn.memory.statusDueAt! - time);
  const facts = { situation: round.situation, target, learnt, problems };
  const status = {
    ...statusOf(installation.names, turn.object, facts, installation.now),
    creating: settledRecord(round),
  };
  if (equal(status, turn.object.status)) return;
  const wasCertain = isCountCertain(round);
  await turn.writeStatus(status);
  if (wasCertain && status.creating) turn.memory.serial = status.creating.serial;
  turn.memory.statusDueAt = time + statusPeriodMs(facts.situation.members.length);
}
