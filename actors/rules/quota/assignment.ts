// Which pool a claim belongs to (Q10 to Q16) and when it leaves (Q32 to Q36), one write at a time.
import { createHash } from 'node:crypto';
import { equal, own } from '../../../protocols/json/value.js';
import { conditionOf } from '../../../protocols/kubernetes/conditions.js';
import { withMetadata } from '../../../protocols/kubernetes/metadata.js';
import { isTerminating, type OwnerReference } from '../../../protocols/kubernetes/object.js';
import { covers, readAmounts } from '../../../protocols/quota/amounts.js';
import {
  CHOSEN_POOL_ANNOTATION,
  GROUP,
  isPoolKind,
  QUOTA_POOL,
  RELEASE_ANNOTATION,
  RELEASED_ANNOTATION,
} from '../../../protocols/quota/names.js';
import type { QuotaClaim, QuotaClaimStatus, QuotaPool } from '../../../protocols/quota/resources.js';
import {
  asksForRelease,
  claimProblem,
  isAwaitedBy,
  isInUse,
  isObserved,
  poolOwnersOf,
  requestedPool,
} from './claim.js';
import { readiness, says, stamped, verdict, withVerdicts } from './conditions.js';
import { selectionOf, type NamespaceFacts } from './selection.js';

export interface Pools {
  get(name: string): QuotaPool | undefined;
  all(): QuotaPool[];
}

export type Step = (
  | { readonly do: 'write'; readonly claim: QuotaClaim }
  | { readonly do: 'write-status'; readonly status: QuotaClaimStatus }
) & {
  /** What was read of the pools before this step no longer counts after it. */
  readonly isFence?: boolean;
};

/**
 * The next write, or undefined when the claim is as it should be. Spec and metadata go before status, so that a
 * status is never ahead of what it reports. Only a release starts with status, as its annotation is the request.
 * With `keepsSpec`, the choice of a pool goes in an annotation (Q62).
 */
export function nextStep(stored: QuotaClaim, pools: Pools, now: number, keepsSpec: boolean): Step | undefined {
  if (asksForRelease(stored) && isInUse(stored)) return { do: 'write-status', status: disassociated(stored.status) };

  const wanted = stayingOut(stored, pools) ?? assigned(stored, pools, now, keepsSpec);
  const claim = asksForRelease(stored) ? annotated(wanted, RELEASE_ANNOTATION, undefined) : wanted;
  const pool = claim.status?.pool;
  if (pool && !isAwaitedBy(stored, pool) && !poolOwnersOf(stored).some(({ uid }) => uid === pool.uid))
    return fence(stored, claim, pool.name);
  if (!equal(claim.metadata, stored.metadata) || !equal(claim.spec, stored.spec)) return { do: 'write', claim };
  return equal(claim.status, stored.status) ? undefined : { do: 'write-status', status: claim.status! };
}

/**
 * An owner reference that arrived after its pool had gone would have the claim collected. So it is added only to a
 * version that the pool waits for: one that asks for the pool, and has no answer yet.
 */
function fence(stored: QuotaClaim, next: QuotaClaim, pool: string): Step {
  return requestedPool(stored) === pool
    ? { do: 'write-status', status: { ...stored.status, observedGeneration: undefined }, isFence: true }
    : { do: 'write', claim: ownedBy(next, []), isFence: true };
}

/** The first by name that has room, or else the first that offers every resource (Q10). */
export function choosePool(claim: QuotaClaim, pools: readonly QuotaPool[]): string | undefined {
  const eligible = pools
    .filter((pool) => serves(pool, claim) && missingResource(pool, claim) === undefined)
    .sort((a, b) => (a.metadata.name < b.metadata.name ? -1 : 1));
  const amounts = readAmounts(claim.spec.claim);
  const roomy = eligible.find((pool) => covers(readAmounts(pool.status?.allocation?.available), amounts));
  return (roomy ?? eligible[0])?.metadata.name;
}

/** Whether the claim is not in that pool yet, and assignment is about to put it there, or might if it is to choose. */
export function isJoining(claim: QuotaClaim, pool: QuotaPool): boolean {
  const { name, uid } = pool.metadata;
  if (claim.status?.pool?.uid === uid || (wantedPool(claim) || name) !== name || claimProblem(claim)) return false;
  const named = { ...claim, spec: { ...claim.spec, pool: name } };
  return refusal(named, pool) === undefined && !stayingOut(named, { get: () => pool, all: () => [pool] });
}

/**
 * Whether only a pool's status, which is about to follow its spec, keeps the claim out. A claim that is applied
 * together with its pool or its namespace then waits, where it would otherwise be refused for a moment (Q15).
 */
export function isEarly(claim: QuotaClaim, pools: Pools, namespace: NamespaceFacts | undefined): boolean {
  if (claim.status?.pool || isReleased(claim)) return false;
  const name = wantedPool(claim);
  const choice = name ? [pools.get(name) ?? []].flat() : pools.all();
  const willTake = (pool: QuotaPool): boolean =>
    conditionOf(pool.status?.conditions, 'Ready')?.status !== 'False' &&
    selectionOf(pool).selects(namespace) &&
    isJoining(claim, serving(pool, [claim.metadata.namespace]));
  return !choice.some((pool) => isJoining(claim, pool)) && choice.some(willTake);
}

/** The pool as claims will see it once its status shows its budget and those namespaces. */
export function serving(pool: QuotaPool, namespaces: Iterable<string>): QuotaPool {
  return { ...pool, status: { namespaces: [...namespaces].sort(), allocation: { hard: pool.spec.quota.hard } } };
}

function wantedPool(claim: QuotaClaim): string {
  return claim.spec.pool || claim.status?.pool?.name || requestedPool(claim);
}

/** Why the pool that the claim names cannot take it (Q11). */
function refusal(claim: QuotaClaim, pool: QuotaPool | undefined): string | undefined {
  const name = wantedPool(claim);
  if (!name) return 'no pool reference was defined';
  if (!pool) return `${QUOTA_POOL.kind}.${GROUP} "${name}" not found`;
  if (!serves(pool, claim)) return 'resourcepool not available';
  const missing = missingResource(pool, claim);
  if (missing !== undefined) return `resource ${missing} is not available in pool ${name}`;
  const current = claim.status?.pool;
  if (current && isInUse(claim) && (current.name !== name || current.uid !== pool.metadata.uid)) {
    return `can not change pool while claim is in use for pool ${current.name}`;
  }
  return undefined;
}

/** The claim after assignment, whether that succeeds or fails. */
function assigned(stored: QuotaClaim, pools: Pools, now: number, keepsSpec: boolean): QuotaClaim {
  const flaw = claimProblem(stored);
  const name = wantedPool(stored) || (flaw ? undefined : choosePool(stored, pools.all()));
  const former = stored.status?.pool && poolOf(stored.status.pool, pools);
  const isEvicted = stored.status?.pool !== undefined && !(former && serves(former, stored));
  // The mark outlasts the write that ends a release, or a crash before that write would renew the release.
  const unmarked = isReleased(stored) ? stored : annotated(stored, RELEASED_ANNOTATION, undefined);
  const staysBlank = keepsSpec && !stored.spec.pool;
  const claim: QuotaClaim = {
    ...annotated(unmarked, CHOSEN_POOL_ANNOTATION, staysBlank ? name : undefined),
    spec: staysBlank ? stored.spec : { ...stored.spec, pool: name ?? stored.spec.pool },
    status: isEvicted ? disassociated(stored.status) : stored.status,
  };

  const pool = name ? pools.get(name) : undefined;
  const problem = flaw ?? refusal(claim, pool);
  if (pool && problem === undefined) {
    const reference = { name: pool.metadata.name, uid: pool.metadata.uid };
    const status = claim.status?.pool?.uid === reference.uid ? claim.status : disassociated(claim.status);
    return reporting(ownedBy({ ...claim, status: { ...status, pool: reference } }, [reference]), undefined, now);
  }
  const owners = claim.status?.pool ? [claim.status.pool] : lastingOwners(stored, pools);
  return reporting(ownedBy(claim, owners), problem, now);
}

/** A claim outside any pool keeps an owner only to be collected with it, under `deleteBoundResources` (Q33, Q34). */
function lastingOwners(stored: QuotaClaim, pools: Pools): OwnerReference[] {
  const { uid, namespace } = stored.metadata;
  return poolOwnersOf(stored).filter((owner) => {
    const pool = poolOf(owner, pools);
    const collects = pool?.spec.config?.deleteBoundResources === true;
    if (stored.status?.pool) return collects && own(pool.status?.claims, namespace)?.some((entry) => entry.uid === uid);
    // A pool that has gone can no longer say that it collects, so its reference is left to the garbage collector.
    return (collects || !pool) && conditionOf(stored.status?.conditions, 'Ready')?.status === 'False';
  });
}

/** A released claim as it should be, for as long as its release lasts (Q36). */
function stayingOut(claim: QuotaClaim, pools: Pools): QuotaClaim | undefined {
  const pool = isReleased(claim) ? pools.get(requestedPool(claim)) : undefined;
  if (!pool || !serves(pool, claim)) return undefined;
  const facts = JSON.stringify([pool.metadata.uid, pool.status?.namespaces]);
  const fingerprint = createHash('sha256').update(facts).digest('hex').slice(0, 16);
  if ((own(claim.metadata.annotations, RELEASED_ANNOTATION) ?? fingerprint) !== fingerprint) return undefined;
  return annotated(ownedBy(claim, []), RELEASED_ANNOTATION, fingerprint);
}

function isReleased(claim: QuotaClaim): boolean {
  return !claim.status?.pool && isObserved(claim) && conditionOf(claim.status?.conditions, 'Ready')?.status === 'True';
}

function serves(pool: QuotaPool, claim: QuotaClaim): boolean {
  return !isTerminating(pool) && (pool.status?.namespaces ?? []).includes(claim.metadata.namespace);
}

function missingResource(pool: QuotaPool, claim: QuotaClaim): string | undefined {
  const resources = Object.keys(claim.spec.claim ?? {}).sort();
  return resources.find((resource) => own(pool.status?.allocation?.hard, resource) === undefined);
}

function poolOf({ name, uid }: { name: string; uid: string }, pools: Pools): QuotaPool | undefined {
  const pool = pools.get(name);
  return pool?.metadata.uid === uid ? pool : undefined;
}

function disassociated(status: QuotaClaimStatus | undefined): QuotaClaimStatus {
  const conditions = (status?.conditions ?? []).filter(
    ({ type }) => !['Bound', 'Exhausted', 'Oversized'].includes(type),
  );
  return { ...status, pool: undefined, conditions };
}

/** Records the outcome as `Ready`, and as `Assigned` for readers of the older form (Q14, Q59). */
function reporting(claim: QuotaClaim, problem: string | undefined, now: number): QuotaClaim {
  const ready = readiness(problem);
  const mirror = verdict('Assigned', problem === undefined, ready.reason, problem ?? '');
  const { status } = claim;
  return {
    ...claim,
    status: {
      ...status,
      observedGeneration: claim.metadata.generation,
      conditions: withVerdicts(status?.conditions, [ready], now),
      condition: says(status?.condition, mirror) ? status?.condition : stamped(mirror, now),
    },
  };
}

/** Makes these the only pools among the claim's owners (Q12). */
function ownedBy(claim: QuotaClaim, pools: readonly { name: string; uid: string }[]): QuotaClaim {
  const wanted = pools.map(({ name, uid }) => ({ ...QUOTA_POOL, name, uid }));
  if (equal(poolOwnersOf(claim), wanted)) return claim;
  const owners = [...(claim.metadata.ownerReferences ?? []).filter((owner) => !isPoolKind(owner)), ...wanted];
  return { ...claim, metadata: { ...claim.metadata, ownerReferences: owners.length > 0 ? owners : undefined } };
}

function annotated(claim: QuotaClaim, key: string, value: string | undefined): QuotaClaim {
  return own(claim.metadata.annotations, key) === value
    ? claim
    : withMetadata(claim, { annotations: { [key]: value } });
}

/** What assignment depends on. The ledger is not part of it, or every grant would wake every claim. */
export function offerOf({ metadata, spec, status }: QuotaPool): unknown {
  const resources = Object.keys(status?.allocation?.hard ?? {}).sort();
  return [metadata.deletionTimestamp, spec.config?.deleteBoundResources, status?.namespaces, resources];
}
