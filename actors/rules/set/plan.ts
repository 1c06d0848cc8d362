// What a set does next, and what it has to remember of that (B2 to B7).
import type { Admission, Backoff, ClaimSet, ClaimSetStatus } from '../../../protocols/api/claim-set.js';
import { instantOf } from '../../../protocols/api/time.js';
import { equal } from '../../../protocols/json/value.js';
import { toTimestamp } from '../../../protocols/kubernetes/object.js';
import { canonicalDuration } from '../../../protocols/templates/durations.js';
import type { Problem } from '../problems.js';
import { whyNeverFits, type Cap } from './caps.js';
import { WAITING_FOR_SET } from './gate.js';
import { indexesIn, textOfIndexes } from './indexes.js';
import { hasEnded, hasStarted, startOf, type Seat } from './seats.js';
import { givingUp, isOutstanding, seatsIn, type TurnTimes } from './turn.js';

/** What the set's providers and pools give it. */
export interface SetTerms {
  readonly caps: readonly Cap[];
  readonly leadMs: number;
  readonly isPaused: boolean;
  /** That of its seats in the queue. */
  readonly priority: number;
  readonly missingPools?: string;
  /** Names the pools that build something else. */
  readonly unfitPools?: string;
  readonly warnings: readonly string[];
}

export interface SetFacts {
  readonly set: ClaimSet;
  readonly seats: readonly Seat[];
  /** Absent while there is a `problem` with the set itself. */
  readonly terms?: SetTerms;
  readonly problem?: Problem;
  readonly times: TurnTimes;
  /** The highest priority among the sets that are in line under its caps, or -Infinity. */
  readonly nextPriority: number;
  readonly now: number;
}

export interface Plan {
  /** The status without its counts and conditions. */
  readonly status: ClaimSetStatus;
  readonly create: readonly Seat[];
  readonly replace: readonly Seat[];
  readonly giveBack: readonly Seat[];
  /** The seats for which it is to ask for a turn under its caps. */
  readonly ask?: readonly Seat[];
}

const QUEUED = ['WaitingForPool', 'WaitingForHandle', 'LimitReached'];
/** Such a seat has been found valid, and has any approval that it needs. The last is for Poolboy's CRD of claims. */
const CLEARED = [WAITING_FOR_SET, ...QUEUED, 'Unbound'];

const isOnItsWayBack = ({ state, isBound, reason }: Seat): boolean =>
  state === 'waiting' && !isBound && !QUEUED.includes(reason);

export function planOf(facts: SetFacts): Plan {
  const { set, seats, terms, now } = facts;
  const stored = set.status ?? {};
  const isRefused =
    !terms || (set.spec.allOrNothing === true && whyNeverFits(set.spec.count, terms.caps) !== undefined);
  const timed = terms ? withTimes(set, terms, isRefused, now) : stored;
  const { status, ask } = withAdmission(facts, timed, isRefused);

  const returning = indexesIn(status.admission?.phase === 'GivingBack' ? status.admission.seats : '');
  const made = indexesIn(stored.made);
  const mayReplace = !hasStarted(set, now) && !isRefused && !terms.isPaused && isDue(stored.replacements, now);
  const due = seats.filter((seat) => mayReplace && (seat.isReplaceable || (seat.isVacant && made.has(seat.index))));
  const placed = seats.slice(0, status.keepsPlaces && !hasStarted(set, now) ? status.admitted : 0);
  const vacated = placed.filter((seat) => due.includes(seat) || isOnItsWayBack(seat)).length;
  // The pool has to know before the handles go.
  const replace = vacated > (stored.vacated ?? 0) ? [] : due;
  const kept = seats.filter((seat) => (seat.claim ?? made.has(seat.index)) && !replace.includes(seat));
  // Each of these waits for the status that it rests on to be stored. So does a first seat, which that saves a write.
  const mayCreate = !isRefused && set.status !== undefined;
  const mayGiveBack = stored.admission?.phase === 'GivingBack';
  return {
    status: {
      ...status,
      inLine: undefined,
      vacated: vacated || undefined,
      made: textOfIndexes(kept.map(({ index }) => index).filter((index) => !returning.has(index))) || undefined,
      replacements: replace.length > 0 ? backedOff(stored.replacements, 5000, 300_000, now) : stored.replacements,
    },
    create: seats.filter(({ index, isVacant }) => mayCreate && isVacant && !made.has(index)),
    giveBack: seats.filter(({ index, isBound }) => mayGiveBack && isBound && returning.has(index)),
    replace,
    ask,
  };
}

/** The start is fixed when the lead time begins, so moving it gains no time. */
function withTimes(set: ClaimSet, { leadMs }: SetTerms, isRefused: boolean, now: number): ClaimSetStatus {
  const { spec, status = {} } = set;
  if (status.start) return status;
  const holdFrom = spec.start ? startOf(set) - leadMs : now;
  return {
    ...status,
    leadTime: spec.start && canonicalDuration(leadMs),
    holdFrom: spec.start && toTimestamp(holdFrom),
    start: now >= holdFrom && !isRefused ? toTimestamp(spec.start ? startOf(set) : now) : undefined,
  };
}

function withAdmission(facts: SetFacts, timed: ClaimSetStatus, isRefused: boolean): Pick<Plan, 'status' | 'ask'> {
  const { set, seats, terms, now } = facts;
  const { count, allOrNothing } = set.spec;
  if (!timed.start) return { status: timed };
  const ids = allOrNothing ? terms?.caps.flatMap((cap) => cap.ids).sort() : [];
  // A turn outlasts a cap that goes, which may come back, as when a pool is deleted and made again.
  if (allOrNothing && timed.admission && timed.admission.phase !== 'Asking') {
    const hasNewCap = ids?.some((id) => !timed.caps?.includes(id)) ?? false;
    const status = { ...timed, admitted: Math.min(timed.admitted ?? 0, count) };
    return { status: afterTaking(facts, status, timed.admission, hasNewCap) };
  }
  if (ids?.length === 0)
    return { status: { ...timed, admitted: count, admission: undefined, caps: undefined, keepsPlaces: undefined } };
  // A turn holds only under the caps that it was asked under.
  const status: ClaimSetStatus =
    ids && !equal(ids, timed.caps)
      ? { ...timed, caps: ids, admitted: 0, admission: undefined, keepsPlaces: undefined }
      : { ...timed, admitted: Math.min(timed.admitted ?? 0, count) };
  const { admitted = 0 } = status;
  const needed = seats.filter((seat) => seat.index >= admitted && isOutstanding(seat));
  const idle = { ...status, admission: undefined };
  if (needed.length === 0) return { status: { ...idle, admitted: count, givenBack: undefined } };
  const areCleared = needed.every(({ claim, reason }) => claim && CLEARED.includes(reason));
  const mayAsk = areCleared && !isRefused && !terms?.isPaused && isDue(status.givenBack, now) && !hasEnded(set, now);
  return mayAsk ? { status, ask: needed } : { status: idle };
}

/** An ignored seat cannot be deleted. One that is in the queue has not seen the turn end, and may yet be bound. */
const holdsUpGivingBack = ({ isBound, reason }: Seat): boolean =>
  isBound ? reason !== 'Ignored' : QUEUED.includes(reason);

function afterTaking(
  { seats, terms, times, nextPriority, now }: SetFacts,
  status: ClaimSetStatus,
  admission: Admission,
  hasNewCap: boolean,
): ClaimSetStatus {
  const round = seatsIn(admission, seats);
  if (admission.phase === 'GivingBack') {
    if (round.some(holdsUpGivingBack)) return status;
    const givenBack = admission.asksAgain ? undefined : backedOff(status.givenBack, 60_000, 3_600_000, now);
    return { ...status, admission: undefined, givenBack };
  }
  if (round.some(isOutstanding)) {
    // While its terms cannot be had, its priority is not known.
    const priority = terms?.priority ?? Infinity;
    return {
      ...status,
      admission: givingUp(admission, round, { ...times, priority, nextPriority, hasNewCap }) ?? admission,
    };
  }
  const admitted = Math.max(status.admitted ?? 0, ...round.map(({ index }) => index + 1));
  const keepsPlaces = (admission.hadRoom && (!status.admitted || status.keepsPlaces)) || undefined;
  return { ...status, admission: undefined, admitted, keepsPlaces, givenBack: undefined };
}

const isDue = (backoff: Backoff | undefined, now: number): boolean => now >= (instantOf(backoff?.retryAt) ?? now);

function backedOff(
  { count }: Pick<Backoff, 'count'> = { count: 0 },
  unitMs: number,
  maxMs: number,
  now: number,
): Backoff {
  return { count: count + 1, retryAt: toTimestamp(now + Math.min(maxMs, unitMs * 2 ** count)) };
}

/** The next time at which the set has something to do though nothing has changed. */
export function nextDeadline({ spec }: ClaimSet, status: ClaimSetStatus, now: number): number {
  const times = [
    status.holdFrom,
    status.start ?? spec.start,
    spec.end,
    status.replacements?.retryAt,
    status.givenBack?.retryAt,
  ];
  return Math.min(...times.map((time) => instantOf(time) ?? Infinity).filter((time) => time > now), Infinity);
}
