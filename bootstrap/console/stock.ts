// The pools as the page shows them: their levels, queues and hit rates, and what an administrator has to see to.
import { heldOf } from '../../actors/rules/brake.js';
import { maskedMessage } from '../../actors/rules/explain/masking.js';
import { levelOf, type HandleSummary } from '../../actors/rules/explain/pool-level.js';
import type { Names } from '../../protocols/api/names.js';
import type { Claim, Pool } from '../../protocols/api/resources.js';
import type { Demand } from './demand.js';
import type { PoolRow, Stock } from './wire.js';

interface Holdings {
  readonly pools: readonly Pool[];
  /** Absent if the user may not read them. */
  readonly handles?: readonly HandleSummary[];
  readonly claims: readonly Claim[];
}

export function stockOf(names: Names, { pools, handles, claims }: Holdings, demand: Demand, now: number): Stock {
  const byPool = new Map(pools.map(({ metadata }) => [metadata.name, { members: [] as HandleSummary[], queued: 0 }]));
  for (const handle of handles ?? []) byPool.get(handle.pool ?? '')?.members.push(handle);
  for (const { status } of claims) {
    const awaited = !status?.resourceHandle && byPool.get(status?.queue?.pool ?? '');
    if (awaited) awaited.queued++;
  }
  const rows = pools.map((pool): PoolRow => {
    const { metadata, spec, status } = pool;
    const { members, queued } = byPool.get(metadata.name)!;
    const { reason, message, ...level } = levelOf(names, pool, handles && members);
    const provider = (spec.provider ?? spec.resources?.[0]?.provider)?.name;
    return {
      ...level,
      message: maskedMessage(message, spec),
      provider,
      minAvailable: spec.minAvailable ?? 0,
      // A pool counts its own queue only if it is capped, and the console may see only some of the claims.
      waiting: Math.max(status?.waitingClaims ?? 0, queued),
      hitRate: demand.hitRate([{ name: metadata.name, provider }]),
      isPaused: spec.paused === true,
    };
  });
  const held = [...claims.map((claim) => heldOf(names, claim)), ...(handles ?? []).map((handle) => handle.held)];
  return {
    namespace: names.namespace,
    pools: rows,
    hitRate: demand.hitRate(rows),
    held: held.flatMap((one) => one ?? []),
    stuck: (handles ?? []).flatMap(({ deletion }) => (deletion && deletion.stuckAt <= now ? deletion : [])),
  };
}
