// A claim that names a pool with `maxTotal` gets only that pool's handles. Its condition is also its order: the pool
// builds a handle for each claim that shows WaitingForPool, so no message can be lost on the way.
import type { Pool } from '../../../protocols/api/resources.js';
import type { MatchRequest, Miss } from '../../../protocols/messages/supervisor.js';
import { isCapped } from '../pool/limits.js';
import { whyPoolUnfit } from '../pool/member.js';
import type { Wait } from '../problems.js';
import type { Context } from '../provider/context.js';

/** Why a claim for which no handle is made has none yet. */
export function waitOf(context: Context, pool: Pool | undefined, request: MatchRequest, miss: Miss): Wait {
  if (!isCapped(pool)) {
    const message = `No handle is made for this claim, so it waits for a warm one: ${miss.message}`;
    return { reason: 'WaitingForHandle', message };
  }
  const cap = `ResourcePool ${pool.metadata.name} has maxTotal ${pool.spec.maxTotal}`;
  // The pool would build for a claim that cannot be matched, and never be rid of it.
  const why = miss.reason === 'TooLarge' ? miss.message : whyPoolUnfit(context, pool, request.entries);
  if (why) {
    return { reason: 'PoolMismatch', message: `${cap}, so only its handles can be used, and they do not fit: ${why}` };
  }
  return {
    reason: WAITING_FOR_POOL,
    message: `${cap}. It builds a handle for this claim when that cap allows, serving claims in order of arrival`,
  };
}

/** The reason of a claim's Bound condition that asks a capped pool for a handle. */
export const WAITING_FOR_POOL = 'WaitingForPool';
