// Asks a claim's set, if it has one, what the claim may do.
import type { Replica } from '../replica/replica.js';
import { equal } from '../../protocols/json/value.js';
import { absentIfNotServed } from '../../protocols/kubernetes/errors.js';
import { keyOf } from '../../protocols/kubernetes/object.js';
import { watch, type Wake, type Watch } from '../kernel/watch.js';
import type { Wait } from '../rules/problems.js';
import { gateFactsOf, gateOf, WAITING_FOR_SET, whyWithheld, type Gate } from '../rules/set/gate.js';
import { setReferenceOf } from '../rules/set/ownership.js';
import type { ClaimTurn } from './memory.js';

const setTopic = (key: string): string => `set:${key}`;

/** A plain claim's gate is open, and costs no request. */
export async function gateOfClaim(replica: Replica, turn: ClaimTurn): Promise<Gate> {
  const { names, claimSets } = replica;
  const owner = setReferenceOf(names, turn.object);
  if (!owner) return {};
  const address = { name: owner.name, namespace: turn.object.metadata.namespace };
  turn.dependOn(setTopic(keyOf(address)));
  const cached = claimSets.get(keyOf(address));
  const gate = gateOf(names, turn.object, owner.name, cached, replica.now);
  // A turn under a cap may have ended unseen. A set that the cache lacks wakes the claim when it comes.
  if (gate.wait || !cached?.status?.admission) return gate;
  const live = await claimSets.read(address, turn.call).catch(absentIfNotServed);
  return gateOf(names, turn.object, owner.name, live, replica.now);
}

/** The cache is enough: the seat was bound on a live read of its set's turn. */
export function withholdingOf({ names, claimSets }: Replica, turn: ClaimTurn): Wait | undefined {
  const owner = setReferenceOf(names, turn.object);
  if (!owner) return undefined;
  const key = keyOf({ name: owner.name, namespace: turn.object.metadata.namespace });
  turn.dependOn(setTopic(key));
  const set = claimSets.get(key);
  if (set) return whyWithheld(names, turn.object, set);
  const message = `ResourceClaimSet ${owner.name} has not been read yet`;
  return claimSets.isLoaded ? undefined : { reason: WAITING_FOR_SET, message };
}

export function watchSets({ names, claimSets }: Replica): Watch<Wake> {
  return watch(
    claimSets,
    ({ key, before, after }) =>
      !equal(gateFactsOf(names, before?.object), gateFactsOf(names, after?.object)) && { topic: setTopic(key) },
  );
}
