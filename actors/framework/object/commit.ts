// Writes a patch. Every write is guarded, and handlers have had their effects by now, so a conflict must not cost
// their record: the patch is applied again to the newer body instead (R30 to R32).
import { equal } from '../../../protocols/json/value.js';
import { aborted, isConflict, type ApiError } from '../../../protocols/kubernetes/errors.js';
import type { KubernetesObject } from '../../../protocols/kubernetes/object.js';
import type { Store } from '../../kernel/store.js';
import { mainOf, unversioned, type Turn } from '../../kernel/turn.js';
import type { ObjectPatch } from './object-patch.js';
import type { Records } from './records.js';

const MAX_CONFLICTS = 16;

export interface Target<T extends KubernetesObject> {
  readonly turn: Turn<T, unknown>;
  readonly store: Store<T>;
  /** Given if the patch rests on them. When someone else has changed them meanwhile, it is not applied again. */
  readonly records?: Records;
}

/** Resolves with the body as it was sent. */
export async function commit<T extends KubernetesObject>(target: Target<T>, patch: ObjectPatch<T>): Promise<T> {
  const { turn, records } = target;
  if (patch.isEmpty) return turn.object;
  let next = patch.applyTo(turn.object);
  let conflicts = 0;
  for (const { write, pick } of await writesFor(target, next)) {
    for (;;) {
      const stale = turn.object;
      try {
        await write(next);
        break;
      } catch (error) {
        if (!isConflict(error) || patch.isExclusive || ++conflicts > MAX_CONFLICTS) throw error;
        await refresh(target);
        if ((error as ApiError).mayHaveApplied) {
          // Perhaps only the answer was lost, and a function that is applied twice would count twice (R71).
          if (equal(pick(turn.object), pick(next))) break;
          throw error;
        }
        if (records && !records.areSame(stale, turn.object)) throw error;
        next = patch.applyTo(turn.object);
      }
    }
  }
  return next;
}

/** Moves the turn on to the live body. If that is news to the store, it wakes the actor for another cycle. */
export async function refresh<T extends KubernetesObject>({ turn, store }: Target<T>): Promise<void> {
  const { metadata } = turn.object;
  const live = await store.read(metadata, turn.call);
  if (live?.metadata.uid !== metadata.uid) throw aborted('The object has gone');
  turn.object = live;
}

/** The two writes are not atomic (R78). Whichever says "done" goes last: the records, or a finalizer's removal. */
async function writesFor<T extends KubernetesObject>(
  { turn, records }: Target<T>,
  next: T,
): Promise<{ write: (body: T) => Promise<void>; pick: (body: T) => unknown }[]> {
  if (!(await turn.hasStatusSubresource())) return [{ write: (body) => turn.writeWhole(body), pick: unversioned }];
  const main = { write: (body: T) => turn.write(body), pick: mainOf };
  const status = { write: (body: T) => turn.writeStatus(body.status), pick: (body: T) => body.status };
  const releases = (next.metadata.finalizers?.length ?? 0) < (turn.object.metadata.finalizers?.length ?? 0);
  return records?.areInStatus && !releases ? [main, status] : [status, main];
}
