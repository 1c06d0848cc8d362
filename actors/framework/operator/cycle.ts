// One cycle of a user's controller, in the order of R9. It is the `reconcile` function that the core calls.
import { frozen } from '../../../protocols/json/frozen.js';
import { hasFinalizer, withFinalizer, withoutFinalizer } from '../../../protocols/kubernetes/metadata.js';
import { isTerminating, type KubernetesObject } from '../../../protocols/kubernetes/object.js';
import { backoffMs } from '../../../protocols/runtime/backoff.js';
import type { Clock } from '../../../protocols/runtime/clock.js';
import { messageOf } from '../../../protocols/runtime/log.js';
import { loggable } from '../../kernel/errors.js';
import type { Turn } from '../../kernel/turn.js';
import { applyDefaults, isValid, reconcileDependents } from '../declarative/reconcile.js';
import { passes } from '../handlers/filters.js';
import { planOf, type Plan } from '../handlers/plan.js';
import { runHandlers } from '../handlers/run.js';
import { commit, refresh } from './commit.js';
import type { CycleContext, EventContext } from './context.js';
import type { Definition } from './definition.js';
import type { ObjectMemory } from './memory.js';
import { ObjectPatch } from './object-patch.js';
import type { RunningController } from './running-controller.js';

export class Cycle<T extends KubernetesObject, Memo> {
  readonly patch = new ObjectPatch<T>();
  /** Run once the patch is written. One that throws fails the cycle, with its status already stored (R56). */
  readonly afterwards: (() => void)[] = [];
  readonly definition: Definition<T, Memo>;
  readonly clock: Clock;
  #backsOff = false;

  constructor(
    readonly host: RunningController<T, Memo>,
    readonly turn: Turn<T, ObjectMemory<T, Memo>>,
  ) {
    this.definition = host.definition;
    this.clock = host.runtime.clock;
  }

  get body(): T {
    return frozen(this.turn.object);
  }

  get context(): CycleContext<T, Memo> {
    const { body, turn, patch } = this;
    const requeue = (afterMs?: number): void => this.requeue(afterMs);
    return { ...this.host.contextOf(body, turn.memory.memo), body, signal: turn.signal, patch, requeue };
  }

  requeue(afterMs?: number, maxMs?: number): void {
    if (Number.isNaN(afterMs)) throw new RangeError('The time to requeue after is not a number');
    this.#backsOff ||= afterMs === undefined;
    this.turn.wakeIn(afterMs ?? backoffMs(this.turn.memory.requeues + 1, this.host.runtime.random, { maxMs }));
  }

  async run(): Promise<void> {
    const { turn, host, definition } = this;
    const { memory } = turn;
    const first = this.body;
    memory.isFailing = true;
    await this.#runEventHandlers();
    if (turn.isOwned) host.tasks.settle(first, memory);
    await this.#settleFinalizer();
    if (turn.object !== first) memory.mayBeStale = false;

    const declaration =
      definition.declaration && passes(this.body, definition.declaration) ? definition.declaration : undefined;
    if (!declaration || isTerminating(this.body)) {
      host.interests.replace(memory, turn.key, []);
      await this.#runChangeHandlers();
    } else if (!(await applyDefaults(this, declaration)) && (await isValid(this, declaration))) {
      await this.#runChangeHandlers();
      if (turn.isOwned && !isTerminating(this.body)) await reconcileDependents(this, declaration);
    }

    const sent = await commit({ turn, store: host.store, records: definition.records }, this.patch);
    definition.records.assertStored(turn.object, sent);
    memory.requeues = this.#backsOff ? memory.requeues + 1 : 0;
    for (const step of this.afterwards) step();
    memory.isFailing = false;
    if (host.needsEcho(first, turn.object)) turn.wakeIn(0);
  }

  /** The last cycle. Nothing is written (R11). */
  async runGone(): Promise<void> {
    const { memory } = this.turn;
    this.host.tasks.stop(memory, 'gone');
    if (!memory.isGone) [memory.event, memory.isGone] = ['DELETED', true];
    await this.#runEventHandlers();
    const { patch, requeue, ...context } = this.context;
    for (const { options, run } of this.definition.goneHooks) if (passes(this.body, options)) await run(context);
  }

  async #runEventHandlers(): Promise<void> {
    const { memory, log } = this.turn;
    const { event } = memory;
    memory.event = undefined;
    const type: EventContext<T, Memo>['type'] = event === 'LISTED' ? undefined : event;
    for (const { options, run } of event ? this.definition.eventHandlers : []) {
      try {
        if (passes(this.body, options)) await run({ ...this.context, type });
      } catch (error) {
        log.error({ err: loggable(error) }, `An event handler failed: ${messageOf(error)}`);
      }
    }
  }

  /** Adds or removes the finalizer in a write of its own (R27, R28). */
  async #settleFinalizer(): Promise<void> {
    const { finalizer, changeHandlers } = this.definition;
    const settled = (body: T): T => {
      if (isTerminating(body)) return body;
      const isNeeded =
        this.turn.memory.tasks !== undefined ||
        changeHandlers.some(({ on, options }) => on === 'delete' && !options.optional && passes(frozen(body), options));
      if (isNeeded) return withFinalizer(body, finalizer);
      return hasFinalizer(body, finalizer) ? withoutFinalizer(body, finalizer) : body;
    };
    // A replica that is letting go has stopped its tasks, and must not conclude that nobody needs the finalizer.
    if (!this.turn.isOwned || settled(this.body) === this.body) return;
    const patch = new ObjectPatch<T>();
    patch.add((body) => (this.turn.isOwned ? settled(body) : body));
    await commit({ turn: this.turn, store: this.host.store }, patch);
  }

  async #runChangeHandlers(): Promise<void> {
    const { definition, turn, patch } = this;
    const { records, finalizer } = definition;
    const { memory } = turn;
    if (definition.changeHandlers.length === 0 && !isTerminating(this.body)) return;
    const plan = await this.#plan();
    if (plan.cause === 'free') return;
    if (plan.advances) records.assertFits(this.body, plan.essence);
    const { isDone, progress, resumed } = await runHandlers(this, plan);

    patch.add((body) => {
      const recorded = records.withProgress(body, progress);
      if (!isDone) return recorded;
      const cleared = records.withProgress(body, new Map());
      if (plan.cause !== 'delete') return plan.advances ? records.withDiffBase(cleared, plan.essence) : cleared;
      // Asked of the body that is written on, which after a conflict may match more delete handlers (R29).
      const isComplete = !memory.tasks && planOf(definition, frozen(recorded), undefined).jobs.length === 0;
      return isComplete ? withoutFinalizer(cleared, finalizer) : recorded;
    });
    this.afterwards.unshift(() => {
      memory.resumed = isDone || !memory.resumed ? undefined : new Set([...memory.resumed, ...resumed]);
    });
  }

  /** The last owner may have finished a handler that this replica's cache does not show yet. */
  async #plan(): Promise<Plan<T, Memo>> {
    const { definition, turn } = this;
    const plan = planOf(definition, this.body, turn.memory.resumed);
    if (!turn.memory.mayBeStale || plan.jobs.every(({ handler }) => handler.on === 'resume')) return plan;
    await refresh({ turn, store: this.host.store });
    turn.memory.mayBeStale = false;
    return planOf(definition, this.body, turn.memory.resumed);
  }
}
