// How a claim ends: deleted, detached, or terminating (C27, C38 to C41).
import type { Claim, Handle } from '../../protocols/api/resources.js';
import { instantOf } from '../../protocols/api/time.js';
import { withFinalizer, withoutFinalizer } from '../../protocols/kubernetes/metadata.js';
import { isTerminating, keyOf } from '../../protocols/kubernetes/object.js';
import type { Replica } from '../replica/replica.js';
import { withStatus, withUnboundConditions } from '../rules/claim/conditions.js';
import { arePair, recordedClaimUid } from '../rules/handle/pairing.js';
import type { ClaimTurn } from './memory.js';
import { saveStatus } from './save.js';

/** The version guards against a claim that has changed since the decision. */
export async function deleteClaim({ claims }: Replica, turn: ClaimTurn, because: string): Promise<void> {
  const { metadata } = turn.object;
  await claims.delete(metadata, { ...turn.call, resourceVersion: metadata.resourceVersion });
  turn.log.info({}, `Deleting the claim: ${because}`);
  turn.post({ type: 'Normal', reason: 'Deleted', message: `The claim is deleted because ${because}` });
}

/** The mark comes first, or the handle would take the claim with it (C39, H32). */
export async function detach(replica: Replica, turn: ClaimTurn, claim: Claim): Promise<void> {
  const reference = claim.status!.resourceHandle!;
  const message = `spec.autoDetach.when is true, so ResourceHandle ${reference.name} is deleted and the claim remains as a record`;
  const marked = withStatus(claim, { resourceHandle: { ...reference, detached: true } });
  await saveStatus(turn, withUnboundConditions(marked, { reason: 'Detached', message }, replica.now));
  turn.post({ type: 'Normal', reason: 'Detached', message });
  await reconcileDetached(replica, turn);
}

export async function reconcileDetached(replica: Replica, turn: ClaimTurn): Promise<void> {
  turn.memory.report = undefined;
  await turn.write(withFinalizer(turn.object, replica.finalizer));
  await deleteHandles(replica, turn, (handle) => arePair(turn.object, handle));
  const end = instantOf(turn.object.status?.lifespan?.end);
  if (end !== undefined && end <= replica.now) await deleteClaim(replica, turn, 'its lifespan has ended');
  else turn.wakeAt(end);
}

/** A handle that the cache does not show yet finds its claim gone, and deletes itself (H15). */
export async function release(replica: Replica, turn: ClaimTurn): Promise<void> {
  const { names, finalizer } = replica;
  const claim = turn.object;
  await deleteHandles(
    replica,
    turn,
    (handle) => recordedClaimUid(names, handle) === claim.metadata.uid || arePair(claim, handle),
  );
  await turn.write(withoutFinalizer(claim, finalizer));
}

async function deleteHandles(
  { handles, handlesByClaim }: Replica,
  turn: ClaimTurn,
  isOurs: (handle: Handle) => boolean,
): Promise<void> {
  for (const { object } of handlesByClaim.find(keyOf(turn.object.metadata))) {
    if (!isTerminating(object) && isOurs(object)) await handles.delete(object.metadata, turn.call);
  }
}
