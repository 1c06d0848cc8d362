// `deleteUnhealthyResourceHandles`: when failures count as a run, and when the pool trusts its builds again (PL5).
import type { HealthFailures } from '../../../protocols/api/resources.js';
import { withFailure, type BackoffTerms } from './backoff.js';
import { isServing, type Member } from './plan.js';

/** As long as the kubelet wants a container to run before it forgets its crashes. */
const PROBATION_MS = 600_000;

export function withUnhealthy(
  record: HealthFailures | undefined,
  { createdAt }: Member,
  message: string,
  terms: BackoffTerms,
): HealthFailures {
  const next = withFailure(record, { createdAt, message }, terms);
  const before = next.count === record?.count ? record.lastedSeconds : 0;
  return { ...next, lastedSeconds: Math.max(before, Math.round((terms.now - createdAt) / 1000)) };
}

/**
 * Failures are forgotten when the settings change, when nothing has been tried for long, or when a handle has proved
 * sound. Being ready is no proof, since those that failed may have been ready first: it must clearly outlast them.
 * @param hasSound whether one of the pool's handles, bound or not, was created between those times and is in order
 */
export function healthFailuresInForce(
  record: HealthFailures | undefined,
  members: readonly Member[],
  hasSound: (from: number, to: number) => boolean,
  { unitMs, revision, now }: BackoffTerms,
): HealthFailures | undefined {
  if (record?.revision !== revision) return undefined;
  const lastedMs = record.lastedSeconds * 1000;
  const provingMs = lastedMs + Math.min(PROBATION_MS, lastedMs + unitMs);
  const isIdle = now > Date.parse(record.retryAt) + provingMs + PROBATION_MS && members.every(isServing);
  return isIdle || hasSound(Date.parse(record.lastAt) - lastedMs, now - provingMs) ? undefined : record;
}
