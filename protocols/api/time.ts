import { DateTime } from 'luxon';

const CANONICAL = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ$/;

/** Milliseconds since the epoch for any RFC 3339 form (O3); undefined if there is no text or it is not a time. */
export function instantOf(text: string | undefined): number | undefined {
  if (!text) return undefined;
  const ms = CANONICAL.test(text)
    ? Date.parse(text)
    : DateTime.fromISO(text.trim().toUpperCase().replace(' ', 'T'), { zone: 'utc' }).toMillis();
  return Number.isNaN(ms) ? undefined : ms;
}

export function wholeSeconds(ms: number): number {
  return Math.floor(ms / 1000) * 1000;
}
