// What the steps of one cycle share: the object's turn and memory, and the patch that they all add to.
import { frozen } from '../../protocols/json/value.js';
import type { KubernetesObject } from '../../protocols/kubernetes/object.js';
import { backoffMs } from '../../protocols/runtime/backoff.js';
import type { Clock } from '../../protocols/runtime/clock.js';
import type { Runtime } from '../../protocols/runtime/runtime.js';
import type { Change, Store } from '../kernel/store.js';
import type { Turn } from '../kernel/turn.js';
import type { CycleContext, ObjectContext } from './definition/context.js';
import type { Definition } from './definition/definition.js';
import { ObjectPatch } from './object/object-patch.js';
import type { Reports } from './reports.js';

const NONE: ReadonlySet<string> = new Set();

/** What is kept for one object between cycles. Only its own turns touch it (R5). */
export class ObjectMemory<Memo> {
  /** The newest event that raw handlers have not seen. */
  event?: Change<KubernetesObject>['type'] = 'LISTED';
  /** The resume handlers that have finished. Unset once the object has been fully handled, or if it is new. */
  resumed?: ReadonlySet<string> = NONE;
  /** Set from being taken on until a read or write shows that the cache has caught up with the last owner. */
  mayBeStale = true;
  /** Whether the last cycle failed, and the one before it. */
  isFailing = false;
  wasFailing = false;
  /** Set once the kind's schema has dropped or refused the standard Ready condition. */
  lacksReady = false;
  isGone = false;
  requeues = 0;

  constructor(readonly memo: Memo) {}
}

/** What cycles and tasks borrow from their controller. */
export interface Host<T extends KubernetesObject, Memo> {
  readonly definition: Definition<T, Memo>;
  readonly runtime: Runtime;
  readonly store: Store<T>;
  contextOf(body: T, memo: Memo): Omit<ObjectContext<T, Memo>, 'body' | 'signal'>;
  reportsOf(body: T): Reports;
}

export class Cycle<T extends KubernetesObject, Memo, Extra = unknown> {
  readonly patch = new ObjectPatch<T>();
  /** Run once the patch is written. One that throws fails the cycle, with its status already stored (R56). */
  readonly afterwards: (() => void)[] = [];
  readonly definition: Definition<T, Memo>;
  readonly clock: Clock;
  readonly store: Store<T>;
  backsOff = false;

  constructor(
    readonly host: Host<T, Memo> & Extra,
    readonly turn: Turn<T, ObjectMemory<Memo>>,
  ) {
    this.definition = host.definition;
    this.clock = host.runtime.clock;
    this.store = host.store;
  }

  get body(): T {
    return frozen(this.turn.object);
  }

  get context(): CycleContext<T, Memo> {
    const { body, turn, patch } = this;
    const requeue = (afterMs?: number): void => this.requeue(afterMs);
    return { ...this.host.contextOf(body, turn.memory.memo), body, signal: turn.signal, patch, requeue };
  }

  get reports(): Reports {
    return this.host.reportsOf(this.body);
  }

  /** Runs a user's code, and says so if that takes long. */
  attend<R>(what: string, work: () => R | Promise<R>): Promise<R> {
    return this.reports.attend(what, this.turn.signal, work);
  }

  requeue(afterMs?: number, maxMs?: number): void {
    if (Number.isNaN(afterMs)) throw new RangeError('The time to requeue after is not a number');
    this.backsOff ||= afterMs === undefined;
    this.turn.wakeIn(afterMs ?? backoffMs(this.turn.memory.requeues + 1, this.host.runtime.random, { maxMs }));
  }
}
