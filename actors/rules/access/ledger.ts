// The ledger behind `maxClaims` (C48): one Lease for each namespace, with a reservation for each claim that counts.
//
// A claim reserves by a write that the Lease's version guards, and records the version of itself that will guard its
// commit. So a reservation is in force exactly while that commit can still succeed, and for as long as the claim is
// bound. Nobody has to give one back: whoever reserves next drops those that a live read shows to be void.
import type { Names } from '../../../protocols/api/names.js';
import type { Claim, Handle } from '../../../protocols/api/resources.js';
import { conditionOf } from '../../../protocols/kubernetes/conditions.js';
import type { KubernetesObject, ObjectReference } from '../../../protocols/kubernetes/object.js';
import { poolsNamedBy } from '../claim/pools.js';
import { arePair, wasRestored } from '../handle/pairing.js';
import { isPoolSubject, poolSubject, subjectsOf, type ClaimLimit } from './terms.js';

export interface Reservation {
  readonly uid: string;
  readonly version: string;
  readonly subjects: readonly string[];
}

/** By the name of the claim. */
export type Ledger = Map<string, Reservation>;

/** What each claim counts against, by its name. */
export type Holders = Map<string, Set<string>>;

export function ledgerReference({ domain, namespace }: Names, tenant: string): Required<ObjectReference> {
  return { apiVersion: 'coordination.k8s.io/v1', kind: 'Lease', name: `${tenant}.claims.${domain}`, namespace };
}

/** A ledger that is missing or garbled is empty. Bound handles count without it. */
export function ledgerOf({ keys }: Names, lease: KubernetesObject | undefined): Ledger {
  try {
    const stored = JSON.parse(lease?.metadata.annotations?.[keys.reservations] ?? '{}') as Record<string, Reservation>;
    return new Map(Object.entries(stored).filter(([, { subjects }]) => Array.isArray(subjects)));
  } catch {
    return new Map();
  }
}

export function annotationsOf({ keys }: Names, ledger: Ledger): Record<string, string> {
  return { [keys.reservations]: JSON.stringify(Object.fromEntries(ledger)) };
}

/** "No" is final only if the claim was read live, and later than the ledger. */
export function isInForce(names: Names, { uid, version }: Reservation, claim: Claim | undefined): claim is Claim {
  if (!claim || claim.status?.resourceHandle?.detached) return false;
  const isBound = claim.status?.resourceHandle !== undefined;
  if (claim.metadata.uid === uid) return isBound || claim.metadata.resourceVersion === version;
  // A restore gives a claim a new uid, and may bring it back without its status and ahead of its handle.
  const reason = conditionOf(claim.status?.conditions, 'Bound')?.reason;
  return wasRestored(names, claim) && (isBound || !reason || reason === 'WaitingForRestore' || reason === 'Held');
}

/** Without a pool that the claim tried, and in the end had no handle from. Those that it names count for a cold build. */
export function subjectsInForce(names: Names, { subjects }: Reservation, claim: Claim, handle?: Handle): string[] {
  if (!handle || !arePair(claim, handle)) return [...subjects];
  const named = handle.spec.resourcePool ? [] : poolsNamedBy(names, claim);
  const pools = [...subjectsOf(handle), ...named.map(poolSubject)];
  return subjects.filter((subject) => !isPoolSubject(subject) || pools.includes(subject));
}

export function addHolder(holders: Holders, claim: string, subjects: readonly string[]): void {
  holders.set(claim, new Set([...(holders.get(claim) ?? []), ...subjects]));
}

export function roomUnder({ subject, maxClaims }: ClaimLimit, holders: Holders): number {
  return maxClaims - [...holders.values()].filter((subjects) => subjects.has(subject)).length;
}

/** The first limit that leaves that claim no room, and the claims that are in its way. */
export function fullLimit(
  limits: readonly ClaimLimit[],
  holders: Holders,
  claim: string,
): { limit: ClaimLimit; others: string[] } | undefined {
  return limits
    .map((limit) => ({
      limit,
      others: [...holders].flatMap(([name, subjects]) => (name !== claim && subjects.has(limit.subject) ? name : [])),
    }))
    .find(({ limit, others }) => others.length >= limit.maxClaims);
}

/** It keeps what the claim has reserved already, since another replica may be about to commit on the strength of it. */
export function reservationFor(
  { metadata: { uid, resourceVersion: version }, status }: Claim,
  limits: readonly ClaimLimit[],
  earlier: Reservation | undefined,
): Reservation {
  const kept = earlier && (status?.resourceHandle || earlier.version === version) ? earlier.subjects : [];
  return { uid, version, subjects: [...new Set([...kept, ...limits.map(({ subject }) => subject)])] };
}
