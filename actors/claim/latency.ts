import type { Handle } from '../../protocols/api/resources.js';
import { instantOf } from '../../protocols/api/time.js';
import type { Installation } from '../installation/installation.js';
import type { ClaimTurn } from './memory.js';

/** Creation times are whole seconds, so a claim that was seen at once is timed from then. */
const SEEN_AT_ONCE_MS = 2000;

export function observeLatency(
  { instruments, now }: Installation,
  { object, memory }: ClaimTurn,
  histogram: 'bindSeconds' | 'readySeconds',
  handle: Handle,
): void {
  const created = Date.parse(object.metadata.creationTimestamp);
  const since = Math.max(
    Math.abs(memory.seenAt - created) < SEEN_AT_ONCE_MS ? memory.seenAt : created,
    instantOf(object.spec.lifespan?.start) ?? 0,
  );
  const isCold = !handle.spec.resourcePool && handle.metadata.generateName !== undefined;
  instruments[histogram].observe({ source: isCold ? 'cold' : 'warm' }, Math.max(0, now - since) / 1000);
}
