// ResourceWatch objects record what is being watched (W1). poolkeeper does not act on them, but Poolboy does, and
// has to be able to take a cluster back (O24). The replica that hosts the supervisor keeps them.
import type { ResourceWatch } from '../../protocols/api/resources.js';
import { isAlreadyExists } from '../../protocols/kubernetes/errors.js';
import { withoutFinalizer } from '../../protocols/kubernetes/metadata.js';
import { keyOf } from '../../protocols/kubernetes/object.js';
import type { LocalMessage } from '../../protocols/messages/message.js';
import { SUPERVISOR_SHARD_KEY } from '../../protocols/messages/shard-keys.js';
import { backoffMs } from '../../protocols/runtime/backoff.js';
import type { Timer } from '../../protocols/runtime/clock.js';
import { messageOf } from '../../protocols/runtime/log.js';
import { keepLatest, receive } from '../kernel/controller-options.js';
import type { Mailbox } from '../kernel/mailbox.js';
import type { Turn } from '../kernel/turn.js';
import { watch } from '../kernel/watch.js';
import { watchName, type WatchScope } from '../replica/reference-keys.js';
import type { Replica } from '../replica/replica.js';

interface Memory {
  unusedSince?: number;
}

/** From the watch below: the scope has come into use, or gone out of it. Not answered. */
const UseChanged: LocalMessage<undefined> = { name: 'watch.use-changed' };

export function addResourceWatches(replica: Replica): void {
  const { kernel, watches, handles, finalizer, settings, objects } = replica;
  const { clock } = kernel.runtime;

  kernel.controller({
    for: watches,
    watches: [
      watch(objects.scopes, ({ scope }) => ({ key: replica.key(watchName(scope)), type: UseChanged, body: undefined })),
    ],
    receives: [
      receive(UseChanged, {
        merge: keepLatest,
        handle: (turn: Turn<ResourceWatch, Memory>) => {
          turn.memory.unusedSince = undefined;
          turn.requeue();
        },
      }),
    ],
    reconcile: async (turn: Turn<ResourceWatch, Memory>) => {
      await turn.write(withoutFinalizer(turn.object, finalizer));
      if (objects.scopes.has(turn.object.spec)) return;
      const left = (turn.memory.unusedSince ??= clock.monotonic()) + settings.refreshIntervalMs - clock.monotonic();
      if (left > 0) return { requeueAfterMs: left };
      await watches.delete(turn.object.metadata, turn.call);
    },
    needs: [handles],
    shardKey: () => SUPERVISOR_SHARD_KEY,
    priority: () => 'background',
    memory: (): Memory => ({}),
  });
  addCreator(replica);
}

/** An actor that is sent scopes, and creates the ResourceWatch of each that is in use and has none. */
function addCreator({ kernel, watches, names, objects }: Replica): void {
  const { clock, random, log } = kernel.runtime;
  const retries = new Map<string, { readonly failures: number; readonly timer: Timer }>();

  const mailbox: Mailbox<WatchScope> = kernel.actor<WatchScope>({
    watches: [
      watch(objects.scopes, ({ scope, isInUse }) => isInUse && scope),
      watch(watches, ({ before, after }) => !after && before?.object.spec),
      watch(kernel.ownership, () => objects.scopes.scopes()),
    ],
    receive: async ({ apiVersion, kind, namespace }) => {
      const spec = { apiVersion, kind, namespace };
      const metadata = { name: watchName(spec), namespace: names.namespace };
      const { name } = metadata;
      const failures = (retries.get(name)?.failures ?? 0) + 1;
      retries.get(name)?.timer.cancel();
      retries.delete(name);
      if (!kernel.group.owns(SUPERVISOR_SHARD_KEY) || !objects.scopes.has(spec) || watches.entry(keyOf(metadata)))
        return;
      try {
        await watches.create({ ...names.kinds.watch, metadata, spec }, { priority: 'normal', flow: 'watches' });
      } catch (error) {
        if (isAlreadyExists(error)) return;
        log.warn({ name }, `Could not create a ResourceWatch: ${messageOf(error)}`);
        retries.set(name, { failures, timer: clock.after(backoffMs(failures, random), () => mailbox.send(spec)) });
      }
    },
    stopped: () => retries.forEach(({ timer }) => timer.cancel()),
  });
}
