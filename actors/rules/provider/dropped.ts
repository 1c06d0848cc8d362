// The entries of a handle that its provider no longer generates (H18). They keep their places, and are neither created
// nor updated.
import type { Names } from '../../../protocols/api/names.js';
import type { Handle } from '../../../protocols/api/resources.js';
import { withMetadata } from '../../../protocols/kubernetes/metadata.js';
import { isSkipped } from './objects.js';

/** By index. */
export interface Dropped {
  /** The claim's own edit dropped them, or they were never wanted, so their objects are deleted. */
  readonly removed: readonly number[];
  /** Anything else did, so their objects stay until the handle goes. */
  readonly kept: readonly number[];
}

export function droppedEntries({ keys }: Names, { metadata, spec }: Handle): Dropped {
  const listed = (key: string): number[] =>
    (spec.provider && metadata.annotations?.[key]?.split(',').map(Number)) ?? [];
  const skipped = (spec.provider && spec.resources?.flatMap((entry, index) => (isSkipped(entry) ? index : []))) ?? [];
  return { removed: [...new Set([...listed(keys.removedEntries), ...skipped])], kept: listed(keys.keptEntries) };
}

export function isDropped(names: Names, handle: Handle, index: number): boolean {
  const { removed, kept } = droppedEntries(names, handle);
  return removed.includes(index) || kept.includes(index);
}

export function withDroppedEntries({ keys }: Names, handle: Handle, { removed, kept }: Dropped): Handle {
  return withMetadata(handle, {
    annotations: { [keys.removedEntries]: removed.join() || undefined, [keys.keptEntries]: kept.join() || undefined },
  });
}
