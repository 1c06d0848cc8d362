// Puts one definition on one kernel: a core controller whose `reconcile` runs a cycle, and the watches around it.
import { frozen } from '../../protocols/json/value.js';
import { keyOf, referenceTo, type KubernetesObject } from '../../protocols/kubernetes/object.js';
import type { LocalMessage } from '../../protocols/messages/message.js';
import type { Logger } from '../../protocols/runtime/log.js';
import type { Runtime } from '../../protocols/runtime/runtime.js';
import type { Cached } from '../kernel/cached.js';
import { receive } from '../kernel/controller-options.js';
import type { Controller } from '../kernel/controller.js';
import type { ObjectEvent } from '../kernel/events.js';
import type { Kernel } from '../kernel/kernel.js';
import type { Change, Store } from '../kernel/store.js';
import type { Turn } from '../kernel/turn.js';
import { watch } from '../kernel/watch.js';
import { Tasks } from './background/tasks.js';
import { cacheOver } from './cache.js';
import { ObjectMemory, type Host } from './cycle.js';
import { Applied } from './declarative/applied.js';
import { Interests } from './declarative/interests.js';
import type { Cache, ObjectContext, StopReason } from './definition/context.js';
import type { Definition, Lookups } from './definition/definition.js';
import { isSameKind, type KindOf } from './object/kinds.js';
import { adopted } from './object/ownership.js';
import { Reconcile } from './reconcile.js';
import { Reports } from './reports.js';
import type { OperatorServices } from './services.js';

/** What has happened to an object since its last turn. */
interface News<T extends KubernetesObject> {
  readonly type: Change<T>['type'];
  readonly isNew: boolean;
  /** The object before the first change that someone else made. */
  readonly before: Cached<T> | undefined;
}

export class RunningController<T extends KubernetesObject, Memo> implements Host<T, Memo> {
  readonly kernel: Kernel;
  readonly runtime: Runtime;
  readonly store: Store<T>;
  readonly tasks: Tasks<T, Memo>;
  readonly interests: Interests;
  readonly applied: Applied;
  readonly #shared: OperatorServices['context'];
  readonly #caches: Store<KubernetesObject>[];

  constructor(
    readonly definition: Definition<T, Memo>,
    services: OperatorServices,
    whyLettingGo: () => StopReason,
  ) {
    const { kernel, stores, indexed } = services;
    this.#shared = services.context;
    const { kind, name, settings, watched } = definition;
    this.kernel = kernel;
    this.runtime = kernel.runtime;
    this.store = stores.require<T>(kind, settings.selector, (key) => kernel.group.owns(key));
    this.#caches = watched.map(({ kind, selector, trim }) =>
      trim ? stores.trimmed(kind, selector, trim) : stores.require(kind, selector),
    );
    const tasks = (this.tasks = new Tasks(this, () => core));
    const interests = (this.interests = new Interests(stores, kind));
    this.applied = new Applied(definition.prefix, definition.declaration?.kinds ?? [], stores);
    const news = receive({ name: 'object.changed' } as LocalMessage<News<T>>, {
      merge: (old, next) => ({ ...next, isNew: old.isNew || next.isNew, before: old.before ?? next.before }),
      handle: (turn: Turn<T, ObjectMemory<Memo>>, news) => this.#hear(turn, news),
    });
    const lookups: Lookups = { find: this.#shared.find, cache: (kind) => this.#cacheOf(kind) };
    const hasLastCycle = settings.selector || definition.eventHandlers.length + definition.goneHooks.length > 0;
    const needs = [...this.#caches, ...indexed];
    const isGone = ({ key, uid }: Cached<T>): boolean => this.store.entry(key)?.uid !== uid;
    const core: Controller<T, undefined, ObjectMemory<Memo>> = kernel.controller({
      name,
      for: this.store,
      owns: [watch(interests, ({ key }) => key)],
      watches: [
        watch(this.store, ({ key, type, before, after, author }) => {
          const body: News<T> = { type, isNew: type === 'ADDED', before: author ? undefined : before };
          return after && { key, type: news.type, body };
        }),
        ...watched.map(({ wakes }, index) =>
          watch(
            this.#caches[index]!,
            ({ before, after }) =>
              // Until all that `wakes` may read is there, no cycle has run, and each object has its first one coming.
              wakes &&
              needs.every(({ isLoaded }) => isLoaded) &&
              [before, after].flatMap((cached) =>
                cached ? [...wakes(frozen(cached.object), lookups)].map(keyOf) : [],
              ),
          ),
        ),
      ],
      receives: [news, tasks.receiver],
      needs,
      concurrency: settings.concurrency,
      memory: () => new ObjectMemory((settings.memo ? settings.memo() : {}) as Memo),
      reconcile: (turn) => new Reconcile(this, turn).run(),
      gone: hasLastCycle ? (turn) => new Reconcile(this, turn).runGone() : undefined,
      releasing: (_, cached) => tasks.stop(cached.uid, isGone(cached) ? 'gone' : whyLettingGo()),
      released: (_, { uid, key }) => {
        interests.replace(uid, key, []);
        return tasks.drain(uid, kernel.graceMs);
      },
    });
  }

  contextOf(body: T, memo: Memo): Omit<ObjectContext<T, Memo>, 'body' | 'signal'> {
    const { name, namespace } = body.metadata;
    const { log, post } = this.reportsOf(body);
    return {
      ...this.#shared,
      name,
      namespace,
      memo,
      log,
      post,
      cache: (kind) => this.#cacheOf(kind),
      adopt: (kind, child) => adopted(body, kind, child),
    };
  }

  reportsOf(body: T): Reports {
    const { log, clock } = this.runtime;
    const makeLog = (): Logger => log.child({ object: { ...referenceTo(body), uid: body.metadata.uid } });
    const post = (event: ObjectEvent): void => this.kernel.events.post(body, event);
    return new Reports(makeLog, clock, post, this.definition.settings.postLogsFrom);
  }

  #hear(turn: Turn<T, ObjectMemory<Memo>>, { type, isNew, before }: News<T>): void {
    const { memory } = turn;
    memory.event = type;
    if (isNew) [memory.resumed, memory.mayBeStale] = [undefined, false];
    // To the core a named status field is mere status, which does not end a backoff, even during its last retry (R26).
    if (!before || !(memory.isFailing || memory.wasFailing)) return;
    if (this.definition.differInEssence(before.object, turn.object)) turn.requeue();
  }

  #cacheOf<D extends KubernetesObject>(kind: KindOf<D>): Cache<D> {
    const store = [...this.#caches, this.store].find((one) => isSameKind(one.kind, kind)) as Store<D> | undefined;
    if (!store) throw new TypeError(`${this.definition.name} has no cache of ${kind.kind}: declare it with watch()`);
    return cacheOver(store);
  }
}
