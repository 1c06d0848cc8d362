import type { MessageType } from './message.js';
import { listOf, shape, text } from './shape.js';

export interface WatchNames {
  readonly names: readonly string[];
}

/** From each replica to the supervisor's, now and then: the ResourceWatches that its share needs. Not answered. */
export const InUse: MessageType<WatchNames> = {
  name: 'watch.in-use',
  version: 1,
  accepts: shape<WatchNames>({ names: listOf(text) }),
};
