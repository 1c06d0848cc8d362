// Whose turn it is under a cap (B6). This is Lamport's one-bit mutual exclusion, with each set's status as its bit.
//
// A set first stores that it is `Asking`, then lists all sets live. Of two that ask, at least one therefore sees the
// other. It goes on to `Taking` only if it saw none, by a write that the version with which it asked guards. So owning
// a set proves nothing and need not, and whoever takes a set over after a crash finds all of its state.
import { seatName, type ClaimSet } from '../../../protocols/api/claim-set.js';
import type { Names } from '../../../protocols/api/names.js';
import type { Handle } from '../../../protocols/api/resources.js';
import { isTerminating, keyOf } from '../../../protocols/kubernetes/object.js';
import type { Ledger } from '../access/ledger.js';
import type { Cap, Ceiling } from './caps.js';
import { indexesIn } from './indexes.js';
import { ageOf, awaitedBy, hasTurn, isLookedAfter } from './line.js';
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
      isLookedAfter(names, other) &&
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

/** What a set has read, in this order. */
export interface Look {
  readonly set: ClaimSet;
  readonly needed: number;
  readonly rivals: readonly ClaimSet[];
  /** By the selector that found them. */
  readonly handles: ReadonlyMap<string, readonly Handle[]>;
  readonly ledger: Ledger;
  readonly now: number;
}

const sum = <T>(items: readonly T[], read: (item: T) => number): number =>
  items.reduce((total, item) => total + read(item), 0);

/** Counts the handles of those seats of the sets. */
function counterOf(
  sets: readonly ClaimSet[],
  seatsOf: (set: ClaimSet) => string | undefined,
): (handles: Handle[]) => number {
  const keys = new Set(
    sets.flatMap((set) => {
      const { name, namespace } = set.metadata;
      return [...indexesIn(seatsOf(set))].map((index) => keyOf({ name: seatName(name, index), namespace }));
    }),
  );
  return (handles) =>
    handles.filter((one) => !isTerminating(one) && keys.has(keyOf(one.spec.resourceClaim ?? { name: '' }))).length;
}

/** Whether there is room, or would be if a rival that has the turn gave it up. */
export function rulingUnder(cap: Cap, { set, needed, rivals, handles, ledger, now }: Look): Ruling {
  const unstarted = rivals.filter((other) => !hasStarted(other, now));
  const beingReplaced = sum(unstarted, ({ status }) => Math.max(0, (status?.admitted ?? 0) - (status?.bound ?? 0)));
  const awaited = sum(rivals, awaitedBy);
  const gatheredAmong = counterOf(rivals.filter(hasTurn), ({ status }) => status!.admission!.seats);
  const seatsAmong = counterOf([set, ...rivals], ({ spec }) => (spec.count > 0 ? `0-${spec.count - 1}` : ''));
  const roomUnder = ({ size, selector, counts, queued }: Ceiling): { free: number; inTime: number } => {
    const taken = handles.get(selector)!.filter((handle) => counts(handle, ledger));
    const left = size + gatheredAmong(taken);
    const free = left - taken.length - Math.max(0, queued - awaited);
    // While others queue, no room ever stays free. The set then gathers its seats in the queue, on the same terms as they.
    const isContested = queued > 0 && taken.length >= size;
    return { free, inTime: isContested ? left - seatsAmong(taken) : free };
  };
  // What one pool lacks takes no room from another.
  const rooms = cap.sources.map((ceilings) => ceilings.map(roomUnder));
  const fits = (kind: 'free' | 'inTime'): boolean =>
    beingReplaced + needed <= sum(rooms, (ofSource) => Math.max(0, Math.min(...ofSource.map((room) => room[kind]))));
  if (fits('free')) return { may: true, hadRoom: true };
  if (fits('inTime')) return { may: true, hadRoom: false };
  return {
    may: false,
    message: `${cap.text}, which leaves no room for ${needed} more. No seat is taken until all fit`,
  };
}

export function jointRuling(rulings: readonly Ruling[]): Ruling {
  return rulings.find(({ may }) => !may) ?? { may: true, hadRoom: rulings.every((one) => one.may && one.hadRoom) };
}
