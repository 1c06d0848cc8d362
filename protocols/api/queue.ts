// What a claim that waits shows of its place in a queue (C50).

/** Where a claim stands. Its claim records this only when it has changed much, so `observedAt` says how old it is. */
export interface QueuePosition {
  /** What the position is counted for, as `ResourcePool lab` or `ResourceProvider sandbox`. */
  name: string;
  /** 1 is served next. */
  position: number;
  length: number;
  priority?: number;
}

/** It is in the status for as long as the claim waits, and is all that a new supervisor needs to keep the order. */
export interface QueueStatus extends Partial<QueuePosition> {
  /** When the claim began to wait, to the millisecond. */
  since: string;
  /** The provider of its first entry, and the one that it names if that is another. */
  providers: string[];
  /** The pools that it names and may use. Without them, any. */
  pools?: string[];
  /** It waits for room in its namespace under the `maxClaims` of this provider or pool, and not yet for a handle. */
  limit?: string;
  observedAt?: string;
}
