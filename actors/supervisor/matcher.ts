// The supervisor's state: the shelf, the reservations, and the line of claims that wait (C25).
// All of it is advice. A stale or lost matcher costs a refused bind or a cold build, never a double one.
import type { Names } from '../../protocols/api/names.js';
import type { Handle } from '../../protocols/api/resources.js';
import type { MatchReply, Offer, Wish } from '../../protocols/messages/supervisor.js';
import type { Clock } from '../../protocols/runtime/clock.js';
import { explainMiss } from './miss.js';
import { isFree, type ProviderLookup } from './ranking.js';
import { Shelf } from './shelf.js';

export const RESERVATION_MS = 10_000;

interface Reservation {
  /** No one, for a handle that refused a bind: it rests until the watch says why. */
  readonly uid?: string;
  readonly until: number;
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
  readonly #line = new Map<string, { readonly wish: Wish; readonly until: number }>();
  /** The first providers of handles that have come on offer since the line was last served. */
  readonly #fresh = new Set<string>();
  #hasReleased = false;

  /** @param patienceMs how long a claim stays in line without asking again */
  constructor(names: Names, provider: ProviderLookup, clock: Clock, patienceMs: number) {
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
    return this.#line.size > 0 ? this.#reservations.values().next().value?.until : undefined;
  }

  observe(name: string, handle: Handle | undefined): void {
    if (handle && isFree(this.#names, handle)) {
      this.shelf.put(handle);
      // It has changed since it refused a bind, so it may serve again.
      if (this.#reservations.get(name)?.uid === undefined) this.#release(name);
      this.#fresh.add(handle.spec.resources![0]!.provider.name);
    } else {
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
      (held === undefined ? undefined : this.shelf.offerOf(held, this.#provider, wish, now)) ??
      this.shelf.best(this.#provider, wish, now);
    if (held !== undefined && held !== offer?.name) this.#release(held);
    if (offer) return { offer: this.#grant(wish, offer) };
    if (wish.waits) this.#line.set(wish.uid, { wish, until: this.#clock.monotonic() + this.#patienceMs });
    else this.#line.delete(wish.uid);
    return { miss: explainMiss(this.#provider, this.shelf.groupsFor(wish), wish) };
  }

  withdraw(uid: string): void {
    this.#line.delete(uid);
    const held = this.#reserved.get(uid);
    if (held !== undefined) this.#release(held);
  }

  /** Lets reservations lapse, and reserves what has come on offer for the claims in line, oldest first. */
  serveLine(): Wish[] {
    const time = this.#clock.monotonic();
    for (const [name, { until }] of this.#reservations) {
      if (until > time) break;
      this.#release(name);
    }
    const served: Wish[] = [];
    if (this.#hasReleased || this.#fresh.size > 0) {
      for (const [uid, { until }] of this.#line) if (until <= time) this.#line.delete(uid);
      const hopeful = [...this.#line.values()]
        .map(({ wish }) => wish)
        .filter(({ entries }) => this.#hasReleased || this.#fresh.has(entries[0]?.provider.name ?? ''));
      for (const wish of hopeful.sort((a, b) => a.createdAt - b.createdAt)) {
        const offer = this.shelf.best(this.#provider, wish, this.#clock.now());
        if (offer && this.#grant(wish, offer)) served.push(wish);
      }
    }
    this.#fresh.clear();
    this.#hasReleased = false;
    return served;
  }

  #grant({ uid }: Wish, offer: Offer): Offer {
    this.#line.delete(uid);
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
