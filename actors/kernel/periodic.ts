import type { Runtime } from '../../protocols/runtime/runtime.js';

const LONGEST_BEAT_MS = 250;

/**
 * Between 85% and all of the interval. Jitter spreads out objects that were all taken on at once. The result then
 * falls on a common beat, because a pass that runs alone finds the processor's caches cold and costs twice as much.
 */
export function untilPeriodicPass(intervalMs: number, { clock, random }: Pick<Runtime, 'clock' | 'random'>): number {
  const jittered = intervalMs * (1 - random.fraction() / 10);
  return jittered - ((clock.monotonic() + jittered) % Math.min(LONGEST_BEAT_MS, intervalMs / 20));
}
