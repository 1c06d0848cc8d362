// Provisioning is a function of what it reads. Once it has found nothing to do, and no template has read the clock,
// later reconciles only check that they would read the very same. They trust no wake-up, so they still catch a missed one.
import type { Claim, Handle } from '../../protocols/api/resources.js';
import { keyOf } from '../../protocols/kubernetes/object.js';
import type { Replica } from '../replica/replica.js';
import { recordedReferences } from '../rules/handle/references.js';
import type { EntryOutcome } from '../rules/handle/status.js';
import type { Context } from '../rules/provider/context.js';
import type { HandleTurn, Rest } from './memory.js';

/** Undefined unless every entry has an object that a watch keeps current. */
function inputsOf({ objects, names }: Replica, handle: Handle, claim: Claim | undefined): unknown[] | undefined {
  const states = recordedReferences(names, handle).map((reference) => reference && objects.peek(reference));
  return states.includes(undefined) ? undefined : [handle, claim, ...states];
}

function areSame(a: readonly unknown[], b: readonly unknown[] | undefined): boolean {
  return a.length === b?.length && a.every((input, index) => input === b[index]);
}

function readsTheSame(
  replica: Replica,
  rest: Rest,
  handle: Handle,
  claim: Claim | undefined,
  provider: Context['provider'],
): boolean {
  if (!areSame(rest.inputs, inputsOf(replica, handle, claim))) return false;
  for (const [name, known] of rest.providers) if (provider(name) !== known) return false;
  return true;
}

export async function isAtRest(replica: Replica, turn: HandleTurn, claim: Claim | undefined): Promise<boolean> {
  const { rest } = turn.memory;
  if (!rest || !readsTheSame(replica, rest, turn.object, claim, replica.context(turn).provider)) return false;
  // A failure is the full reconcile's to report.
  const requester = claim && (await replica.requesters.of(claim.metadata.namespace!).catch(() => null));
  if (requester !== rest.requester) return false;
  turn.restWhile(restCheck(replica, rest, turn.object));
  return true;
}

/** The same from the caches alone, along with what a reconcile reads before it provisions. */
function restCheck(replica: Replica, rest: Rest, handle: Handle): () => boolean {
  const { claims, claimsByHandle, pools, requesters } = replica;
  const { resourceClaim, resourcePool } = handle.spec;
  return () => {
    const claim = resourceClaim && claims.get(keyOf(resourceClaim));
    const standsAsBefore = resourceClaim
      ? requesters.isStill(resourceClaim.namespace!, rest.requester)
      : claimsByHandle.count(handle.metadata.name) === 0 && (!resourcePool || pools.entry(keyOf(resourcePool)));
    return Boolean(standsAsBefore) && readsTheSame(replica, rest, handle, claim, replica.provider);
  };
}

/** Ends the rest. Calling the result after the reconcile begins another, if the reconcile changed nothing and left nothing to do. */
export function beginFullReconcile(
  replica: Replica,
  turn: HandleTurn,
  claim: Claim | undefined,
): (outcomes: readonly EntryOutcome[], read: Omit<Rest, 'inputs'>) => void {
  const [inputs, wakesAt] = [inputsOf(replica, turn.object, claim), turn.wakesAt];
  turn.memory.rest = undefined;
  return (outcomes, read) => {
    const isComplete = outcomes.every(({ state, waitingFor }) => state && !waitingFor);
    const isIdle = isComplete && !turn.warnings && turn.wakesAt === wakesAt;
    if (!inputs || !isIdle || !areSame(inputs, inputsOf(replica, turn.object, claim))) return;
    turn.memory.rest = { inputs, ...read };
    turn.restWhile(restCheck(replica, turn.memory.rest, turn.object));
  };
}
