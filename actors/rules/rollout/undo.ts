// Which handles an undo moves (P61). Each handle remembers its own last promotion, however long ago that was, and only
// the latest of them all is meant.
import type { Names } from '../../../protocols/api/names.js';
import type { Handle } from '../../../protocols/api/resources.js';
import type { Revision } from '../../../protocols/api/revision.js';
import { pinsOf, previousPinsOf, undoneAt } from './pins.js';

export interface History {
  readonly names: Names;
  readonly provider: string;
  readonly revisions: readonly Revision[];
  readonly handles: readonly Handle[];
}

export interface Promotion {
  readonly handles: readonly Handle[];
  /** The revision that they are on. */
  readonly revision: number;
  /** Orders promotions: that revision, or one past the revision that they left, if the provider was reverted. */
  readonly order: number;
  /** A later promotion has been undone, so this one is probably not what a repeated command means. */
  readonly isEarlier: boolean;
}

/** The latest promotion of the selected handles that still stands; with `from`, the one to that revision. */
export function lastPromotion(
  { names, provider, revisions, handles }: History,
  selected: readonly Handle[],
  from?: number,
): Promotion | undefined {
  const numbers = new Map(revisions.map(({ data, revision }) => [data.hash, revision]));
  const moves = selected.flatMap((handle) => {
    const [pin, previous] = [pinsOf(names, handle).get(provider)!, previousPinsOf(names, handle).get(provider)];
    const revision = numbers.get(pin) ?? 0;
    if (previous === undefined || previous === pin || (from !== undefined && revision !== from)) return [];
    return { handle, revision, order: Math.max(revision, (numbers.get(previous) ?? 0) + 1) };
  });
  const [last] = [...moves].sort((a, b) => b.order - a.order || b.revision - a.revision);
  if (!last) return undefined;
  const { revision, order } = last;
  const isMeant = (move: typeof last): boolean =>
    from !== undefined || (move.revision === revision && move.order === order);
  return {
    handles: moves.filter(isMeant).map(({ handle }) => handle),
    revision,
    order,
    isEarlier: from === undefined && handles.some((handle) => undoneAt(names, handle, provider) > order),
  };
}
