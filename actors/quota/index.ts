// Quota pools: gives each pool and each claim an actor, and says which changes wake which of them (Q15, Q17).
import { equal } from '../../protocols/json/value.js';
import { REPORTING_CONTROLLER } from '../../protocols/quota/names.js';
import type { QuotaClaim, QuotaPool } from '../../protocols/quota/resources.js';
import type { Controller } from '../kernel/controller.js';
import type { Kernel } from '../kernel/kernel.js';
import { reconcileClaim, type ClaimContext } from './claim/actor.js';
import { LivePools } from './claim/live-pools.js';
import { exportGauges } from './metrics.js';
import { newPoolMemory, reconcilePool, type PoolContext, type PoolMemory } from './pool/actor.js';
import { selectionOf } from './pool/selection.js';
import { shardKeyOfClaim, shardKeyOfPool, NO_POOL, openStores, type ClaimDigest, type QuotaStores } from './stores.js';

type PoolController = Controller<QuotaPool, undefined, PoolMemory>;
type ClaimController = Controller<QuotaClaim, ClaimDigest>;

export function addQuotaPools(kernel: Kernel): void {
  const { api, group, runtime } = kernel;
  const { clock } = runtime;
  const stores = openStores(kernel);
  const allPools = (): QuotaPool[] => [...stores.pools.entries()].map(({ object }) => object);
  const shared = {
    needs: [stores.pools, stores.claims, stores.quotas, stores.namespaces],
    reporter: { component: REPORTING_CONTROLLER, instance: kernel.reporter.instance, apiVersion: 'events.k8s.io/v1' },
  } as const;

  const poolContext: PoolContext = { api, clock, stores, wakeClaim: (key) => claims.wake(key) };
  const pools: PoolController = kernel.controller({
    ...shared,
    name: 'quota-pool-controller',
    store: stores.pools,
    shardKey: ({ key }) => shardKeyOfPool(key),
    flow: ({ key }) => shardKeyOfPool(key),
    memory: newPoolMemory,
    reconcile: (turn) => reconcilePool(turn, poolContext),
  });

  const claimContext: ClaimContext = {
    clock,
    cachedPools: { get: (name) => stores.pools.get(name), all: allPools },
    livePools: new LivePools(clock, (name) => stores.pools.read({ name }, { flow: shardKeyOfPool(name) })),
    rulingOn: ({ metadata, status }) => status?.pool && pools.memoryOf(status.pool.name)?.rulings.get(metadata.uid),
  };
  const claims: ClaimController = kernel.controller({
    ...shared,
    name: 'quota-claim-controller',
    store: stores.claims,
    shardKey: shardKeyOfClaim,
    reconcile: (turn) => reconcileClaim(turn, claimContext),
  });

  wakePools(stores, pools);
  wakeClaims(stores, claims);
  exportGauges(
    runtime.metrics,
    () => allPools().filter(({ metadata }) => group.owns(shardKeyOfPool(metadata.name))),
    () => [...stores.claims.entries()].filter((it) => group.owns(shardKeyOfClaim(it))).map(({ object }) => object),
  );
}

function wakePools(stores: QuotaStores, pools: PoolController): void {
  stores.claims.subscribe(({ before, after }) => {
    for (const side of [before, after]) for (const name of side?.digest.pools ?? []) pools.wake(name);
  });
  stores.quotas.subscribe(({ before, after, author }) => {
    const name = (after ?? before)!.digest;
    if (author === undefined || author !== pools.memoryOf(name)) pools.wake(name);
  });
  stores.namespaces.subscribe(({ before, after }) => {
    if (equal(before?.digest, after?.digest)) return;
    pools.wakeWhere((_, { object }) => {
      const { selects } = selectionOf(object);
      return selects(before?.digest) || selects(after?.digest);
    });
  });
}

function wakeClaims(stores: QuotaStores, claims: ClaimController): void {
  stores.pools.subscribe(({ key, before, after }) => {
    if (equal(before && offerOf(before.object), after && offerOf(after.object))) return;
    for (const name of [key, NO_POOL]) for (const claim of stores.claimsByPool.find(name)) claims.wake(claim.key);
  });
}

/** What assignment depends on. The ledger is not part of it, or every grant would wake every claim. */
function offerOf({ metadata, spec, status }: QuotaPool): unknown {
  const resources = Object.keys(status?.allocation?.hard ?? {}).sort();
  return [metadata.deletionTimestamp, spec.config?.deleteBoundResources, status?.namespaces, resources];
}
