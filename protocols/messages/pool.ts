import type { MessageType } from './message.js';
import { boolean, number, shape, text } from './shape.js';

export interface Count {
  readonly name: string;
  readonly uid: string;
  readonly count: number;
}

/** From a pool that has made or discarded a handle for this scaling (S3, S4). Answered once the count is stored. */
export const SetCount: MessageType<Count> = {
  name: 'scaling.set-count',
  version: 1,
  accepts: shape<Count>({ name: text, uid: text, count: number }),
};

export interface Claimed {
  readonly pool: string;
  /** Whether the claim found a handle that was ready. */
  readonly isHit: boolean;
}

/** From a claim's replica to an autoscaled pool, once the claim has a handle or has been told to wait. Not answered. */
export const Claimed: MessageType<Claimed> = {
  name: 'pool.claimed',
  version: 1,
  accepts: shape<Claimed>({ pool: text, isHit: boolean }),
};
