// When the write of a claim's finalizer, init timestamp and defaults goes out, relative to its bind (O21).
import type { Names } from '../../../protocols/api/names.js';
import type { Claim } from '../../../protocols/api/resources.js';
import { equal } from '../../../protocols/json/value.js';
import { withMetadata } from '../../../protocols/kubernetes/metadata.js';

export type FirstWrite = 'before-bind' | 'beside-bind' | 'after-commit';

export function firstWriteOf({ keys }: Names, stored: Claim, admitted: Claim): FirstWrite {
  // Defaults may be random, so the handle must get the ones that were stored.
  if (!equal(stored.spec, admitted.spec)) return 'before-bind';
  const { metadata } = withMetadata(stored, {
    annotations: { [keys.claimInitTimestamp]: admitted.metadata.annotations?.[keys.claimInitTimestamp] },
  });
  // Only a restore reads the timestamp, unless it stands for the defaults of a list.
  if (stored.spec.provider && equal(metadata, admitted.metadata)) return 'after-commit';
  // A claim that has been held may be one whose writes are refused, and must not tie up a warm handle.
  return stored.status?.conditions ? 'before-bind' : 'beside-bind';
}
