// Starts and stops the timers and daemons of one controller's objects.
import { frozen } from '../../../protocols/json/value.js';
import { aborted, isConflict } from '../../../protocols/kubernetes/errors.js';
import { isTerminating, keyOf, type KubernetesObject } from '../../../protocols/kubernetes/object.js';
import { Refusal, type LocalMessage } from '../../../protocols/messages/message.js';
import { settlesWithin } from '../../../protocols/runtime/clock.js';
import { messageOf } from '../../../protocols/runtime/log.js';
import { receive } from '../../kernel/controller-options.js';
import type { Controller } from '../../kernel/controller.js';
import type { Turn } from '../../kernel/turn.js';
import type { Host, ObjectMemory } from '../cycle.js';
import type { StopReason } from '../definition/context.js';
import type { TaskHandler } from '../definition/definition.js';
import { TemporaryError } from '../definition/outcome.js';
import { commit } from '../object/commit.js';
import { passes } from '../object/filters.js';
import type { ObjectPatch } from '../object/object-patch.js';
import { Task } from './task.js';

const AFTER_CONFLICT_MS = 100;

/** How tasks, which run beside their object's actor, reach it. */
type Actors = Pick<Controller<KubernetesObject>, 'ask'> & { wake(key: string): void };

export class Tasks<T extends KubernetesObject, Memo> {
  readonly #host: Host<T, Memo>;
  readonly #actors: () => Actors;
  /** By uid and then by id. An object is here exactly while some task needs its finalizer. */
  readonly #running = new Map<string, Map<string, Task<T, Memo>>>();
  /** By uid, the ids that have stopped for good. Unlike an object's memory, it outlasts a pause (R41). */
  readonly #spent = new Map<string, Set<string>>();

  /** A task's patch is written in a turn of its object's actor. */
  readonly receiver = receive({ name: 'task.write' } as LocalMessage<{ uid: string; patch: ObjectPatch<T> }>, {
    handle: async (turn: Turn<T, ObjectMemory<Memo>>, { uid, patch }) => {
      const { store, definition } = this.#host;
      const before = turn.object;
      // The name may be a namesake's by now.
      if (before.metadata.uid !== uid) throw aborted('The object has gone or moved');
      await commit({ turn, store }, patch).catch((error: unknown) => {
        // The core would send the same patch again, where the task has to decide again (R32).
        throw isConflict(error) ? new TemporaryError(messageOf(error), { delayMs: AFTER_CONFLICT_MS }) : error;
      });
      const isNews = before.metadata.resourceVersion !== turn.object.metadata.resourceVersion;
      if (turn.memory.isFailing ? definition.differInEssence(before, turn.object) : isNews) turn.requeue();
    },
  });

  constructor(host: Host<T, Memo>, actors: () => Actors) {
    this.#host = host;
    this.#actors = actors;
    host.store.subscribe(({ before, after }) => {
      if (!after) return void this.#spent.delete(before!.uid);
      const tasks = this.#running.get(after.uid);
      if (tasks && before && host.definition.differInEssence(before.object, after.object))
        tasks.forEach((task) => task.essenceChanged());
    });
  }

  areRunning(body: T): boolean {
    return this.#running.has(body.metadata.uid);
  }

  settle(body: T, memo: Memo): void {
    const { uid } = body.metadata;
    for (const handler of this.#host.definition.tasks) {
      const task = this.#running.get(uid)?.get(handler.id);
      if (isTerminating(body)) task?.stop('deletion');
      else if (!passes(body, handler.options)) task?.stop('mismatch');
      else if (!task && !this.#spent.get(uid)?.has(handler.id)) this.#start(handler, body, memo);
    }
  }

  stop(uid: string, reason: StopReason): void {
    this.#running.get(uid)?.forEach((task) => task.stop(reason));
  }

  /** No finalizer waits for these any more, so the kernel's grace time bounds the wait, whatever they asked for. */
  async drain(uid: string, graceMs: number): Promise<void> {
    const tasks = [...(this.#running.get(uid)?.values() ?? [])];
    if (tasks.length === 0) return;
    await settlesWithin(this.#host.runtime.clock, graceMs, Promise.all(tasks.map(({ over }) => over)));
    for (const task of tasks) task.abandon();
  }

  #start(handler: TaskHandler<T, Memo>, body: T, memo: Memo): void {
    const { store, runtime } = this.#host;
    const { uid } = body.metadata;
    const key = keyOf(body.metadata);
    const exists = (): boolean => store.entry(key)?.uid === uid;
    const running = this.#running.get(uid) ?? new Map<string, Task<T, Memo>>();
    let last = body;
    const task = new Task(handler, {
      clock: runtime.clock,
      context: this.#host.contextOf(body, memo),
      reports: this.#host.reportsOf(body),
      newest: () => (last = exists() ? frozen(store.get(key)!) : last),
      write: (patch) => this.#write(key, uid, patch),
      ended: (isForGood) => {
        running.delete(handler.id);
        if (running.size === 0) this.#running.delete(uid);
        if (!exists()) return;
        if (isForGood) this.#spent.set(uid, (this.#spent.get(uid) ?? new Set<string>()).add(handler.id));
        this.#actors().wake(key);
      },
    });
    this.#running.set(uid, running.set(handler.id, task));
    task.start();
  }

  async #write(key: string, uid: string, patch: ObjectPatch<T>): Promise<void> {
    const asked = this.#actors().ask(this.receiver.type, key, { uid, patch });
    await asked.catch((error: unknown) => {
      throw error instanceof Refusal && error.reason === 'not-here' ? aborted(error.message) : error;
    });
  }
}
