// When the write of a claim's finalizer, init timestamp and defaults goes out, relative to its bind (O21). It is never
// after the commit: a backup taken in between would restore a claim that does not know that it has a handle.
import type { Claim } from '../../../protocols/api/resources.js';
import { equal } from '../../../protocols/json/value.js';

export type FirstWrite = 'before-bind' | 'beside-bind';

export function firstWriteOf(stored: Claim, admitted: Claim): FirstWrite {
  // Defaults may be random, so the handle must get the ones that were stored.
  if (!equal(stored.spec, admitted.spec)) return 'before-bind';
  // A claim that has been held may be one whose writes are refused, and must not tie up a warm handle.
  return stored.status?.conditions ? 'before-bind' : 'beside-bind';
}
