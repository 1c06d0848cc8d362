// A terminating handle takes its claim and its objects with it, and stays until the objects have gone (H31 to H33).
import type { State } from '../../protocols/api/resources.js';
import { isKindNotServed, isOutrightRefusal } from '../../protocols/kubernetes/errors.js';
import { hasFinalizer, withoutFinalizer } from '../../protocols/kubernetes/metadata.js';
import { isTerminating, keyOf, type ObjectReference } from '../../protocols/kubernetes/object.js';
import type { Result } from '../kernel/controller-options.js';
import type { Replica } from '../replica/replica.js';
import { deletionsOf, deletionTimeoutMs, stuckDeletion, type EntryDeletion } from '../rules/handle/deletion.js';
import { arePair } from '../rules/handle/pairing.js';
import { forgottenClaim, isAnnotatedFor, recordedReferences, refusedIndexes } from '../rules/handle/references.js';
import { succeededEntries } from '../rules/handle/succession.js';
import { problemOf, resultOf, type Problem, type Wait } from '../rules/problems.js';
import { adopts } from '../rules/provider/guards.js';
import { showTrouble } from './ending.js';
import { otherOwner } from './entry-object.js';
import type { HandleTurn } from './memory.js';
/** How often an object that no watch covers is looked at while it terminates. */
const UNWATCHED_POLL_MS = 5000;

/** @param stuck the uids of the handles whose deletion has outlasted its timeout, for the alert */
export async function cleanUp(replica: Replica, turn: HandleTurn, stuck: Set<string>): Promise<Result | void> {
  const { names, kernel, claims, finalizer, objects } = replica;
  const { object: handle, memory } = turn;
  if (!hasFinalizer(handle, finalizer)) return;
  if (
    handle.spec.resourceClaim &&
    !(memory.isDeletionMeant ||= !(await kernel.api.isGoing(names.kinds.handle, turn.call)))
  ) {
    // Deleting a CRD deletes every handle, which nobody meant for these. A restore needs the CRD to finish going.
    turn.warn(
      'Held',
      'The ResourceHandle CRD is being deleted, so the claim and the managed objects are left as they are',
    );
    return turn.write(withoutFinalizer(handle, finalizer));
  }
  const cached = handle.spec.resourceClaim && claims.get(keyOf(handle.spec.resourceClaim));
  const claim = arePair(cached, handle) ? cached : undefined;
  const deletions = deletionsOf(replica.context(turn), handle);
  const references = recordedReferences(names, handle).map(
    (own, index) => own ?? claim?.status?.resources?.[index]?.reference,
  );
  const succeeded = succeededEntries(names, handle, references);
  const isLeft = (index: number): boolean =>
    references[index] !== undefined && !succeeded.includes(index) && !memory.entries[index]?.isRemoved;
  const mustWait = (index: number): boolean =>
    deletions.some(({ before }, other) => before?.includes(index) && isLeft(other));

  const problems: Problem[] = [];
  const troubles: Wait[] = [];
  // Links come before what links to them, so one walk backwards follows a chain as far as it can go.
  const indexes = [...references.keys()];
  for (const index of deletions.some(({ before }) => before) ? indexes.reverse() : indexes) {
    if (!isLeft(index) || mustWait(index)) continue;
    const [reference, deletion] = [references[index]!, deletions[index] ?? {}];
    const timeoutMs = deletionTimeoutMs(deletion);
    const deadline = Date.parse(handle.metadata.deletionTimestamp!) + timeoutMs;
    const entry = handle.spec.resources?.[index];
    const ownership = {
      isRefused: refusedIndexes(names, handle).includes(index),
      // Only old releases of Poolboy put the reference in the spec, and such an object may have no annotations.
      mayAdopt:
        entry?.reference !== undefined || adopts(replica.settings, entry && replica.provider(entry.provider.name)),
    };
    try {
      const lingering = await removeObject(replica, turn, reference, deletion, ownership);
      if (!lingering || (deletion.wait === false && !deletion.before)) {
        (memory.entries[index] ??= {}).isRemoved = true;
        if (deletion.before?.some((other) => other > index)) turn.wakeIn(0);
        continue;
      }
      if (!objects.isWatched(reference)) turn.wakeIn(UNWATCHED_POLL_MS);
      if (deadline <= replica.now) troubles.push(stuckDeletion(lingering, timeoutMs));
    } catch (error) {
      const problem = problemOf(error, `Could not delete ${reference.kind} ${keyOf(reference)}`);
      problems.push(problem);
      if (deadline <= replica.now) troubles.push({ reason: 'DeletionStuck', message: problem.message });
    }
    if (deadline > replica.now) turn.wakeAt(deadline);
  }

  // The version guards against a claim that has just been detached. One that the cache lacks deletes itself (C27).
  if (claim && !claim.status?.resourceHandle?.detached && !isTerminating(claim))
    await claims.delete(claim.metadata, { ...turn.call, resourceVersion: claim.metadata.resourceVersion });
  if (troubles.length > 0) stuck.add(handle.metadata.uid);
  else stuck.delete(handle.metadata.uid);
  if (indexes.some(isLeft)) {
    await showTrouble(replica, turn, troubles.length > 0 ? troubles : problems);
    return resultOf(problems);
  }
  turn.log.info({}, 'Deleted the managed objects');
  await turn.write(withoutFinalizer(handle, finalizer));
}

/** Gives the object for as long as it is there and has to go. */
export async function removeObject(
  replica: Replica,
  turn: HandleTurn,
  reference: ObjectReference,
  { policy }: EntryDeletion,
  { isRefused, mayAdopt }: { isRefused: boolean; mayAdopt: boolean },
): Promise<State | undefined> {
  const { objects, names } = replica;
  const call = turn.ownCall;
  const dispose = async (state: State | undefined): Promise<State | undefined> => {
    if (!state) return undefined;
    const isOwn = isAnnotatedFor(names, state, turn.object);
    if (isOwn && forgottenClaim(names, state, turn.object)) return undefined;
    // A reference is recorded before its object is made, so it may name someone else's.
    if (!isOwn && (isRefused || !mayAdopt || isTerminating(state) || (await otherOwner(replica, turn, state))))
      return undefined;
    if (isTerminating(state)) return state;
    if (policy !== 'Keep') return objects.remove(state, replica.now, call);
    await objects.annotate(state, names.keys.kept, replica.now, call);
    const message = `${state.kind} ${keyOf(state.metadata)} is left in place, since its provider has deletion.policy Keep`;
    turn.log.info({}, message);
    turn.post({ type: 'Normal', reason: 'ResourceKept', message });
    return undefined;
  };
  const cached = objects.peek(reference);
  try {
    if (cached) return await dispose(cached);
  } catch (error) {
    // The watch has yet to notice that its version is no longer served.
    if (!isKindNotServed(error)) throw error;
  }
  const live = await objects.find(reference, call).catch((error: unknown) => {
    if (!isKindNotServed(error) && !(isRefused && isOutrightRefusal(error))) throw error;
    return undefined;
  });
  return dispose(live);
}
