// The supervisor's state: the index, the reservations, and the queue of claims that wait (C25, C60).
// All of it is advice. A stale or lost matcher costs a refused bind or a cold build, never a double one.
import type { Names } from '../../protocols/api/names.js';
import type { QueuePosition } from '../../protocols/api/queue.js';
import type { Handle } from '../../protocols/api/resources.js';
import type { MatchReply, MatchRequest, Offer } from '../../protocols/messages/supervisor.js';
import type { Clock } from '../../protocols/runtime/clock.js';
import { recordedClaimUid } from '../rules/handle/pairing.js';
import { HandleIndex, type Group } from '../rules/matching/handle-index.js';
import { explainMiss } from '../rules/matching/miss.js';
import { fitOf, isFree, whyClosed, type ProviderLookup } from '../rules/matching/ranking.js';
import { FairQueue, isAtLimit, type Holdings } from '../rules/queue/fair-queue.js';
import { holdingKey } from '../rules/queue/positions.js';
import { Arrivals, namespaceOf, sinceOfArrival, ticketFor, type Ticket } from '../rules/queue/ticket.js';

export const RESERVATION_MS = 10_000;

const MAX_REMEMBERED_MISFITS = 8;

interface Reservation {
  /** No one, for a handle that refused a bind: it rests until the watch says why. */
  readonly uid?: string;
  /** The namespace and pool whose holdings it counts towards. */
  readonly holder?: string;
  readonly until: number;
}

interface Waiter extends Ticket {
  /** Absent for a claim that shows that it waits, and has not asked this supervisor yet. */
  readonly request?: MatchRequest;
  /** When it was first offered a handle without asking for it since, on the monotonic clock. */
  offeredAt?: number;
  /** The signatures of groups that do not fit it. */
  misfits?: Set<string>;
}

export class Matcher {
  readonly index = new HandleIndex();
  readonly #names: Names;
  readonly #provider: ProviderLookup;
  readonly #clock: Clock;
  readonly #patienceMs: number;
  readonly #holdings: Holdings;
  /** By handle, in the order in which they lapse. */
  readonly #reservations = new Map<string, Reservation>();
  /** The handle reserved for each claim uid. */
  readonly #reserved = new Map<string, string>();
  /** How many handles are reserved for each holder, so that handles that come together are shared out too. */
  readonly #promised = new Map<string, number>();
  /** A claim keeps its place until it is bound, so that a lost offer is made again. */
  readonly #queue = new FairQueue<Waiter>();
  readonly #arrivals = new Arrivals();
  /** Something has happened that may let a claim in the queue be served. */
  #mayServe = false;

  /**
   * @param patienceMs how long a claim stays in the queue while it answers no offer
   * @param bound counts bound handles
   */
  constructor(names: Names, provider: ProviderLookup, clock: Clock, patienceMs: number, bound: Holdings) {
    this.#names = names;
    this.#provider = provider;
    this.#clock = clock;
    this.#patienceMs = patienceMs;
    this.#holdings = (namespace, pool) =>
      bound(namespace, pool) + (this.#promised.get(holdingKey(namespace, pool)) ?? 0);
  }

  get waiting(): number {
    return this.#queue.size;
  }

  /** When a lapsing reservation may next serve the queue, on the monotonic clock. */
  get nextLapse(): number | undefined {
    return this.#queue.size === 0 ? undefined : this.#reservations.values().next().value?.until;
  }

  observe(name: string, handle: Handle | undefined, isSuperseded = false): void {
    if (handle && isFree(this.#names, handle)) {
      this.index.put(handle, isSuperseded);
      // It has changed since it refused a bind, so it may serve again.
      if (this.#reservations.get(name)?.uid === undefined) this.#release(name);
    } else {
      const taker = handle?.spec.resourceClaim && recordedClaimUid(this.#names, handle);
      if (taker) this.#queue.delete(taker);
      this.index.remove(name);
      this.#release(name);
    }
    this.#mayServe = true;
  }

  /** The handle was bound out of sight, most likely to the claim that it was reserved for. Any other asks again. */
  noteBound(name: string): void {
    this.#queue.delete(this.#reservations.get(name)?.uid ?? '');
  }

  /** Keeps the place of a claim that shows that it waits, so that the order does not depend on who asks first (C61). */
  expect(ticket: Ticket): void {
    if (this.#queue.get(ticket.uid)) return;
    this.#queue.put({ ...ticket });
    this.#mayServe = true;
  }

  /** The claim shows that it waits no longer. A handle that it has asked for stays reserved, as it may be binding it. */
  dismiss(uid: string): void {
    if (this.#queue.get(uid)?.offeredAt !== undefined) this.withdraw(uid);
    else this.#queue.delete(uid);
  }

  /** A namespace has given up a handle, and so may be under a pool's `maxClaims` again. */
  reconsider(): void {
    this.#mayServe = true;
  }

  /** Call `serveQueue` first, so that no claim overtakes those that wait. */
  match(request: MatchRequest): MatchReply {
    if (request.refused) this.#reserve(request.refused);
    const held = this.#reserved.get(request.uid);
    const kept = held === undefined ? undefined : this.index.offerOf(held, this.#provider, request, this.#clock.now());
    if (held !== undefined && !kept) this.#release(held);
    const waiter = request.waits ? { ...ticketFor(request, this.#sinceOf(request)), request } : undefined;
    if (waiter) this.#queue.put(waiter);
    else this.#queue.delete(request.uid);
    const offer = kept ?? this.#best(request);
    if (offer) return { offer: this.#grant(request, offer) };
    const miss = explainMiss(this.#provider, this.index.groupsFor(this.#provider, request), request);
    return waiter ? { miss, place: this.positionOf(request.uid) } : { miss };
  }

  withdraw(uid: string): void {
    this.#queue.delete(uid);
    const held = this.#reserved.get(uid);
    if (held !== undefined) this.#release(held);
  }

  positionOf(uid: string): QueuePosition | undefined {
    const waiter = this.#queue.get(uid);
    return waiter && this.#queue.positionOf(waiter, this.#holdings);
  }

  /** Lets reservations lapse, and reserves what is on offer for the claims whose turn it is. */
  serveQueue(): Ticket[] {
    const time = this.#clock.monotonic();
    for (const [name, { uid = '', until }] of this.#reservations) {
      if (until > time) break;
      const { offeredAt = Infinity, request } = this.#queue.get(uid) ?? {};
      if (time - offeredAt >= (request ? this.#patienceMs : 0)) this.#queue.delete(uid);
      this.#release(name);
    }
    const served: Waiter[] = [];
    if (this.#mayServe && this.#queue.size > 0) {
      for (const group of this.index.groups()) {
        for (let turn = this.#turnAt(group); turn; turn = this.#turnAt(group)) {
          const [waiter, offer] = this.#preferred(turn);
          waiter.offeredAt ??= time;
          this.#grant(waiter, offer);
          served.push(waiter);
        }
      }
    }
    this.#mayServe = false;
    return served;
  }

  #sinceOf({ uid, terms }: MatchRequest): string {
    return (terms ?? this.#queue.get(uid)?.terms)?.since ?? sinceOfArrival(this.#arrivals.next(this.#clock.now()));
  }

  /** The claim whose turn it is for a handle of that group, and the handle. */
  #turnAt(group: Group): [Waiter, Offer] | undefined {
    const now = this.#clock.now();
    if (!this.index.topOf(group, undefined, now)) return undefined;
    const supply = { pool: group.pool, provider: group.entries[0]!.provider.name };
    const waiter = this.#queue.next(supply, this.#holdings, (one) => this.#canTake(one, group, now));
    return waiter && [waiter, this.index.topOf(group, waiter.request, now)!];
  }

  /** The claim may like a handle of another group better. That one goes out first, to the claim whose turn it is there. */
  #preferred(turn: [Waiter, Offer]): [Waiter, Offer] {
    const [{ request }, offer] = turn;
    const best = request && this.#best(request);
    return (best && best.name !== offer.name && this.#turnAt(this.index.groupOf(best.name)!)) || turn;
  }

  #canTake(waiter: Waiter, group: Group, now: number): boolean {
    const { uid, request, misfits } = waiter;
    if (this.#reserved.has(uid) || misfits?.has(group.signature)) return false;
    if (!request) return true;
    if (whyClosed(this.#provider, group, request) || !this.index.topOf(group, request, now)) return false;
    if (fitOf(this.#provider, group.entries, request.entries)) return true;
    waiter.misfits = (misfits && misfits.size < MAX_REMEMBERED_MISFITS ? misfits : new Set<string>()).add(
      group.signature,
    );
    return false;
  }

  /** Leaves out the pools of which the namespace holds all that it may, so that the claim keeps its place until it does not. */
  #best(request: MatchRequest): Offer | undefined {
    const full = Object.keys(request.terms?.poolTerms ?? {}).filter((pool) =>
      isAtLimit(request.terms!, pool, this.#holdings(namespaceOf(request), pool)),
    );
    const wanted = full.length > 0 ? { ...request, closedPools: [...(request.closedPools ?? []), ...full] } : request;
    return this.index.best(this.#provider, wanted, this.#clock.now());
  }

  #grant(claim: Pick<Ticket, 'claim' | 'uid'>, offer: Offer): Offer {
    this.#reserve(offer.name, claim.uid, holdingKey(namespaceOf(claim), this.index.groupOf(offer.name)?.pool));
    return offer;
  }

  #reserve(name: string, uid?: string, holder?: string): void {
    this.#forget(name);
    this.#reservations.set(name, { uid, holder, until: this.#clock.monotonic() + RESERVATION_MS });
    if (uid) this.#reserved.set(uid, name);
    if (holder) this.#promised.set(holder, (this.#promised.get(holder) ?? 0) + 1);
    this.index.hold(name);
  }

  #release(name: string): void {
    this.#forget(name);
    if (this.index.release(name)) this.#mayServe = true;
  }

  #forget(name: string): void {
    const { uid, holder } = this.#reservations.get(name) ?? {};
    if (uid) this.#reserved.delete(uid);
    if (holder && this.#promised.get(holder) === 1) this.#promised.delete(holder);
    else if (holder) this.#promised.set(holder, this.#promised.get(holder)! - 1);
    this.#reservations.delete(name);
  }
}
