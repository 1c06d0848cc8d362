// Quota pools: opens their stores, gives each pool and each claim an actor, and exports their gauges.
import { REPORTING_CONTROLLER } from '../../protocols/quota/names.js';
import type { Kernel } from '../kernel/kernel.js';
import { addClaimActors } from './claim/actor.js';
import { exportGauges } from './metrics.js';
import { addPoolActors } from './pool/actor.js';
import { openStores, shardKeyOfClaim, shardKeyOfPool } from './stores.js';

export function addQuotaPools(kernel: Kernel): void {
  const { api, group, runtime } = kernel;
  const stores = openStores(kernel);
  const { pools, claims, quotas, namespaces } = stores;
  const reporter = { ...kernel.reporter, component: REPORTING_CONTROLLER, apiVersion: 'events.k8s.io/v1' } as const;
  const context = {
    api,
    clock: runtime.clock,
    stores,
    options: { needs: [pools, claims, quotas, namespaces], reporter },
  };
  addPoolActors(kernel, context);
  addClaimActors(kernel, context);
  exportGauges(
    runtime.metrics,
    stores,
    () => [...pools.entries()].filter(({ key }) => group.owns(shardKeyOfPool(key))).map(({ object }) => object),
    () => [...claims.entries()].filter((it) => group.owns(shardKeyOfClaim(it))).map(({ object }) => object),
  );
}
