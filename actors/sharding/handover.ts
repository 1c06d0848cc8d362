// Who may start a shard. A member starts one only when every live peer has said, in one record, "I know of you in
// your present term" and "I do not hold that shard". From then on the peer computes the same placement for the two
// of them and will not start it either, so there is one owner at a time without any lock.
import type { Member } from './member.js';
import { NO_SHARDS, type Shards, union } from './shards.js';

type Self = Pick<Member, 'address' | 'term'>;
type Peer = Pick<Member, 'address' | 'seen' | 'owned' | 'draining' | 'leaving' | 'settled'>;

/** Shards that are placed here and not yet let go by others, and when they start regardless. */
export interface Wait {
  readonly shards: Shards;
  readonly until: number;
}

const knows = (peer: Peer, self: Self): boolean => peer.seen.get(self.address) === self.term;

/** A leaver starts nothing, so it need not know anybody. */
const allKnow = (peers: readonly Peer[], self: Self): boolean =>
  peers.every((peer) => peer.leaving || knows(peer, self));

/** Those of the wanted shards that no live peer holds or may be about to start. */
export function freeShards(wanted: Shards, self: Self, peers: readonly Peer[]): Shards {
  if (!allKnow(peers, self)) return NO_SHARDS;
  return wanted & ~union(peers.map(({ owned, draining }) => owned | draining));
}

/** Whether a peer that knows everybody has answered, and nobody names a member that was never heard of here. */
export function isVouchedFor(self: Self, peers: readonly Peer[], isKnown: (address: string) => boolean): boolean {
  return (
    peers.some((peer) => peer.settled && knows(peer, self)) &&
    allKnow(peers, self) &&
    peers.every(({ seen }) => [...seen.keys()].every((address) => address === self.address || isKnown(address)))
  );
}

/** Drops shards that are no longer wanted, and gives newly wanted ones the deadline `until`. */
export function updateWaits(waits: readonly Wait[], wanted: Shards, until: number): Wait[] {
  const fresh = wanted & ~union(waits.map(({ shards }) => shards));
  return [...waits, { shards: fresh, until }]
    .map((wait) => ({ ...wait, shards: wait.shards & wanted }))
    .filter(({ shards }) => shards !== NO_SHARDS);
}

export function overdueShards(waits: readonly Wait[], now: number): Shards {
  return union(waits.filter(({ until }) => until <= now).map(({ shards }) => shards));
}
