// A pool's status (PL10).
import type { Names } from '../../../protocols/api/names.js';
import type { Reason } from '../../../protocols/api/reasons.js';
import type { Pool, PoolStatus, ReadinessTimeouts } from '../../../protocols/api/resources.js';
import type { Verdict } from '../../../protocols/kubernetes/conditions.js';
import { conditionsWith, type Wait } from '../problems.js';
import { isRolling } from './limits.js';
import { countOf, type PoolState } from './plan.js';
import type { Target } from './target.js';

export interface Facts {
  readonly state: PoolState;
  readonly target: Target;
  readonly bookkeeping: Bookkeeping;
  readonly problems: readonly Wait[];
}

/** The least time between two writes. The status lists every member, so the API server's cost grows with them. */
export function statusPeriodMs(members: number): number {
  return Math.min(Math.max(1000, 5 * members), 30_000);
}

export function statusOf(names: Names, { metadata, spec, status }: Pool, facts: Facts, now: number): PoolStatus {
  const { state, target, bookkeeping } = facts;
  const members = [...state.members].sort((a, b) => a.createdAt - b.createdAt || (a.name < b.name ? -1 : 1));
  const faults = [...facts.problems];
  if (bookkeeping.readinessTimeouts) faults.push(timeoutFault(bookkeeping.readinessTimeouts));
  const { name, trouble } = members.find((member) => member.trouble) ?? {};
  if (trouble) faults.push({ ...trouble, message: `ResourceHandle ${name}: ${trouble.message}` });

  const outdated = countOf(members, ({ isOutdated }) => isOutdated);
  const verdicts = [readiness(state, faults[0]), ...(spec.updateStrategy ? [currency(state, outdated)] : [])];
  const isCapped = spec.maxTotal !== undefined;
  return {
    ...status,
    ...bookkeeping,
    replacementsDue: bookkeeping.replacementsDue || undefined,
    resourceHandleCount: { available: members.length, ready: countOf(members, ({ ready }) => ready === true) },
    resourceHandles: members.map(({ name, healthy, ready }) => ({ name, healthy: healthy, ready })),
    outdated,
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

function timeoutFault({ count, retryAt, message }: ReadinessTimeouts): Wait {
  const pause = count > 1 ? `. That is ${count} rounds in a row, so the next begins at ${retryAt}` : '';
  return { reason: 'ReadinessTimeout', message: message + pause };
}

function readiness({ spec, minimum, members, total, waiting }: PoolState, fault: Wait | undefined): Verdict<Reason> {
  const { maxUnready = Infinity, maxTotal = Infinity } = spec;
  const usable = countOf(members, ({ isUsable }) => isUsable);
  const level = `${usable} of ${minimum} handles are ready${waiting > 0 ? `, with ${waiting} in line for one` : ''}`;
  const not = (reason: Reason, message: string): Verdict<Reason> => ({
    type: 'Ready',
    status: 'False',
    reason,
    message,
  });
  if (usable >= minimum && waiting === 0 && (usable > 0 || !fault))
    return { type: 'Ready', status: 'True', reason: 'Filled', message: level };
  if (fault) return not(fault.reason, fault.message);
  const unhealthy = countOf(members, ({ healthy }) => healthy === false);
  if (unhealthy > 0) return not('Unhealthy', `${level}, and ${unhealthy} are unhealthy`);
  const isShort = members.length < minimum || waiting > 0;
  if (isShort && total >= maxTotal) return not('MaxTotal', `${level}; maxTotal (${maxTotal}) allows no more`);
  if (isShort && countOf(members, ({ ready }) => ready !== true) >= maxUnready) {
    return not('MaxUnready', `${level}; maxUnready allows no more until one passes its readinessCheck`);
  }
  return not('Filling', level);
}

function currency({ spec, members, total, replacementsDue }: PoolState, outdated: number): Verdict<Reason> {
  if (outdated === 0) return { type: 'UpToDate', status: 'True', reason: 'UpToDate', message: 'No handle is outdated' };
  const level = `${outdated} of ${members.length} handles are outdated`;
  const not = (reason: Reason, message: string): Verdict<Reason> => ({
    type: 'UpToDate',
    status: 'False',
    reason,
    message,
  });
  if (!isRolling(spec)) return not('Kept', `${level}, and stay until they are claimed or expire`);
  const { maxAvailable = Infinity, maxTotal = Infinity, updateStrategy } = spec;
  const isFull = members.length >= maxAvailable || total >= maxTotal;
  if (spec.maxUnready === 0 || (updateStrategy?.maxUnavailable === 0 && replacementsDue >= 0 && isFull))
    return not('NoRoom', `${level}, and the pool's limits leave no room to build a replacement`);
  return not('Replacing', `${level}, and are being replaced`);
}

/** What a pool has learnt. It goes into the status, from which the pool's next owner takes it up. */
export type Bookkeeping = Pick<PoolStatus, 'assumedBuild' | 'autoscale' | 'readinessTimeouts' | 'replacementsDue'>;
