// The order among sets that could take their seats, and wait only for another's turn to end (B6).
import type { ClaimSet, PlaceInLine } from '../../../protocols/api/claim-set.js';
import type { Names } from '../../../protocols/api/names.js';
import { isTerminating, toTimestamp } from '../../../protocols/kubernetes/object.js';
import { indexesIn } from './indexes.js';

export const ageOf = ({ metadata }: ClaimSet): string => `${metadata.creationTimestamp} ${metadata.uid}`;

export const hasTurn = ({ status }: ClaimSet): boolean =>
  status?.admission !== undefined && status.admission.phase !== 'Asking';

/** The label `ignore` stops a set only once its turn is over, or it could keep a part of its seats beside the next set's. */
export const isLookedAfter = (names: Names, set: ClaimSet): boolean =>
  !isTerminating(set) && (!names.isIgnored(set) || hasTurn(set));

/** A set has none while its own namespace has the turn, so that a tenant with many sets takes turns with one that has one. */
export function placeOf(
  set: ClaimSet,
  priority: number,
  rivals: readonly ClaimSet[],
  now: number,
): PlaceInLine | undefined {
  if (rivals.some((other) => hasTurn(other) && other.metadata.namespace === set.metadata.namespace)) return undefined;
  return { priority, since: set.status?.inLine?.since ?? toTimestamp(now) };
}

/** `all` are the sets that are looked after. One that waits for a turn under some other cap holds up nobody. */
export function isBehind(
  set: ClaimSet,
  place: PlaceInLine,
  rivals: readonly ClaimSet[],
  all: readonly ClaimSet[],
): boolean {
  const busyCaps = new Set(all.filter(hasTurn).flatMap(({ status }) => status!.caps ?? []));
  // Times are in whole seconds, so one that joins the line now may seem to have waited as long as those in it.
  const isNew = !set.status?.inLine;
  return rivals.some((other) => {
    const { inLine, caps = [] } = other.status ?? {};
    if (!inLine || caps.some((id) => busyCaps.has(id))) return false;
    if (inLine.priority !== place.priority) return inLine.priority > place.priority;
    return isNew || `${inLine.since} ${ageOf(other)}` < `${place.since} ${ageOf(set)}`;
  });
}

/** The highest priority among those that are in line. */
export const nextPriorityAmong = (rivals: readonly ClaimSet[]): number =>
  rivals.reduce((highest, { status }) => Math.max(highest, status?.inLine?.priority ?? -Infinity), -Infinity);

/** How many seats a set still waits for in a turn that is not over. */
export function awaitedBy(set: ClaimSet): number {
  if (!hasTurn(set)) return 0;
  const { bound = 0, admitted = 0, admission } = set.status!;
  return Math.max(0, indexesIn(admission!.seats).size - Math.max(0, bound - admitted));
}
