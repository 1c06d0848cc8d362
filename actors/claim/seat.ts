// Asks a claim's set, if it has one, what the claim may do.
import type { ClaimSet } from '../../protocols/api/claim-set.js';
import type { Claim, Handle } from '../../protocols/api/resources.js';
import { equal } from '../../protocols/json/value.js';
import { conditionOf } from '../../protocols/kubernetes/conditions.js';
import { absentIfNotServed } from '../../protocols/kubernetes/errors.js';
import { keyOf } from '../../protocols/kubernetes/object.js';
import { watch, type Wake, type Watch } from '../kernel/watch.js';
import type { Replica } from '../replica/replica.js';
import { readinessOf, withhold, type Published } from '../rules/claim/conditions.js';
import type { Wait } from '../rules/problems.js';
import { gateFactsOf, gateOf, WAITING_FOR_SET, whyWithheld, type Gate } from '../rules/set/gate.js';
import { setReferenceOf } from '../rules/set/ownership.js';
import type { ClaimTurn } from './memory.js';

const setTopic = (key: string): string => `set:${key}`;

/** The set that the claim gives as its owner, as the cache has it. The turn comes to depend on it. */
function ownerOf({ names, claimSets }: Replica, turn: ClaimTurn): { name: string; set?: ClaimSet } | undefined {
  const name = setReferenceOf(names, turn.object)?.name;
  if (name === undefined) return undefined;
  const key = keyOf({ name, namespace: turn.object.metadata.namespace });
  turn.dependOn(setTopic(key));
  return { name, set: claimSets.get(key) };
}

/** A plain claim's gate is open, and costs no request. */
export async function gateOfClaim(replica: Replica, turn: ClaimTurn): Promise<Gate> {
  const { names, claimSets } = replica;
  const owner = ownerOf(replica, turn);
  if (!owner) return {};
  const gate = gateOf(names, turn.object, owner.name, owner.set, replica.now);
  // A turn under a cap may have ended unseen. A set that the cache lacks wakes the claim when it comes.
  if (gate.wait || !owner.set?.status?.admission) return gate;
  const live = await claimSets.read(owner.set.metadata, turn.call).catch(absentIfNotServed);
  return gateOf(names, turn.object, owner.name, live, replica.now);
}

/**
 * Keeps a seat from turning ready while its set may yet give it back. The cache is enough: the seat was bound on a live
 * read of its set's turn.
 */
export function withholdSeat(replica: Replica, turn: ClaimTurn, claim: Claim, handle: Handle): Published | undefined {
  const { conditions, ready } = turn.object.status ?? {};
  if (ready || conditionOf(conditions, 'Ready')?.status === 'True') return undefined;
  const owner = ownerOf(replica, turn);
  if (!owner || readinessOf(claim, handle).status !== 'True') return undefined;
  const unread: Wait = { reason: WAITING_FOR_SET, message: `ResourceClaimSet ${owner.name} has not been read yet` };
  const why = owner.set ? whyWithheld(replica.names, turn.object, owner.set) : !replica.claimSets.isLoaded && unread;
  return why ? withhold(claim, why) : undefined;
}

export function watchSets({ names, claimSets }: Replica): Watch<Wake> {
  return watch(
    claimSets,
    ({ key, before, after }) =>
      !equal(gateFactsOf(names, before?.object), gateFactsOf(names, after?.object)) && { topic: setTopic(key) },
  );
}
