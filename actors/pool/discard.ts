// The reasons for which a pool deletes members.
import { isConflict } from '../../protocols/kubernetes/errors.js';
import { conditionOf } from '../../protocols/kubernetes/conditions.js';
import { deletesSurplus } from '../rules/pool/limits.js';
import type { CachedMember } from './memory.js';
import { replaceable, surplus } from '../rules/pool/plan.js';
import { BATCH, type Round } from './context.js';
import { deadlineOf, standingTimeouts, withTimeout } from '../rules/pool/timeouts.js';

/** The version guards against a member that was bound a moment ago (PL12). The conflict starts a new pass. */
export async function discard(round: Round, { name, cached }: CachedMember, because: string): Promise<void> {
  const { turn } = round;
  const { handles } = round.installation;
  const { metadata } = cached.object;
  turn.assertOwned();
  try {
    await handles.delete(metadata, { ...turn.call, resourceVersion: cached.version });
    turn.log.info({ handle: name }, `Deleted a handle: ${because}`);
  } catch (error) {
    if (isConflict(error)) await handles.read(metadata, turn.call);
    throw error;
  } finally {
    round.recount();
  }
}

/** A scaling whose member has failed or is replaced has one more to make (S4). */
async function discardAndUncount(round: Round, member: CachedMember, because: string): Promise<void> {
  const progress = round.census
    .scalings(round.turn.object)
    .find(({ scaling }) => scaling.metadata.name === member.scaling);
  await discard(round, member, because);
  if (progress) await round.setCount(progress.scaling, Math.max(0, progress.count - 1));
}

/** PL5. */
export async function discardUnhealthy(round: Round): Promise<void> {
  const { turn, installation } = round;
  if (!turn.object.spec.deleteUnhealthyResourceHandles) return;
  const unhealthy = round.members.filter(({ standing, isIgnored }) => standing === false && !isIgnored);
  if (unhealthy.length === 0) return;
  const time = installation.kernel.runtime.clock.monotonic();
  if (time < (turn.memory.discardDueAt ?? time)) return turn.wakeIn(turn.memory.discardDueAt! - time);
  for (const member of unhealthy) {
    await discardAndUncount(round, member, 'it is unhealthy');
    turn.memory.discardDueAt = time + installation.settings.poolsIntervalMs;
  }
}

export async function discardOverdue(round: Round, timeoutMs: number | undefined): Promise<void> {
  const { turn, learnt } = round;
  if (timeoutMs === undefined) return void (learnt.readinessTimeouts = undefined);
  const { now } = round.installation;
  const terms = { timeoutMs, now, revision: `${turn.memory.build?.revision}-${timeoutMs / 1000}` };
  learnt.readinessTimeouts = standingTimeouts(learnt.readinessTimeouts, round.members, terms);
  for (const member of round.members.filter((one) => deadlineOf(one, timeoutMs) <= now).slice(0, BATCH)) {
    const why = conditionOf(member.cached.object.status?.conditions, 'Ready')?.message ?? 'it has no status';
    await discardAndUncount(round, member, 'it missed the readinessTimeout');
    learnt.readinessTimeouts = withTimeout(learnt.readinessTimeouts, member, { ...terms, why });
    turn.post({ type: 'Warning', reason: 'ReadinessTimeout', message: learnt.readinessTimeouts.message });
  }
  turn.wakeAt(round.members.reduce((first, member) => Math.min(first, deadlineOf(member, timeoutMs)), Infinity));
  if (round.situation.isPaused) turn.wakeAt(Date.parse(learnt.readinessTimeouts!.retryAt));
}

/** Claims take members all the while, so each deletion is decided afresh. */
export async function discardSurplus(round: Round): Promise<void> {
  for (let done = 0; done < BATCH; done++) {
    const [member] = surplus(round.situation);
    if (!member) return;
    await discard(round, member, 'the pool has too many');
  }
}

export async function discardOutdated(round: Round): Promise<void> {
  const { learnt } = round;
  for (let done = 0; done < BATCH; done++) {
    const [member] = replaceable(round.situation);
    if (!member) break;
    // A replacement that is there already will do for a scaling too, unless it would be deleted as surplus.
    const isReplaced = (learnt.replacementsDue ?? 0) < 0 && !deletesSurplus(round.turn.object.spec);
    await (isReplaced ? discard : discardAndUncount)(round, member, 'it is outdated');
    learnt.replacementsDue = (learnt.replacementsDue ?? 0) + 1;
  }
  // A replacement that was built ahead is an ordinary member once there is nothing left to replace.
  if ((learnt.replacementsDue ?? 0) < 0 && !round.members.some(({ isOutdated }) => isOutdated))
    learnt.replacementsDue = 0;
}
