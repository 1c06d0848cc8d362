// A waiting claim as a queue sees it. It can be read from the claim alone, which is how the order survives a restart (C61).
import type { Names } from '../../../protocols/api/names.js';
import type { QueueTerms } from '../../../protocols/api/queue.js';
import type { Claim } from '../../../protocols/api/resources.js';
import { conditionOf } from '../../../protocols/kubernetes/conditions.js';
import { isTerminating, keyOf, nameOf } from '../../../protocols/kubernetes/object.js';
import type { MatchRequest } from '../../../protocols/messages/supervisor.js';

export interface Ticket {
  /** As `namespace/name`. */
  readonly claim: string;
  readonly uid: string;
  readonly createdAt: number;
  readonly terms: QueueTerms;
}

export interface StoredTicket extends Ticket {
  /** It waits for a handle, and not only for room under `maxClaims`. */
  readonly awaitsHandle: boolean;
  /** It has ordered that handle from capped pools. */
  readonly hasOrdered: boolean;
}

const QUEUED = ['WaitingForPool', 'WaitingForHandle', 'Paused', 'LimitReached', 'ReplicaUnreachable'];

export const namespaceOf = ({ claim }: Pick<Ticket, 'claim'>): string => nameOf(claim).namespace ?? '';

export function ticketOf(names: Names, claim: Claim): StoredTicket | undefined {
  const { metadata, status } = claim;
  const reason = conditionOf(status?.conditions, 'Bound')?.reason ?? '';
  if (status?.resourceHandle || !QUEUED.includes(reason) || isTerminating(claim) || names.isIgnored(claim))
    return undefined;
  const hasOrdered = reason === 'WaitingForPool';
  const pool = metadata.annotations?.[names.keys.poolName];
  // An earlier release recorded only the reason.
  const implied = hasOrdered && pool ? { since: metadata.creationTimestamp, provider: '', pools: [pool] } : undefined;
  const terms = status?.queue ? termsIn(status.queue) : implied;
  if (!terms) return undefined;
  return {
    claim: keyOf(metadata),
    uid: metadata.uid,
    createdAt: Date.parse(metadata.creationTimestamp),
    terms,
    awaitsHandle: reason !== 'LimitReached' && terms.provider !== undefined,
    hasOrdered,
  };
}

/** A replica of an earlier release sends no terms, so they are made up with `since`. */
export function ticketFor({ claim, uid, createdAt, entries, pool, terms }: MatchRequest, since: string): Ticket {
  const provider = entries[0]?.provider.name;
  return { claim, uid, createdAt, terms: terms ?? { since, provider, pools: pool ? [pool] : undefined } };
}

/** Gives each arrival a time of its own, in microseconds, however many come within one tick of the clock. */
export class Arrivals {
  #last = 0;

  next(now: number): number {
    return (this.#last = Math.max(this.#last + 1, Math.floor(now) * 1000));
  }
}

export function sinceOfArrival(microseconds: number): string {
  const milliseconds = new Date(Math.floor(microseconds / 1000)).toISOString().slice(0, -1);
  return `${milliseconds}${String(microseconds % 1000).padStart(3, '0')}Z`;
}

/** Without the position, which changes while the terms do not. */
export function termsIn({
  since,
  provider,
  pools,
  pool,
  priority,
  poolTerms,
  limits,
  admittedAt,
}: QueueTerms): QueueTerms {
  return { since, provider, pools, pool: pools ? undefined : pool, priority, poolTerms, limits, admittedAt };
}

/** Negative if `a` is the older. No two claims are of one age. */
export function compareAge(a: Ticket, b: Ticket): number {
  return (
    a.createdAt - b.createdAt ||
    compareText(a.terms.since, b.terms.since) ||
    compareText(a.claim, b.claim) ||
    compareText(a.uid, b.uid)
  );
}

const compareText = (a: string, b: string): number => (a < b ? -1 : a > b ? 1 : 0);

/** Tickets, oldest first. */
export class Line<T extends Ticket> {
  readonly tickets: T[] = [];

  add(ticket: T): void {
    this.tickets.splice(this.countOlder(ticket), 0, ticket);
  }

  delete(ticket: Ticket): void {
    const index = this.countOlder(ticket);
    if (this.tickets[index]?.uid === ticket.uid) this.tickets.splice(index, 1);
  }

  countOlder(ticket: Ticket): number {
    let [low, high] = [0, this.tickets.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (compareAge(this.tickets[middle]!, ticket) < 0) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}
