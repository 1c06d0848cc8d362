// Where waiting claims stand (C63). A claim records its position only roughly, so that a queue that moves does not
// rewrite all its claims. Whoever can read all the claims can work out the exact one.
import type { Names } from '../../../protocols/api/names.js';
import type { QueuePosition, QueueStatus, QueueTerms } from '../../../protocols/api/queue.js';
import type { Claim } from '../../../protocols/api/resources.js';
import { equal } from '../../../protocols/json/value.js';
import { isTerminating, toTimestamp } from '../../../protocols/kubernetes/object.js';
import { FairQueue } from './fair-queue.js';
import { LimitLines } from './limit-lines.js';
import { termsIn, ticketOf, type StoredTicket } from './ticket.js';

/** Positions up to this one are kept exact. Any other is rewritten once it has halved or doubled. */
const EXACT_UP_TO = 3;

export function isFarOff(shown: number | undefined, actual: number): boolean {
  if (shown === undefined) return true;
  const [low, high] = [Math.min(shown, actual), Math.max(shown, actual)];
  return low !== high && (low <= EXACT_UP_TO || high >= 2 * low);
}

/** What a claim is to record. A supervisor of an earlier release gives no position. */
export function queueStatusOf(
  stored: QueueStatus | undefined,
  terms: QueueTerms,
  place: QueuePosition | undefined,
  now: number,
): QueueStatus {
  const isSame = stored !== undefined && equal(termsIn(stored), termsIn(terms));
  if (isSame && !(place && isFarOff(stored.position, place.position))) return stored;
  return place ? { ...terms, ...place, observedAt: toTimestamp(now) } : terms;
}

/** What one claim adds to the queues: its ticket, or a handle that its namespace holds. */
export interface QueueEntry {
  readonly ticket?: StoredTicket;
  readonly holding?: string;
}

export function queueEntryOf(names: Names, claim: Claim): QueueEntry {
  const { resourceHandle, resourcePool } = claim.status ?? {};
  if (!resourceHandle || resourceHandle.detached || isTerminating(claim)) return { ticket: ticketOf(names, claim) };
  return { holding: holdingKey(claim.metadata.namespace!, resourcePool?.name) };
}

/**
 * The exact position of each claim that waits, by uid. The claims of one namespace give only the positions of those that
 * wait for room under `maxClaims`, so `isWholeCluster` says whether to work out the others.
 */
export function positionsAmong(entries: readonly QueueEntry[], isWholeCluster: boolean): Map<string, QueuePosition> {
  const [queue, lines, held] = [new FairQueue(), new LimitLines(), new Map<string, number>()];
  for (const { ticket, holding } of entries) {
    if (holding) held.set(holding, (held.get(holding) ?? 0) + 1);
    if (ticket) lines.add(ticket);
    if (ticket?.awaitsHandle) queue.put(ticket);
  }
  const holdings = (namespace: string, pool?: string): number => held.get(holdingKey(namespace, pool)) ?? 0;
  const positions = new Map<string, QueuePosition>();
  for (const { ticket } of entries) {
    if (ticket?.awaitsHandle && isWholeCluster) positions.set(ticket.uid, queue.positionOf(ticket, holdings));
    else if (ticket?.terms.limits && !ticket.awaitsHandle) positions.set(ticket.uid, lines.positionOf(ticket));
  }
  return positions;
}

export function positionsOf(
  names: Names,
  claims: readonly Claim[],
  isWholeCluster: boolean,
): Map<string, QueuePosition> {
  return positionsAmong(
    claims.map((claim) => queueEntryOf(names, claim)),
    isWholeCluster,
  );
}

export const holdingKey = (namespace: string, pool = ''): string => `${namespace} ${pool}`;
