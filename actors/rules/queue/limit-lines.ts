// The order in which the claims of one namespace get room under a `maxClaims` (C62): oldest first.
//
// A claim that has ordered a handle from a capped pool is ahead of those that would wait for the same pools, or each
// release would move every one of them into the pool's queue and back. It is in the way of no other claim.
import type { QueuePosition } from '../../../protocols/api/queue.js';
import { compareAge, Line, namespaceOf, type StoredTicket, type Ticket } from './ticket.js';

/** The capped pools that the claim would wait for once it has room, if any. */
const destinationOf = ({ terms }: Ticket): string => (terms.provider === undefined ? '' : (terms.pools?.join() ?? ''));

/** By destination. */
type Lines = Map<string, Line<Ticket>>;

export class LimitLines {
  /** By namespace, then by subject. */
  readonly #lines = new Map<string, Map<string, Lines>>();
  /** By namespace and destination. */
  readonly #orders = new Map<string, number>();

  add(ticket: StoredTicket): void {
    const namespace = namespaceOf(ticket);
    this.#countOrder(ticket, 1);
    for (const subject of Object.keys(ticket.terms.limits ?? {})) {
      const subjects = this.#lines.get(namespace) ?? new Map<string, Lines>();
      const lines: Lines = subjects.get(subject) ?? new Map<string, Line<Ticket>>();
      const line = lines.get(laneOf(ticket)) ?? new Line();
      line.add(ticket);
      this.#lines.set(namespace, subjects.set(subject, lines.set(laneOf(ticket), line)));
    }
  }

  delete(ticket: StoredTicket): void {
    const namespace = namespaceOf(ticket);
    this.#countOrder(ticket, -1);
    for (const subject of Object.keys(ticket.terms.limits ?? {})) {
      const subjects = this.#lines.get(namespace)!;
      const lines = subjects.get(subject)!;
      const line = lines.get(laneOf(ticket))!;
      line.delete(ticket);
      if (line.tickets.length === 0) lines.delete(laneOf(ticket));
      if (lines.size === 0) subjects.delete(subject);
      if (subjects.size === 0) this.#lines.delete(namespace);
    }
  }

  /** The limits that claims of that namespace wait under. While a rule is being changed, the most generous counts. */
  limitsOf(namespace: string): { subject: string; maxClaims: number }[] {
    return [...(this.#lines.get(namespace) ?? [])].map(([subject, lines]) => ({
      subject,
      maxClaims: Math.max(...[...lines.values()].map(({ tickets }) => tickets[0]!.terms.limits![subject]!)),
    }));
  }

  /** Those whose turn it is, when the limit has room for that many. */
  admitted(namespace: string, subject: string, room: number): Ticket[] {
    if (room <= 0) return [];
    return [...(this.#lines.get(namespace)?.get(subject) ?? [])]
      .flatMap(([lane, { tickets }]) => tickets.slice(0, this.#roomOf(namespace, lane, room)))
      .sort(compareAge)
      .slice(0, room);
  }

  /** The same for one claim, which may be a newcomer. */
  admits(ticket: Ticket, subject: string, room: number): boolean {
    const namespace = namespaceOf(ticket);
    const lines = this.#lines.get(namespace)?.get(subject);
    const lane = destinationOf(ticket);
    if ((lines?.get(lane)?.countOlder(ticket) ?? 0) >= this.#roomOf(namespace, lane, room)) return false;
    let ahead = 0;
    for (const [other, line] of lines ?? [])
      ahead += Math.min(line.countOlder(ticket), this.#roomOf(namespace, other, room));
    return ahead < room;
  }

  /** The claim need not have joined yet. Of several limits, the nearest counts. */
  positionOf(ticket: Ticket): QueuePosition {
    return Object.keys(ticket.terms.limits ?? {})
      .map((subject) => {
        let [position, length] = [1, 1];
        for (const line of this.#lines.get(namespaceOf(ticket))?.get(subject)?.values() ?? []) {
          const older = line.countOlder(ticket);
          position += older;
          length += line.tickets.length - Number(line.tickets[older]?.uid === ticket.uid);
        }
        return { position, length };
      })
      .reduce((best, other) => (other.position < best.position ? other : best));
  }

  #roomOf(namespace: string, destination: string, room: number): number {
    return Math.max(0, room - (this.#orders.get(`${namespace} ${destination}`) ?? 0));
  }

  #countOrder(ticket: StoredTicket, change: number): void {
    if (!ticket.hasOrdered || !destinationOf(ticket)) return;
    const key = `${namespaceOf(ticket)} ${destinationOf(ticket)}`;
    const count = (this.#orders.get(key) ?? 0) + change;
    if (count > 0) this.#orders.set(key, count);
    else this.#orders.delete(key);
  }
}

/** One that waits for a handle as well as for room would use that room to have a handle built. */
const laneOf = (ticket: StoredTicket): string => (ticket.awaitsHandle ? '' : destinationOf(ticket));
