// A pool's status (PL10).
import type { Names } from '../../../protocols/api/names.js';
import type { Reason } from '../../../protocols/api/reasons.js';
import type { Pool, PoolStatus } from '../../../protocols/api/resources.js';
import { conditionOf, type Verdict } from '../../../protocols/kubernetes/conditions.js';
import { conditionsWith, type Wait } from '../problems.js';
import { describeRounds } from './backoff.js';
import { isRolling } from './limits.js';
import { isReadyMember } from './member.js';
import { pausedVerdicts } from './paused.js';
import { countOf, type Member, type PoolState } from './plan.js';
import type { Target } from './target.js';

export interface Facts {
  readonly state: PoolState;
  readonly target: Target;
  readonly bookkeeping: Bookkeeping;
  readonly problems: readonly Wait[];
  readonly pause?: Wait;
}

/** The most members that a status lists. */
export const MOST_LISTED = 2000;

/** The least time between two writes. The API server's cost grows with the members that are listed. */
export function statusPeriodMs(members: number): number {
  return Math.max(1000, 5 * Math.min(members, MOST_LISTED));
}

/** On the monotonic clock. */
export interface StatusPace {
  readonly writtenAt: number;
  readonly dueAt: number;
}

const LONGEST_WAIT_FOR_LULL_MS = 5000;

/**
 * When the status is due, after a reconcile that came too early to write it. While members keep coming and going, it
 * would be outdated as soon as it was written, so it waits a while for a lull, unless it has more to tell than that.
 */
export function postponed(pace: StatusPace, pool: Pool, isTroubled: boolean, time: number): StatusPace {
  const { metadata, spec, status } = pool;
  const isEdited = conditionOf(status?.conditions, 'Ready')?.observedGeneration !== metadata.generation;
  if (isTroubled || isEdited || spec.autoscale || spec.maxTotal !== undefined) return pace;
  const lullAt = Math.min(time + statusPeriodMs(0), pace.writtenAt + LONGEST_WAIT_FOR_LULL_MS);
  return { ...pace, dueAt: Math.max(pace.dueAt, lullAt) };
}

/** Where not all fit, the unhealthy go first, since the list is where someone without access to handles finds them. */
function listed(members: readonly Member[]): readonly Member[] {
  if (members.length <= MOST_LISTED) return members;
  const unhealthy = members.filter(({ healthy }) => healthy === false);
  const chosen = new Set([...unhealthy, ...members.filter(({ healthy }) => healthy !== false)].slice(0, MOST_LISTED));
  return members.filter((member) => chosen.has(member));
}

/** The median, which a member that has lapsed and recovered does not move. One that waits for a claim tells nothing. */
function secondsToReady(members: readonly Member[]): number | undefined {
  const times = members
    .map(({ isUsable, readinessSince = 0, createdAt }) => (isUsable ? readinessSince - createdAt : 0))
    .filter((ms) => ms > 0)
    .sort((a, b) => a - b);
  return times.length > 0 ? Math.round(times[times.length >> 1]! / 1000) : undefined;
}

export function statusOf(names: Names, pool: Pool, facts: Facts, now: number): PoolStatus {
  const { metadata, spec, status } = pool;
  const { state, target, bookkeeping, pause } = facts;
  const members = [...state.members].sort((a, b) => a.createdAt - b.createdAt || (a.name < b.name ? -1 : 1));
  const faults = [...facts.problems, ...backoffFaults(bookkeeping)];
  const { name, trouble } = members.find((member) => member.trouble) ?? {};
  if (trouble) faults.push({ ...trouble, message: `ResourceHandle ${name}: ${trouble.message}` });

  const outdated = countOf(members, ({ isOutdated }) => isOutdated);
  const verdicts = [
    readiness(state, faults[0], pause),
    ...(spec.updateStrategy ? [currency(state, outdated, pause)] : []),
    ...pausedVerdicts(pool, pause),
  ];
  const isCapped = spec.maxTotal !== undefined;
  return {
    ...status,
    ...bookkeeping,
    replacementsDue: bookkeeping.replacementsDue || undefined,
    readyHandles: countOf(members, isReadyMember),
    resourceHandleCount: { available: members.length, ready: countOf(members, ({ ready }) => ready === true) },
    resourceHandles: listed(members).map(({ name, healthy, ready }) => ({ name, healthy, ready })),
    outdated,
    secondsToReady: secondsToReady(members) ?? status?.secondsToReady,
    selector: `${names.keys.poolName}=${metadata.name}`,
    target: spec.autoscale || spec.schedules?.length ? target : undefined,
    total: isCapped ? state.total : undefined,
    waitingClaims: isCapped ? state.waiting : undefined,
    conditions: conditionsWith(
      status?.conditions?.filter(({ type }) => type !== 'UpToDate' || spec.updateStrategy),
      verdicts.map((verdict) => ({ ...verdict, observedGeneration: metadata.generation })),
      faults,
      now,
    ),
  };
}

/** One round of unhealthy members is what `deleteUnhealthyResourceHandles` is there for, and no fault of the pool's. */
function backoffFaults({ readinessTimeouts, healthFailures }: Bookkeeping): Wait[] {
  const faults: Wait[] = [];
  if (readinessTimeouts) faults.push({ reason: 'ReadinessTimeout', message: describeRounds(readinessTimeouts) });
  if (healthFailures && healthFailures.count > 1)
    faults.push({ reason: 'Unhealthy', message: describeRounds(healthFailures) });
  return faults;
}

function readiness(state: PoolState, fault: Wait | undefined, pause: Wait | undefined): Verdict<Reason> {
  const { spec, minimum, members, total, waiting } = state;
  const { maxUnready = Infinity, maxTotal = Infinity } = spec;
  const usable = countOf(members, isReadyMember);
  const level = `${usable} of ${minimum} handles are ready${waiting > 0 ? `, with ${waiting} in line for one` : ''}`;
  const not = (reason: Reason, message: string): Verdict<Reason> => ({
    type: 'Ready',
    status: 'False',
    reason,
    message,
  });
  const isFilled = usable >= minimum && waiting === 0 && (usable > 0 || !fault);
  if (pause) return { ...not(pause.reason, `${level}; ${pause.message}`), status: isFilled ? 'True' : 'False' };
  if (isFilled) return { type: 'Ready', status: 'True', reason: 'Filled', message: level };
  if (fault) return not(fault.reason, fault.message);
  const unhealthy = countOf(members, ({ healthy }) => healthy === false);
  if (unhealthy > 0) return not('Unhealthy', `${level}, and ${unhealthy} are unhealthy`);
  const isShort = members.length < minimum || waiting > 0;
  if (isShort && total >= maxTotal) return not('MaxTotal', `${level}; maxTotal (${maxTotal}) allows no more`);
  if (isShort && countOf(members, ({ isUsable }) => !isUsable) >= maxUnready) {
    return not('MaxUnready', `${level}; maxUnready allows no more until one passes its readinessCheck`);
  }
  return not('Filling', level);
}

function currency(state: PoolState, outdated: number, pause: Wait | undefined): Verdict<Reason> {
  const { spec, members, total, replacementsDue } = state;
  if (outdated === 0) return { type: 'UpToDate', status: 'True', reason: 'UpToDate', message: 'No handle is outdated' };
  const level = `${outdated} of ${members.length} handles are outdated`;
  const not = (reason: Reason, message: string): Verdict<Reason> => ({
    type: 'UpToDate',
    status: 'False',
    reason,
    message,
  });
  if (!isRolling(spec)) return not('Kept', `${level}, and stay until they are claimed or expire`);
  if (pause) return not(pause.reason, `${level}; ${pause.message}`);
  const { maxAvailable = Infinity, maxTotal = Infinity, updateStrategy } = spec;
  const isFull = members.length >= maxAvailable || total >= maxTotal;
  if (spec.maxUnready === 0 || (updateStrategy?.maxUnavailable === 0 && replacementsDue >= 0 && isFull))
    return not('NoRoom', `${level}, and the pool's limits leave no room to build a replacement`);
  return not('Replacing', `${level}, and are being replaced`);
}

/** What a pool has learnt. It goes into the status, from which the pool's next owner takes it up. */
export type Bookkeeping = Pick<
  PoolStatus,
  'assumedBuild' | 'autoscale' | 'healthFailures' | 'readinessTimeouts' | 'replacementsDue'
>;
