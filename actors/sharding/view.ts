import type { Member } from './member.js';
import { place, type Placement, route, shareOf } from './placement.js';
import { NO_SHARDS, type Shards } from './shards.js';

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
