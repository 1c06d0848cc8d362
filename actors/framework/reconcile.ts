// One cycle of a user's controller: raw handlers, tasks, finalizer, defaults, validation, handlers, dependents.
import { frozen, normalise } from '../../protocols/json/value.js';
import { aborted, isConflict, isKindNotServed } from '../../protocols/kubernetes/errors.js';
import { hasFinalizer, withFinalizer, withoutFinalizer } from '../../protocols/kubernetes/metadata.js';
import { isTerminating, referenceTo, type KubernetesObject } from '../../protocols/kubernetes/object.js';
import { messageOf } from '../../protocols/runtime/log.js';
import { loggable, TerminalError } from '../kernel/errors.js';
import { guarded, patchBetween } from '../kernel/patch.js';
import type { Tasks } from './background/tasks.js';
import { Cycle } from './cycle.js';
import type { Applied } from './declarative/applied.js';
import type { Interests } from './declarative/interests.js';
import { Steps } from './declarative/steps.js';
import type { EventContext } from './definition/context.js';
import { TemporaryError } from './definition/outcome.js';
import { planOf, type Plan } from './handlers/plan.js';
import { HandlerRun } from './handlers/run.js';
import { commit, refresh } from './object/commit.js';
import { withField } from './object/fields.js';
import { isSelected, passes, type Selector } from './object/filters.js';
import { ObjectPatch } from './object/object-patch.js';
import { faultsOf } from './object/schema.js';

type Registries<T extends KubernetesObject, Memo> = {
  readonly tasks: Tasks<T, Memo>;
  readonly interests: Interests;
  readonly applied: Applied;
};

export class Reconcile<T extends KubernetesObject, Memo> extends Cycle<T, Memo, Registries<T, Memo>> {
  async run(): Promise<void> {
    const { turn, store, definition } = this;
    const { memory } = turn;
    const first = this.body;
    [memory.wasFailing, memory.isFailing] = [memory.isFailing, true];
    await this.#runEventHandlers();
    if (turn.isOwned) this.host.tasks.settle(first, memory.memo);
    await this.#settleFinalizer();
    if (turn.object !== first) memory.mayBeStale = false;

    const { declaration } = definition;
    const steps =
      declaration &&
      passes(this.body, declaration) &&
      new Steps(this, declaration, this.host.interests, this.host.applied);
    const isDeclared = steps && !isTerminating(this.body);
    if (!isDeclared) this.host.interests.replace(first.metadata.uid, turn.key, []);
    if (isDeclared ? !(await steps.applyDefaults()) && (await steps.isValid()) : await this.#fitsSchema()) {
      await this.#runChangeHandlers();
      await this.#runReconcilers();
      if (isDeclared && turn.isOwned && !isTerminating(this.body)) await steps.reconcileDependents();
    }

    const write = (): Promise<T> => commit({ turn, store, records: definition.records }, this.patch);
    const unwritten = turn.object;
    const sent = await write().catch((error: unknown) => {
      if (isDeclared && steps.findsReadyUnfit(error) && turn.object === unwritten) return write();
      throw error;
    });
    if (isDeclared) steps.findsReadyUnfit();
    definition.records.assertStored(turn.object, sent);
    memory.requeues = this.backsOff ? memory.requeues + 1 : 0;
    for (const step of this.afterwards) step();
    memory.isFailing = false;
    if (this.#needsEcho(first, turn.object)) turn.wakeIn(0);
  }

  /** The last cycle. Nothing is written (R11). */
  async runGone(): Promise<void> {
    const { memory } = this.turn;
    const { selector } = this.definition.settings;
    let isGone = false;
    try {
      isGone = !selector || !(await this.#hasLeft(selector));
    } finally {
      this.host.tasks.stop(this.body.metadata.uid, isGone ? 'gone' : 'mismatch');
    }
    if (!isGone) return;
    if (!memory.isGone) [memory.event, memory.isGone] = ['DELETED', true];
    await this.#runEventHandlers();
    const { patch, requeue, ...context } = this.context;
    for (const { options, run } of this.definition.goneHooks)
      if (passes(this.body, options)) await this.attend('A gone hook', () => run(context));
  }

  /** Whether the object still exists, outside the selector. Nobody would see its deletion, so its finalizer goes (R67). */
  async #hasLeft(selector: Selector): Promise<boolean> {
    const [{ api }, { finalizer }, { call }] = [this.context, this.definition, this.turn];
    const reference = referenceTo(this.body);
    const live = await api
      .get(reference, call)
      .catch((error: unknown) => (isKindNotServed(error) ? undefined : Promise.reject(error)));
    if (live?.metadata.uid !== this.body.metadata.uid) return false;
    if (isSelected(live, selector) || !hasFinalizer(live, finalizer)) return true;
    await api.patch(
      reference,
      guarded(patchBetween(live, withoutFinalizer(live, finalizer))!, live.metadata.resourceVersion),
      call,
    );
    return true;
  }

  /** The server has checked only what the CRD can say. An object that is going must get its delete handlers anyway. */
  async #fitsSchema(): Promise<boolean> {
    const faults = isTerminating(this.body) ? [] : await faultsOf(this.definition.kind.resource?.spec, this.body);
    if (faults.length > 0) this.turn.warn('Invalid', `validation error(s): ${faults.join(', ')}`);
    return faults.length === 0;
  }

  async #runEventHandlers(): Promise<void> {
    const { memory, log } = this.turn;
    const { event } = memory;
    memory.event = undefined;
    const type: EventContext<T, Memo>['type'] = event === 'LISTED' ? undefined : event;
    for (const { options, run } of event ? this.definition.eventHandlers : []) {
      try {
        if (passes(this.body, options)) await this.attend('An event handler', () => run({ ...this.context, type }));
      } catch (error) {
        log.error({ err: loggable(error) }, `An event handler failed: ${messageOf(error)}`);
      }
    }
  }

  /** These keep no record: whatever they leave undone, they see again in the next cycle (R83). */
  async #runReconcilers(): Promise<void> {
    for (const { id, options, run } of this.definition.reconcilers) {
      if (!this.turn.isOwned || isTerminating(this.body) || !passes(this.body, options)) continue;
      try {
        const result = normalise(await this.attend(`Handler '${id}'`, () => run(this.context)));
        if (result !== undefined) this.patch.add((body) => withField(body, ['status', id], result));
      } catch (error) {
        if (this.turn.signal.aborted) throw aborted('The handler outstayed a handover or shutdown');
        if (!isConflict(error)) this.reports.failed(id, error);
        if (!(error instanceof TerminalError))
          this.requeue(error instanceof TemporaryError ? error.delayMs : undefined);
      }
    }
  }

  /** Adds or removes the finalizer in a write of its own (R27, R28). */
  async #settleFinalizer(): Promise<void> {
    const { finalizer, changeHandlers } = this.definition;
    const settled = (body: T): T => {
      if (isTerminating(body)) return body;
      const isNeeded =
        this.host.tasks.areRunning(body) ||
        changeHandlers.some(({ on, options }) => on === 'delete' && !options.optional && passes(frozen(body), options));
      if (isNeeded) return withFinalizer(body, finalizer);
      return hasFinalizer(body, finalizer) ? withoutFinalizer(body, finalizer) : body;
    };
    // A replica that is letting go has stopped its tasks, and must not conclude that nobody needs the finalizer.
    if (!this.turn.isOwned || settled(this.body) === this.body) return;
    const patch = new ObjectPatch<T>();
    patch.add((body) => (this.turn.isOwned ? settled(body) : body));
    await commit(this, patch);
  }

  async #runChangeHandlers(): Promise<void> {
    const { definition, turn, patch } = this;
    const { records, finalizer } = definition;
    const { memory } = turn;
    if (definition.changeHandlers.length === 0 && !isTerminating(this.body)) return;
    const plan = await this.#freshPlan();
    if (plan.cause === 'free') return;
    if (plan.advances) records.assertFits(this.body, plan.essence);
    const { isDone, progress, resumed } = await new HandlerRun(this, plan).run();

    patch.add((body) => {
      const recorded = records.withProgress(body, progress);
      if (!isDone) return recorded;
      const cleared = records.withProgress(body, new Map());
      if (plan.cause !== 'delete') return plan.advances ? records.withDiffBase(cleared, plan.essence) : cleared;
      // Asked of the body that is written on, which after a conflict may match more delete handlers (R29).
      const isComplete =
        !this.host.tasks.areRunning(body) && planOf(definition, frozen(recorded), undefined).jobs.length === 0;
      return isComplete ? withoutFinalizer(cleared, finalizer) : recorded;
    });
    this.afterwards.unshift(() => {
      memory.resumed = isDone || !memory.resumed ? undefined : new Set([...memory.resumed, ...resumed]);
    });
  }

  /** The last owner may have finished a handler that this replica's cache does not show yet. */
  async #freshPlan(): Promise<Plan<T, Memo>> {
    const { definition, turn } = this;
    const plan = planOf(definition, this.body, turn.memory.resumed);
    if (!turn.memory.mayBeStale || plan.jobs.every(({ handler }) => handler.on === 'resume')) return plan;
    await refresh(this);
    turn.memory.mayBeStale = false;
    return planOf(definition, this.body, turn.memory.resumed);
  }

  /** The core does not wake an actor for its own writes. Raw handlers want them, and filters may judge anew (R10). */
  #needsEcho(before: T, after: T): boolean {
    if (before.metadata.resourceVersion === after.metadata.resourceVersion) return false;
    const { eventHandlers, changeHandlers, tasks } = this.definition;
    const hasPredicate = [...changeHandlers, ...tasks].some(({ options }) => options.when ?? options.fields);
    return eventHandlers.length > 0 || hasPredicate || this.definition.differInEssence(before, after);
  }
}
