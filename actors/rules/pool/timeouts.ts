// `readinessTimeout`: which members have missed it, and when the pool forgets that they did.
import type { FailedRounds, Pool } from '../../../protocols/api/resources.js';
import { Problem } from '../problems.js';
import { lifespanMs } from '../provider/lifespan.js';
import type { BackoffTerms } from './backoff.js';
import type { Member } from './plan.js';

export function readinessTimeoutMs({ readinessTimeout }: Pool['spec']): number | undefined {
  if (readinessTimeout === undefined) return undefined;
  const ms = lifespanMs(readinessTimeout);
  if (ms) return ms;
  throw new Problem('InvalidDuration', `readinessTimeout "${readinessTimeout}" is not a length of time such as 45m`);
}

/** A member gets the whole timeout again when it ceases to be ready, and when a pause ends. */
export function deadlineOf(member: Member, timeoutMs: number, resumedAt: number): number {
  const { isUsable, isIgnored, readinessSince, createdAt } = member;
  return isUsable || isIgnored ? Infinity : Math.max(readinessSince ?? createdAt, resumedAt) + timeoutMs;
}

/** Failures are forgotten when a handle becomes ready, the settings change, or nothing has been tried for long. */
export function timeoutsInForce(
  record: FailedRounds | undefined,
  members: readonly Member[],
  { unitMs, revision, now }: BackoffTerms,
): FailedRounds | undefined {
  if (record?.revision !== revision) return undefined;
  const lastAt = Date.parse(record.lastAt);
  const hasRecovered = members.some(({ isUsable, readinessSince = 0 }) => isUsable && readinessSince >= lastAt);
  const isIdle = now > Date.parse(record.retryAt) + unitMs && members.every(({ isUsable }) => isUsable);
  return hasRecovered || isIdle ? undefined : record;
}
