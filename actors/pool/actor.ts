// Each pool's actor, and what wakes it.
import { equal } from '../../protocols/json/value.js';
import { hasFinalizer } from '../../protocols/kubernetes/metadata.js';
import { isTerminating } from '../../protocols/kubernetes/object.js';
import { poolHome } from '../../protocols/messages/shard-keys.js';
import { messageOf } from '../../protocols/runtime/log.js';
import type { Installation } from '../replica/replica.js';
import { Problem } from '../rules/problems.js';
import { Round } from './context.js';
import { watchDemand } from './demand.js';
import { Census } from './inventory.js';
import type { PoolMemory, PoolTurn } from './memory.js';
import { cleanUp, manage } from './reconcile.js';

/** A refill takes seconds at best, so it lets the claim's commit have the API server first. */
export const REFILL_DELAY_MS = 50;
/** Each pass walks the whole pool, and in a rush there is room for few new members anyway. */
const RUSH_REFILL_DELAY_MS = 1000;

export function addPools(installation: Installation): void {
  const { kernel, names, settings, instruments, finalizer, pools, claims, handles, providers, scalings } = installation;
  const census = new Census(installation);
  const controller = kernel.controller({
    store: pools,
    needs: [claims, handles, providers, scalings],
    home: ({ object }) => poolHome(object.metadata.name),
    flow: ({ object }) => poolHome(object.metadata.name),
    priority: () => 'background',
    intervalMs: settings.poolsIntervalMs,
    memory: (): PoolMemory => ({ providers: [], news: [] }),
    describe: (error) => (error instanceof Problem ? error.detail : messageOf(error)),
    reconcile: async (turn: PoolTurn) => {
      if (names.isIgnored(turn.object)) return void (turn.memory.news = []);
      const round = new Round(installation, census, turn);
      if (!isTerminating(turn.object)) await instruments.timed('ResourcePool', 'manage', () => manage(round));
      else if (hasFinalizer(turn.object, finalizer))
        await instruments.timed('ResourcePool', 'handle_delete', () => cleanUp(round));
    },
  });

  const wake = (name: string | undefined): void => void (name !== undefined && controller.wake(installation.key(name)));
  const stepAside = new Set<string>();
  const wakeAfterBind = (name: string): void => {
    if (stepAside.has(name) || !controller.memoryOf(installation.key(name))) return;
    stepAside.add(name);
    const delayMs = installation.rush.isOn ? RUSH_REFILL_DELAY_MS : REFILL_DELAY_MS;
    kernel.runtime.clock.after(delayMs, () => stepAside.delete(name) && wake(name));
  };
  const isCapped = (name = ''): boolean => pools.get(installation.key(name))?.spec.maxTotal !== undefined;
  installation.wakeOnProviderChange(controller);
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
  watchDemand(installation, (name, news) => {
    controller.memoryOf(installation.key(name))?.news.push(news);
    wake(name);
  });
  scalings.subscribe(({ after }) => wake(after?.object.spec.resourcePool.name));

  kernel.runtime.metrics.gauge(
    { name: 'poolkeeper_pool_handles', help: "A pool's unbound handles, and its minimum", labels: ['pool', 'state'] },
    () =>
      [...pools.entries()].flatMap(({ object: { metadata, spec, status } }) => {
        if (!kernel.cluster.owns(poolHome(metadata.name))) return [];
        const members = installation.membersByPool.find(metadata.name).map(({ digest }) => digest.member!);
        return Object.entries({
          minimum: status?.target?.size ?? spec.minAvailable ?? 0,
          outdated: status?.outdated ?? 0,
          available: members.length,
          ready: members.filter(({ isUsable }) => isUsable).length,
          unhealthy: members.filter(({ standing }) => standing === false).length,
        }).map(([state, count]) => [{ pool: metadata.name, state }, count] as const);
      }),
  );
}
