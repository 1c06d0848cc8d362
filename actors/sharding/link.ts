// Whether this member hears and is heard. It judges by the echo of its own announcements, because a connection can
// be open and carry nothing, and because a starved process fires its timers before it reads what has arrived.
import type { Timing } from './timing.js';

export class Link {
  readonly #timing: Timing;
  /** Any longer without an echo, and a peer's heartbeats may have been held up for long enough to look like death. */
  readonly #longestGapMs: number;
  #sentAt: number;
  #brokenAt: number | undefined;
  #echoedAt = -Infinity;
  #heardUpTo = -Infinity;

  constructor(timing: Timing, now: number) {
    this.#timing = timing;
    this.#longestGapMs = 0.9 * (timing.deadAfterMs - timing.heartbeatMs);
    this.#sentAt = now;
    this.#brokenAt = now;
  }

  get sentAt(): number {
    return this.#sentAt;
  }

  /** When the latest announcement that came back was sent. What others sent before then has been heard. */
  get heardUpTo(): number {
    return this.#heardUpTo;
  }

  /** From then on others may take this member for dead, if it has not run in between. */
  get frozenAt(): number {
    return this.#sentAt + this.#timing.deadAfterMs;
  }

  /** One heartbeat before others may take this member for dead, if no other echo comes. */
  get cutOffAt(): number {
    return this.#heardUpTo + this.#timing.deadAfterMs - this.#timing.heartbeatMs;
  }

  isUp(now: number): boolean {
    return this.#brokenAt === undefined && now < this.cutOffAt;
  }

  sent(now: number): void {
    this.#sentAt = now;
  }

  /** Only the echo of something sent from now on mends it. */
  broke(now: number): void {
    this.#brokenAt = now;
  }

  /** Says whether this echo ends a time in which announcements may have been missed. */
  echoed(sentAt: number, now: number): boolean {
    if (sentAt < (this.#brokenAt ?? this.#heardUpTo)) return false;
    const wasDeaf = this.#brokenAt !== undefined || now - this.#echoedAt > this.#longestGapMs;
    this.#brokenAt = undefined;
    this.#echoedAt = now;
    this.#heardUpTo = sentAt;
    return wasDeaf;
  }
}
