// What a pool should create and delete next (PL6, PL7, S2, S3).
import type { Pool, Scaling } from '../../../protocols/api/resources.js';
import { instantOf } from '../../../protocols/api/time.js';
import { deletesSurplus, isRolling } from './limits.js';
import { isReadyMember, type Membership } from './member.js';

export interface Member extends Membership {
  readonly name: string;
  readonly createdAt: number;
  readonly isOutdated: boolean;
  /** The name of the scaling that it was made for. */
  readonly scaling?: string;
}

export interface ScalingProgress {
  readonly scaling: Scaling;
  /** Handles made for it so far. */
  readonly count: number;
}

export interface PoolState<M extends Member = Member> {
  readonly spec: Pool['spec'];
  /** The minimum in force. */
  readonly minimum: number;
  /** In the order in which they were first seen, those just created included (PL8). */
  readonly members: readonly M[];
  /** Bound, unbound and terminating handles. */
  readonly total: number;
  /** Claims that wait for this pool to build them a handle. */
  readonly waiting: number;
  /** Those of them that no pool before it on their lists has room for, and that its access rules leave room for. */
  readonly orders?: number;
  readonly replacementsDue: number;
  /** Handles keep failing, so for now only waiting claims get new ones. */
  readonly isBackingOff: boolean;
}

export function scalingState({ scaling, count }: ScalingProgress, now: number): 'waiting' | 'scaling' | 'done' {
  if (count >= scaling.spec.count) return 'done';
  return (instantOf(scaling.spec.at) ?? now) > now ? 'waiting' : 'scaling';
}

/** One item for each handle to create, at most `limit`: the scaling that it serves, if any, with its new count. */
export function creations(
  state: PoolState,
  scalings: readonly ScalingProgress[],
  now: number,
  limit: number,
): (ScalingProgress | undefined)[] {
  const { spec, members, total, waiting, isBackingOff } = state;
  const { maxUnready = Infinity, maxAvailable = Infinity, maxTotal = Infinity } = spec;
  const room = Math.min(limit, maxUnready - countOf(members, ({ isUsable }) => !isUsable), maxTotal - total);
  const stockRoom = isBackingOff ? 0 : Math.min(room, maxAvailable - members.length);
  const planned: (ScalingProgress | undefined)[] = [];
  const active = scalings.filter((progress) => scalingState(progress, now) === 'scaling');
  active.sort((a, b) => (a.scaling.metadata.name < b.scaling.metadata.name ? -1 : 1));
  for (const { scaling, count } of active) {
    for (let made = count; made < scaling.spec.count && planned.length < stockRoom; made++)
      planned.push({ scaling, count: made + 1 });
  }
  const stock = Math.min(stockRoom, sizeOf(state) + surgeOf(state) - members.length);
  const orders = waiting > 0 ? Math.min(room, (state.orders ?? waiting) - countOf(members, canServe)) : 0;
  while (planned.length < Math.max(stock, orders)) planned.push(undefined);
  return planned;
}

/** Members above `maxAvailable`, or else above the minimum. Those that waiting claims are about to take are spared. */
export function surplus<M extends Member>(state: PoolState<M>): M[] {
  const { spec, minimum, members, waiting } = state;
  const excess = members.length - waiting - (spec.maxAvailable ?? Infinity);
  if (excess > 0) return leastUseful(members, excess);
  if (!deletesSurplus(spec)) return [];
  const ordinary = members.filter(({ scaling }) => scaling === undefined);
  return leastUseful(ordinary, ordinary.length - waiting - minimum - surgeOf(state));
}

/** Outdated members that can go now: the unready, and as many ready ones as are above the floor, oldest first. */
export function replaceable<M extends Member>(state: PoolState<M>): M[] {
  const { spec, members, total, replacementsDue, isBackingOff } = state;
  if (!isRolling(spec) || isBackingOff || spec.maxUnready === 0) return [];
  const outdated = members.filter(isReplaceable).sort((a, b) => a.createdAt - b.createdAt);
  // A pool that its cap holds below the minimum would otherwise never be above the floor.
  const reachable = members.length + replacementsDue + Math.max(0, (spec.maxTotal ?? Infinity) - total);
  const size = Math.min(sizeOf(state), reachable);
  const spare = countOf(members, isServing) - (size - maxUnavailableOf(spec, size));
  return [...outdated.filter((one) => !isServing(one)), ...outdated.filter(isServing).slice(0, Math.max(0, spare))];
}

/** Each scaling that has gained handles, with its new count, given which of the planned ones were made. */
export function progressAfter(
  planned: readonly (ScalingProgress | undefined)[],
  isMade: readonly boolean[],
): ScalingProgress[] {
  const counts = new Map<Scaling, number>();
  for (const [index, served] of planned.entries()) {
    if (!served || !isMade[index]) continue;
    const first = planned.find((one) => one?.scaling === served.scaling)!;
    counts.set(served.scaling, (counts.get(served.scaling) ?? first.count - 1) + 1);
  }
  return [...counts].map(([scaling, count]) => ({ scaling, count }));
}

/** The number of replacements due once that many more handles have been created. */
export function dueAfterCreating(state: PoolState, count = 1): number {
  const { minimum, members } = state;
  const hasSurge = surgeOf(state) > 0;
  let due = state.replacementsDue;
  for (let held = members.length; held < members.length + count; held++) {
    const isAhead = hasSurge && held === Math.max(minimum, held + due);
    if (due > 0 || isAhead) due--;
  }
  return due;
}

/** What the pool should hold: its minimum, or all that it held before handles were deleted for being outdated. */
function sizeOf({ minimum, members, replacementsDue }: PoolState): number {
  return Math.max(minimum, members.length + replacementsDue);
}

/** When no handle may be missing, each replacement comes before the handle that it replaces goes. */
function surgeOf({ spec, members }: PoolState): number {
  return isRolling(spec) && spec.updateStrategy?.maxUnavailable === 0 && members.some(isReplaceable) ? 1 : 0;
}

/** A percentage is rounded down, though not to 0. */
function maxUnavailableOf({ updateStrategy: { maxUnavailable = 1 } = {} }: Pool['spec'], size: number): number {
  if (typeof maxUnavailable === 'number') return maxUnavailable;
  return Math.max(1, Math.floor((size * (parseInt(maxUnavailable, 10) || 0)) / 100));
}

/** Unready first, then newest first. */
function leastUseful<M extends Member>(members: readonly M[], count: number): M[] {
  if (count <= 0) return [];
  return members
    .filter(({ isIgnored }) => !isIgnored)
    .reverse()
    .sort((a, b) => Number(isServing(a)) - Number(isServing(b)) || b.createdAt - a.createdAt)
    .slice(0, count);
}

export function countOf(members: readonly Member[], test: (member: Member) => boolean): number {
  let count = 0;
  for (const member of members) if (test(member)) count++;
  return count;
}

export const isServing = (member: Member): boolean =>
  isReadyMember(member) && member.healthy !== false && !member.isIgnored;
const isReplaceable = ({ isOutdated, isIgnored }: Member): boolean => isOutdated && !isIgnored;
/** As good to a waiting claim as a new one would be. */
const canServe = ({ healthy, isIgnored, isOutdated, isUnbindable }: Member): boolean =>
  healthy !== false && !isUnbindable && !isIgnored && !isOutdated;
