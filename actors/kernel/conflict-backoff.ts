// While NATS is split, two replicas own one object. If their views differ, each undoes the other's status as fast as
// the API server answers. That is safe, but it floods etcd, so an actor whose status keeps being undone waits longer.
import { equal } from '../../protocols/json/value.js';
import { backoffMs } from '../../protocols/runtime/backoff.js';
import type { Runtime } from '../../protocols/runtime/runtime.js';

const REVERSALS_BEFORE_PAUSE = 3;
const PAUSE = { unitMs: 100, maxMs: 5000 };
const CALM_AFTER_MS = 3 * PAUSE.maxMs;

export class ConflictBackoff {
  #overwritten: unknown;
  #reversals = 0;
  #lastReversalAt = -Infinity;

  /** The actor has replaced that status. */
  overwrote(status: unknown): void {
    this.#overwritten = status;
  }

  /** How long to wait before answering someone else's change of the status alone. */
  pauseAfter(status: unknown, { clock, random }: Pick<Runtime, 'clock' | 'random'>): number {
    const time = clock.monotonic();
    if (time - this.#lastReversalAt > CALM_AFTER_MS) this.#reversals = 0;
    if (this.#overwritten !== undefined && equal(status, this.#overwritten)) {
      this.#reversals++;
      this.#lastReversalAt = time;
    }
    this.#overwritten = undefined;
    const excess = this.#reversals - REVERSALS_BEFORE_PAUSE;
    return excess > 0 ? backoffMs(excess, random, PAUSE) : 0;
  }
}
