/** All in milliseconds. Give every replica of an installation the same. */
export interface Timing {
  /** How often a member renews its record. */
  readonly heartbeatMs: number;
  /** The silence after which a member counts as dead. At least three heartbeats. */
  readonly deadAfterMs: number;
  /** The longest that a shard waits for a live old owner to let go. */
  readonly handoverMs: number;
  /** What others get to announce themselves again when the bus comes back. */
  readonly regroupMs: number;
  /** How old a roster must be before a member that finds nobody in it believes that. */
  readonly newRosterMs: number;
  /** What a member that is probably gone, such as an earlier process under the same identity, gets to answer. */
  readonly lastCallMs: number;
  /** The default timeout of a request to another replica. */
  readonly askMs: number;
}

export const DEFAULT_TIMING: Timing = {
  heartbeatMs: 1000,
  deadAfterMs: 3000,
  handoverMs: 5000,
  regroupMs: 1500,
  newRosterMs: 600,
  lastCallMs: 250,
  askMs: 2000,
};

export function timingFrom(given: Partial<Timing> = {}): Timing {
  const timing = { ...DEFAULT_TIMING };
  for (const name of Object.keys(timing) as (keyof Timing)[]) {
    const ms = given[name] ?? timing[name];
    if (!Number.isFinite(ms) || ms <= 0) throw new RangeError(`timing.${name} must be a positive number, not ${ms}`);
    timing[name] = ms;
  }
  if (timing.deadAfterMs < 3 * timing.heartbeatMs)
    throw new RangeError('timing.deadAfterMs must be at least three times timing.heartbeatMs');
  return timing;
}
