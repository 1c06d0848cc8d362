// Whose turn it is under a cap (B6). This is Lamport's one-bit mutual exclusion, with each set's status as its bit.
//
// A set first stores that it is `Asking`, then lists all sets live. Of two that ask, at least one therefore sees the
// other. It goes on to `Taking` only if it saw none, by a write that the version with which it asked guards. So owning
// a set proves nothing and need not, and whoever takes a set over after a crash finds all of its state.
import type { ClaimSet } from '../../../protocols/api/claim-set.js';
import type { Names } from '../../../protocols/api/names.js';
import type { Handle } from '../../../protocols/api/resources.js';
import type { Cap } from './caps.js';
import { ageOf, stakeOf } from './line.js';
import { isActive } from './ownership.js';
import { hasStarted } from './seats.js';

export type Ruling =
  { readonly may: true; readonly hadRoom: boolean } | { readonly may: false; readonly message: string };

/** The other sets that are under one of those caps. */
export function rivalsOf(
  names: Names,
  set: ClaimSet,
  caps: readonly Pick<Cap, 'ids'>[],
  all: readonly ClaimSet[],
): ClaimSet[] {
  const ids = caps.flatMap((cap) => cap.ids);
  return all.filter(
    (other) =>
      other.metadata.uid !== set.metadata.uid &&
      isActive(names, other) &&
      other.status?.caps?.some((id) => ids.includes(id)),
  );
}

/** It names no rival, which may be another tenant's. */
export const NOT_ITS_TURN = 'Another set is taking its seats under the same cap';

/** `insists`: only younger sets are asking, and they will give way. */
export function whyNotItsTurn(set: ClaimSet, rivals: readonly ClaimSet[]): { insists: boolean } | undefined {
  const busy = rivals.filter(({ status }) => status?.admission);
  if (busy.length === 0) return undefined;
  const insists = busy.every((other) => other.status!.admission!.phase === 'Asking' && ageOf(other) > ageOf(set));
  return { insists };
}

/**
 * Whether there is room, or would be if a rival that has the turn gave it up. `handles` are those that the cap's
 * selector found, after the rivals were listed.
 */
export function rulingUnder(
  cap: Cap,
  {
    set,
    needed,
    rivals,
    handles,
    now,
  }: { set: ClaimSet; needed: number; rivals: ClaimSet[]; handles: Handle[]; now: number },
): Ruling {
  const sum = (sets: ClaimSet[], read: (status: { admitted: number; bound: number }) => number): number =>
    sets.reduce((total, { status }) => total + read({ admitted: status?.admitted ?? 0, bound: status?.bound ?? 0 }), 0);
  const taken = handles.filter(cap.counts).length;
  const unstarted = rivals.filter((other) => !hasStarted(other, now));
  const beingReplaced = sum(unstarted, ({ admitted, bound }) => Math.max(0, admitted - bound));
  const stakes = rivals.map(stakeOf);
  const gathered = stakes.reduce((total, { bound }) => total + bound, 0);
  const queued = Math.max(0, cap.queued - stakes.reduce((total, { waiting }) => total + waiting, 0));
  if (taken - gathered + beingReplaced + queued + needed <= cap.size) return { may: true, hadRoom: true };
  // While others queue, no room ever stays free. The set then gathers its seats in the queue, on the same terms as they.
  const isContested = cap.queued > 0 && taken >= cap.size;
  const inSets = sum([set, ...rivals], ({ bound }) => bound) - gathered + beingReplaced;
  if (isContested && inSets + needed <= cap.size) return { may: true, hadRoom: false };
  return {
    may: false,
    message: `${cap.text}, which leaves no room for ${needed} more. No seat is taken until all fit`,
  };
}

export function jointRuling(rulings: readonly Ruling[]): Ruling {
  return rulings.find(({ may }) => !may) ?? { may: true, hadRoom: rulings.every((one) => one.may && one.hadRoom) };
}
