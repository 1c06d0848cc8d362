// Finds out whether a handle is itself to blame for a failed bind, and later whether it still is (H37).
import { isOutrightRefusal, isStale } from '../../protocols/kubernetes/errors.js';
import type { Failed } from '../../protocols/messages/handle.js';
import { guarded, patchBetween } from '../kernel/patch.js';
import { mainOf } from '../kernel/turn.js';
import type { Replica } from '../replica/replica.js';
import { boundHandle } from '../rules/handle/spec.js';
import { bindFaultOf, standInRequest } from '../rules/handle/unbindable.js';
import { Problem, problemOf } from '../rules/problems.js';
import type { HandleTurn } from './memory.js';
import { seeded } from './seed.js';

const BINDING = 'Binding the handle';

export async function failedBind(replica: Replica, turn: HandleTurn, error: unknown): Promise<Failed> {
  const problem = problemOf(error, BINDING);
  const { reason, message, canRetry } = problem;
  const failed = { outcome: 'failed', reason, message, canRetry } as const;
  if (await isOwnFault(replica, turn, problem)) return { ...failed, blames: 'handle' };
  return !canRetry || isOutrightRefusal(error) ? { ...failed, blames: 'unclear' } : failed;
}

/** If so, the handle's next reconcile reports it. */
async function isOwnFault(replica: Replica, turn: HandleTurn, { message }: Problem): Promise<boolean> {
  if ((await tryBinding(replica, turn))?.message !== message) return false;
  // An API server that fails every request says nothing of this handle, and the write may have landed after all.
  const { metadata } = turn.object;
  const live = await replica.handles.read(metadata, turn.call).catch(() => undefined);
  if (live?.metadata.resourceVersion !== metadata.resourceVersion) return false;
  [turn.memory.bindFault, turn.memory.rest] = [message, undefined];
  return true;
}

/** The fault stands for as long as the trial keeps failing in the same way. */
export async function standingBindFaults(replica: Replica, turn: HandleTurn): Promise<Problem[]> {
  const known = turn.memory.bindFault ?? bindFaultOf(turn.object);
  if (known === undefined || turn.object.spec.resourceClaim) return [];
  const fault = await tryBinding(replica, turn);
  if (fault && known.startsWith(fault.message)) return [new Problem('Unbindable', fault.message, false, fault.cause)];
  turn.memory.bindFault = undefined;
  return [];
}

/** A dry run, which passes through admission and stores nothing. */
async function tryBinding(replica: Replica, turn: HandleTurn): Promise<Problem | undefined> {
  const { names, kernel, now } = replica;
  const handle = turn.object;
  try {
    const bound = boundHandle(seeded(replica, turn).context, handle, standInRequest(names, handle, now));
    const patch = guarded(patchBetween(mainOf(handle), mainOf(bound))!, handle.metadata.resourceVersion);
    await kernel.api.patch(names.reference('handle', handle.metadata.name), patch, { ...turn.call, dryRun: true });
    return undefined;
  } catch (error) {
    return isStale(error) ? undefined : problemOf(error, BINDING);
  }
}
