// Quota pools: gives each pool and each claim an actor, and says which changes wake which of them (Q15, Q17).
import { equal } from '../../protocols/json/value.js';
import { REPORTING_CONTROLLER } from '../../protocols/quota/names.js';
import type { QuotaPool } from '../../protocols/quota/resources.js';
import type { Cached } from '../kernel/cached.js';
import type { Kernel } from '../kernel/kernel.js';
import { watch } from '../kernel/watch.js';
import { reconcileClaim, type ClaimContext } from './claim/actor.js';
import { LivePools } from './claim/live-pools.js';
import { exportGauges } from './metrics.js';
import { newPoolMemory, reconcilePool } from './pool/actor.js';
import { RulingStore } from './pool/rulings.js';
import { selectionOf } from './pool/selection.js';
import { NO_POOL, openStores, shardKeyOfClaim, shardKeyOfPool } from './stores.js';

export function addQuotaPools(kernel: Kernel): void {
  const { api, group, runtime } = kernel;
  const { clock } = runtime;
  const stores = openStores(kernel);
  const allPools = (): QuotaPool[] => [...stores.pools.entries()].map(({ object }) => object);
  const shared = {
    needs: [stores.pools, stores.claims, stores.quotas, stores.namespaces],
    reporter: { component: REPORTING_CONTROLLER, instance: kernel.reporter.instance, apiVersion: 'events.k8s.io/v1' },
  } as const;
  const rulings = new RulingStore();

  kernel.controller({
    ...shared,
    name: 'quota-pool-controller',
    for: stores.pools,
    owns: [watch(stores.quotas, ({ before, after }) => (after ?? before)!.digest)],
    watches: [
      watch(stores.claims, ({ before, after }) => [before, after].flatMap((side) => side?.digest.pools ?? [])),
      watch(stores.namespaces, ({ before, after }) => {
        const isConcerned = ({ object }: Cached<QuotaPool>): boolean =>
          [before, after].some((side) => selectionOf(object).selects(side?.digest));
        return !equal(before?.digest, after?.digest) && { where: isConcerned };
      }),
    ],
    shardKey: ({ key }) => shardKeyOfPool(key),
    flow: ({ key }) => shardKeyOfPool(key),
    memory: newPoolMemory,
    reconcile: (turn) => reconcilePool(turn, { api, clock, stores, rulings }),
    releasing: (_, { key }) => rulings.replace(key, new Map(), []),
  });

  const claimContext: ClaimContext = {
    clock,
    cachedPools: { get: (name) => stores.pools.get(name), all: allPools },
    livePools: new LivePools(clock, (name) => stores.pools.read({ name }, { flow: shardKeyOfPool(name) })),
    rulingOn: ({ metadata, status }) => status?.pool && rulings.of(status.pool.name).get(metadata.uid),
  };
  kernel.controller({
    ...shared,
    name: 'quota-claim-controller',
    for: stores.claims,
    watches: [
      watch(rulings, ({ key }) => key),
      watch(
        stores.pools,
        ({ key, before, after }) =>
          !equal(before && offerOf(before.object), after && offerOf(after.object)) &&
          [key, NO_POOL].flatMap((name) => stores.claimsByPool.find(name)).map((claim) => claim.key),
      ),
    ],
    shardKey: shardKeyOfClaim,
    reconcile: (turn) => reconcileClaim(turn, claimContext),
  });

  exportGauges(
    runtime.metrics,
    () => allPools().filter(({ metadata }) => group.owns(shardKeyOfPool(metadata.name))),
    () => [...stores.claims.entries()].filter((it) => group.owns(shardKeyOfClaim(it))).map(({ object }) => object),
  );
}

/** What assignment depends on. The ledger is not part of it, or every grant would wake every claim. */
function offerOf({ metadata, spec, status }: QuotaPool): unknown {
  const resources = Object.keys(status?.allocation?.hard ?? {}).sort();
  return [metadata.deletionTimestamp, spec.config?.deleteBoundResources, status?.namespaces, resources];
}
