import type { MessageType } from './message.js';
import { number, shape, text } from './shape.js';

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
