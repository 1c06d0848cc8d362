// What a handle does with the messages it gets. Each is one guarded write.
import type { Handle } from '../../protocols/api/resources.js';
import { isTerminating } from '../../protocols/kubernetes/object.js';
import type { BindReply, BindRequest, Failed, UpdateRequest } from '../../protocols/messages/handle.js';
import { problemOf } from '../installation/problems.js';
import { withFinalizer } from '../kernel/finalizers.js';
import { isEligible } from '../supervisor/ranking.js';
import type { HandleTurn } from './memory.js';
import { arePair, recordedClaimUid } from './pairing.js';
import { seeded } from './seed.js';
import type { HandleServices } from './services.js';
import { boundHandle, following, withEnd } from './spec.js';

/** The answer to a Bind that needs no turn, because the handle is bound already. */
export function replyOfBound({ installation }: HandleServices, handle: Handle, request: BindRequest): BindReply {
  const isTheirs =
    recordedClaimUid(installation.names, handle) === request.claim.metadata.uid && !isTerminating(handle);
  return isTheirs ? { outcome: 'bound', handle } : { outcome: 'refused' };
}

/** The supervisor only advises, so the handle judges again, by the very version that guards its write (H11). */
export async function bind(services: HandleServices, turn: HandleTurn, request: BindRequest): Promise<BindReply> {
  const { installation, requesters } = services;
  const { names, finalizer } = installation;
  const handle = turn.object;
  if (handle.spec.resourceClaim) return replyOfBound(services, handle, request);
  const { context, keepSeed } = seeded(installation, handle, turn.memory);
  const wish = { entries: request.entries, pool: request.claim.metadata.annotations?.[names.keys.poolName] };
  if (!isEligible(names, context.provider, handle, wish, context.now)) return { outcome: 'refused' };

  try {
    const bound = withFinalizer(keepSeed(boundHandle(context, handle, request)), finalizer);
    await turn.write(bound, { replacing: true, untracking: true });
  } catch (error) {
    return failed(error, 'Binding the handle');
  }
  turn.memory.requesterMark = requesters.mark();
  // Before its first pass on this replica, the handle does not know what its status was computed from.
  const { entries } = turn.memory;
  const states = entries.length > 0 ? entries.map(({ state }) => state ?? null) : undefined;
  return { outcome: 'bound', handle: turn.object, states };
}

export async function update(
  { installation: { names } }: HandleServices,
  turn: HandleTurn,
  { claim, end }: UpdateRequest,
): Promise<{ outcome: 'updated' } | Failed> {
  const handle = turn.object;
  if (!arePair(claim, handle) || isTerminating(handle) || names.isIgnored(handle)) return { outcome: 'updated' };
  try {
    await turn.write(withEnd(following(names, handle, claim), end));
    return { outcome: 'updated' };
  } catch (error) {
    return failed(error, 'Updating the handle');
  }
}

export async function correctEnd({ installation }: HandleServices, turn: HandleTurn, end: string): Promise<void> {
  if (!turn.object.spec.resourceClaim && !installation.names.isIgnored(turn.object))
    await turn.write(withEnd(turn.object, end));
}

function failed(error: unknown, subject: string): Failed {
  const { reason, message, canRetry } = problemOf(error, subject);
  return { outcome: 'failed', reason, message, canRetry };
}
