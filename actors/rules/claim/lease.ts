// When a lease has run out (C76, C77). The annotation's value is never read as a time: only its changes count.
import type { Names } from '../../../protocols/api/names.js';
import type { Claim } from '../../../protocols/api/resources.js';
import { lifespanMs } from '../provider/lifespan.js';

export const SHORTEST_LEASE_MS = 5000;
/** After an interruption the holder may be backing off, so it gets this long, or its whole duration if that is less. */
const RECOVERY_MS = 30_000;

/** A reading of the clock that runs only while claims can be renewed and watched. */
export interface Uptime {
  readonly totalMs: number;
  readonly sinceInterruptionMs: number;
  /** What the next answer from the API server may add for time that has passed already. */
  readonly unconfirmedMs: number;
}

export interface Renewal {
  readonly value: string | undefined;
  readonly durationMs: number;
  /** The uptime at which it was first seen. */
  readonly seenAt: number;
}

/** Undefined for a claim that has no lease, or none whose duration can be read. */
export function leaseMsOf({ spec }: Claim): number | undefined {
  const ms = typeof spec.lease?.duration === 'string' ? lifespanMs(spec.lease.duration) : undefined;
  return ms === undefined ? undefined : Math.max(ms, SHORTEST_LEASE_MS);
}

/** A new duration counts as a renewal, so that a shorter one does not end the claim at once. */
export function latestRenewal(names: Names, claim: Claim, known: Renewal | undefined, now: Uptime): Renewal {
  const [value, durationMs] = [claim.metadata.annotations?.[names.keys.leaseRenewed], leaseMsOf(claim)!];
  const isKnown = known && known.value === value && known.durationMs === durationMs;
  return isKnown ? known : { value, durationMs, seenAt: now.totalMs + now.unconfirmedMs };
}

export function leaseLeftMs({ seenAt, durationMs }: Renewal, { totalMs, sinceInterruptionMs }: Uptime): number {
  return Math.max(seenAt + durationMs - totalMs, Math.min(durationMs, RECOVERY_MS) - sinceInterruptionMs);
}
