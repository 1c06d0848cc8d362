// How a user declares a controller. Mistakes are refused here, where the stack still points at them.
import type { KubernetesObject } from '../../../protocols/kubernetes/object.js';
import type { Essence } from '../object/essence.js';
import { keysOf, type CheckedPath, type FieldOf, type FieldPath } from '../object/fields.js';
import { expressionsOf, type Filter, type Matcher } from '../object/filters.js';
import type { KindOf } from '../object/kinds.js';
import { namesOfController } from '../object/ownership.js';
import type {
  ChangeContext,
  CycleContext,
  EventContext,
  Handler,
  ObjectContext,
  Result,
  TaskContext,
} from './context.js';
import type { Declaration } from './declaration.js';
import type {
  ChangeHandler,
  Definition,
  HandlerOptions,
  Lookups,
  Name,
  Schedule,
  TaskHandler,
  TaskOptions,
  WatchedKind,
  WatchOptions,
} from './definition.js';
import type { RetryOptions } from './outcome.js';

const AT_LEAST_ONE = ['attempts', 'timeoutMs', 'intervalMs'];
const AT_LEAST_ZERO = ['idleMs', 'backoffMs', 'graceMs', 'cancelTimeoutMs', 'initialDelayMs'];

export class ControllerBuilder<T extends KubernetesObject, Memo> {
  readonly #definition: Definition<T, Memo>;

  /** @internal */
  constructor(definition: Definition<T, Memo>) {
    this.#definition = definition;
  }

  /** Runs once for an object that has never been handled. */
  onCreate<Id extends string>(
    id: Id,
    run: Handler<ChangeContext<T, Memo, undefined>, Result<T, Id>>,
    options: HandlerOptions<T> = {},
  ): this {
    return this.#onChange({ id, on: 'create', options }, run);
  }

  /** Runs when the essence differs from the last one handled. */
  onUpdate<Id extends string>(
    id: Id,
    run: Handler<ChangeContext<T, Memo, Essence<T>>, Result<T, Id>>,
    options: HandlerOptions<T> = {},
  ): this {
    return this.#onChange({ id, on: 'update', options }, run);
  }

  /** Runs in an update in which that field differs. */
  onField<Id extends string, const P extends FieldPath>(
    id: Id,
    field: CheckedPath<T, P>,
    run: Handler<ChangeContext<T, Memo, FieldOf<T, P>, FieldOf<T, P>>, Result<T, Id>>,
    options: HandlerOptions<T> & { from?: Matcher<FieldOf<T, P>>; to?: Matcher<FieldOf<T, P>> } = {},
  ): this {
    return this.#onChange({ id, on: 'update', field: keysOf(field as FieldPath), options }, run);
  }

  /** Runs once for an existing object each time a process takes it on. */
  onResume<Id extends string>(
    id: Id,
    run: Handler<ChangeContext<T, Memo>, Result<T, Id>>,
    options: HandlerOptions<T> & { duringDeletion?: boolean } = {},
  ): this {
    return this.#onChange({ id, on: 'resume', options }, run);
  }

  /** Runs before the object goes. Unless it is optional, a finalizer holds the object until it has finished. */
  onDelete<Id extends string>(
    id: Id,
    run: Handler<ChangeContext<T, Memo>, Result<T, Id>>,
    options: HandlerOptions<T> & { optional?: boolean } = {},
  ): this {
    return this.#onChange({ id, on: 'delete', options }, run);
  }

  /** Runs in every cycle of an object that is not being deleted: on a start, a change, a `watch` or a requeue. */
  onReconcile<Id extends string>(
    id: Id,
    run: Handler<CycleContext<T, Memo>, Result<T, Id>>,
    options: Filter<T> = {},
  ): this {
    this.#claim(id, this.#definition.changeHandlers);
    checkOptions(`Handler '${id}'`, run, options);
    this.#definition.reconcilers.push({ id, options, run });
    return this;
  }

  /** Runs on every event. Errors are logged and ignored. */
  onEvent(run: Handler<EventContext<T, Memo>, unknown>, options: Filter<T> = {}): this {
    checkOptions('An event handler', run, options);
    this.#definition.eventHandlers.push({ options, run });
    return this;
  }

  /** Runs after the object has gone, if this process sees that. It is retried on error. */
  onGone(run: Handler<ObjectContext<T, Memo>, unknown>, options: Filter<T> = {}): this {
    checkOptions('A gone hook', run, options);
    this.#definition.goneHooks.push({ options, run });
    return this;
  }

  timer<Id extends string>(
    id: Id,
    run: Handler<TaskContext<T, Memo>, Result<T, Id>>,
    options: TaskOptions<T> & Schedule,
  ): this {
    if (options?.intervalMs === undefined && (options?.idleMs === undefined || options.sharp))
      throw new RangeError(`Timer '${id}' needs intervalMs, or idleMs without sharp`);
    return this.#task({ id, schedule: options, options, run });
  }

  /** Runs for as long as the object exists, or until it returns. */
  daemon<Id extends string>(
    id: Id,
    run: Handler<TaskContext<T, Memo>, Result<T, Id>>,
    options: TaskOptions<T> = {},
  ): this {
    return this.#task({ id, options, run });
  }

  /** Declares defaults, validation, dependents and cleanup. */
  declare(declaration: Declaration<T, Memo>): this {
    if (this.#definition.declaration) throw new RangeError(`${this.#definition.name} has a declaration already`);
    this.#definition.declaration = declaration;
    const { cleanup, labels, annotations, fields, when } = declaration;
    if (!cleanup) return this;
    const options = { labels, annotations, fields, when };
    return this.#onChange({ id: 'cleanup', on: 'delete', options }, async (context: ChangeContext<T, Memo>) => {
      await cleanup(context);
    });
  }

  /** Caches another kind for `cache(kind)`. When one of its objects changes, `wakes` says which of ours get a cycle. */
  watch<D extends KubernetesObject>(
    kind: KindOf<D>,
    wakes?: (object: Readonly<D>, lookups: Lookups) => readonly Name[],
    { selector, trim }: WatchOptions<D> = {},
  ): this {
    expressionsOf(selector);
    this.#definition.watched.push({ kind, selector, trim, wakes } as WatchedKind);
    return this;
  }

  /** A `watch` in which an object wakes its controller, such as the one that gave it to `adopt`. */
  owns<D extends KubernetesObject>(kind: KindOf<D>, options?: WatchOptions<D>): this {
    return this.watch(kind, (object) => namesOfController(object, this.#definition.kind), options);
  }

  #onChange(handler: Omit<ChangeHandler<T, Memo>, 'run'>, run: Handler<never, unknown>): this {
    const { id, on, options } = handler;
    checkOptions(`Handler '${id}'`, run, options);
    // Causes exclude each other, so their handlers can share an id and with it a status field. Resume joins others.
    const mayShare = (other: ChangeHandler<T, Memo>): boolean => other.on !== on && ![on, other.on].includes('resume');
    this.#claim(
      id,
      this.#definition.changeHandlers.filter((other) => !mayShare(other)),
    );
    this.#definition.changeHandlers.push({ ...handler, run: run as ChangeHandler<T, Memo>['run'] });
    return this;
  }

  #task(task: TaskHandler<T, Memo>): this {
    checkOptions(`Handler '${task.id}'`, task.run, task.options);
    this.#claim(task.id, this.#definition.changeHandlers);
    this.#definition.tasks.push(task);
    return this;
  }

  #claim(id: string, changeHandlers: readonly { id: string }[]): void {
    if (typeof id !== 'string' || id === '') throw new TypeError('A handler needs an id as its first argument');
    const rivals = [...changeHandlers, ...this.#definition.tasks, ...this.#definition.reconcilers];
    if (rivals.some((rival) => rival.id === id))
      throw new RangeError(`${this.#definition.name} has two handlers with the id '${id}'`);
  }
}

export function checkOptions(what: string, run: unknown, options: RetryOptions & { readonly fields?: object }): void {
  if (typeof run !== 'function') throw new TypeError(`${what} needs a function`);
  Object.keys(options.fields ?? {}).forEach(keysOf);
  for (const name of [...AT_LEAST_ONE, ...AT_LEAST_ZERO]) {
    const least = AT_LEAST_ONE.includes(name) ? 1 : 0;
    const value = (options as Record<string, unknown>)[name];
    if (value === undefined || (name === 'initialDelayMs' && typeof value === 'function')) continue;
    if (typeof value !== 'number' || !Number.isFinite(value) || value < least)
      throw new RangeError(`${what}: ${name} must be a number of at least ${least}, not ${String(value)}`);
  }
}
