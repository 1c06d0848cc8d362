// What a handle does with the messages it gets. Each is at most one guarded write, and since an actor's own
// writes do not wake it, each asks for a reconcile.
import type { Handle } from '../../protocols/api/resources.js';
import { withFinalizer } from '../../protocols/kubernetes/metadata.js';
import { isTerminating } from '../../protocols/kubernetes/object.js';
import type { BindReply, BindRequest, Failed, UpdateRequest } from '../../protocols/messages/handle.js';
import type { Replica } from '../replica/replica.js';
import { namingOf, poolsNamedBy } from '../rules/claim/pools.js';
import { arePair, recordedClaimUid } from '../rules/handle/pairing.js';
import { hasServedClaim, isAnnotatedFor, recordedReferences } from '../rules/handle/references.js';
import { boundHandle, following, withEnd } from '../rules/handle/spec.js';
import { isEligible } from '../rules/matching/ranking.js';
import { problemOf, type Problem } from '../rules/problems.js';
import { admitAdditions } from './additions.js';
import { failedBind } from './bind-fault.js';
import { unlessRefused } from './ending.js';
import type { HandleTurn } from './memory.js';
import { seeded } from './seed.js';

/** The answer to a Bind, if the handle is bound already. */
export function replyOfBound(replica: Replica, handle: Handle, request: BindRequest): BindReply | undefined {
  if (!handle.spec.resourceClaim) return undefined;
  const isTheirs = recordedClaimUid(replica.names, handle) === request.claim.metadata.uid && !isTerminating(handle);
  return isTheirs ? { outcome: 'bound', handle } : { outcome: 'refused' };
}

/** The supervisor only advises, so the handle judges again, by the very version that guards its write (H11). */
export async function bind(replica: Replica, turn: HandleTurn, request: BindRequest): Promise<BindReply> {
  const { names, requesters, objects } = replica;
  const handle = turn.object;
  turn.requeue();
  const reply = replyOfBound(replica, handle, request);
  if (reply) return reply;
  const { context, keepSeed } = seeded(replica, turn);
  const { provider, now } = context;
  const wanted = { ...request, ...namingOf(poolsNamedBy(names, request.claim)) };
  if (!isEligible(names, provider, handle, wanted, now)) return { outcome: 'refused' };
  // Its status may not show yet that an object is being deleted.
  const references = recordedReferences(names, handle);
  const states = references.map((reference) => reference && objects.peek(reference));
  // One that has served a claim is in that claim's share, and a handle that has not reconciled yet has not looked there.
  if (replica.share.isDivided && turn.memory.entries.length === 0)
    for (const [index, reference] of references.entries())
      states[index] ??= reference && (await objects.find(reference, turn.ownCall).catch(unlessRefused));
  if (states.some((state) => state && isTerminating(state))) return { outcome: 'refused' };
  // It has come from a backup that is older than its binding.
  const isSpokenFor = replica.claimsByHandle.count(handle.metadata.name) > 0;
  if (
    isSpokenFor ||
    states.some((state) => state && isAnnotatedFor(names, state, handle) && hasServedClaim(names, state))
  )
    return { outcome: 'refused' };

  try {
    const bound = withFinalizer(keepSeed(boundHandle(context, handle, request)), replica.finalizer);
    await turn.write(bound, { replacing: true, untracking: true });
  } catch (error) {
    return failedBind(replica, turn, error);
  }
  turn.memory.requesterMark = requesters.mark();
  // Before its first reconcile on this replica, the handle does not know what its status was computed from.
  const { entries } = turn.memory;
  const reported = entries.length > 0 ? entries.map(({ state }) => state ?? null) : undefined;
  return { outcome: 'bound', handle: turn.object, states: reported };
}

export async function update(
  replica: Replica,
  turn: HandleTurn,
  { claim, end }: UpdateRequest,
  { isEndOnly = false } = {},
): Promise<{ outcome: 'updated' } | Failed> {
  const { names } = replica;
  const handle = turn.object;
  turn.requeue();
  if (!arePair(claim, handle) || isTerminating(handle) || names.isIgnored(handle)) return { outcome: 'updated' };
  try {
    const refusals: Problem[] = [];
    const next = withEnd(isEndOnly ? handle : following(names, handle, claim), end);
    await turn.write(await admitAdditions(replica, turn, replica.context(), { claim, next }, refusals));
    return refusals[0] ? failed(refusals[0], 'Updating the handle') : { outcome: 'updated' };
  } catch (error) {
    return failed(error, 'Updating the handle');
  }
}

export async function correctEnd(replica: Replica, turn: HandleTurn, end: string): Promise<void> {
  turn.requeue();
  if (!turn.object.spec.resourceClaim && !replica.names.isIgnored(turn.object))
    await turn.write(withEnd(turn.object, end));
}

function failed(error: unknown, subject: string): Failed {
  const { reason, message, canRetry } = problemOf(error, subject);
  return { outcome: 'failed', reason, message, canRetry };
}
