// A claim that names a pool with `maxTotal` gets only that pool's handles. Its condition is also its order: the pool
// builds a handle for each claim that shows WaitingForPool, so no message can be lost on the way.
import type { Claim, ClaimStatus, Pool } from '../../../protocols/api/resources.js';
import { equal } from '../../../protocols/json/value.js';
import { conditionOf } from '../../../protocols/kubernetes/conditions.js';
import { isTerminating, toTimestamp } from '../../../protocols/kubernetes/object.js';
import type { MatchRequest, Miss } from '../../../protocols/messages/supervisor.js';
import { whyClosed } from '../matching/ranking.js';
import { isCapped } from '../pool/limits.js';
import { whyPoolUnfit } from '../pool/member.js';
import type { Wait } from '../problems.js';
import type { Context } from '../provider/context.js';
import { withStatus } from './conditions.js';

/** The reason of a claim's Bound condition that asks a capped pool for a handle. */
export const WAITING_FOR_POOL = 'WaitingForPool';

/** How long a claim waits for a capped pool that has been deleted. A GitOps tool brings it back within that. */
export const POOL_GRACE_MS = 600_000;

type CappedPool = ClaimStatus['cappedPool'];

/**
 * The capped pool that holds the claim back, if any. The claim keeps this in its status, because a deleted pool cannot
 * say that it had a cap, and the claim's reason changes with any other fault, as when the provider was deleted too.
 */
export function cappedPoolOf(claim: Claim, name: string | undefined, pool: Pool | undefined, now: number): CappedPool {
  if (name === undefined) return undefined;
  if (pool && !isTerminating(pool)) return isCapped(pool) ? { name } : undefined;
  const { cappedPool, conditions } = claim.status ?? {};
  // An earlier release recorded only the reason.
  const wasWaiting = cappedPool
    ? cappedPool.name === name
    : conditionOf(conditions, 'Bound')?.reason === WAITING_FOR_POOL;
  if (!wasWaiting && !isCapped(pool)) return undefined;
  const awaitedUntil = cappedPool?.awaitedUntil ?? toTimestamp(now + POOL_GRACE_MS);
  return Date.parse(awaitedUntil) > now ? { name, awaitedUntil } : undefined;
}

/** The grace period begins anew after any other hold, or a provider that is restored just ahead of its pool would end it. */
export function withoutPoolDeadline(claim: Claim): Claim {
  const { name, awaitedUntil } = claim.status?.cappedPool ?? {};
  return name && awaitedUntil ? withStatus(claim, { cappedPool: { name } }) : claim;
}

/** Whether a change to a pool can release the claims that wait for it, or change why they do. */
export function concernsWaitingClaims(was: Pool | undefined, is: Pool | undefined): boolean {
  if (!was || !is || isTerminating(was) !== isTerminating(is)) return true;
  return (isCapped(was) || isCapped(is)) && !equal(was.spec, is.spec);
}

/** Why a claim for which no handle is made has none yet. `pause` is that of its providers. */
export function waitOf(
  context: Context,
  { cappedPool, pool, pause }: { cappedPool?: CappedPool; pool?: Pool; pause?: Wait },
  request: MatchRequest,
  miss: Miss,
): Wait {
  if (cappedPool?.awaitedUntil) {
    const message = `ResourcePool ${cappedPool.name} had a maxTotal, and has been deleted. Unless it is back by ${cappedPool.awaitedUntil}, this claim goes on without it`;
    return { reason: WAITING_FOR_POOL, message };
  }
  if (!cappedPool || !pool) {
    const message = `No handle is made for this claim, so it waits for a warm one: ${miss.message}`;
    return pause ?? { reason: 'WaitingForHandle', message };
  }
  const cap = `ResourcePool ${pool.metadata.name} has maxTotal ${pool.spec.maxTotal}`;
  // The pool would build for a claim that cannot be matched, and never be rid of it.
  const closed = whyClosed(context.provider, { provider: pool.spec.provider?.name }, request);
  const why = miss.reason === 'TooLarge' ? miss.message : (closed ?? whyPoolUnfit(context, pool, request.entries));
  if (why) {
    return { reason: 'PoolMismatch', message: `${cap}, so only its handles can be used, and they do not fit: ${why}` };
  }
  const rest = request.pools?.filter((name) => name !== pool.metadata.name);
  const others = rest?.length ? `. The claim also waits for ${rest.join(', ')}` : '';
  const paused = pool.spec.paused ? 'it is paused' : pause?.message;
  return {
    reason: WAITING_FOR_POOL,
    message: paused
      ? `${cap}, and builds nothing while ${paused}. This claim keeps its place in the queue`
      : `${cap}. It builds a handle for this claim when that cap allows and the claim's turn has come${others}`,
  };
}
