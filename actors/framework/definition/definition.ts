// Everything that a user has declared for one controller. It holds no state, so one definition can run on many kernels.
import { equal } from '../../../protocols/json/value.js';
import type { Finalizer } from '../../../protocols/kubernetes/metadata.js';
import type { Kind, KubernetesObject } from '../../../protocols/kubernetes/object.js';
import { essenceOf, type EssenceRules } from '../object/essence.js';
import { keysOf } from '../object/fields.js';
import { expressionsOf, type Filter, type Selector } from '../object/filters.js';
import type { KindOf } from '../object/kinds.js';
import { Records, type RecordPlaces } from '../object/records.js';
import type { ChangeContext, CycleContext, EventContext, Handler, ObjectContext, TaskContext } from './context.js';
import type { Declaration } from './declaration.js';
import type { RetryOptions } from './outcome.js';

export interface Settings<Memo> {
  /** `<lowercase kind>-controller` unless given. Its finalizer and annotations are named after it. */
  readonly name?: string;
  readonly memo?: () => Memo;
  /** Narrows the watch: objects without these labels are neither sent nor cached. */
  readonly selector?: Selector;
  /** `<controller name>.<operator name>/finalizer` unless given. */
  readonly finalizer?: string;
  /** Names that earlier releases used, which are removed as well. */
  readonly formerFinalizers?: readonly string[];
  /** Where the diff base and progress are kept: in annotations unless given. */
  readonly records?: RecordPlaces;
  readonly order?: Order;
  /** Objects in a cycle at once: 128 unless given. */
  readonly concurrency?: number;
  /** Also posts an object's log lines as Kubernetes events, from this level up. */
  readonly postLogsFrom?: 'info' | 'warn' | 'error';
}

export interface HandlerOptions<T> extends Filter<T>, RetryOptions {}

export interface TaskOptions<T> extends HandlerOptions<T> {
  readonly initialDelayMs?: number | ((body: Readonly<T>) => number);
  /** How long it has to stop by itself before `signal` aborts. */
  readonly graceMs?: number;
  /** How long it has after the abort before it is abandoned. Without this it is never aborted for a deletion. */
  readonly cancelTimeoutMs?: number;
}

export interface Schedule {
  readonly intervalMs?: number;
  /** Runs on a fixed grid, rather than an interval after the last run ended. */
  readonly sharp?: boolean;
  /** Runs only once the essence has been unchanged this long. */
  readonly idleMs?: number;
}

export interface ChangeHandler<T extends KubernetesObject, Memo> {
  readonly id: string;
  readonly on: 'create' | 'update' | 'delete' | 'resume';
  readonly field?: readonly string[];
  readonly options: HandlerOptions<T> & { optional?: boolean; duringDeletion?: boolean; from?: unknown; to?: unknown };
  readonly run: Handler<ChangeContext<T, Memo, unknown, unknown>, unknown>;
}

export interface TaskHandler<T extends KubernetesObject, Memo> {
  readonly id: string;
  /** A daemon has none. */
  readonly schedule?: Schedule;
  readonly options: TaskOptions<T>;
  readonly run: Handler<TaskContext<T, Memo>, unknown>;
}

export interface Hook<T, Context> {
  readonly options: Filter<T>;
  readonly run: Handler<Context, unknown>;
}

export interface Name {
  readonly name: string;
  readonly namespace?: string;
}

/** What a function that runs outside any cycle may read. */
export type Lookups = Pick<ObjectContext<KubernetesObject, unknown>, 'cache' | 'find'>;

export interface WatchOptions<D> {
  readonly selector?: Selector;
  /** What to cache in place of each object. Keep its identity, its version, and the labels of the selector. */
  readonly trim?: (object: D) => D;
}

export interface WatchedKind extends WatchOptions<KubernetesObject> {
  readonly kind: Kind;
  readonly wakes?: (object: KubernetesObject, lookups: Lookups) => readonly Name[];
}

const DNS_SUBDOMAIN = /^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$/;

export class Definition<T extends KubernetesObject, Memo> {
  readonly name: string;
  /** Of its annotations and its finalizer. */
  readonly prefix: string;
  readonly finalizer: Finalizer;
  readonly records: Records;
  readonly order: Order;
  readonly changeHandlers: ChangeHandler<T, Memo>[] = [];
  readonly tasks: TaskHandler<T, Memo>[] = [];
  readonly reconcilers: (Hook<T, CycleContext<T, Memo>> & { readonly id: string })[] = [];
  readonly eventHandlers: Hook<T, EventContext<T, Memo>>[] = [];
  readonly goneHooks: Hook<T, ObjectContext<T, Memo>>[] = [];
  readonly watched: WatchedKind[] = [];
  declaration?: Declaration<T, Memo>;

  constructor(
    operatorName: string,
    readonly kind: KindOf<T>,
    readonly settings: Settings<Memo>,
  ) {
    if (!kind.apiVersion || !kind.kind) throw new TypeError('A controller needs an apiVersion and a kind');
    this.name = settings.name ?? `${kind.kind.toLowerCase()}-controller`;
    const prefix = (this.prefix = `${this.name}.${operatorName}`);
    if (prefix.length > 253 || !DNS_SUBDOMAIN.test(prefix))
      throw new RangeError(`"${prefix}" cannot prefix an annotation: use lowercase letters, digits, "-" and "."`);
    const { finalizer: name = `${prefix}/finalizer`, formerFinalizers = [], concurrency = 1 } = settings;
    if (!(concurrency >= 1)) throw new RangeError(`concurrency must be at least 1, not ${concurrency}`);
    this.finalizer = { name, isFormer: (entry) => entry !== name && formerFinalizers.includes(entry) };
    this.records = new Records(prefix, settings.records, this.changeHandlers);
    expressionsOf(settings.selector);
    this.order = settings.order ?? allAtOnce;
  }

  get keepsDiffBase(): boolean {
    return this.changeHandlers.some(({ on }) => on === 'create' || on === 'update');
  }

  differInEssence(before: T, after: T): boolean {
    const { rules } = this;
    return !equal(essenceOf(before, rules), essenceOf(after, rules));
  }

  get rules(): EssenceRules {
    const named = this.changeHandlers.flatMap(({ field, options }) => [
      ...(field ? [field] : []),
      ...Object.keys(options.fields ?? {}).map(keysOf),
    ]);
    return { named, records: this.records.places };
  }
}

export interface Due {
  readonly id: string;
  readonly retries: number;
}

/** Picks, from the due handlers in declared order, at least one to run now. The rest wait until progress is written. */
export type Order = <D extends Due>(due: readonly D[]) => readonly D[];

export const allAtOnce: Order = (due) => due;

/** One handler a cycle, fewest retries first. A crash then repeats one handler at most. */
export const oneByOne: Order = (due) => due.toSorted((a, b) => a.retries - b.retries).slice(0, 1);
