// The order in which claims that wait get handles (C60): by priority, then the namespace that holds the fewest, then age.
// Claims of one namespace and priority form a lane that is kept by age, so the cost of finding whose turn it is, or where
// a claim stands, grows with the namespaces that wait and not with their claims.
import type { QueuePosition, QueueTerms } from '../../../protocols/api/queue.js';
import { compareAge, Line, namespaceOf, type Ticket } from './ticket.js';

/** What claims compete for: the handles of one pool, or of none, whose first entry has that provider. */
export interface Supply {
  readonly pool?: string;
  readonly provider?: string;
}

/** How many handles a namespace holds from that pool, or from none. */
export type Holdings = (namespace: string, pool: string | undefined) => number;

interface Lane<T extends Ticket> {
  readonly namespace: string;
  readonly line: Line<T>;
}

const poolQueue = (pool: string): string => `pool ${pool}`;
const providerQueue = (provider = ''): string => `provider ${provider}`;
const queuesOf = ({ terms }: Ticket): string[] => terms.pools?.map(poolQueue) ?? [providerQueue(terms.provider)];

function laneKeyOf(ticket: Ticket): string {
  const { priority, poolTerms, admittedAt } = ticket.terms;
  return JSON.stringify([namespaceOf(ticket), priority, poolTerms, admittedAt]);
}

export function priorityOf({ terms }: Pick<Ticket, 'terms'>, pool: string | undefined): number {
  return terms.poolTerms?.[pool ?? '']?.priority ?? terms.priority ?? 0;
}

/** Whether its namespace holds all that the pool's rule allows it. */
export function isAtLimit(terms: QueueTerms, pool: string | undefined, holds: number): boolean {
  return holds >= (terms.poolTerms?.[pool ?? '']?.maxClaims ?? Infinity);
}

/** Negative if `a` goes first whatever their namespaces hold. */
function compareStanding(a: Ticket, b: Ticket, pool: string | undefined): number {
  const admitted = ({ terms }: Ticket): number => terms.admittedAt ?? Number.MAX_SAFE_INTEGER;
  return priorityOf(b, pool) - priorityOf(a, pool) || admitted(a) - admitted(b);
}

export class FairQueue<T extends Ticket = Ticket> {
  readonly #tickets = new Map<string, T>();
  /** By what they wait for, then by namespace and terms. */
  readonly #lanes = new Map<string, Map<string, Lane<T>>>();

  get size(): number {
    return this.#tickets.size;
  }

  get(uid: string): T | undefined {
    return this.#tickets.get(uid);
  }

  put(ticket: T): void {
    this.delete(ticket.uid);
    this.#tickets.set(ticket.uid, ticket);
    const key = laneKeyOf(ticket);
    for (const queue of new Set(queuesOf(ticket))) {
      const lanes = this.#lanes.get(queue) ?? new Map<string, Lane<T>>();
      const lane = lanes.get(key) ?? { namespace: namespaceOf(ticket), line: new Line<T>() };
      lane.line.add(ticket);
      this.#lanes.set(queue, lanes.set(key, lane));
    }
  }

  delete(uid: string): void {
    const ticket = this.#tickets.get(uid);
    if (!ticket) return;
    this.#tickets.delete(uid);
    const key = laneKeyOf(ticket);
    for (const queue of new Set(queuesOf(ticket))) {
      const lanes = this.#lanes.get(queue)!;
      const { line } = lanes.get(key)!;
      line.delete(ticket);
      if (line.tickets.length === 0) lanes.delete(key);
      if (lanes.size === 0) this.#lanes.delete(queue);
    }
  }

  /** Whose turn it is for one of those handles, among the claims that can take it. */
  next(supply: Supply, holdings: Holdings, canTake: (ticket: T) => boolean): T | undefined {
    const { pool } = supply;
    let best: { ticket: T; holds: number } | undefined;
    for (const { namespace, line } of this.#lanesFor(supply)) {
      const holds = holdings(namespace, pool);
      if (isAtLimit(line.tickets[0]!.terms, pool, holds)) continue;
      for (const ticket of line.tickets) {
        if (
          best &&
          (compareStanding(ticket, best.ticket, pool) || holds - best.holds || compareAge(ticket, best.ticket)) > 0
        )
          break;
        if (!canTake(ticket)) continue;
        best = { ticket, holds };
        break;
      }
    }
    return best?.ticket;
  }

  /** Where a claim in the queue would be served if nobody came or left. Of several pools, the nearest counts. */
  positionOf(ticket: Ticket, holdings: Holdings): QueuePosition {
    const { pools, pool, provider } = ticket.terms;
    return (pools ?? [pool])
      .map((one) => this.#positionFor(ticket, { pool: one, provider }, holdings))
      .reduce((best, other) => (other.position < best.position ? other : best));
  }

  #positionFor(ticket: Ticket, supply: Supply, holdings: Holdings): QueuePosition {
    const { pool } = supply;
    // Of each namespace: the claims that outrank this one, those that are its equals, and the older among those.
    const rivals = new Map<string, { above: number; equal: number; older: number }>();
    let length = 0;
    for (const { namespace, line } of this.#lanesFor(supply)) {
      const counts = rivals.get(namespace) ?? { above: 0, equal: 0, older: 0 };
      const standing = compareStanding(line.tickets[0]!, ticket, pool);
      length += line.tickets.length;
      if (standing < 0) counts.above += line.tickets.length;
      if (standing === 0) {
        counts.equal += line.tickets.length;
        counts.older += line.countOlder(ticket);
      }
      rivals.set(namespace, counts);
    }
    const own = rivals.get(namespaceOf(ticket));
    // What its namespace will hold when its turn comes. Each of the others is served up to that level first.
    const level = holdings(namespaceOf(ticket), pool) + (own?.above ?? 0) + (own?.older ?? 0);
    let ahead = 0;
    for (const [namespace, { above, equal, older }] of rivals) {
      const short = level - holdings(namespace, pool) - above;
      ahead += above + (short < 0 ? 0 : Math.min(equal, older > short ? short + 1 : short));
    }
    return { position: ahead + 1, length, pool };
  }

  *#lanesFor({ pool, provider }: Supply): Iterable<Lane<T>> {
    if (pool !== undefined) yield* this.#lanes.get(poolQueue(pool))?.values() ?? [];
    yield* this.#lanes.get(providerQueue(provider))?.values() ?? [];
  }
}
