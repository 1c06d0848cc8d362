// Which claims are a set's seats (B1). A tenant can write any owner reference, so one counts only with the set's uid.
import { MAX_SEATS, type ClaimSet } from '../../../protocols/api/claim-set.js';
import type { Names } from '../../../protocols/api/names.js';
import type { Claim } from '../../../protocols/api/resources.js';
import { apiGroupOf, isTerminating, type OwnerReference } from '../../../protocols/kubernetes/object.js';

/** The set that the claim says it belongs to. */
export function setReferenceOf({ kinds, domain }: Names, { metadata }: Claim): OwnerReference | undefined {
  return metadata.ownerReferences?.find(
    ({ apiVersion, kind, controller }) =>
      controller && kind === kinds.claimSet.kind && apiGroupOf(apiVersion) === domain,
  );
}

/** Undefined unless the claim is one of that set's seats. */
export function seatIndexOf(names: Names, { metadata: { name, uid } }: ClaimSet, claim: Claim): number | undefined {
  const [, prefix, digits] = /^(.*)-(0|[1-9]\d*)$/.exec(claim.metadata.name) ?? [];
  const isOwned = setReferenceOf(names, claim)?.uid === uid;
  return isOwned && prefix === name && Number(digits) < MAX_SEATS ? Number(digits) : undefined;
}

/** A set that is not looked after takes no seats. */
export const isActive = (names: Names, set: ClaimSet): boolean => !isTerminating(set) && !names.isIgnored(set);
