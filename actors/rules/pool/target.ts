// The minimum in force: the highest of `minAvailable`, the open windows and the size that `autoscale` chose.
import type { AutoscaleStatus, Pool, PoolStatus } from '../../../protocols/api/resources.js';
import { toTimestamp } from '../../../protocols/kubernetes/object.js';
import { attempt, Problem } from '../problems.js';
import { windowOf } from './schedules.js';

export type Target = NonNullable<PoolStatus['target']>;

/** All of a pool's schedules at one moment. Walking a calendar is slow, so this is kept until `changesAt`. */
export interface Timetable {
  readonly schedules: Pool['spec']['schedules'];
  readonly at: number;
  readonly changesAt: number;
  readonly open: readonly Target[];
  /** A schedule that is not valid never opens, and does not affect the others. */
  readonly problems: readonly Problem[];
}

export function timetableOf({ schedules }: Pool['spec'], now: number): Timetable {
  const open: Target[] = [];
  const problems: Problem[] = [];
  let changesAt = Infinity;
  for (const [index, schedule] of (schedules ?? []).entries()) {
    const faults: Problem[] = [];
    const window = attempt(faults, () => windowOf(schedule, now));
    problems.push(...faults.map(({ reason, message }) => new Problem(reason, `spec.schedules[${index}]: ${message}`)));
    changesAt = Math.min(changesAt, window?.changesAt ?? Infinity);
    if (window?.closesAt === undefined) continue;
    const message = `The window "${schedule.cron}" is open until ${toTimestamp(window.closesAt)}`;
    open.push({ size: schedule.minAvailable, reason: 'Schedule', message });
  }
  return { schedules, at: now, changesAt, open, problems };
}

export function targetOf(
  { minAvailable = 0, maxAvailable = Infinity }: Pool['spec'],
  { open }: Pick<Timetable, 'open'>,
  autoscale: AutoscaleStatus | undefined,
): Target {
  const candidates: Target[] = [
    { size: minAvailable, reason: 'MinAvailable', message: 'Nothing asks for more than spec.minAvailable' },
    ...open,
    ...(autoscale ? [{ size: autoscale.size, reason: 'Autoscale' as const, message: autoscale.message }] : []),
  ];
  const highest = candidates.reduce((best, next) => (next.size > best.size ? next : best));
  return { ...highest, size: Math.min(highest.size, maxAvailable) };
}
