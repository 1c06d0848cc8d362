// A terminating handle takes its objects and its claim with it (H31 to H33).
import type { State } from '../../protocols/api/resources.js';
import { isKindNotServed, isOutrightRefusal } from '../../protocols/kubernetes/errors.js';
import { hasFinalizer, withoutFinalizer } from '../../protocols/kubernetes/metadata.js';
import { isTerminating, keyOf, toTimestamp, type ObjectReference } from '../../protocols/kubernetes/object.js';
import type { Result } from '../kernel/controller-options.js';
import type { Replica } from '../replica/replica.js';
import { arePair } from '../rules/handle/pairing.js';
import { isAnnotatedFor, recordedReferences, refusedIndexes } from '../rules/handle/references.js';
import { problemOf, resultOf, type Problem } from '../rules/problems.js';
import { otherOwner } from './entry-object.js';
import type { HandleTurn } from './memory.js';

export async function cleanUp(replica: Replica, turn: HandleTurn): Promise<Result | void> {
  const { names, claims, finalizer } = replica;
  const handle = turn.object;
  if (!hasFinalizer(handle, finalizer)) return;
  const cached = handle.spec.resourceClaim && claims.get(keyOf(handle.spec.resourceClaim));
  const claim = arePair(cached, handle) ? cached : undefined;

  const recorded = recordedReferences(handle);
  const refused = refusedIndexes(names, handle);
  const problems: Problem[] = [];
  for (const [index, own] of recorded.entries()) {
    const reference = own ?? claim?.status?.resources?.[index]?.reference;
    if (!reference) continue;
    await remove(replica, turn, reference, refused.includes(index)).catch((error) =>
      problems.push(problemOf(error, `Could not delete ${reference.kind} ${keyOf(reference)}`)),
    );
  }
  if (problems[0]) return resultOf(problems);

  // The version guards against a claim that has just been detached. One that the cache lacks deletes itself (C27).
  if (claim && !claim.status?.resourceHandle?.detached && !isTerminating(claim)) {
    await claims.delete(claim.metadata, { ...turn.call, resourceVersion: claim.metadata.resourceVersion });
  }
  turn.log.info({}, 'Deleted the managed objects');
  await turn.write(withoutFinalizer(handle, finalizer));
}

async function remove(
  replica: Replica,
  turn: HandleTurn,
  reference: ObjectReference,
  isRefused: boolean,
): Promise<void> {
  const { objects, names } = replica;
  const call = turn.ownCall;
  let state: State | undefined;
  try {
    state = objects.peek(reference) ?? (await objects.read(reference, call));
  } catch (error) {
    if (isKindNotServed(error) || (isRefused && isOutrightRefusal(error))) return;
    throw error;
  }
  if (!state || isTerminating(state)) return;
  if (isRefused ? !isAnnotatedFor(names, state, turn.object) : await otherOwner(replica, turn, state)) return;

  if (state.metadata.annotations?.[names.keys.handleDeleted] === undefined) {
    // The uid cannot be changed, so it makes the patch fail on a namesake.
    const metadata = {
      uid: state.metadata.uid,
      annotations: { [names.keys.handleDeleted]: toTimestamp(replica.now) },
    };
    state = await objects.patch(state, { metadata }, call);
  }
  if (state) await objects.delete(state, turn.call);
}
