// The reasons for which a pool deletes members.
import { conditionOf } from '../../protocols/kubernetes/conditions.js';
import { isConflict } from '../../protocols/kubernetes/errors.js';
import { withFailure } from '../rules/pool/backoff.js';
import { deletesSurplus } from '../rules/pool/limits.js';
import { resumedAt } from '../rules/pool/paused.js';
import { replaceable, surplus } from '../rules/pool/plan.js';
import { deadlineOf, timeoutsInForce } from '../rules/pool/timeouts.js';
import { healthFailuresInForce, withUnhealthy } from '../rules/pool/unhealthy.js';
import { BATCH, type PoolContext } from './context.js';
import type { CachedMember } from './memory.js';

/** The version guards against a member that was bound a moment ago (PL12). The conflict starts a new reconcile. */
export async function discard(pool: PoolContext, { name, cached }: CachedMember, because: string): Promise<void> {
  const { turn } = pool;
  const { handles } = pool.replica;
  const { metadata } = cached.object;
  turn.assertOwned();
  try {
    await handles.delete(metadata, { ...turn.call, resourceVersion: cached.version });
    turn.log.info({ handle: name }, `Deleted a handle: ${because}`);
  } catch (error) {
    if (isConflict(error)) await handles.read(metadata, turn.call);
    throw error;
  } finally {
    pool.recount();
  }
}

/** A scaling whose member has failed or is replaced has one more to make (S4). */
async function discardAndUncount(pool: PoolContext, member: CachedMember, because: string): Promise<void> {
  const progress = pool.inventory
    .scalings(pool.turn.object)
    .find(({ scaling }) => scaling.metadata.name === member.scaling);
  await discard(pool, member, because);
  if (progress) await pool.setCount(progress.scaling, Math.max(0, progress.count - 1));
}

/** At most once an interval, so that members that fail together go together (PL5). */
export async function discardUnhealthy(pool: PoolContext): Promise<void> {
  const { turn, replica, bookkeeping, inventory } = pool;
  if (!turn.object.spec.deleteUnhealthyResourceHandles) return void (bookkeeping.healthFailures = undefined);
  const terms = { unitMs: replica.settings.poolsIntervalMs, now: replica.now, revision: turn.memory.build!.revision };
  const hasSound = (from: number, to: number): boolean => inventory.hasSound(turn.object, from, to);
  bookkeeping.healthFailures = healthFailuresInForce(bookkeeping.healthFailures, pool.members, hasSound, terms);
  const unhealthy = pool.members.filter(({ healthy, isIgnored }) => healthy === false && !isIgnored);
  if (unhealthy.length === 0) return;
  const time = replica.kernel.runtime.clock.monotonic();
  if (time < (turn.memory.discardDueAt ?? time)) return turn.wakeIn(turn.memory.discardDueAt! - time);
  for (const member of unhealthy) {
    const message = `ResourceHandle ${member.name} was deleted as unhealthy: ${whyUnready(member)}`;
    await discardAndUncount(pool, member, 'it is unhealthy');
    turn.memory.discardDueAt = time + terms.unitMs;
    bookkeeping.healthFailures = withUnhealthy(bookkeeping.healthFailures, member, message, terms);
    turn.post({ type: 'Warning', reason: 'Unhealthy', message });
  }
}

export async function discardOverdue(pool: PoolContext, timeoutMs: number | undefined): Promise<void> {
  const { turn, bookkeeping } = pool;
  if (timeoutMs === undefined) return void (bookkeeping.readinessTimeouts = undefined);
  const { now } = pool.replica;
  const terms = { unitMs: timeoutMs, now, revision: `${turn.memory.build?.revision}-${timeoutMs / 1000}` };
  const resumed = resumedAt(turn.object, now);
  const deadline = (member: CachedMember): number => deadlineOf(member, timeoutMs, resumed);
  bookkeeping.readinessTimeouts = timeoutsInForce(bookkeeping.readinessTimeouts, pool.members, terms);
  for (const member of pool.members.filter((one) => deadline(one) <= now).slice(0, BATCH)) {
    const message = `ResourceHandle ${member.name} was not ready in time: ${whyUnready(member)}`;
    await discardAndUncount(pool, member, 'it missed the readinessTimeout');
    bookkeeping.readinessTimeouts = withFailure(bookkeeping.readinessTimeouts, { ...member, message }, terms);
    turn.post({ type: 'Warning', reason: 'ReadinessTimeout', message });
  }
  turn.wakeAt(pool.members.reduce((first, member) => Math.min(first, deadline(member)), Infinity));
}

const whyUnready = ({ cached }: CachedMember): string =>
  conditionOf(cached.object.status?.conditions, 'Ready')?.message ?? 'it has no Ready condition';

/** Claims take members all the while, so each deletion is decided afresh. */
export async function discardSurplus(pool: PoolContext): Promise<void> {
  for (let done = 0; done < BATCH; done++) {
    const [member] = surplus(pool.state);
    if (!member) return;
    await discard(pool, member, 'the pool has too many');
  }
}

export async function discardOutdated(pool: PoolContext): Promise<void> {
  const { bookkeeping } = pool;
  for (let done = 0; done < BATCH; done++) {
    const [member] = replaceable(pool.state);
    if (!member) break;
    // A replacement that is there already will do for a scaling too, unless it would be deleted as surplus.
    const isReplaced = (bookkeeping.replacementsDue ?? 0) < 0 && !deletesSurplus(pool.turn.object.spec);
    await (isReplaced ? discard : discardAndUncount)(pool, member, 'it is outdated');
    bookkeeping.replacementsDue = (bookkeeping.replacementsDue ?? 0) + 1;
  }
  // A replacement that was built ahead is an ordinary member once there is nothing left to replace.
  if ((bookkeeping.replacementsDue ?? 0) < 0 && !pool.members.some(({ isOutdated }) => isOutdated))
    bookkeeping.replacementsDue = 0;
}
