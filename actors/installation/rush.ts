// A replica's queues know only its own claims, but all replicas share the API server. Each sees every claim, so
// each can tell when a crowd is being bound, and keep its housekeeping out of the way until the last is through.
import type { Claim } from '../../protocols/api/resources.js';
import type { Clock, Timer } from '../../protocols/runtime/clock.js';
import type { Store } from '../kernel/store.js';
import type { ClaimDigest } from './digests.js';

/** How many claims without a first answer make a crowd. */
export const CROWD = 8;
/** Time for the last few to be bound. Only a bind renews it, so claims that are stuck hold nothing up. */
export const RUSH_OUTLASTS_MS = 300;

export class Rush {
  readonly #clock: Clock;
  readonly #listeners: ((isOn: boolean) => void)[] = [];
  #unanswered = 0;
  #timer?: Timer;

  constructor(claims: Pick<Store<Claim, ClaimDigest>, 'subscribe'>, clock: Clock) {
    this.#clock = clock;
    claims.subscribe(({ before, after }) => {
      this.#unanswered += Number(after?.digest.isUnanswered ?? 0) - Number(before?.digest.isUnanswered ?? 0);
      const wasBound = before?.digest.isUnanswered && after?.digest.hasAsked && !after.digest.wantsHandle;
      if (wasBound && this.#unanswered >= CROWD) this.#renew();
    });
  }

  get isOn(): boolean {
    return this.#timer !== undefined;
  }

  subscribe(listener: (isOn: boolean) => void): void {
    this.#listeners.push(listener);
  }

  stop(): void {
    this.#timer?.cancel();
  }

  #renew(): void {
    const wasOn = this.isOn;
    this.#timer?.cancel();
    this.#timer = this.#clock.after(RUSH_OUTLASTS_MS, () => {
      this.#timer = undefined;
      this.#announce();
    });
    if (!wasOn) this.#announce();
  }

  #announce(): void {
    for (const listener of this.#listeners) listener(this.isOn);
  }
}
