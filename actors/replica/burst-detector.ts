// A replica's queues know only its own claims, but all replicas share the API server. Each sees every claim, so
// each can tell when a burst is being bound, and keep its housekeeping out of the way until the last is through.
import type { Claim } from '../../protocols/api/resources.js';
import type { Clock, Timer } from '../../protocols/runtime/clock.js';
import type { Store } from '../kernel/store.js';
import type { ClaimDigest } from './digests.js';

/** More claims without a first answer than a steady stream keeps in flight: housekeeping has to keep up with that. */
export const BURST_CLAIMS = 100;
/** A burst ends after this long without a bind, so that claims which are stuck hold nothing up. */
export const BURST_PATIENCE_MS = 500;

export class BurstDetector {
  readonly #clock: Clock;
  readonly #listeners: ((isOn: boolean) => void)[] = [];
  #unanswered = 0;
  /** How many binds it takes to serve the last burst. */
  #owed = 0;
  #timer?: Timer;

  constructor(claims: Pick<Store<Claim, ClaimDigest>, 'subscribe'>, clock: Clock) {
    this.#clock = clock;
    claims.subscribe(({ before, after }) => {
      this.#unanswered += Number(after?.digest.isUnanswered ?? 0) - Number(before?.digest.isUnanswered ?? 0);
      const wasBound = before?.digest.isUnanswered && after?.digest.hasAsked && !after.digest.wantsHandle;
      const owed = this.#unanswered >= BURST_CLAIMS ? Infinity : this.#owed - (wasBound ? 1 : 0);
      this.#owed = Math.max(0, Math.min(owed, this.#unanswered));
      if (this.#owed === 0) this.#turn(false);
      else if (wasBound) this.#turn(true);
    });
  }

  get isOn(): boolean {
    return this.#timer !== undefined;
  }

  /** New claims that have had no answer yet, on all replicas together. */
  get unanswered(): number {
    return this.#unanswered;
  }

  subscribe(listener: (isOn: boolean) => void): void {
    this.#listeners.push(listener);
  }

  stop(): void {
    this.#timer?.cancel();
  }

  #turn(isOn: boolean): void {
    const wasOn = this.isOn;
    this.#timer?.cancel();
    this.#timer = isOn ? this.#clock.after(BURST_PATIENCE_MS, () => this.#turn(false)) : undefined;
    if (isOn !== wasOn) for (const listener of this.#listeners) listener(isOn);
  }
}
