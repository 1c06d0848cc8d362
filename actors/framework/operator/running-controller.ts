// Puts one definition on one kernel: a core controller whose `reconcile` is a Cycle, and the watches around it.
import { frozen } from '../../../protocols/json/frozen.js';
import { equal } from '../../../protocols/json/value.js';
import { keyOf, referenceTo, type KubernetesObject } from '../../../protocols/kubernetes/object.js';
import type { Runtime } from '../../../protocols/runtime/runtime.js';
import type { Cached } from '../../kernel/cached.js';
import type { Controller } from '../../kernel/controller.js';
import type { ObjectEvent } from '../../kernel/events.js';
import type { Kernel } from '../../kernel/kernel.js';
import type { Change, Store } from '../../kernel/store.js';
import { watch } from '../../kernel/watch.js';
import { Tasks } from '../background/tasks.js';
import { Interests } from '../declarative/interests.js';
import { essenceOf } from '../handlers/essence.js';
import type { Cache, ObjectContext, StopReason } from './context.js';
import { Cycle } from './cycle.js';
import type { Definition } from './definition.js';
import { isSameKind, type KindOf } from './kinds.js';
import { ObjectMemory } from './memory.js';
import { postingLogger } from './posting-logger.js';
import type { SharedStores } from './shared-stores.js';

export interface Surroundings {
  readonly kernel: Kernel;
  readonly stores: SharedStores;
  /** Why this replica is letting go of objects that still exist. */
  readonly whyLettingGo: () => StopReason;
}

export class RunningController<T extends KubernetesObject, Memo> {
  readonly kernel: Kernel;
  readonly runtime: Runtime;
  readonly store: Store<T>;
  readonly core: Controller<T, undefined, ObjectMemory<T, Memo>>;
  readonly tasks: Tasks<T, Memo>;
  readonly interests: Interests;
  readonly #caches: Store<KubernetesObject>[];

  constructor(
    readonly definition: Definition<T, Memo>,
    { kernel, stores, whyLettingGo }: Surroundings,
  ) {
    const { kind, name, settings, watched } = definition;
    this.kernel = kernel;
    this.runtime = kernel.runtime;
    this.store = stores.require<T>(kind, (key) => kernel.group.owns(key));
    this.#caches = watched.map(({ kind }) => stores.require(kind));
    this.tasks = new Tasks(this);
    this.interests = new Interests(stores, kind, (key) => this.core.wake(key));
    const hasLastCycle = definition.eventHandlers.length + definition.goneHooks.length > 0;
    const isGone = ({ key, uid }: Cached<T>): boolean => this.store.entry(key)?.uid !== uid;
    this.core = kernel.controller({
      name,
      for: this.store,
      watches: watched.flatMap(({ wakes }, index) =>
        wakes
          ? watch(this.#caches[index]!, ({ before, after }) =>
              [before, after].flatMap((cached) => (cached ? [...wakes(frozen(cached.object))].map(keyOf) : [])),
            )
          : [],
      ),
      receives: [this.tasks.receiver],
      needs: this.#caches,
      concurrency: settings.concurrency,
      memory: () => new ObjectMemory<T, Memo>((settings.memo ? settings.memo() : {}) as Memo),
      reconcile: (turn) => new Cycle(this, turn).run(),
      gone: hasLastCycle ? (turn) => new Cycle(this, turn).runGone() : undefined,
      releasing: (memory, cached) => this.tasks.stop(memory, isGone(cached) ? 'gone' : whyLettingGo()),
      released: (memory, { key }) => {
        this.interests.replace(memory, key, []);
        return this.tasks.drain(memory);
      },
    });
    // After the core's own subscription, which has made the actor by now and has not yet let it run.
    this.store.subscribe((change) => this.#changed(change));
  }

  contextOf(body: T, memo: Memo): Omit<ObjectContext<T, Memo>, 'body' | 'signal'> {
    const { name, namespace, uid } = body.metadata;
    const { postLogsFrom } = this.definition.settings;
    const post = (event: ObjectEvent): void => this.kernel.events.post(body, event);
    const plain = this.runtime.log.child({ object: { ...referenceTo(body), uid } });
    const log = postLogsFrom ? postingLogger(plain, postLogsFrom, post) : plain;
    return { name, namespace, memo, log, post, api: this.kernel.api, cache: (kind) => this.#cacheOf(kind) };
  }

  /** The core does not wake an actor for its own writes. Raw handlers want them, and filters may judge anew (R10). */
  needsEcho(before: T, after: T): boolean {
    if (before.metadata.resourceVersion === after.metadata.resourceVersion) return false;
    const { eventHandlers, changeHandlers, tasks } = this.definition;
    const hasPredicate = [...changeHandlers, ...tasks].some(({ options }) => options.when ?? options.fields);
    return eventHandlers.length > 0 || hasPredicate || this.differInEssence(before, after);
  }

  differInEssence(before: T, after: T): boolean {
    const { rules } = this.definition;
    return !equal(essenceOf(before, rules), essenceOf(after, rules));
  }

  #changed({ key, type, before, after, author }: Change<T>): void {
    if (!after) return before && this.tasks.forget(before.uid);
    const memory = this.core.memoryOf(key);
    if (!memory) return;
    memory.event = type;
    if (type === 'ADDED') [memory.resumed, memory.mayBeStale] = [undefined, false];
    if (!before || !(memory.isFailing || memory.tasks) || !this.differInEssence(before.object, after.object)) return;
    this.tasks.essenceChanged(memory);
    // To the core a named status field is mere status, which does not end a backoff (R26).
    if (memory.isFailing && !author) this.core.wake(key);
  }

  #cacheOf<D extends KubernetesObject>(kind: KindOf<D>): Cache<D> {
    const store = [this.store, ...this.#caches].find((one) => isSameKind(one.kind, kind)) as Store<D> | undefined;
    if (!store) throw new TypeError(`${this.definition.name} has no cache of ${kind.kind}: declare it with watch()`);
    return {
      get: (name, namespace) => frozen(store.get(keyOf({ name, namespace }))),
      list: () => [...store.entries()].map(({ object }) => frozen(object)),
    };
  }
}
