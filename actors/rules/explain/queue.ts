// Where a waiting claim stands, as `explain` and `status` show it (C63).
import type { QueuePosition, QueueStatus } from '../../../protocols/api/queue.js';
import { priorityOf } from '../queue/fair-queue.js';
import type { StoredTicket } from '../queue/ticket.js';

export interface QueuePlace extends QueuePosition {
  /** What it waits for, as `ResourcePool lab`. */
  readonly name: string;
  readonly priority: number;
  /** Only if the position is the one that the claim recorded then, and was not worked out just now. */
  readonly observedAt?: string;
}

export function placeOf(
  ticket: StoredTicket | undefined,
  recorded: QueueStatus | undefined,
  exact: QueuePosition | undefined,
): QueuePlace | undefined {
  const { position, length, pool } = exact ?? recorded ?? {};
  if (!ticket || position === undefined || length === undefined) return undefined;
  const { provider, limits = {} } = ticket.terms;
  const supply = pool ? `ResourcePool ${pool}` : `ResourceProvider ${provider}`;
  return {
    name: ticket.awaitsHandle ? supply : `the maxClaims of ${Object.keys(limits).join(' or ')}`,
    position,
    length,
    pool,
    priority: priorityOf(ticket, pool),
    observedAt: exact ? undefined : recorded?.observedAt,
  };
}
