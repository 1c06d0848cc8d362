// What every replica knows of every claim and handle, whoever owns it.
import type { Names } from '../../protocols/api/names.js';
import type { Claim, Handle } from '../../protocols/api/resources.js';
import { instantOf } from '../../protocols/api/time.js';
import { isTerminating, keyOf } from '../../protocols/kubernetes/object.js';
import { recordedReferences, refusedIndexes } from '../handle/references.js';
import { conditionOf } from '../kernel/conditions.js';
import { referenceKey } from '../managed/keys.js';
import { standingOf } from '../provider/standing.js';
import { claimHome, handleHome } from './homes.js';

export interface ClaimDigest {
  readonly home: string;
  /** Neither bound nor terminating. */
  readonly wantsHandle: boolean;
  /** It wants a handle, and has no status yet. */
  readonly isUnanswered: boolean;
  /** It has a handle, or has been told to wait for one. */
  readonly hasAsked: boolean;
  /** The capped pool that is to build it a handle. */
  readonly awaitedPool?: string;
}

/** The reason of a claim's Bound condition that asks a capped pool for a handle. */
export const WAITING_FOR_POOL = 'WaitingForPool';

/** What a pool needs to know of an unbound handle. */
export interface Membership {
  readonly pool: string;
  readonly isIgnored: boolean;
  readonly standing?: boolean;
  readonly ready?: boolean;
  /** As ready as it can be without a claim, whether or not its providers have a readiness check. */
  readonly isUsable: boolean;
  /** When the status of its Ready condition last changed. */
  readonly readinessSince?: number;
  /** It has a build annotation. */
  readonly isStamped: boolean;
  readonly trouble?: { readonly reason: string; readonly message: string };
}

export interface HandleDigest {
  readonly home: string;
  readonly isTerminating: boolean;
  /** The key of its claim. */
  readonly claim?: string;
  /** The pool that it came from, for as long as it exists. */
  readonly pool?: string;
  /** Only while it is a member of its pool (PL1). */
  readonly member?: Membership;
  readonly scalingUid?: string;
  /** Its managed objects, as reference keys. */
  readonly references: readonly string[];
}

export function digestClaim(claim: Claim, names: Names): ClaimDigest {
  const { metadata, status } = claim;
  const wantsHandle = !status?.resourceHandle && !isTerminating(claim);
  const reason = conditionOf(status?.conditions, 'Bound')?.reason;
  const awaitsPool = wantsHandle && reason === WAITING_FOR_POOL && !names.isIgnored(claim);
  return {
    home: claimHome(keyOf(metadata)),
    wantsHandle,
    isUnanswered: wantsHandle && !status && !names.isIgnored(claim),
    hasAsked: status?.resourceHandle !== undefined || reason === WAITING_FOR_POOL || reason === 'WaitingForHandle',
    awaitedPool: awaitsPool ? metadata.annotations?.[names.keys.poolName] : undefined,
  };
}

export function digestHandle(names: Names, handle: Handle): HandleDigest {
  const refused = refusedIndexes(names, handle);
  return {
    home: handleHome(handle),
    isTerminating: isTerminating(handle),
    claim: handle.spec.resourceClaim && keyOf(handle.spec.resourceClaim),
    pool: handle.spec.resourcePool?.namespace === names.namespace ? handle.spec.resourcePool.name : undefined,
    member: membershipOf(names, handle),
    scalingUid: handle.metadata.annotations?.[names.keys.scalingUid],
    references: recordedReferences(handle).flatMap((reference, index) =>
      reference && !refused.includes(index) ? referenceKey(reference) : [],
    ),
  };
}

function membershipOf(names: Names, handle: Handle): Membership | undefined {
  const { resourceClaim, resourcePool } = handle.spec;
  if (resourceClaim || resourcePool?.namespace !== names.namespace || isTerminating(handle)) return undefined;
  const readiness = conditionOf(handle.status?.conditions, 'Ready');
  const trouble = conditionOf(handle.status?.conditions, 'Degraded');
  return {
    pool: resourcePool.name,
    isIgnored: names.isIgnored(handle),
    standing: standingOf(handle),
    ready: handle.status?.ready,
    isUsable: isUsable(handle),
    readinessSince: instantOf(readiness?.lastTransitionTime),
    isStamped: handle.metadata.annotations?.[names.keys.build] !== undefined,
    trouble: trouble && { reason: trouble.reason, message: trouble.message },
  };
}

export function isUsable({ status }: Handle): boolean {
  const readiness = conditionOf(status?.conditions, 'Ready');
  return status?.ready === true || readiness?.status === 'True' || readiness?.reason === 'WaitingForClaim';
}
