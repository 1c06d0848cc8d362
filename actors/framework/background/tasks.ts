// Starts and stops the timers and daemons of one controller's objects.
import { frozen } from '../../../protocols/json/frozen.js';
import { aborted, isConflict } from '../../../protocols/kubernetes/errors.js';
import { isTerminating, keyOf, type KubernetesObject } from '../../../protocols/kubernetes/object.js';
import { Refusal, type LocalMessage } from '../../../protocols/messages/message.js';
import { settlesWithin } from '../../../protocols/runtime/clock.js';
import { messageOf } from '../../../protocols/runtime/log.js';
import { receive } from '../../kernel/controller-options.js';
import type { Turn } from '../../kernel/turn.js';
import { passes } from '../handlers/filters.js';
import { TemporaryError } from '../handlers/outcome.js';
import { commit } from '../operator/commit.js';
import type { StopReason } from '../operator/context.js';
import type { TaskHandler } from '../operator/definition.js';
import type { ObjectMemory } from '../operator/memory.js';
import type { ObjectPatch } from '../operator/object-patch.js';
import type { RunningController } from '../operator/running-controller.js';
import { Task } from './task.js';

const AFTER_CONFLICT_MS = 100;

export class Tasks<T extends KubernetesObject, Memo> {
  readonly #host: RunningController<T, Memo>;
  /** By uid, the ids that have stopped for good. Unlike an object's memory, it outlasts a pause (R41). */
  readonly #spent = new Map<string, Set<string>>();

  /** A task's patch is written in a turn of its object's actor. */
  readonly receiver = receive({ name: 'task.write' } as LocalMessage<{ memory: unknown; patch: ObjectPatch<T> }>, {
    handle: async (turn: Turn<T, ObjectMemory<T, Memo>>, { memory, patch }) => {
      // The name may be a namesake's by now.
      if (turn.memory !== memory) throw aborted('The object has gone or moved');
      const before = turn.object;
      await commit({ turn, store: this.#host.store }, patch).catch((error: unknown) => {
        // The core would send the same patch again, where the task has to decide again (R32).
        throw isConflict(error) ? new TemporaryError(messageOf(error), { delayMs: AFTER_CONFLICT_MS }) : error;
      });
      const isNews = before.metadata.resourceVersion !== turn.object.metadata.resourceVersion;
      if (turn.memory.isFailing ? this.#host.differInEssence(before, turn.object) : isNews) turn.requeue();
    },
  });

  constructor(host: RunningController<T, Memo>) {
    this.#host = host;
  }

  /** Afterwards `memory.tasks` is set exactly while some task needs the finalizer. */
  settle(body: T, memory: ObjectMemory<T, Memo>): void {
    for (const handler of this.#host.definition.tasks) {
      const task = memory.tasks?.get(handler.id);
      if (isTerminating(body)) task?.stop('deletion');
      else if (!passes(body, handler.options)) task?.stop('mismatch');
      else if (!task && !this.#spent.get(body.metadata.uid)?.has(handler.id)) this.#start(handler, body, memory);
    }
  }

  essenceChanged(memory: ObjectMemory<T, Memo>): void {
    memory.tasks?.forEach((task) => task.essenceChanged());
  }

  stop(memory: ObjectMemory<T, Memo>, reason: StopReason): void {
    memory.tasks?.forEach((task) => task.stop(reason));
  }

  /** No finalizer waits for these any more, so the kernel's grace time bounds the wait, whatever they asked for. */
  async drain(memory: ObjectMemory<T, Memo>): Promise<void> {
    if (!memory.tasks) return;
    const { runtime, graceMs } = this.#host.kernel;
    const tasks = [...memory.tasks.values()];
    await settlesWithin(runtime.clock, graceMs, Promise.all(tasks.map(({ over }) => over)));
    for (const task of tasks) task.abandon();
  }

  forget(uid: string): void {
    this.#spent.delete(uid);
  }

  #start(handler: TaskHandler<T, Memo>, body: T, memory: ObjectMemory<T, Memo>): void {
    const { store, core, runtime } = this.#host;
    const { uid } = body.metadata;
    const key = keyOf(body.metadata);
    const exists = (): boolean => store.entry(key)?.uid === uid;
    let last = body;
    const task = new Task(handler, {
      clock: runtime.clock,
      context: this.#host.contextOf(body, memory.memo),
      newest: () => (last = exists() ? frozen(store.get(key)!) : last),
      write: (patch) => this.#write(key, memory, patch),
      ended: (isForGood) => {
        memory.tasks?.delete(handler.id);
        if (memory.tasks?.size === 0) memory.tasks = undefined;
        if (!exists()) return;
        if (isForGood) this.#spent.set(uid, (this.#spent.get(uid) ?? new Set<string>()).add(handler.id));
        core.wake(key);
      },
    });
    (memory.tasks ??= new Map()).set(handler.id, task);
    task.start();
  }

  async #write(key: string, memory: ObjectMemory<T, Memo>, patch: ObjectPatch<T>): Promise<void> {
    await this.#host.core.ask(this.receiver.type, key, { memory, patch }).catch((error: unknown) => {
      throw error instanceof Refusal && error.reason === 'not-here' ? aborted(error.message) : error;
    });
  }
}
