// Replicas of different releases must agree on everything here, so the count and the hashes never change.

export const SHARD_COUNT = 256;

/** A set of shards, one bit each: `|` is union, `&` intersection and `& ~` difference. */
export type Shards = bigint;

export const NO_SHARDS: Shards = 0n;
export const ALL_SHARDS: Shards = (1n << BigInt(SHARD_COUNT)) - 1n;

const BITS: readonly Shards[] = Array.from({ length: SHARD_COUNT }, (_, shard) => 1n << BigInt(shard));

export function shardOf(shardKey: string): number {
  return hash(shardKey) % SHARD_COUNT;
}

/** FNV-1a over UTF-16 units, then mixed so that names which differ in one digit spread evenly. */
export function hash(text: string): number {
  let state = 0x811c9dc5;
  for (let index = 0; index < text.length; index++) state = Math.imul(state ^ text.charCodeAt(index), 0x01000193);
  return mix(state);
}

/** The finaliser of MurmurHash3. No two 32-bit values give the same result. */
export function mix(value: number): number {
  let state = Math.imul(value ^ (value >>> 16), 0x85ebca6b);
  state = Math.imul(state ^ (state >>> 13), 0xc2b2ae35);
  return (state ^ (state >>> 16)) >>> 0;
}

export function shardSet(shards: Iterable<number>): Shards {
  let set = NO_SHARDS;
  for (const shard of shards) {
    const bit = BITS[shard];
    if (bit === undefined) throw new RangeError(`A shard is a whole number from 0 to ${SHARD_COUNT - 1}, not ${shard}`);
    set |= bit;
  }
  return set;
}

export function hasShard(set: Shards, shard: number): boolean {
  return (set & BITS[shard]!) !== NO_SHARDS;
}

export function shardsIn(set: Shards): number[] {
  return [...BITS.keys()].filter((shard) => hasShard(set, shard));
}

export function union(sets: Iterable<Shards>): Shards {
  let all = NO_SHARDS;
  for (const set of sets) all |= set;
  return all;
}
