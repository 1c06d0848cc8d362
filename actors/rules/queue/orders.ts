// How many handles a capped pool is to build for the claims that wait (PL15, C65).

/** Claims that wait for the same pools, best first. */
export interface Orders {
  readonly pools: readonly string[];
  readonly count: number;
  /** How many more of its handles a pool's access rules let them have. */
  readonly allows: (pool: string) => number;
}

/**
 * A claim that several pools could serve has one handle built, by the first that has room.
 * @param roomOf how many claims a pool could serve, from its members and from what its cap still allows
 */
export function ordersFor(pool: string, orders: readonly Orders[], roomOf: (pool: string) => number): number {
  const left = new Map<string, number>();
  let total = 0;
  // Those that have less choice use up a pool's room first.
  for (const { pools, count, allows } of [...orders].sort((a, b) => a.pools.length - b.pools.length)) {
    let unserved = count;
    for (const name of pools) {
      const room = left.get(name) ?? Math.max(0, roomOf(name));
      const served = Math.max(0, Math.min(room, unserved, allows(name)));
      left.set(name, room - served);
      unserved -= served;
      if (name === pool) total += served;
    }
  }
  return total;
}
