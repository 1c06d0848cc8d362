// Whether a schedule's window is open. It follows from the clock alone, so a restart changes nothing.
// The cron library only walks a calendar without zones; turning its wall times into instants is done here, so that
// looking back and looking ahead agree when the clocks change.
import { createRequire } from 'node:module';
import type * as Cron from 'cron-parser';
import { IANAZone } from 'luxon';
import type { Schedule } from '../../../protocols/api/resources.js';
import { messageOf } from '../../../protocols/runtime/log.js';
import { Problem } from '../problems.js';
import { lifespanMs } from '../provider/lifespan.js';

export interface Window {
  /** Set while it is open. */
  readonly closesAt?: number;
  /** The answer stands until then. */
  readonly changesAt: number;
}

const DAY_MS = 86_400_000;
/** Five fields. `H`, which the library takes for a random value, is left out. */
const SHAPE = /^(@\w+|(?!.*(?<![a-z])h)\S+(\s+\S+){4})$/i;

let library: typeof Cron | undefined;

/** Throws a Problem if the schedule is not valid. */
export function windowOf({ cron, duration, timeZone = 'UTC' }: Schedule, now: number): Window {
  const length = lifespanMs(duration);
  if (!length) throw new Problem('InvalidSchedule', `duration "${duration}" is not a length of time such as 9h`);
  const zone = IANAZone.create(timeZone);
  if (!zone.isValid) throw new Problem('InvalidSchedule', `timeZone "${timeZone}" is not a zone such as Europe/Berlin`);
  let starts: number[];
  try {
    starts = startsAround(cron.trim(), zone, now);
  } catch (error) {
    const cause = /loop limit/.test(messageOf(error)) ? 'no date matches it' : messageOf(error);
    throw new Problem('InvalidSchedule', `cron "${cron}" is not valid: ${cause}`);
  }
  const closesAt = Math.max(...starts.filter((start) => start <= now)) + length;
  const opensAt = Math.min(...starts.filter((start) => start > now));
  return closesAt > now ? { closesAt, changesAt: Math.min(closesAt, opensAt) } : { changesAt: opensAt };
}

/** Includes the last start up to now, and the first after it. */
function startsAround(cron: string, zone: IANAZone, now: number): number[] {
  if (!SHAPE.test(cron)) throw new Error('it needs five fields: minute, hour, day of month, month and day of week');
  // Most installations have no schedule, and should not pay for the library at start-up.
  library ??= createRequire(import.meta.url)('cron-parser') as typeof Cron;
  const offsets = offsetsAround(zone, now);
  const walker = library.CronExpressionParser.parse(cron, { tz: 'UTC', currentDate: now + Math.min(...offsets) });
  const walls = [walker.prev().getTime()];
  while (walls.at(-1)! <= now + Math.max(...offsets)) walls.push(walker.next().getTime());
  const isHourly = walker.fields.hour.values.length === 24;
  return walls.flatMap((wall) => instantsOf(wall, zone).slice(0, isHourly ? 2 : 1));
}

/** Two for a wall time that comes twice. One that is skipped moves on by the length of the gap. */
function instantsOf(wall: number, zone: IANAZone): number[] {
  const candidates = offsetsAround(zone, wall).map((offset) => wall - offset);
  const real = candidates.filter((instant) => instant + offsetAt(zone, instant) === wall);
  return real.length > 0 ? real : candidates.slice(0, 1);
}

const offsetAt = (zone: IANAZone, instant: number): number => zone.offset(instant) * 60_000;

const offsetsAround = (zone: IANAZone, instant: number): number[] => [
  ...new Set([offsetAt(zone, instant - DAY_MS), offsetAt(zone, instant + DAY_MS)]),
];
