// One cycle of a user's controller: raw handlers, tasks, finalizer, defaults, validation, change handlers, dependents.
import { frozen } from '../../protocols/json/frozen.js';
import { hasFinalizer, withFinalizer, withoutFinalizer } from '../../protocols/kubernetes/metadata.js';
import { isTerminating, type KubernetesObject } from '../../protocols/kubernetes/object.js';
import { messageOf } from '../../protocols/runtime/log.js';
import { loggable } from '../kernel/errors.js';
import type { Tasks } from './background/tasks.js';
import type { Cycle } from './cycle.js';
import type { Interests } from './declarative/interests.js';
import { applyDefaults, isValid, reconcileDependents } from './declarative/steps.js';
import type { EventContext } from './definition/context.js';
import type { Definition } from './definition/definition.js';
import { planOf, type Plan } from './handlers/plan.js';
import { runHandlers } from './handlers/run.js';
import { commit, refresh } from './object/commit.js';
import { passes } from './object/filters.js';
import { ObjectPatch } from './object/object-patch.js';

export async function reconcile<T extends KubernetesObject, Memo>(
  cycle: Cycle<T, Memo>,
  tasks: Tasks<T, Memo>,
  interests: Interests,
): Promise<void> {
  const { turn, store, definition } = cycle;
  const { memory } = turn;
  const first = cycle.body;
  [memory.wasFailing, memory.isFailing] = [memory.isFailing, true];
  await runEventHandlers(cycle);
  if (turn.isOwned) tasks.settle(first, memory.memo);
  await settleFinalizer(cycle, tasks);
  if (turn.object !== first) memory.mayBeStale = false;

  const declaration =
    definition.declaration && passes(cycle.body, definition.declaration) ? definition.declaration : undefined;
  if (!declaration || isTerminating(cycle.body)) {
    interests.replace(first.metadata.uid, turn.key, []);
    await runChangeHandlers(cycle, tasks);
  } else if (!(await applyDefaults(cycle, declaration)) && (await isValid(cycle, declaration))) {
    await runChangeHandlers(cycle, tasks);
    if (turn.isOwned && !isTerminating(cycle.body)) await reconcileDependents(cycle, declaration, interests);
  }

  const sent = await commit({ turn, store, records: definition.records }, cycle.patch);
  definition.records.assertStored(turn.object, sent);
  memory.requeues = cycle.backsOff ? memory.requeues + 1 : 0;
  for (const step of cycle.afterwards) step();
  memory.isFailing = false;
  if (needsEcho(definition, first, turn.object)) turn.wakeIn(0);
}

/** The last cycle. Nothing is written (R11). */
export async function reconcileGone<T extends KubernetesObject, Memo>(
  cycle: Cycle<T, Memo>,
  tasks: Tasks<T, Memo>,
): Promise<void> {
  const { memory } = cycle.turn;
  tasks.stop(cycle.body.metadata.uid, 'gone');
  if (!memory.isGone) [memory.event, memory.isGone] = ['DELETED', true];
  await runEventHandlers(cycle);
  const { patch, requeue, ...context } = cycle.context;
  for (const { options, run } of cycle.definition.goneHooks) if (passes(cycle.body, options)) await run(context);
}

async function runEventHandlers<T extends KubernetesObject, Memo>(cycle: Cycle<T, Memo>): Promise<void> {
  const { memory, log } = cycle.turn;
  const { event } = memory;
  memory.event = undefined;
  const type: EventContext<T, Memo>['type'] = event === 'LISTED' ? undefined : event;
  for (const { options, run } of event ? cycle.definition.eventHandlers : []) {
    try {
      if (passes(cycle.body, options)) await run({ ...cycle.context, type });
    } catch (error) {
      log.error({ err: loggable(error) }, `An event handler failed: ${messageOf(error)}`);
    }
  }
}

/** Adds or removes the finalizer in a write of its own (R27, R28). */
async function settleFinalizer<T extends KubernetesObject, Memo>(
  cycle: Cycle<T, Memo>,
  tasks: Tasks<T, Memo>,
): Promise<void> {
  const { finalizer, changeHandlers } = cycle.definition;
  const settled = (body: T): T => {
    if (isTerminating(body)) return body;
    const isNeeded =
      tasks.areRunning(body) ||
      changeHandlers.some(({ on, options }) => on === 'delete' && !options.optional && passes(frozen(body), options));
    if (isNeeded) return withFinalizer(body, finalizer);
    return hasFinalizer(body, finalizer) ? withoutFinalizer(body, finalizer) : body;
  };
  // A replica that is letting go has stopped its tasks, and must not conclude that nobody needs the finalizer.
  if (!cycle.turn.isOwned || settled(cycle.body) === cycle.body) return;
  const patch = new ObjectPatch<T>();
  patch.add((body) => (cycle.turn.isOwned ? settled(body) : body));
  await commit(cycle, patch);
}

async function runChangeHandlers<T extends KubernetesObject, Memo>(
  cycle: Cycle<T, Memo>,
  tasks: Tasks<T, Memo>,
): Promise<void> {
  const { definition, turn, patch } = cycle;
  const { records, finalizer } = definition;
  const { memory } = turn;
  if (definition.changeHandlers.length === 0 && !isTerminating(cycle.body)) return;
  const plan = await freshPlan(cycle);
  if (plan.cause === 'free') return;
  if (plan.advances) records.assertFits(cycle.body, plan.essence);
  const { isDone, progress, resumed } = await runHandlers(cycle, plan);

  patch.add((body) => {
    const recorded = records.withProgress(body, progress);
    if (!isDone) return recorded;
    const cleared = records.withProgress(body, new Map());
    if (plan.cause !== 'delete') return plan.advances ? records.withDiffBase(cleared, plan.essence) : cleared;
    // Asked of the body that is written on, which after a conflict may match more delete handlers (R29).
    const isComplete = !tasks.areRunning(body) && planOf(definition, frozen(recorded), undefined).jobs.length === 0;
    return isComplete ? withoutFinalizer(cleared, finalizer) : recorded;
  });
  cycle.afterwards.unshift(() => {
    memory.resumed = isDone || !memory.resumed ? undefined : new Set([...memory.resumed, ...resumed]);
  });
}

/** The last owner may have finished a handler that this replica's cache does not show yet. */
async function freshPlan<T extends KubernetesObject, Memo>(cycle: Cycle<T, Memo>): Promise<Plan<T, Memo>> {
  const { definition, turn } = cycle;
  const plan = planOf(definition, cycle.body, turn.memory.resumed);
  if (!turn.memory.mayBeStale || plan.jobs.every(({ handler }) => handler.on === 'resume')) return plan;
  await refresh(cycle);
  turn.memory.mayBeStale = false;
  return planOf(definition, cycle.body, turn.memory.resumed);
}

/** The core does not wake an actor for its own writes. Raw handlers want them, and filters may judge anew (R10). */
function needsEcho<T extends KubernetesObject, Memo>(definition: Definition<T, Memo>, before: T, after: T): boolean {
  if (before.metadata.resourceVersion === after.metadata.resourceVersion) return false;
  const { eventHandlers, changeHandlers, tasks } = definition;
  const hasPredicate = [...changeHandlers, ...tasks].some(({ options }) => options.when ?? options.fields);
  return eventHandlers.length > 0 || hasPredicate || definition.differInEssence(before, after);
}
