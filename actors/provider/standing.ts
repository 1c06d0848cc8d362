import type { Handle } from '../../protocols/api/resources.js';

/** Whether a handle is fit to hand out: healthy, unhealthy or unknown (H7). */
export function standingOf(handle: Handle): boolean | undefined {
  const entries = handle.status?.resources;
  if (!entries) return undefined;
  if (entries.some((entry) => entry.healthy === false)) return false;
  return entries.some((entry) => entry.waitingFor && entry.healthy === undefined) ? undefined : true;
}
