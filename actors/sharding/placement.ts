// Who should have each shard. Rendezvous hashing needs no coordinator, and a member that comes or goes moves only
// its own share. It goes by identity, so a restarted replica gets the same shards back.
import type { Member } from './member.js';
import { hash, hasShard, mix, NO_SHARDS, SHARD_COUNT, shardSet, type Shards } from './shards.js';

export type Candidate = Pick<Member, 'address' | 'identity' | 'priority' | 'paused' | 'leaving'>;

/** For each shard, the address of a member, or nothing. */
export type Placement = readonly (string | undefined)[];

/** Each shard goes to one of the highest priority among the members that want it (R59, R60). */
export function place(members: readonly Candidate[]): Placement {
  const entrants = members
    .filter(({ leaving }) => !leaving)
    .map((member) => ({ member, byIdentity: hash(member.identity), byAddress: hash(member.address) }));

  return Array.from({ length: SHARD_COUNT }, (_, shard) => {
    const salt = mix(shard + 1);
    let best: (typeof entrants)[number] | undefined;
    for (const next of entrants) {
      if (hasShard(next.member.paused, shard)) continue;
      const lead = !best
        ? 1
        : next.member.priority - best.member.priority ||
          mix(next.byIdentity ^ salt) - mix(best.byIdentity ^ salt) ||
          // Two live processes with one identity split its share.
          mix(next.byAddress ^ salt) - mix(best.byAddress ^ salt) ||
          (next.member.address < best.member.address ? 1 : -1);
      if (lead > 0) best = next;
    }
    return best?.member.address;
  });
}

export function shareOf(placement: Placement, address: string): Shards {
  return shardSet([...placement.keys()].filter((shard) => placement[shard] === address));
}

/** Where messages go: to a member that owns the shard now, and to the rightful one if a fault left two. */
export function route(placement: Placement, members: readonly Pick<Member, 'address' | 'owned'>[]): Placement {
  return placement.map((rightful, shard) => {
    const owners = members.filter(({ owned }) => hasShard(owned, shard));
    return (owners.find(({ address }) => address === rightful) ?? owners[0])?.address;
  });
}

/** Placement and routes, worked out again only when their inputs change, which a heartbeat does not do. */
export class View {
  #placementKey = '';
  #placement: Placement = [];
  #share = NO_SHARDS;
  #routesKey = '';
  #routes: Placement = [];

  /** The shards that are placed on `self`. */
  share(self: Member, peers: readonly Member[]): Shards {
    const members = [self, ...peers];
    const key = members.map(({ address, paused, leaving }) => `${address} ${paused.toString(16)} ${leaving}`).join();
    if (key !== this.#placementKey) {
      this.#placementKey = key;
      this.#placement = place(members);
      this.#share = shareOf(this.#placement, self.address);
      this.#routesKey = 'stale';
    }
    return this.#share;
  }

  /** Which peer owns each shard. It is the same array for as long as no owner changes. */
  routes(peers: readonly Member[]): Placement {
    const key = peers.map(({ address, owned }) => `${address} ${owned.toString(16)}`).join();
    if (key !== this.#routesKey) {
      this.#routesKey = key;
      this.#routes = route(this.#placement, peers);
    }
    return this.#routes;
  }
}
