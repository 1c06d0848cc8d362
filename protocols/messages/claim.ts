import type { Handle, State } from '../api/resources.js';
import { isObject } from '../json/value.js';
import type { MessageType } from './message.js';
import { listOf, resource, shape, text } from './shape.js';

/** A handle, and the states that its status was computed from. */
export interface Snapshot {
  readonly handle: Handle;
  readonly states: readonly (State | null)[];
}

/** From a paired handle after each reconcile, once its own status is written. Not answered. */
export const Report: MessageType<Snapshot> = {
  name: 'claim.report',
  version: 1,
  accepts: shape<Snapshot>({ handle: resource, states: listOf((state) => state === null || isObject(state)) }),
};

/** From the supervisor, to a claim in the queue: a handle is reserved for it. The claim follows up with Match. */
export const Offered: MessageType<{ readonly claim: string }> = {
  name: 'claim.offered',
  version: 1,
  accepts: shape<{ claim: string }>({ claim: text }),
};

/** From the supervisor, to a claim in a queue: the position that it has recorded is far off. Not answered. */
export const Moved: MessageType<{ readonly claim: string }> = {
  name: 'claim.moved',
  version: 1,
  accepts: Offered.accepts,
};
