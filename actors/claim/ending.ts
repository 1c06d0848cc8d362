// How a claim ends: deleted, detached, or terminating (C27, C38 to C41).
import type { Claim, Handle } from '../../protocols/api/resources.js';
import { instantOf } from '../../protocols/api/time.js';
import { conditionOf } from '../../protocols/kubernetes/conditions.js';
import { absentIfNotServed } from '../../protocols/kubernetes/errors.js';
import { hasFinalizer, withFinalizer, withMetadata, withoutFinalizer } from '../../protocols/kubernetes/metadata.js';
import { isTerminating, keyOf } from '../../protocols/kubernetes/object.js';
import type { LocalMessage } from '../../protocols/messages/message.js';
import { settlesWithin } from '../../protocols/runtime/clock.js';
import type { Result } from '../kernel/controller-options.js';
import type { Replica } from '../replica/replica.js';
import { brakeMarkOf, heldBecause } from '../rules/brake.js';
import { withBoundConditions, withStatus, withUnboundConditions } from '../rules/claim/conditions.js';
import { deletionsOf } from '../rules/handle/deletion.js';
import { arePair, recordedClaimUid, wasRestored } from '../rules/handle/pairing.js';
import { isAnnotatedFor } from '../rules/handle/references.js';
import { newHandle } from '../rules/handle/spec.js';
import type { EndReason } from '../rules/usage/record.js';
import type { ClaimTurn } from './memory.js';
import { saveStatus } from './save.js';
import { recordEnd } from './usage.js';

const RECORD_PATIENCE_MS = 2000;

/** The version guards against a claim that has changed since the decision. */
export async function deleteClaim(
  { claims }: Replica,
  turn: ClaimTurn,
  because: string,
  reason?: EndReason,
): Promise<void> {
  const { metadata } = turn.object;
  await claims.delete(metadata, { ...turn.call, resourceVersion: metadata.resourceVersion });
  turn.memory.endReason = reason;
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
  await turn.write(withFinalizer(turn.object, replica.finalizer));
  if (
    replica.handlesByClaim.find(turn.key).some(({ object }) => !isTerminating(object) && arePair(turn.object, object))
  )
    await recordEnd(replica, turn, 'Detached');
  turn.memory.report = undefined;
  await deleteHandles(replica, turn, (handle) => arePair(turn.object, handle));
  const end = instantOf(turn.object.status?.lifespan?.end);
  if (end !== undefined && end <= replica.now) await deleteClaim(replica, turn, 'its lifespan has ended');
  else turn.wakeAt(end);
}

/** For a bound claim whose handle a live read has not found (C27). */
export async function endWithoutHandle(replica: Replica, turn: ClaimTurn): Promise<Result | void> {
  const { names, brake } = replica;
  const handle = `ResourceHandle ${turn.object.status?.resourceHandle?.name}`;
  const verdict = await brake.judge(turn, { of: names.kinds.handle, isRestored: wasRestored(names, turn.object) });
  if (verdict === 'go') return deleteClaim(replica, turn, `${handle} has been deleted`);
  if (verdict !== 'held') return verdict;
  const held = heldBecause(`${handle} does not exist`);
  await saveStatus(turn, withBoundConditions(turn.object, undefined, [held], replica.now));
  turn.warn(held.reason, held.message);
}

/** The garbage collector takes its own finalizer off at once, since it sees no dependents. So it is caught in passing. */
export const DeletedInForeground: LocalMessage<undefined> = { name: 'claim.deleted-in-foreground' };
export const isForeground = ({ metadata }: Claim): boolean =>
  metadata.finalizers?.includes('foregroundDeletion') === true;

/** A handle that the cache does not show yet finds its claim gone, and deletes itself (H15). */
export async function release(replica: Replica, turn: ClaimTurn): Promise<void> {
  const { names, finalizer, kernel, handlesByClaim } = replica;
  const claim = turn.object;
  const holdsAny = handlesByClaim.count(turn.key) > 0 || brakeMarkOf(names, claim);
  // Deleting a CRD deletes every claim, which nobody meant for these. Their handles find them gone, and are held.
  const isSwept = holdsAny && (await kernel.api.isGoing(names.kinds.claim, turn.call));
  const isUnrecorded = !isSwept && !claim.status?.resourceHandle?.detached && hasFinalizer(claim, finalizer);
  const recording = Promise.allSettled([isUnrecorded && recordEnd(replica, turn, turn.memory.endReason)]);
  // A record that cannot be stored yet keeps the claim, but not its environment.
  await settlesWithin(kernel.runtime.clock, RECORD_PATIENCE_MS, recording);
  if (holdsAny && !isSwept) {
    const isOurs = (handle: Handle): boolean =>
      recordedClaimUid(names, handle) === claim.metadata.uid || arePair(claim, handle);
    await deleteHandles(replica, turn, isOurs);
    if (brakeMarkOf(names, claim)) await deleteLeftovers(replica, turn);
    const { foregroundDeletion } = names.keys;
    const waits = turn.memory.isForeground || isForeground(claim) || claim.metadata.annotations?.[foregroundDeletion];
    if (waits && handlesByClaim.find(turn.key).some(({ object }) => isOurs(object)))
      return turn.write(withMetadata(claim, { annotations: { [foregroundDeletion]: 'true' } }));
  }
  const [recorded] = await recording;
  if (recorded.status === 'rejected') throw recorded.reason;
  // Someone else's finalizer keeps the claim, which must not go on saying that it is ready.
  const lingers = withoutFinalizer(claim, finalizer).metadata.finalizers?.some((one) => one !== 'foregroundDeletion');
  if (lingers && conditionOf(claim.status?.conditions, 'Bound')?.status === 'True') {
    const deleted = {
      reason: 'Terminating',
      message: 'The claim has been deleted, and has given up its handle',
    } as const;
    await saveStatus(turn, withUnboundConditions(claim, deleted, replica.now));
  }
  await turn.write(withoutFinalizer(turn.object, finalizer));
}

/** The objects that the brake held along with this claim, whose handle is not there to delete them. */
async function deleteLeftovers(replica: Replica, turn: ClaimTurn): Promise<void> {
  const { names, handles, objects } = replica;
  const { resourceHandle, resources = [], provider: named } = turn.object.status ?? {};
  const address = { name: resourceHandle?.name ?? '', namespace: names.namespace };
  if (!resourceHandle || (await handles.read(address, turn.call).catch(absentIfNotServed))) return;
  const context = replica.context(turn);
  const entries = resources.map(({ provider }) => ({ provider: provider ?? { name: '' } }));
  const handle = newHandle(names, address.name, { provider: named, resources: entries });
  const deletions = deletionsOf(context, handle);
  for (const [index, { reference, provider }] of resources.entries()) {
    // Without its providers nobody knows whether an object was to be kept.
    const isKnown = provider && [provider, named ?? provider].every(({ name }) => context.provider(name));
    if (!reference || !isKnown || deletions[index]?.policy === 'Keep') continue;
    const state = await objects.find(reference, turn.call).catch(absentIfNotServed);
    if (state && isAnnotatedFor(names, state, handle)) await objects.remove(state, replica.now, turn.call);
  }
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
