// Who is alive. This only keeps the books: it is told what was heard and when, on the observer's monotonic clock,
// so the clocks of two machines are never compared.
import type { Announcement } from './member.js';
import type { Timing } from './timing.js';

interface Peer {
  readonly record: Announcement;
  readonly heardAt: number;
  /** It is dead unless heard from by then. */
  dueAt: number;
  /** A later process has its identity. */
  superseded: boolean;
}

/** The gone are remembered for longer than a message can be late or a record stay in the roster. */
const REMEMBER_MS = 60_000;

export class Peers {
  readonly #ownIdentity: string;
  readonly #timing: Timing;
  readonly #live = new Map<string, Peer>();
  readonly #gone = new Map<string, { serial: number; at: number }>();

  constructor(ownIdentity: string, timing: Timing) {
    this.#ownIdentity = ownIdentity;
    this.#timing = timing;
  }

  get live(): Announcement[] {
    return [...this.#live.values()].map(({ record }) => record);
  }

  get dueTimes(): number[] {
    return [...this.#live.values()].map(({ dueAt }) => dueAt);
  }

  isKnown(address: string): boolean {
    return this.#live.has(address) || this.#gone.has(address);
  }

  /** Takes an announcement as it is made. Late and doubled ones are no sign of life. */
  heard(record: Announcement, now: number): void {
    const isNew = !this.#live.has(record.address);
    if (!this.#admit(record, now) || !isNew) return;
    for (const peer of this.#namesakes(record)) this.#supersede(peer, now);
  }

  /** Takes a record from the roster, whose author may be long dead. */
  found(record: Announcement, ageMs: number, now: number): void {
    if (this.isKnown(record.address)) return;
    const found = this.#admit(record, now - ageMs)!;
    if (record.identity === this.#ownIdentity) this.#supersede(found, now);
    for (const peer of this.#namesakes(record)) this.#supersede(peer.heardAt < found.heardAt ? peer : found, now);
  }

  withdrew(address: string, now: number): void {
    this.#live.delete(address);
    this.#gone.set(address, { serial: Infinity, at: now });
  }

  /** After the observer was deaf, the silence of others proves nothing. */
  reprieve(now: number): void {
    for (const peer of this.#live.values())
      if (!peer.superseded) peer.dueAt = Math.max(peer.dueAt, now + this.#timing.regroupMs);
  }

  /** Removes and returns the dead, given that everything sent up to `heardUpTo` has been heard. */
  bury(heardUpTo: number): Announcement[] {
    for (const [address, { at }] of this.#gone) if (heardUpTo - at > REMEMBER_MS) this.#gone.delete(address);
    const dead = [...this.#live.values()].filter(({ dueAt }) => dueAt <= heardUpTo).map(({ record }) => record);
    for (const { address, serial } of dead) {
      this.#live.delete(address);
      this.#gone.set(address, { serial, at: heardUpTo });
    }
    return dead;
  }

  #admit(record: Announcement, heardAt: number): Peer | undefined {
    const last = this.#live.get(record.address)?.record ?? this.#gone.get(record.address);
    if (last && record.serial <= last.serial) return undefined;
    const peer = { record, heardAt, dueAt: heardAt + this.#timing.deadAfterMs, superseded: false };
    this.#gone.delete(record.address);
    this.#live.set(record.address, peer);
    return peer;
  }

  #namesakes({ address, identity }: Announcement): Peer[] {
    return [...this.#live.values()].filter(({ record }) => record.identity === identity && record.address !== address);
  }

  /** A live member answers every newcomer at once, so a namesake that is alive outlasts this. */
  #supersede(peer: Peer, now: number): void {
    peer.superseded = true;
    peer.dueAt = Math.min(peer.dueAt, now + this.#timing.lastCallMs);
  }
}
