// How long a pool waits before it builds again, when what it builds keeps failing (PL5, PL16).
import type { FailedRounds } from '../../../protocols/api/resources.js';
import { toTimestamp } from '../../../protocols/kubernetes/object.js';

const MAX_WAIT_MS = 3_600_000;

export interface BackoffTerms {
  /** The first wait. */
  readonly unitMs: number;
  /** Names the settings that are being tried. */
  readonly revision: string;
  readonly now: number;
}

/** The first round is replaced at once. The next waits one unit, and each after it twice as long. */
export function withFailure(
  record: FailedRounds | undefined,
  { createdAt, message }: { createdAt: number; message: string },
  { unitMs, revision, now }: BackoffTerms,
): FailedRounds {
  // A round is what was built once the last wait was over. The timestamps come from two clocks, hence the margin.
  const isSameRound =
    record && (record.lastAt === toTimestamp(now) || createdAt < Date.parse(record.retryAt) - unitMs / 2);
  if (isSameRound) return { ...record, message };
  const count = (record?.count ?? 0) + 1;
  const waitMs = count < 2 ? 0 : Math.min(MAX_WAIT_MS, unitMs * 2 ** (count - 2));
  return { count, lastAt: toTimestamp(now), retryAt: toTimestamp(now + waitMs), message, revision };
}

/** When the last of those waits is over. */
export function retryTimeOf(...records: (FailedRounds | undefined)[]): number {
  return Math.max(...records.map((record) => (record ? Date.parse(record.retryAt) : -Infinity)));
}

export function describeRounds({ count, retryAt, message }: FailedRounds): string {
  return count > 1 ? `${message}. That is ${count} rounds in a row, so the next begins at ${retryAt}` : message;
}
