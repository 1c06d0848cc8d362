// Where a waiting claim stands, as `explain` and `status` show it (C63).
import type { QueuePosition, QueueStatus } from '../../../protocols/api/queue.js';
import { priorityOf } from '../queue/fair-queue.js';

export interface QueuePlace extends QueuePosition {
  /** What it waits for, as `ResourcePool lab`. */
  readonly name: string;
  readonly priority: number;
  /** Only if the position is the one that the claim recorded then, and not worked out just now. */
  readonly observedAt?: string;
}

export function placeOf(
  recorded: QueueStatus | undefined,
  exact?: QueuePosition,
  isForRoom = false,
): QueuePlace | undefined {
  const { position, length, pool } = exact ?? recorded ?? {};
  if (!recorded || position === undefined || length === undefined) return undefined;
  const supply = pool ? `ResourcePool ${pool}` : `ResourceProvider ${recorded.provider}`;
  return {
    name: isForRoom ? `the maxClaims of ${Object.keys(recorded.limits ?? {}).join(' or ')}` : supply,
    position,
    length,
    pool,
    priority: priorityOf({ terms: recorded }, pool),
    observedAt: exact ? undefined : recorded.observedAt,
  };
}
