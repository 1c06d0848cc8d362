// Each pool's actor, and what wakes it.
import { equal } from '../../protocols/json/value.js';
import { isTerminating } from '../../protocols/kubernetes/object.js';
import { poolHome } from '../installation/homes.js';
import type { Installation } from '../installation/installation.js';
import { Problem } from '../installation/problems.js';
import { hasFinalizer } from '../kernel/finalizers.js';
import { messageOf } from '../../protocols/runtime/log.js';
import { cleanUp, manage, type PoolMemory, type PoolTurn } from './pass.js';

export function addPools(installation: Installation): void {
  const { kernel, names, settings, instruments, finalizer, pools, handles, providers, scalings } = installation;
  const controller = kernel.controller({
    store: pools,
    needs: [handles, providers, scalings],
    home: ({ object }) => poolHome(object.metadata.name),
    flow: ({ object }) => poolHome(object.metadata.name),
    priority: () => 'background',
    intervalMs: settings.poolsIntervalMs,
    memory: (): PoolMemory => ({ providers: [] }),
    describe: (error) => (error instanceof Problem ? error.detail : messageOf(error)),
    reconcile: async (turn: PoolTurn) => {
      if (names.isIgnored(turn.object)) return;
      if (!isTerminating(turn.object))
        await instruments.timed('ResourcePool', 'manage', () => manage(installation, turn));
      else if (hasFinalizer(turn.object, finalizer))
        await instruments.timed('ResourcePool', 'handle_delete', () => cleanUp(installation, turn));
    },
  });

  const wake = (name: string | undefined): void => void (name !== undefined && controller.wake(installation.key(name)));
  installation.wakeOnProviderChange(controller);
  handles.subscribe(({ before, after }) => {
    if (equal(before?.digest.member, after?.digest.member)) return;
    wake(before?.digest.member?.pool);
    wake(after?.digest.member?.pool);
  });
  scalings.subscribe(({ after }) => wake(after?.object.spec.resourcePool.name));

  kernel.runtime.metrics.gauge(
    { name: 'poolkeeper_pool_handles', help: "A pool's unbound handles, and its minimum", labels: ['pool', 'state'] },
    () =>
      [...pools.entries()].flatMap(({ object: { metadata, spec } }) => {
        if (!kernel.cluster.owns(poolHome(metadata.name))) return [];
        const members = installation.membersByPool.find(metadata.name).map(({ digest }) => digest.member!);
        return Object.entries({
          minimum: spec.minAvailable ?? 0,
          available: members.length,
          ready: members.filter(({ isUsable }) => isUsable).length,
          unhealthy: members.filter(({ standing }) => standing === false).length,
        }).map(([state, count]) => [{ pool: metadata.name, state }, count] as const);
      }),
  );
}
