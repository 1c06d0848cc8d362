// Each quota claim's actor, the only writer of that claim: what wakes it, and what its reconcile reads (Q15).
import { equal } from '../../../protocols/json/value.js';
import type { Kernel } from '../../kernel/kernel.js';
import { watch } from '../../kernel/watch.js';
import { offerOf } from '../../rules/quota/assignment.js';
import { NO_POOL, shardKeyOfClaim, shardKeyOfPool, type QuotaContext } from '../stores.js';
import { LivePools } from './live-pools.js';
import { reconcileClaim, type ClaimContext } from './reconcile.js';

export function addClaimActors(kernel: Kernel, { clock, stores, options }: QuotaContext): void {
  const { pools, claims, claimsByPool, rulings } = stores;
  const context: ClaimContext = {
    clock,
    cachedPools: { get: (name) => pools.get(name), all: () => [...pools.entries()].map(({ object }) => object) },
    livePools: new LivePools(clock, (name) => pools.read({ name }, { flow: shardKeyOfPool(name) })),
    stores,
  };
  kernel.controller({
    ...options,
    name: 'quota-claim-controller',
    for: claims,
    watches: [
      watch(rulings, ({ key }) => key),
      watch(pools, ({ key, before, after }) => {
        if (equal(before && offerOf(before.object), after && offerOf(after.object))) return false;
        return [key, NO_POOL].flatMap((name) => claimsByPool.find(name)).map((claim) => claim.key);
      }),
    ],
    shardKey: shardKeyOfClaim,
    reconcile: (turn) => reconcileClaim(turn, context),
  });
}
