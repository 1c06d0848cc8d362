// Each pool's actor, and what wakes it.
import { equal } from '../../protocols/json/value.js';
import { hasFinalizer } from '../../protocols/kubernetes/metadata.js';
import { isTerminating } from '../../protocols/kubernetes/object.js';
import { poolShardKey } from '../../protocols/messages/shard-keys.js';
import { messageOf } from '../../protocols/runtime/log.js';
import type { Replica } from '../replica/replica.js';
import { Problem } from '../rules/problems.js';
import { PoolContext } from './context.js';
import { watchDemand } from './demand.js';
import { PoolInventory } from './inventory.js';
import type { PoolMemory, PoolTurn } from './memory.js';
import { cleanUp, manage } from './reconcile.js';

/** A refill takes seconds at best, so it lets the claim's commit have the API server first. */
export const REFILL_DELAY_MS = 50;
/** Each reconcile walks the whole pool, and in a burst there is room for few new members anyway. */
const BURST_REFILL_DELAY_MS = 1000;

export function addPools(replica: Replica): void {
  const { kernel, names, settings, instruments, finalizer, pools, claims, handles, providers, scalings } = replica;
  const inventory = new PoolInventory(replica);
  const controller = kernel.controller({
    store: pools,
    needs: [claims, handles, providers, scalings],
    shardKey: ({ object }) => poolShardKey(object.metadata.name),
    flow: ({ object }) => poolShardKey(object.metadata.name),
    priority: () => 'background',
    intervalMs: settings.poolsIntervalMs,
    memory: (): PoolMemory => ({ providers: [], samples: [] }),
    describe: (error) => (error instanceof Problem ? error.detail : messageOf(error)),
    reconcile: async (turn: PoolTurn) => {
      if (names.isIgnored(turn.object)) return void (turn.memory.samples = []);
      const pool = new PoolContext(replica, inventory, turn);
      if (!isTerminating(turn.object)) await instruments.timed('ResourcePool', 'manage', () => manage(pool));
      else if (hasFinalizer(turn.object, finalizer))
        await instruments.timed('ResourcePool', 'handle_delete', () => cleanUp(pool));
    },
  });

  const wake = (name: string | undefined): void => void (name !== undefined && controller.wake(replica.key(name)));
  const stepAside = new Set<string>();
  const wakeAfterBind = (name: string): void => {
    if (stepAside.has(name) || !controller.memoryOf(replica.key(name))) return;
    stepAside.add(name);
    const delayMs = replica.burst.isOn ? BURST_REFILL_DELAY_MS : REFILL_DELAY_MS;
    kernel.runtime.clock.after(delayMs, () => stepAside.delete(name) && wake(name));
  };
  const isCapped = (name = ''): boolean => pools.get(replica.key(name))?.spec.maxTotal !== undefined;
  replica.wakeOnProviderChange(controller);
  handles.subscribe(({ before, after }) => {
    const [was, is] = [before?.digest, after?.digest];
    const isMemberChange = !equal(was?.member, is?.member);
    if (!isMemberChange && was?.pool === is?.pool) return;
    if (was?.member && is?.claim) return wakeAfterBind(was.member.pool);
    for (const name of new Set([was?.pool, is?.pool])) if (isMemberChange || isCapped(name)) wake(name);
  });
  claims.subscribe(({ before, after }) => {
    if (before?.digest.awaitedPool === after?.digest.awaitedPool) return;
    wake(before?.digest.awaitedPool);
    wake(after?.digest.awaitedPool);
  });
  watchDemand(replica, (name, samples) => {
    controller.memoryOf(replica.key(name))?.samples.push(samples);
    wake(name);
  });
  scalings.subscribe(({ after }) => wake(after?.object.spec.resourcePool.name));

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
          ready: members.filter(({ isUsable }) => isUsable).length,
          unhealthy: members.filter(({ healthy }) => healthy === false).length,
        }).map(([state, count]) => [{ pool: metadata.name, state }, count] as const);
      }),
  );
}
