// The supervisor's state: the index, the reservations, and the queue of claims that wait (C25).
// All of it is advice. A stale or lost matcher costs a refused bind or a cold build, never a double one.
import type { Names } from '../../protocols/api/names.js';
import type { Handle } from '../../protocols/api/resources.js';
import type { MatchReply, MatchRequest, Offer } from '../../protocols/messages/supervisor.js';
import type { Clock } from '../../protocols/runtime/clock.js';
import { recordedClaimUid } from '../rules/handle/pairing.js';
import { HandleIndex } from '../rules/matching/handle-index.js';
import { explainMiss } from '../rules/matching/miss.js';
import { isFree, type ProviderLookup } from '../rules/matching/ranking.js';

export const RESERVATION_MS = 10_000;

interface Reservation {
  /** No one, for a handle that refused a bind: it rests until the watch says why. */
  readonly uid?: string;
  readonly until: number;
}

/** What the caches say of claims, which outlasts a supervisor. */
export interface KnownClaims {
  /** Those that show that they wait for a capped pool. */
  readonly waiting: readonly Pick<MatchRequest, 'uid' | 'pool' | 'createdAt'>[];
  wantsHandle(request: MatchRequest): boolean;
}

export class Matcher {
  readonly index = new HandleIndex();
  readonly #names: Names;
  readonly #provider: ProviderLookup;
  readonly #clock: Clock;
  readonly #patienceMs: number;
  /** By handle, in the order in which they lapse. */
  readonly #reservations = new Map<string, Reservation>();
  /** The handle reserved for each claim uid. */
  readonly #reserved = new Map<string, string>();
  /** A claim keeps its place until it is bound, so that a lost offer is made again. */
  readonly #queue = new Map<string, { readonly request: MatchRequest; readonly until: number }>();
  readonly #claims: KnownClaims;
  /** Claims that were in the last supervisor's queue, oldest first. Their places are kept until `#regroupsUntil`. */
  #absent: KnownClaims['waiting'];
  readonly #regroupsUntil: number;
  /** The first providers of handles that have come on offer since the queue was last served. */
  readonly #fresh = new Set<string>();
  #hasReleased = false;

  /** @param patienceMs how long a claim stays in the queue without asking again */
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
    return this.#queue.size;
  }

  /** When a lapsing reservation may next serve the queue, on the monotonic clock. */
  get nextLapse(): number | undefined {
    if (this.#queue.size === 0) return undefined;
    return this.#absent.length > 0 ? this.#regroupsUntil : this.#reservations.values().next().value?.until;
  }

  observe(name: string, handle: Handle | undefined, isSuperseded = false): void {
    if (handle && isFree(this.#names, handle)) {
      this.index.put(handle, isSuperseded);
      // It has changed since it refused a bind, so it may serve again.
      if (this.#reservations.get(name)?.uid === undefined) this.#release(name);
      this.#fresh.add(handle.spec.resources![0]!.provider.name);
    } else {
      const taker = handle?.spec.resourceClaim && recordedClaimUid(this.#names, handle);
      if (taker) this.#queue.delete(taker);
      // Whoever was to get it may be served by another.
      if (this.#queue.has(this.#reservations.get(name)?.uid ?? '')) this.#hasReleased = true;
      this.index.remove(name);
      this.#release(name);
    }
  }

  /** Call `serveLine` first, so that no claim overtakes those that wait. */
  match(request: MatchRequest): MatchReply {
    if (request.refused) this.#reserve(request.refused, undefined);
    const now = this.#clock.now();
    const held = this.#reserved.get(request.uid);
    const offer =
      (held === undefined ? undefined : this.index.offerOf(held, this.#provider, request, now)) ?? this.#best(request);
    if (held !== undefined && held !== offer?.name) this.#release(held);
    if (request.waits) this.#queue.set(request.uid, { request, until: this.#clock.monotonic() + this.#patienceMs });
    else this.#queue.delete(request.uid);
    this.#noteHeardFrom(request.uid);
    if (offer) return { offer: this.#grant(request, offer) };
    return { miss: explainMiss(this.#provider, this.index.groupsFor(this.#provider, request), request) };
  }

  withdraw(uid: string): void {
    this.#queue.delete(uid);
    this.#noteHeardFrom(uid);
    const held = this.#reserved.get(uid);
    if (held !== undefined) this.#release(held);
  }

  /** Lets reservations lapse, and reserves what has come on offer for the claims in the queue, oldest first. */
  serveQueue(): MatchRequest[] {
    const time = this.#clock.monotonic();
    for (const [name, { uid, until }] of this.#reservations) {
      if (until > time) break;
      const place = this.#queue.get(uid ?? '');
      if (place && !this.#claims.wantsHandle(place.request)) this.#queue.delete(place.request.uid);
      this.#release(name);
    }
    if (this.#absent.length > 0 && time >= this.#regroupsUntil) [this.#absent, this.#hasReleased] = [[], true];
    const served: MatchRequest[] = [];
    if (this.#hasReleased || this.#fresh.size > 0) {
      for (const [uid, { until }] of this.#queue) if (until <= time) this.#queue.delete(uid);
      const hopeful = [...this.#queue.values()]
        .map(({ request }) => request)
        .filter(({ uid }) => !this.#reserved.has(uid))
        .filter(({ entries }) => this.#hasReleased || this.#fresh.has(entries[0]?.provider.name ?? ''));
      for (const request of hopeful.sort((a, b) => a.createdAt - b.createdAt)) {
        const offer = this.#best(request);
        if (offer && this.#grant(request, offer)) served.push(request);
      }
    }
    this.#fresh.clear();
    this.#hasReleased = false;
    return served;
  }

  #best(request: MatchRequest): Offer | undefined {
    const first = request.waits ? this.#absent.find(({ pool }) => pool === request.pool) : undefined;
    if (first && first.createdAt < request.createdAt) return undefined;
    return this.index.best(this.#provider, request, this.#clock.now());
  }

  #noteHeardFrom(claimUid: string): void {
    if (!this.#absent.some(({ uid }) => uid === claimUid)) return;
    this.#absent = this.#absent.filter(({ uid }) => uid !== claimUid);
    this.#hasReleased = true;
  }

  #grant({ uid }: MatchRequest, offer: Offer): Offer {
    this.#reserve(offer.name, uid);
    return offer;
  }

  #reserve(name: string, uid: string | undefined): void {
    this.#forget(name);
    this.#reservations.set(name, { uid, until: this.#clock.monotonic() + RESERVATION_MS });
    if (uid) this.#reserved.set(uid, name);
    this.index.hold(name);
  }

  #release(name: string): void {
    this.#forget(name);
    if (this.index.release(name)) this.#hasReleased = true;
  }

  #forget(name: string): void {
    const uid = this.#reservations.get(name)?.uid;
    if (uid) this.#reserved.delete(uid);
    this.#reservations.delete(name);
  }
}
