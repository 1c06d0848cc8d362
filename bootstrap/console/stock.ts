// The pools as the page shows them: what `poolkeeper status` says of them, and their queues and hit rates.
import type { HandleSummary } from '../../actors/rules/explain/pool-level.js';
import type { Names } from '../../protocols/api/names.js';
import type { Claim, Pool } from '../../protocols/api/resources.js';
import { overviewOf, summariseClaim } from '../commands/status/overview.js';
import { unknownReplicas } from '../commands/status/replicas.js';
import type { Demand } from './demand.js';
import type { Stock } from './wire.js';

interface Holdings {
  readonly pools: readonly Pool[];
  /** Absent if the user may not read them. */
  readonly handles?: readonly HandleSummary[];
  readonly claims: readonly Claim[];
}

export function stockOf(names: Names, { pools, handles, claims }: Holdings, demand: Demand, now: number): Stock {
  const marked = claims.filter(({ metadata }) => metadata.annotations?.[names.keys.brake] !== undefined);
  const holdings = { names, pools, handles, claims: marked.map((claim) => summariseClaim(names, claim)) };
  const overview = overviewOf(holdings, unknownReplicas(''), now);
  const queued = new Map<string | undefined, number>();
  for (const { status } of claims)
    if (status?.queue && !status.resourceHandle)
      queued.set(status.queue.pool, (queued.get(status.queue.pool) ?? 0) + 1);
  const byName = new Map(pools.map((pool) => [pool.metadata.name, pool]));
  const rows = overview.pools!.map(({ reason, ...level }) => {
    const { spec, status } = byName.get(level.name)!;
    const provider = (spec.provider ?? spec.resources?.[0]?.provider)?.name;
    return {
      ...level,
      provider,
      minAvailable: spec.minAvailable ?? 0,
      // A pool counts its own queue only if it is capped, and the console may see only some of the claims.
      waiting: Math.max(status?.waitingClaims ?? 0, queued.get(level.name) ?? 0),
      hitRate: demand.hitRate([{ name: level.name, provider }]),
      isPaused: spec.paused === true,
    };
  });
  return {
    namespace: names.namespace,
    pools: rows,
    hitRate: demand.hitRate(rows),
    held: overview.held.map(({ claim, missing, onRelease }) => ({ claim, missing, onRelease })),
    stuck: overview.stuckDeletions,
  };
}
