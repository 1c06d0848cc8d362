// What every replica knows of every claim and handle, whoever owns it.
import type { Names } from '../../protocols/api/names.js';
import type { Claim, Handle } from '../../protocols/api/resources.js';
import { conditionOf } from '../../protocols/kubernetes/conditions.js';
import { isTerminating, keyOf } from '../../protocols/kubernetes/object.js';
import { claimShardKey, handleShardKey } from '../../protocols/messages/shard-keys.js';
import type { Cached } from '../kernel/cached.js';
import { awaitsRestore, brakeMarkOf, type BrakeMark } from '../rules/brake.js';
import { WAITING_FOR_POOL } from '../rules/claim/capped.js';
import { isDeclared } from '../rules/claim/declared.js';
import { recordedReferences, refusedIndexes } from '../rules/handle/references.js';
import { membershipOf, type Membership } from '../rules/pool/member.js';
import { holdingKey } from '../rules/queue/positions.js';
import { namespaceOf, ticketOf, type StoredTicket } from '../rules/queue/ticket.js';
import { revisionsUsedBy } from '../rules/rollout/pins.js';
import { referenceKey } from './reference-keys.js';

export interface ClaimDigest {
  readonly shardKey: string;
  /** Neither bound nor terminating. */
  readonly wantsHandle: boolean;
  /** It has a handle, or has been told to wait for one. */
  readonly hasAsked: boolean;
  /** While it shows that it waits in a queue. */
  readonly ticket?: StoredTicket;
  /** The position that it has recorded. */
  readonly position?: number;
  /** A manifest says what its spec is, so the operator leaves that alone. */
  readonly isDeclared: boolean;
  /** The name of the handle that it has committed to, while it still needs that. */
  readonly handle?: string;
  readonly awaitsRestore: boolean;
  readonly brake?: BrakeMark;
}

export interface HandleDigest {
  readonly shardKey: string;
  readonly isTerminating: boolean;
  /** The key of its claim. */
  readonly claim?: string;
  /** The pool that it came from, for as long as it exists. */
  readonly pool?: string;
  /** Only while it is a member of its pool (PL1). */
  readonly member?: Membership;
  readonly scalingUid?: string;
  readonly brake?: BrakeMark;
  /** Its managed objects, as reference keys. */
  readonly references: readonly string[];
  /** The ControllerRevisions that it needs, if any. */
  readonly revisions?: readonly string[];
}

export function digestClaim(claim: Claim, names: Names): ClaimDigest {
  const { metadata, status } = claim;
  const wantsHandle = !status?.resourceHandle && !isTerminating(claim);
  const reason = conditionOf(status?.conditions, 'Bound')?.reason;
  return {
    shardKey: claimShardKey(keyOf(metadata)),
    wantsHandle,
    isDeclared: isDeclared(claim),
    hasAsked: status?.resourceHandle !== undefined || reason === WAITING_FOR_POOL || reason === 'WaitingForHandle',
    handle: isTerminating(claim) || status?.resourceHandle?.detached ? undefined : status?.resourceHandle?.name,
    awaitsRestore: awaitsRestore(names, claim),
    brake: brakeMarkOf(names, claim),
    ticket: ticketOf(names, claim),
    position: status?.queue?.position,
  };
}

export function digestHandle(names: Names, handle: Handle): HandleDigest {
  const refused = refusedIndexes(names, handle);
  const revisions = revisionsUsedBy(names, handle);
  return {
    shardKey: handleShardKey(handle),
    isTerminating: isTerminating(handle),
    claim: handle.spec.resourceClaim && keyOf(handle.spec.resourceClaim),
    pool: handle.spec.resourcePool?.namespace === names.namespace ? handle.spec.resourcePool.name : undefined,
    member: membershipOf(names, handle),
    brake: brakeMarkOf(names, handle),
    revisions: revisions.length > 0 ? revisions : undefined,
    scalingUid: handle.metadata.annotations?.[names.keys.scalingUid],
    references: recordedReferences(names, handle).flatMap((reference, index) =>
      reference && !refused.includes(index) ? referenceKey(reference) : [],
    ),
  };
}

export type CachedHandle = Cached<Handle, HandleDigest>;

/** The namespace and pool whose holdings a handle counts towards (C60). */
export function holderOf(handle: CachedHandle | undefined): string | undefined {
  const { claim, pool, isTerminating } = handle?.digest ?? {};
  return claim === undefined || isTerminating ? undefined : holdingKey(namespaceOf({ claim }), pool);
}
