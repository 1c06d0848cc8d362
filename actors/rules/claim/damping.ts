// Each write to a claim makes etcd store all of it again and sends all of it to every watcher, so an object that
// keeps changing is shown on its claim less often than it changes.
import type { ClaimStatus } from '../../../protocols/api/resources.js';
import { equal } from '../../../protocols/json/value.js';

/** This many changes in a row are shown at once. After that, one is shown in each interval. */
export const UNDAMPED_CHANGES = 10;
export const DAMPED_INTERVAL_MS = 2000;

/** Whether only the summary and what is inside the states differ. Readiness, health and all else never wait. */
export function mayWait(stored: ClaimStatus | undefined, next: ClaimStatus | undefined): boolean {
  const essence = (status: ClaimStatus | undefined): unknown => ({
    ...status,
    // Poolboy's CRDs store neither.
    ...(!stored?.conditions && { conditions: undefined, resourcePool: undefined }),
    summary: status?.summary !== undefined,
    resources: status?.resources?.map((entry) => ({ ...entry, state: entry.state !== undefined })),
  });
  return equal(essence(stored), essence(next));
}

/**
 * How long a change has to wait, and what `evenAt` becomes.
 * @param evenAt when the changes shown so far will have been made up for
 */
export function damped(now: number, evenAt = now): { waitMs: number; evenAt: number } {
  const waitMs = evenAt - now - (UNDAMPED_CHANGES - 1) * DAMPED_INTERVAL_MS;
  return waitMs > 0 ? { waitMs, evenAt } : { waitMs: 0, evenAt: Math.max(now, evenAt) + DAMPED_INTERVAL_MS };
}
