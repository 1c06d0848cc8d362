// Where each of a set's seats stands (B2, B7).
import { seatName, type ClaimSet } from '../../../protocols/api/claim-set.js';
import type { Names } from '../../../protocols/api/names.js';
import type { Claim } from '../../../protocols/api/resources.js';
import { instantOf } from '../../../protocols/api/time.js';
import { isTerminating } from '../../../protocols/kubernetes/object.js';
import { brakeMarkOf } from '../brake.js';
import { failureOf } from '../claim/failed.js';
import { stateOfClaim } from '../claim/state.js';
import { indexesIn } from './indexes.js';
import { seatIndexOf, setReferenceOf } from './ownership.js';

export interface Seat {
  readonly index: number;
  readonly name: string;
  readonly state: 'ready' | 'waiting' | 'failed' | 'ended';
  readonly reason: string;
  readonly message: string;
  /** The set's own claim, unless that is being deleted. */
  readonly claim?: Claim;
  /** No claim has its name. */
  readonly isVacant?: boolean;
  readonly isBound?: boolean;
  /** Waiting will not mend it. */
  readonly isFinal?: boolean;
  /** A new claim from the same template may do better. */
  readonly isReplaceable?: boolean;
}

export const startOf = ({ spec, status, metadata }: ClaimSet): number =>
  instantOf(status?.start ?? spec.start) ?? Date.parse(metadata.creationTimestamp);

export const hasStarted = (set: ClaimSet, now: number): boolean =>
  now >= startOf(set) || (!set.spec.start && !set.status?.start);

export const hasEnded = ({ spec }: ClaimSet, now: number): boolean => now >= (instantOf(spec.end) ?? Infinity);

export function seatsOf(names: Names, set: ClaimSet, find: (name: string) => Claim | undefined, now: number): Seat[] {
  const spent = hasStarted(set, now) ? indexesIn(set.status?.made) : new Set();
  const isOver = hasEnded(set, now);
  return Array.from({ length: set.spec.count }, (_, index): Seat => {
    const name = seatName(set.metadata.name, index);
    const claim = find(name);
    const isLive = claim !== undefined && !isTerminating(claim);
    if (isLive && seatIndexOf(names, set, claim) === index) return { index, name, claim, ...standingOf(names, claim) };
    if (isOver || spent.has(index)) return { index, name, state: 'ended', reason: 'Ended', message: 'It has ended' };
    if (!isLive)
      return { index, name, state: 'waiting', reason: 'NotMade', message: 'It is being made', isVacant: !claim };
    const message = 'A claim that the set does not own has this name. Delete it, or give the set another name';
    return { index, name, state: 'failed', reason: 'NameTaken', message, isFinal: true };
  });
}

function standingOf(names: Names, claim: Claim): Omit<Seat, 'index' | 'name'> {
  const { state, reason, message } = stateOfClaim(names, claim);
  if (state === 'detached') return { state: 'ended', reason, message };
  const isBound = claim.status?.resourceHandle !== undefined;
  if (state === 'ignored') return { state: 'waiting', reason, message, isBound };
  // What the brake holds, a restore may bring back.
  if (brakeMarkOf(names, claim)) return { state: 'failed', reason, message, isBound };
  const failed = failureOf(claim);
  const isCurrent = (failed?.observedGeneration ?? Infinity) >= (claim.metadata.generation ?? 0);
  const isFinal = failed !== undefined && isCurrent;
  if (claim.status?.healthy === false && isBound) {
    const why = reason === 'Unhealthy' ? message : 'A healthCheck fails';
    return { state: 'failed', reason: 'Unhealthy', message: why, isBound, isFinal, isReplaceable: true };
  }
  if (!isFinal && state !== 'failing')
    return { state: state === 'ready' ? 'ready' : 'waiting', reason, message, isBound };
  const isReplaceable = isFinal && isBound && !isTenantsFault(reason);
  return { state: 'failed', reason, message, isBound, isFinal, isReplaceable };
}

/** A mistake in an edit of a bound seat leaves its environment as good as it was. */
const isTenantsFault = (reason: string): boolean =>
  /^Invalid(Spec|Parameters|Template)$|^TooLarge$|^Approval/.test(reason);

/** All that a set reads of a claim. Every replica keeps one for each seat, and a tenant chooses how large a claim is. */
export function seatOutline(names: Names, claim: Claim): Claim {
  const { apiVersion, kind, metadata, spec, status } = claim;
  const { name, namespace, uid, resourceVersion, generation, creationTimestamp, deletionTimestamp } = metadata;
  const { claimSet, ignore, seatTemplate, brake } = names.keys;
  const pick = (map: Record<string, string> = {}, ...keys: string[]): Record<string, string> =>
    Object.fromEntries(keys.flatMap((key) => (map[key] === undefined ? [] : [[key, map[key].slice(0, 100)]])));
  const owner = setReferenceOf(names, claim);
  const { conditions, resourceHandle, healthy, ready, approval, resources } = status ?? {};
  return {
    apiVersion,
    kind,
    metadata: {
      ...{ name, namespace, uid, resourceVersion, generation, creationTimestamp, deletionTimestamp },
      labels: pick(metadata.labels, claimSet, ignore),
      annotations: pick(metadata.annotations, seatTemplate, brake),
      finalizers: metadata.finalizers?.filter((one) => one === names.finalizer),
      ownerReferences: owner && [{ ...owner, name: owner.name.slice(0, 100), uid: owner.uid.slice(0, 100) }],
    },
    spec: { lifespan: spec?.lifespan },
    status: status && {
      ...{ conditions, resourceHandle, healthy, ready, approval },
      resources: resources?.map(({ provider }) => ({ provider })),
    },
  };
}
