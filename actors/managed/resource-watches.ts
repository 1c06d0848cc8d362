// ResourceWatch objects record what is being watched (W1). poolkeeper does not act on them, but Poolboy does, and
// has to be able to take a cluster back (O24). The replica that hosts the supervisor keeps them.
import type { ResourceWatch } from '../../protocols/api/resources.js';
import { isAlreadyExists } from '../../protocols/kubernetes/errors.js';
import { withoutFinalizer } from '../../protocols/kubernetes/metadata.js';
import { SUPERVISOR_SHARD_KEY } from '../../protocols/messages/shard-keys.js';
import { backoffMs } from '../../protocols/runtime/backoff.js';
import type { Timer } from '../../protocols/runtime/clock.js';
import { messageOf } from '../../protocols/runtime/log.js';
import type { Turn } from '../kernel/turn.js';
import { watchName, type WatchScope } from '../replica/reference-keys.js';
import type { Replica } from '../replica/replica.js';
import type { ScopesInUse } from '../replica/scopes-in-use.js';

interface Memory {
  unneededSince?: number;
}

export function keepResourceWatches(replica: Replica, needs: ScopesInUse): void {
  const { kernel, watches, handles, finalizer, settings } = replica;
  const { clock } = kernel.runtime;
  const ensure = createMissing(replica, needs);

  async function reconcile(turn: Turn<ResourceWatch, Memory>): Promise<void> {
    await turn.write(withoutFinalizer(turn.object, finalizer));
    if (needs.has(turn.object.spec)) return void (turn.memory.unneededSince = undefined);
    const left = (turn.memory.unneededSince ??= clock.monotonic()) + settings.refreshIntervalMs - clock.monotonic();
    if (left > 0) turn.wakeIn(left);
    else await watches.delete(turn.object.metadata, turn.call);
  }

  const controller = kernel.controller({
    store: watches,
    needs: [handles],
    shardKey: () => SUPERVISOR_SHARD_KEY,
    priority: () => 'background',
    memory: (): Memory => ({}),
    reconcile,
  });
  needs.subscribe((scope, isNeeded) => {
    const key = replica.key(watchName(scope));
    const memory = controller.memoryOf(key);
    if (memory) memory.unneededSince = undefined;
    controller.wake(key);
    if (isNeeded) ensure([scope]);
  });
  watches.subscribe(({ before, after }) => before && !after && ensure([before.object.spec]));
  kernel.group.subscribe({ ownershipChanged: async () => ensure(needs.scopes()) });
}

/** An actor that creates the ResourceWatches of the scopes it is given, for as long as they are needed. */
function createMissing(replica: Replica, needs: ScopesInUse): (scopes: readonly WatchScope[]) => void {
  const { kernel, watches, names } = replica;
  const { clock, random, log } = kernel.runtime;
  const pending = new Map<string, WatchScope>();
  let failures = 0;
  let retry: Timer | undefined;

  const mailbox = kernel.system.spawn<undefined>(2, async () => {
    retry?.cancel();
    let hasFailed = false;
    for (const [name, { apiVersion, kind, namespace }] of [...pending]) {
      const spec = { apiVersion, kind, namespace };
      try {
        if (kernel.group.owns(SUPERVISOR_SHARD_KEY) && needs.has(spec) && !watches.entry(replica.key(name))) {
          const metadata = { name, namespace: names.namespace };
          await watches.create({ ...names.kinds.watch, metadata, spec }, { priority: 'normal', flow: 'watches' });
        }
        pending.delete(name);
      } catch (error) {
        if (isAlreadyExists(error)) pending.delete(name);
        else log.warn({ name }, `Could not create a ResourceWatch: ${messageOf(error)}`);
        hasFailed ||= pending.has(name);
      }
    }
    failures = hasFailed ? failures + 1 : 0;
    if (hasFailed) retry = clock.after(backoffMs(failures, random), () => mailbox.send(undefined));
  });
  kernel.add({ stop: () => mailbox.close().then(() => retry?.cancel()) });

  return (scopes) => {
    if (!kernel.group.owns(SUPERVISOR_SHARD_KEY)) return;
    for (const scope of scopes) pending.set(watchName(scope), scope);
    mailbox.send(undefined);
  };
}
