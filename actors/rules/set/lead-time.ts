// How long before its start a set takes its seats, and how much of that time a seat gets free (B4, B5).
import type { ClaimSet } from '../../../protocols/api/claim-set.js';
import type { Pool, Provider } from '../../../protocols/api/resources.js';
import { lifespanMs } from '../provider/lifespan.js';

const MINUTE_MS = 60_000;
export const DEFAULT_MAX_LEAD_MS = 120 * MINUTE_MS;
const UNMEASURED_LEAD_MS = 30 * MINUTE_MS;
const MARGIN_MS = 5 * MINUTE_MS;

/** The least that any of the providers allows. A setting that cannot be read allows nothing. */
export function maxLeadMs(providers: readonly Provider[]): number {
  const limits = providers.map(({ spec: { maxLeadTime } }) =>
    maxLeadTime === undefined ? DEFAULT_MAX_LEAD_MS : (lifespanMs(maxLeadTime) ?? 0),
  );
  return limits.length > 0 ? Math.min(...limits) : 0;
}

/** What the set asks for, or else time to build a seat, and to build it again if it fails. */
export function wantedLeadMs({ spec: { leadTime } }: ClaimSet, pools: readonly Pool[]): number {
  if (leadTime) return lifespanMs(leadTime) ?? 0;
  const seconds = pools.flatMap(({ status }) => status?.autoscale?.secondsToReady ?? status?.secondsToReady ?? []);
  return seconds.length > 0 ? 2000 * Math.max(...seconds) + MARGIN_MS : UNMEASURED_LEAD_MS;
}
