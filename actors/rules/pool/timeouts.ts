// `readinessTimeout`: which members have missed it, and how long the pool waits after repeated failures.
import type { Pool, ReadinessTimeouts } from '../../../protocols/api/resources.js';
import { toTimestamp } from '../../../protocols/kubernetes/object.js';
import { Problem } from '../problems.js';
import { lifespanMs } from '../provider/lifespan.js';
import type { Member } from './plan.js';

const MAX_PAUSE_MS = 3_600_000;

export function readinessTimeoutMs({ readinessTimeout }: Pool['spec']): number | undefined {
  if (readinessTimeout === undefined) return undefined;
  const ms = lifespanMs(readinessTimeout);
  if (ms) return ms;
  throw new Problem('InvalidDuration', `readinessTimeout "${readinessTimeout}" is not a length of time such as 45m`);
}

/** A member that was ready once gets the whole timeout again, from when it ceased to be. */
export function deadlineOf({ isUsable, isIgnored, readinessSince, createdAt }: Member, timeoutMs: number): number {
  return isUsable || isIgnored ? Infinity : (readinessSince ?? createdAt) + timeoutMs;
}

/** The first round is replaced at once. The next waits one timeout, and each after it twice as long. */
export function withTimeout(
  record: ReadinessTimeouts | undefined,
  member: Member,
  { why, timeoutMs, revision, now }: { why: string; timeoutMs: number; revision: string; now: number },
): ReadinessTimeouts {
  const message = `ResourceHandle ${member.name} was not ready in time: ${why}`;
  // The timestamps come from two clocks, so the round's edge is put well clear of the last failure.
  if (record && member.createdAt < Date.parse(record.lastAt) - timeoutMs / 2) return { ...record, message };
  const count = (record?.count ?? 0) + 1;
  const pauseMs = count < 2 ? 0 : Math.min(MAX_PAUSE_MS, timeoutMs * 2 ** (count - 2));
  return { count, lastAt: toTimestamp(now), retryAt: toTimestamp(now + pauseMs), message, revision };
}

/** Failures are forgotten when a handle becomes ready, the settings change, or nothing has been tried for long. */
export function timeoutsInForce(
  record: ReadinessTimeouts | undefined,
  members: readonly Member[],
  { timeoutMs, revision, now }: { timeoutMs: number; revision: string; now: number },
): ReadinessTimeouts | undefined {
  if (record?.revision !== revision) return undefined;
  const lastAt = Date.parse(record.lastAt);
  const hasRecovered = members.some(({ isUsable, readinessSince = 0 }) => isUsable && readinessSince >= lastAt);
  const isIdle = now > Date.parse(record.retryAt) + timeoutMs && members.every(({ isUsable }) => isUsable);
  return hasRecovered || isIdle ? undefined : record;
}
