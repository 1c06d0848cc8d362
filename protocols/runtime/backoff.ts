import type { Random } from './random.js';

/** The wait after that many failures in a row: 1, 1, 2, 3, 5 ... units, capped, less up to a fifth as jitter (R26). */
export function backoffMs(failures: number, random: Random, { unitMs = 1000, maxMs = 610_000 } = {}): number {
  let [current, next] = [unitMs, unitMs];
  for (let step = 1; step < failures && current < maxMs; step++) [current, next] = [next, current + next];
  return Math.min(current, maxMs) * (1 - random.fraction() / 5);
}
