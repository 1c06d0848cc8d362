// What a handle does with the messages it gets. Each is at most one guarded write.
import type { Handle } from '../../protocols/api/resources.js';
import { equal } from '../../protocols/json/value.js';
import { withFinalizer } from '../../protocols/kubernetes/metadata.js';
import { isTerminating } from '../../protocols/kubernetes/object.js';
import type { BindReply, BindRequest, Failed, UpdateRequest } from '../../protocols/messages/handle.js';
import { unversioned } from '../kernel/turn.js';
import { arePair, recordedClaimUid } from '../rules/handle/pairing.js';
import { boundHandle, following, withEnd } from '../rules/handle/spec.js';
import { isEligible } from '../rules/matching/ranking.js';
import { attempt, problemOf } from '../rules/problems.js';
import type { HandleTurn } from './memory.js';
import { seeded } from './seed.js';
import type { HandleServices } from './services.js';

/** The answer to a Bind that needs no turn, because the handle is bound already. */
export function replyOfBound({ replica }: HandleServices, handle: Handle, request: BindRequest): BindReply {
  const isTheirs = recordedClaimUid(replica.names, handle) === request.claim.metadata.uid && !isTerminating(handle);
  return isTheirs ? { outcome: 'bound', handle } : { outcome: 'refused' };
}

/** The supervisor only advises, so the handle judges again, by the very version that guards its write (H11). */
export async function bind(services: HandleServices, turn: HandleTurn, request: BindRequest): Promise<BindReply> {
  const { replica, requesters } = services;
  const { names } = replica;
  const { object: handle, memory } = turn;
  const { prepared } = memory;
  memory.prepared = undefined;
  if (handle.spec.resourceClaim) return replyOfBound(services, handle, request);
  const { provider, now } = replica.context(memory);
  const wanted = { entries: request.entries, pool: request.claim.metadata.annotations?.[names.keys.poolName] };
  if (!isEligible(names, provider, handle, wanted, now)) return { outcome: 'refused' };

  try {
    const bound =
      prepared?.handle === handle && isSameBind(prepared.request, request)
        ? prepared.bound
        : asBound(services, turn, request);
    await turn.write(bound, { replacing: true, untracking: true });
  } catch (error) {
    return failed(error, 'Binding the handle');
  }
  turn.memory.requesterMark = requesters.mark();
  // Before its first reconcile on this replica, the handle does not know what its status was computed from.
  const { entries } = turn.memory;
  const states = entries.length > 0 ? entries.map(({ state }) => state ?? null) : undefined;
  return { outcome: 'bound', handle: turn.object, states };
}

/** Renders the templates while the claim waits for its finalizer. If that fails, the Bind will fail too, and say why. */
export function prepare(services: HandleServices, turn: HandleTurn, request: BindRequest): void {
  const { object: handle, memory } = turn;
  const bound = handle.spec.resourceClaim ? undefined : attempt([], () => asBound(services, turn, request));
  memory.prepared = bound && { handle, request, bound };
}

function asBound({ replica }: HandleServices, { object, memory }: HandleTurn, request: BindRequest): Handle {
  const { context, keepSeed } = seeded(replica, object, memory);
  return withFinalizer(keepSeed(boundHandle(context, object, request)), replica.finalizer);
}

function isSameBind(a: BindRequest, b: BindRequest): boolean {
  return a.at === b.at && equal(a.entries, b.entries) && equal(unversioned(a.claim), unversioned(b.claim));
}

export async function update(
  { replica: { names } }: HandleServices,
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

export async function correctEnd({ replica }: HandleServices, turn: HandleTurn, end: string): Promise<void> {
  if (!turn.object.spec.resourceClaim && !replica.names.isIgnored(turn.object))
    await turn.write(withEnd(turn.object, end));
}

function failed(error: unknown, subject: string): Failed {
  const { reason, message, canRetry } = problemOf(error, subject);
  return { outcome: 'failed', reason, message, canRetry };
}
