// Reads the durations and instants that a caller gives. Each error names the option.
import { instantOf } from '../../protocols/api/time.js';
import { canonicalDuration, parseDuration } from '../../protocols/templates/durations.js';
import type { Duration } from './options.js';

const CENTURY_MS = 36_500 * 86_400_000;

export function millisecondsOf(option: string, duration: Duration): number {
  const ms = typeof duration === 'number' ? duration : parseDuration(duration);
  if (ms !== undefined && ms >= 1000 && ms <= CENTURY_MS) return ms;
  const given = typeof duration === 'number' ? `${duration} ms` : JSON.stringify(duration);
  throw new RangeError(`${option} must be a duration such as 30m or 1d12h, from a second to 100 years, not ${given}`);
}

export function durationText(option: string, duration: Duration | undefined): string | undefined {
  return duration === undefined ? undefined : canonicalDuration(millisecondsOf(option, duration));
}

/** A time without a zone is refused, since either guess would book some people's workshop at the wrong hour. */
export function timeOf(option: string, time: Date | string): number {
  const isZoned = typeof time === 'string' && /\d:\d\d.*(z|[+-]\d\d(:?\d\d)?)$/i.test(time.trim());
  const ms = time instanceof Date ? time.getTime() : isZoned ? instantOf(time) : undefined;
  if (ms !== undefined && !Number.isNaN(ms)) return ms;
  const examples = '2031-04-09T09:00Z or 2031-04-09T11:00+02:00';
  throw new RangeError(`${option} must be a time with its zone, such as ${examples}, not ${JSON.stringify(time)}`);
}

export function dateOf(timestamp: string | undefined): Date | undefined {
  const ms = instantOf(timestamp);
  return ms === undefined ? undefined : new Date(ms);
}
