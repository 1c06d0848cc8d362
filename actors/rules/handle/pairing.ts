// What a handle is to the claim that it names. These rules make recovery the ordinary path.
import type { Names } from '../../../protocols/api/names.js';
import type { Claim, Handle } from '../../../protocols/api/resources.js';
import { instantOf } from '../../../protocols/api/time.js';
import { withMetadata } from '../../../protocols/kubernetes/metadata.js';
import { keyOf } from '../../../protocols/kubernetes/object.js';
import { recordedReferences } from './references.js';

export function namesClaim(handle: Handle, claim: Claim): boolean {
  return handle.spec.resourceClaim !== undefined && keyOf(handle.spec.resourceClaim) === keyOf(claim.metadata);
}

/** They name each other. Uids play no part, since a restore from backup changes them (O20). */
export function arePair(claim: Claim | undefined, handle: Handle): claim is Claim {
  return claim?.status?.resourceHandle?.name === handle.metadata.name && namesClaim(handle, claim);
}

export function recordedClaimUid(names: Names, handle: Handle): string | undefined {
  return handle.metadata.annotations?.[names.keys.claimUid];
}

/** Initialised before it was created, which only a restore can bring about. */
export function wasRestored(names: Names, { metadata }: Claim): boolean {
  return (
    (instantOf(metadata.annotations?.[names.keys.claimInitTimestamp]) ?? Infinity) <
    Date.parse(metadata.creationTimestamp)
  );
}

/** Whether a claim with no handle in its status may take this one again (C21). A namesake's successor may not. */
export function mayResume(names: Names, claim: Claim, handle: Handle): boolean {
  const uid = recordedClaimUid(names, handle);
  const key = names.keys.claimInitTimestamp;
  if (!namesClaim(handle, claim)) return false;
  if (uid === undefined || uid === claim.metadata.uid) return true;
  return wasRestored(names, claim) && handle.metadata.annotations?.[key] === claim.metadata.annotations?.[key];
}

/**
 * A create that a fault held up can leave a second handle for a claim, and after a restore without status that one seems
 * as much its own as the one with its work. So a handle without objects is taken only if no better one turns up.
 */
export function isDoubtfulFor(names: Names, claim: Claim, handle: Handle): boolean {
  const uid = recordedClaimUid(names, handle);
  return uid !== undefined && uid !== claim.metadata.uid && !recordedReferences(names, handle).some(Boolean);
}

/** Records which claim of that name the handle is bound to. */
export function withClaimIdentity(names: Names, handle: Handle, { metadata }: Claim): Handle {
  const { claimUid, claimInitTimestamp } = names.keys;
  const timestamp = metadata.annotations?.[claimInitTimestamp];
  return withMetadata(handle, { annotations: { [claimUid]: metadata.uid, [claimInitTimestamp]: timestamp } });
}

/** The API server gives up a request after a minute, and the watch may take as long again. */
const DELETE_IN_FLIGHT_MS = 120_000;

/**
 * A finalizer does not stop a delete that the API server has already begun, so a new claim can be bound and then vanish
 * with its finalizer on. If its last state says so, this gives the time until which that explains its absence (H15).
 */
export function vanishedUntil(names: Names, { metadata }: Claim): number | undefined {
  if (metadata.deletionTimestamp || !metadata.finalizers?.includes(names.finalizer)) return undefined;
  return Date.parse(metadata.creationTimestamp) + DELETE_IN_FLIGHT_MS;
}

export type Pairing =
  /** The claim has committed to it. */
  | 'paired'
  /** The claim may yet commit to it. */
  | 'awaiting-commit'
  | 'claim-gone'
  /** poolkeeper bound it, and the claim committed to another handle or is a new claim under the old name. */
  | 'loser'
  /** Someone else bound it, and the claim committed to another handle. */
  | 'stray';

/** Whether the claim has committed to the handle, or may yet. */
export function isHeldBy(names: Names, handle: Handle, claim: Claim | undefined): boolean {
  return ['paired', 'awaiting-commit'].includes(pairingOf(names, handle, claim));
}

/** Act on `claim-gone` and `loser` only if the claim was read live. */
export function pairingOf(names: Names, handle: Handle, claim: Claim | undefined): Pairing {
  if (claim === undefined) return 'claim-gone';
  const isCommitted = claim.status?.resourceHandle !== undefined;
  // An ignored claim may be half restored, with its status still to come.
  const mayCommit = names.isIgnored(claim) || mayResume(names, claim, handle);
  if (arePair(claim, handle)) return 'paired';
  if (!isCommitted && mayCommit) return 'awaiting-commit';
  return recordedClaimUid(names, handle) === undefined ? 'stray' : 'loser';
}
