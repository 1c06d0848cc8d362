import type { KubernetesObject } from '../../../protocols/kubernetes/object.js';
import type { Task } from '../background/task.js';
import type { Interest } from '../declarative/interests.js';
import type { EventContext } from './context.js';

const NONE: ReadonlySet<string> = new Set();

/** What is kept for one object between cycles (R5). What a controller does not use stays unset. */
export class ObjectMemory<T extends KubernetesObject, Memo> {
  /** The newest event that raw handlers have not seen. */
  event?: EventContext<T, Memo>['type'] | 'LISTED' = 'LISTED';
  /** The resume handlers that have finished. Unset once the object has been fully handled, or if it is new. */
  resumed?: ReadonlySet<string> = NONE;
  /** Set from being taken on until a read or write shows that the cache has caught up with the last owner. */
  mayBeStale = true;
  /** Set from the start of a cycle until one ends cleanly. */
  isFailing = false;
  isGone = false;
  requeues = 0;
  tasks?: Map<string, Task<T, Memo>>;
  interests?: readonly Interest[];

  constructor(readonly memo: Memo) {}
}
