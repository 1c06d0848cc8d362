// Tells each autoscaled pool of its claims, and of how long its handles take. A claim is reported by the replica
// that owns it. This needs no request, and costs next to nothing where no pool is autoscaled.
import type { Claim, Pool } from '../../protocols/api/resources.js';
import type { LocalMessage } from '../../protocols/messages/message.js';
import { Claimed } from '../../protocols/messages/pool.js';
import { poolShardKey } from '../../protocols/messages/shard-keys.js';
import { StoreIndex } from '../kernel/store-index.js';
import { Feed, watch, type Wake, type Watch } from '../kernel/watch.js';
import type { Replica } from '../replica/replica.js';
import { matchRequestOf } from '../rules/claim/request.js';
import { isUsable } from '../rules/handle/status.js';
import { whyClosed } from '../rules/matching/ranking.js';
import { whyPoolUnfit } from '../rules/pool/member.js';
import { attempt } from '../rules/problems.js';
import type { PoolTurn } from './memory.js';

type DemandEvent =
  | { readonly at: number; readonly isHit: boolean }
  /** The time is on the monotonic clock. */
  | { readonly handle: string; readonly is: 'new' | 'ready' | 'gone'; readonly time: number };

/** From the watches below, to an autoscaled pool. Not answered. */
export const Demand: LocalMessage<readonly DemandEvent[]> = { name: 'pool.demand' };

export function noteDemand(turn: PoolTurn, events: readonly DemandEvent[]): void {
  const { samples, building } = turn.memory;
  for (const event of events) {
    if ('at' in event) samples.push(event);
    else if (event.is === 'new') building.set(event.handle, event.time);
    else {
      if (event.is === 'ready' && building.has(event.handle))
        samples.push({ tookMs: event.time - building.get(event.handle)! });
      building.delete(event.handle);
    }
  }
  if (samples.length > 0) turn.requeue();
}

export function watchDemand(replica: Replica): Watch<Wake>[] {
  const { kernel, claims, handles, pools } = replica;
  const index = new StoreIndex(pools, ({ object }) => object.spec.autoscale && 'autoscaled');
  const autoscaled = (): Pool[] => index.find('autoscaled').map(({ object }) => object);
  const isAutoscaled = (name: string | undefined): name is string =>
    name !== undefined && pools.get(replica.key(name))?.spec.autoscale !== undefined;
  const isOurs = (name: string | undefined): name is string =>
    isAutoscaled(name) && kernel.group.owns(poolShardKey(name));
  const tell = (pool: string, event: DemandEvent): Wake => ({ key: replica.key(pool), type: Demand, body: [event] });

  const reports = new Feed<Claimed>();
  kernel.group.serve(Claimed, (claimed) => reports.publish(claimed));
  claims.subscribe(({ before, after }) => {
    const isNews = before && after?.digest.hasAsked && !before.digest.hasAsked;
    if (isNews && index.count('autoscaled') > 0 && kernel.group.owns(after.digest.shardKey)) report(after.object);
  });

  return [
    watch(handles, ({ key, before, after }) => {
      const { pool } = (after ?? before)!.digest;
      if (!isOurs(pool) || !handles.isLoaded) return undefined;
      const event = { handle: key, time: kernel.runtime.clock.monotonic() };
      if (!after || after.digest.isTerminating) return tell(pool, { ...event, is: 'gone' });
      if (!before && !after.object.status) return tell(pool, { ...event, is: 'new' });
      return isUsable(after.object) && tell(pool, { ...event, is: 'ready' });
    }),
    watch(reports, ({ pool, isHit }) => isOurs(pool) && tell(pool, { at: replica.now, isHit })),
  ];

  function report(claim: Claim): void {
    const { resourcePool, resourceHandle } = claim.status ?? {};
    const pool = resourcePool?.name ?? poolThatMissed(claim);
    const handle = resourcePool && resourceHandle && handles.get(replica.key(resourceHandle.name));
    if (isAutoscaled(pool))
      kernel.group.tell(Claimed, poolShardKey(pool), { pool, isHit: handle !== undefined && isUsable(handle) });
  }

  /** Of several pools that could have served the claim, only the first by name grows for it. */
  function poolThatMissed(claim: Claim): string | undefined {
    const context = replica.context();
    const request = attempt([], () => matchRequestOf(context, claim));
    if (!request) return undefined;
    const wanted = { ...request, closedPools: replica.access.peekClosedPools(claim.metadata.namespace!) };
    return autoscaled()
      .filter(({ metadata }) => !request.pool || metadata.name === request.pool)
      .filter(
        ({ metadata, spec }) =>
          !whyClosed(context.provider, { pool: metadata.name, provider: spec.provider?.name }, wanted),
      )
      .sort((a, b) => (a.metadata.name < b.metadata.name ? -1 : 1))
      .find((pool) => whyPoolUnfit(context, pool, request.entries) === undefined)?.metadata.name;
  }
}
