// Each pool's actor, and what wakes it.
import type { Handle } from '../../protocols/api/resources.js';
import { equal } from '../../protocols/json/value.js';
import { hasFinalizer } from '../../protocols/kubernetes/metadata.js';
import { isTerminating, nameOf } from '../../protocols/kubernetes/object.js';
import { poolShardKey } from '../../protocols/messages/shard-keys.js';
import { receive } from '../kernel/controller-options.js';
import type { Change } from '../kernel/store.js';
import { watch, type Wake } from '../kernel/watch.js';
import type { HandleDigest } from '../replica/digests.js';
import type { Replica } from '../replica/replica.js';
import { maskedMessage } from '../rules/explain/masking.js';
import { isCapped } from '../rules/pool/limits.js';
import { isReadyMember } from '../rules/pool/member.js';
import { detailOf } from '../rules/problems.js';
import { poolsKeepingPlaces } from '../rules/set/places.js';
import { PoolContext } from './context.js';
import { Demand, noteDemand, watchDemand } from './demand.js';
import { PoolInventory } from './inventory.js';
import type { PoolMemory, PoolTurn } from './memory.js';
import { cleanUp, reconcile } from './reconcile.js';

/** A refill takes seconds at best, so it lets the claim's commit have the API server first. */
export const REFILL_DELAY_MS = 50;
/** A cap counts bound handles, so its pool's replica receives them all, until this long after a reconcile was due. */
const WIDE_FOR_MS = 600_000;

export function addPools(replica: Replica): void {
  const { kernel, names, settings, instruments, finalizer, pools, claims, handles, providers, scalings, share } =
    replica;
  const inventory = new PoolInventory(replica);
  const keyOfPool = (name: string | undefined): string | undefined => name && replica.key(name);

  kernel.controller({
    for: pools,
    watches: [
      replica.watchProviders(),
      watch(handles, (change) => poolsConcerned(replica, change)),
      watch(claims, ({ before, after }) => {
        const [was, is] = [before, after].map(
          (claim) => (claim?.digest.ticket?.hasOrdered && claim.digest.ticket.terms) || undefined,
        );
        return !equal(was, is) && [...(was?.pools ?? []), ...(is?.pools ?? [])].map(keyOfPool);
      }),
      watch(pools, ({ key }) => inventory.claims.fallbacksOf(nameOf(key).name).map(keyOfPool)),
      watch(scalings, ({ after }) => keyOfPool(after?.object.spec.resourcePool.name)),
      watch(replica.claimSets, ({ before }) => poolsKeepingPlaces(names, before?.object).map(keyOfPool)),
      ...watchDemand(replica),
    ],
    receives: [receive(Demand, { merge: (waiting, next) => [...waiting, ...next], handle: noteDemand })],
    reconcile: async (turn: PoolTurn) => {
      if (names.isIgnored(turn.object)) return void (turn.memory.samples = []);
      if (isCapped(turn.object) && share.isDivided)
        await share.untilWide([handles], settings.poolsIntervalMs + WIDE_FOR_MS, turn.signal);
      const pool = new PoolContext(replica, inventory, turn);
      if (!isTerminating(turn.object)) return instruments.timed('ResourcePool', 'manage', () => reconcile(pool));
      if (hasFinalizer(turn.object, finalizer))
        await instruments.timed('ResourcePool', 'handle_delete', () => cleanUp(pool));
    },
    needs: [claims, handles, providers, scalings],
    shardKey: ({ object }) => poolShardKey(object.metadata.name),
    flow: ({ object }) => poolShardKey(object.metadata.name),
    priority: () => 'background',
    intervalMs: settings.poolsIntervalMs,
    memory: (): PoolMemory => ({ samples: [], building: new Map() }),
    describe: detailOf,
    forLog: (message, { spec }) => maskedMessage(message, spec),
  });

  kernel.runtime.metrics.gauge(
    { name: 'poolkeeper_pool_handles', help: "A pool's unbound handles, and its minimum", labels: ['pool', 'state'] },
    () =>
      [...pools.entries()].flatMap(({ object: { metadata, spec, status } }) => {
        if (!kernel.group.owns(poolShardKey(metadata.name))) return [];
        const members = replica.membersByPool.find(metadata.name).map(({ digest }) => digest.member!);
        return Object.entries({
          minimum: status?.target?.size ?? spec.minAvailable ?? 0,
          outdated: status?.outdated ?? 0,
          available: members.length,
          ready: members.filter(isReadyMember).length,
          unhealthy: members.filter(({ healthy }) => healthy === false).length,
        }).map(([state, count]) => [{ pool: metadata.name, state }, count] as const);
      }),
  );
}

/** A pool minds its members, and with `maxTotal` also the coming and going of its bound handles. */
function poolsConcerned(replica: Replica, { before, after, hasLeft }: Change<Handle, HandleDigest>): Wake[] {
  const [was, is] = [before?.digest, after?.digest];
  const isMemberChange = !equal(was?.member, is?.member);
  if (!isMemberChange && was?.pool === is?.pool) return [];
  if (was?.member && (is?.claim ?? hasLeft)) return [{ key: replica.key(was.member.pool), afterMs: REFILL_DELAY_MS }];
  const keys = [was?.pool, is?.pool].flatMap((name) => (name ? replica.key(name) : []));
  return keys.filter((key) => isMemberChange || isCapped(replica.pools.get(key)));
}
