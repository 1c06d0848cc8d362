// Where waiting claims stand (C63). A claim records its position only roughly, so that a queue that moves does not
// rewrite all its claims. Whoever can read the claims and the handles can work out the exact one.
import type { Names } from '../../../protocols/api/names.js';
import type { QueuePosition, QueueStatus, QueueTerms } from '../../../protocols/api/queue.js';
import type { Claim } from '../../../protocols/api/resources.js';
import { equal } from '../../../protocols/json/value.js';
import { isTerminating, toTimestamp } from '../../../protocols/kubernetes/object.js';
import { FairQueue } from './fair-queue.js';
import { LimitLines } from './limit-lines.js';
import { termsIn, ticketOf } from './ticket.js';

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

/**
 * The exact position of each claim that waits, by uid. Given the claims of one namespace, it is right only for those that
 * wait for room under `maxClaims`, so `isWholeCluster` says whether to work out the others.
 */
export function positionsOf(
  names: Names,
  claims: readonly Claim[],
  isWholeCluster: boolean,
): Map<string, QueuePosition> {
  const [queue, lines, held] = [new FairQueue(), new LimitLines(), new Map<string, number>()];
  const tickets = claims.flatMap((claim) => ticketOf(names, claim) ?? []);
  for (const ticket of tickets) {
    lines.add(ticket);
    if (ticket.awaitsHandle) queue.put(ticket);
  }
  for (const claim of claims) {
    const { resourceHandle, resourcePool } = claim.status ?? {};
    if (!resourceHandle || resourceHandle.detached || isTerminating(claim)) continue;
    const key = holdingKey(claim.metadata.namespace!, resourcePool?.name);
    held.set(key, (held.get(key) ?? 0) + 1);
  }
  const holdings = (namespace: string, pool?: string): number => held.get(holdingKey(namespace, pool)) ?? 0;
  const positions = new Map<string, QueuePosition>();
  for (const ticket of tickets) {
    if (!ticket.awaitsHandle && ticket.terms.limits) positions.set(ticket.uid, lines.positionOf(ticket));
    else if (ticket.awaitsHandle && isWholeCluster) positions.set(ticket.uid, queue.positionOf(ticket, holdings));
  }
  return positions;
}

export const holdingKey = (namespace: string, pool = ''): string => `${namespace} ${pool}`;
