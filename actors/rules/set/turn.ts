// How a set's turn under its caps ends (B6). Every other set under them waits for that.
import type { Admission } from '../../../protocols/api/claim-set.js';
import { indexesIn } from './indexes.js';
import type { Seat } from './seats.js';

/** How long a set keeps its turn without getting another seat. */
export const PATIENCE_MS = 600_000;
/** The same while it has no seat and another set is in line, and the time that is left to mend what stops it. */
export const GRACE_MS = 60_000;

/** Only time in which one replica has looked after the set counts, so an outage makes it give nothing back. */
export interface TurnTimes {
  /** Since the turn began, or the last seat was bound. */
  readonly stalledMs: number;
  /** Since something other than the queue has kept it from getting them all, if something does. */
  readonly stoppedMs?: number;
}

export interface TurnFacts extends TurnTimes {
  readonly priority: number;
  /** That of the first set in line, or -Infinity. */
  readonly nextPriority: number;
  /** It has come under a cap that the turn was not asked under. */
  readonly hasNewCap: boolean;
}

export const isOutstanding = ({ isBound, state }: Seat): boolean => !isBound && state !== 'ended';

export function seatsIn(admission: Admission, seats: readonly Seat[]): Seat[] {
  const indexes = indexesIn(admission.seats);
  return seats.filter(({ index }) => indexes.has(index));
}

export const cannotBind = ({ isFinal, isBound }: Seat): boolean => isFinal === true && !isBound;

/** The admission with which the set gives up its turn, if it has to. */
export function givingUp(admission: Admission, round: readonly Seat[], facts: TurnFacts): Admission | undefined {
  const { stalledMs, stoppedMs, priority, nextPriority, hasNewCap } = facts;
  const hasNone = !round.some(({ isBound }) => isBound);
  const isStopped = stoppedMs !== undefined && (hasNone || stoppedMs >= GRACE_MS);
  const isOutranked = !admission.hadRoom && nextPriority > priority;
  const isInTheWay = hasNone && nextPriority >= priority && stalledMs >= GRACE_MS;
  if (hasNewCap || isOutranked || isInTheWay)
    return { ...admission, phase: 'GivingBack', asksAgain: hasNone || undefined };
  return isStopped || stalledMs >= PATIENCE_MS ? { ...admission, phase: 'GivingBack' } : undefined;
}
