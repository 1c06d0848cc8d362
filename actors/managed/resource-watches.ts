// ResourceWatch objects record what is being watched (W1). poolkeeper does not act on them, but Poolboy does, and
// has to be able to take a cluster back (O24). Any replica creates them, and the supervisor's deletes those that none needs.
import type { ResourceWatch } from '../../protocols/api/resources.js';
import { isAlreadyExists } from '../../protocols/kubernetes/errors.js';
import { withoutFinalizer } from '../../protocols/kubernetes/metadata.js';
import { keyOf } from '../../protocols/kubernetes/object.js';
import type { LocalMessage } from '../../protocols/messages/message.js';
import { SUPERVISOR_SHARD_KEY } from '../../protocols/messages/shard-keys.js';
import { InUse } from '../../protocols/messages/watch.js';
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

const NAMES_PER_MESSAGE = 1000;

/** The scope has come into use, or gone out of it, or another replica says that it uses it. Not answered. */
const UseChanged: LocalMessage<undefined> = { name: 'watch.use-changed' };

export function addResourceWatches(replica: Replica): void {
  const { kernel, watches, handles, finalizer, settings, objects } = replica;
  const { clock } = kernel.runtime;

  const controller = kernel.controller({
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
  kernel.group.serve(InUse, ({ names }) => {
    for (const name of names) controller.wake({ key: replica.key(name), type: UseChanged, body: undefined });
  });
  if (replica.share.isDivided) keepTelling(replica);
}

/** If these messages are lost, a ResourceWatch is deleted too early, and whoever needs it creates it again. */
function keepTelling({ kernel, objects, settings }: Replica): void {
  const schedule = (): Timer => kernel.runtime.clock.after(settings.refreshIntervalMs / 3, tell);
  let timer = schedule();
  function tell(): void {
    const names = objects.scopes.scopes().map(watchName);
    while (names.length > 0)
      kernel.group.tell(InUse, SUPERVISOR_SHARD_KEY, { names: names.splice(0, NAMES_PER_MESSAGE) });
    timer = schedule();
  }
  kernel.add({ stop: () => timer.cancel() });
}

/** An actor that is sent scopes, and creates the ResourceWatch of each that is in use and has none. */
function addCreator({ kernel, watches, names, objects, share }: Replica): void {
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
      const mayCreate = share.isDivided ? Boolean(kernel.group.shards) : kernel.group.owns(SUPERVISOR_SHARD_KEY);
      if (!mayCreate || !objects.scopes.has(spec) || watches.entry(keyOf(metadata))) return;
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
