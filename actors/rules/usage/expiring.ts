import type { Claim } from '../../../protocols/api/resources.js';
import { instantOf } from '../../../protocols/api/time.js';

/** When to warn of a claim's end: that long before it, but for a short lifespan only in its last quarter (U7). */
export function expiryWarningAt({ status }: Claim, leadMs: number): number | undefined {
  const [start, end] = [instantOf(status?.lifespan?.start), instantOf(status?.lifespan?.end)];
  if (end === undefined || leadMs === 0) return undefined;
  return end - Math.min(leadMs, (end - (start ?? -Infinity)) / 4);
}
