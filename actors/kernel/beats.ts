// Repeats many callbacks at one interval. Those that fall on the same beat share a timer, because a new timer for each
// repetition costs more than the check of an actor at rest, and outlives the young generation.
import type { Clock, Timer } from '../../protocols/runtime/clock.js';

interface Beat {
  readonly callbacks: Set<() => void>;
  timer?: Timer;
}

export class Beats {
  /** By their offset within the interval. */
  readonly #beats = new Map<number, Beat>();

  constructor(
    private readonly clock: Clock,
    readonly intervalMs: number,
  ) {}

  /** @param firstMs the wait for the first call, which is at most the interval */
  repeat(firstMs: number, callback: () => void): Timer {
    const dueAt = Math.round(this.clock.monotonic() + firstMs);
    const offset = dueAt % this.intervalMs;
    const beat = this.#beats.get(offset) ?? { callbacks: new Set() };
    this.#beats.set(offset, beat);
    beat.callbacks.add(callback);
    if (!beat.timer) this.#await(beat, dueAt);
    return {
      cancel: () => {
        if (!beat.callbacks.delete(callback) || beat.callbacks.size > 0) return;
        beat.timer?.cancel();
        this.#beats.delete(offset);
      },
    };
  }

  #await(beat: Beat, dueAt: number): void {
    beat.timer = this.clock.after(dueAt - this.clock.monotonic(), () => {
      // Beats that a frozen process has missed are not made up for.
      const missed = Math.max(0, Math.floor((this.clock.monotonic() - dueAt) / this.intervalMs));
      this.#await(beat, dueAt + (1 + missed) * this.intervalMs);
      for (const callback of beat.callbacks) callback();
    });
  }
}
