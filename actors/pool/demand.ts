// Tells each autoscaled pool of its claims, and of how long its handles take. Every replica watches all claims and
// handles, so this takes no message and no request, and costs next to nothing where no pool is autoscaled.
import type { Claim, Pool } from '../../protocols/api/resources.js';
import { poolShardKey } from '../../protocols/messages/shard-keys.js';
import type { Replica } from '../replica/replica.js';
import { entriesWantedBy } from '../rules/claim/request.js';
import { isUsable } from '../rules/handle/status.js';
import { whyPoolUnfit } from '../rules/pool/member.js';
import { attempt } from '../rules/problems.js';
import type { DemandSample } from './memory.js';

export function watchDemand(replica: Replica, inform: (pool: string, samples: DemandSample) => void): void {
  const { kernel, names, claims, handles, pools } = replica;
  const autoscaled = new Map<string, Pool>();
  /** When handles of this replica's autoscaled pools were first seen, until they are ready, bound or not. */
  const building = new Map<string, number>();
  const isOurs = (name: string): boolean => autoscaled.has(name) && kernel.group.owns(poolShardKey(name));

  pools.subscribe(({ before, after }) => {
    if (after?.object.spec.autoscale) autoscaled.set(after.object.metadata.name, after.object);
    else if (before) autoscaled.delete(before.object.metadata.name);
  });

  handles.subscribe(({ key, before, after }) => {
    const pool = after?.digest.pool;
    const time = kernel.runtime.clock.monotonic();
    if (!after || pool === undefined || after.digest.isTerminating || !isOurs(pool)) return void building.delete(key);
    if (!before && handles.isLoaded && !after.object.status) building.set(key, time);
    const since = building.get(key);
    if (since === undefined || !isUsable(after.object)) return;
    building.delete(key);
    inform(pool, { tookMs: time - since });
  });

  claims.subscribe(({ before, after }) => {
    if (autoscaled.size === 0 || !after?.digest.hasAsked || before?.digest.hasAsked || !claims.isLoaded) return;
    if (![...autoscaled.keys()].some(isOurs)) return;
    const claim = after.object;
    const { resourcePool, resourceHandle } = claim.status ?? {};
    const pool = resourcePool?.name ?? poolThatMissed(claim);
    if (pool === undefined || !isOurs(pool)) return;
    const handle = resourcePool && resourceHandle && handles.get(replica.key(resourceHandle.name));
    inform(pool, { at: replica.now, isHit: handle !== undefined && isUsable(handle) });
  });

  /** Of several pools that could have served the claim, only the first by name grows for it. */
  function poolThatMissed(claim: Claim): string | undefined {
    const context = replica.context();
    const named = claim.metadata.annotations?.[names.keys.poolName];
    const entries = attempt([], () => entriesWantedBy(context, claim));
    return [...autoscaled.keys()]
      .filter((name) => !named || name === named)
      .sort()
      .find((name) => entries && whyPoolUnfit(context, autoscaled.get(name)!, entries) === undefined);
  }
}
