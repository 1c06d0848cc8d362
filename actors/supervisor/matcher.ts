// The supervisor's state: the shelf, the reservations, and the line of claims that wait (C25).
// All of it is advice. A stale or lost matcher costs a refused bind or a cold build, never a double one.
import type { Names } from '../../protocols/api/names.js';
import type { Handle } from '../../protocols/api/resources.js';
import type { MatchReply, Offer, Wish } from '../../protocols/messages/supervisor.js';
import type { Clock } from '../../protocols/runtime/clock.js';
import { recordedClaimUid } from '../rules/handle/pairing.js';
import { explainMiss } from '../rules/matching/miss.js';
import { isFree, type ProviderLookup } from '../rules/matching/ranking.js';
import { Shelf } from '../rules/matching/handle-index.js';

export const RESERVATION_MS = 10_000;

interface Reservation {
  /** No one, for a handle that refused a bind: it rests until the watch says why. */
  readonly uid?: string;
  readonly until: number;
}

/** What the caches say of claims, which outlasts a supervisor. */
export interface KnownClaims {
  /** Those that show that they wait for a capped pool. */
  readonly waiting: readonly Pick<Wish, 'uid' | 'pool' | 'createdAt'>[];
  wantsHandle(wish: Wish): boolean;
}

export class Matcher {
  readonly shelf = new Shelf();
  readonly #names: Names;
  readonly #provider: ProviderLookup;
  readonly #clock: Clock;
  readonly #patienceMs: number;
  /** By handle, in the order in which they lapse. */
  readonly #reservations = new Map<string, Reservation>();
  /** The handle reserved for each claim uid. */
  readonly #reserved = new Map<string, string>();
  /** A claim keeps its place until it is bound, so that a lost offer is made again. */
  readonly #line = new Map<string, { readonly wish: Wish; readonly until: number }>();
  readonly #claims: KnownClaims;
  /** Claims that were in the last supervisor's line, oldest first. Their places are kept until `#regroupsUntil`. */
  #absent: KnownClaims['waiting'];
  readonly #regroupsUntil: number;
  /** The first providers of handles that have come on offer since the line was last served. */
  readonly #fresh = new Set<string>();
  #hasReleased = false;

  /** @param patienceMs how long a claim stays in line without asking again */
  constructor(names: Names, provider: ProviderLookup, clock: Clock, patienceMs: number, claims: KnownClaims) {
    this.#claims = claims;
    this.#absent = [...claims.waiting].sort((a, b) => a.createdAt - b.createdAt);
    this.#regroupsUntil = clock.monotonic() + RESERVATION_MS;
    this.#names = names;
    this.#provider = provider;
    this.#clock = clock;
    this.#patienceMs = patienceMs;
  }

  get waiting(): number {
    return this.#line.size;
  }

  /** When a lapsing reservation may next serve the line, on the monotonic clock. */
  get nextLapse(): number | undefined {
    if (this.#line.size === 0) return undefined;
    return this.#absent.length > 0 ? this.#regroupsUntil : this.#reservations.values().next().value?.until;
  }

  observe(name: string, handle: Handle | undefined, isSuperseded = false): void {
    if (handle && isFree(this.#names, handle)) {
      this.shelf.put(handle, isSuperseded);
      // It has changed since it refused a bind, so it may serve again.
      if (this.#reservations.get(name)?.uid === undefined) this.#release(name);
      this.#fresh.add(handle.spec.resources![0]!.provider.name);
    } else {
      const taker = handle?.spec.resourceClaim && recordedClaimUid(this.#names, handle);
      if (taker) this.#line.delete(taker);
      // Whoever was to get it may be served by another.
      if (this.#line.has(this.#reservations.get(name)?.uid ?? '')) this.#hasReleased = true;
      this.shelf.remove(name);
      this.#release(name);
    }
  }

  /** Call `serveLine` first, so that no claim overtakes those that wait. */
  match(wish: Wish): MatchReply {
    if (wish.refused) this.#reserve(wish.refused, undefined);
    const now = this.#clock.now();
    const held = this.#reserved.get(wish.uid);
    const offer =
      (held === undefined ? undefined : this.shelf.offerOf(held, this.#provider, wish, now)) ?? this.#best(wish);
    if (held !== undefined && held !== offer?.name) this.#release(held);
    if (wish.waits) this.#line.set(wish.uid, { wish, until: this.#clock.monotonic() + this.#patienceMs });
    else this.#line.delete(wish.uid);
    this.#noteHeardFrom(wish.uid);
    if (offer) return { offer: this.#grant(wish, offer) };
    return { miss: explainMiss(this.#provider, this.shelf.groupsFor(wish), wish) };
  }

  withdraw(uid: string): void {
    this.#line.delete(uid);
    this.#noteHeardFrom(uid);
    const held = this.#reserved.get(uid);
    if (held !== undefined) this.#release(held);
  }

  /** Lets reservations lapse, and reserves what has come on offer for the claims in line, oldest first. */
  serveLine(): Wish[] {
    const time = this.#clock.monotonic();
    for (const [name, { uid, until }] of this.#reservations) {
      if (until > time) break;
      const place = this.#line.get(uid ?? '');
      if (place && !this.#claims.wantsHandle(place.wish)) this.#line.delete(place.wish.uid);
      this.#release(name);
    }
    if (this.#absent.length > 0 && time >= this.#regroupsUntil) [this.#absent, this.#hasReleased] = [[], true];
    const served: Wish[] = [];
    if (this.#hasReleased || this.#fresh.size > 0) {
      for (const [uid, { until }] of this.#line) if (until <= time) this.#line.delete(uid);
      const hopeful = [...this.#line.values()]
        .map(({ wish }) => wish)
        .filter(({ uid }) => !this.#reserved.has(uid))
        .filter(({ entries }) => this.#hasReleased || this.#fresh.has(entries[0]?.provider.name ?? ''));
      for (const wish of hopeful.sort((a, b) => a.createdAt - b.createdAt)) {
        const offer = this.#best(wish);
        if (offer && this.#grant(wish, offer)) served.push(wish);
      }
    }
    this.#fresh.clear();
    this.#hasReleased = false;
    return served;
  }

  #best(wish: Wish): Offer | undefined {
    const first = wish.waits ? this.#absent.find(({ pool }) => pool === wish.pool) : undefined;
    if (first && first.createdAt < wish.createdAt) return undefined;
    return this.shelf.best(this.#provider, wish, this.#clock.now());
  }

  #noteHeardFrom(claimUid: string): void {
    if (!this.#absent.some(({ uid }) => uid === claimUid)) return;
    this.#absent = this.#absent.filter(({ uid }) => uid !== claimUid);
    this.#hasReleased = true;
  }

  #grant({ uid }: Wish, offer: Offer): Offer {
    this.#reserve(offer.name, uid);
    return offer;
  }

  #reserve(name: string, uid: string | undefined): void {
    this.#forget(name);
    this.#reservations.set(name, { uid, until: this.#clock.monotonic() + RESERVATION_MS });
    if (uid) this.#reserved.set(uid, name);
    this.shelf.hold(name);
  }

  #release(name: string): void {
    this.#forget(name);
    if (this.shelf.release(name)) this.#hasReleased = true;
  }

  #forget(name: string): void {
    const uid = this.#reservations.get(name)?.uid;
    if (uid) this.#reserved.delete(uid);
    this.#reservations.delete(name);
  }
}
