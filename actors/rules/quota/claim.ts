// What both kinds of actor read from a claim.
import { own } from '../../../protocols/json/value.js';
import { conditionOf } from '../../../protocols/kubernetes/conditions.js';
import type { OwnerReference } from '../../../protocols/kubernetes/object.js';
import { amountsProblem, fractionProblem } from '../../../protocols/quota/amounts.js';
import {
  CHOSEN_POOL_ANNOTATION,
  isObjectName,
  isPoolKind,
  nameProblem,
  RELEASE_ANNOTATION,
} from '../../../protocols/quota/names.js';
import type { QuotaClaim } from '../../../protocols/quota/resources.js';

const MAX_RESOURCES = 64;
/** A qualified name: a DNS subdomain, a slash and 63 characters. */
const MAX_RESOURCE_NAME = 317;
/** A claim has one such owner. A tenant who adds more does not get a live read for each. */
const MAX_POOL_OWNERS = 4;

/** Why no pool could take this claim, whatever it has to offer (Q55). */
export function claimProblem({ metadata, spec }: QuotaClaim): string | undefined {
  const resources = Object.keys(spec.claim ?? {});
  if (resources.length > MAX_RESOURCES) return `spec.claim must not name more than ${MAX_RESOURCES} resources`;
  if (resources.some(({ length }) => length > MAX_RESOURCE_NAME)) {
    return `a resource name in spec.claim must not be longer than ${MAX_RESOURCE_NAME} characters`;
  }
  return nameProblem(metadata.name) ?? amountsProblem('spec.claim', spec.claim) ?? fractionProblem(spec.claim);
}

/** The single `status.condition` of older releases does not count: there, `Bound` meant allocated (Q59). */
export function isInUse(claim: QuotaClaim): boolean {
  return conditionOf(claim.status?.conditions, 'Bound')?.status === 'True';
}

export function asksForRelease(claim: QuotaClaim): boolean {
  return own(claim.metadata.annotations, RELEASE_ANNOTATION)?.toLowerCase() === 'true';
}

/** Whether assignment has looked at the current spec. */
export function isObserved(claim: QuotaClaim): boolean {
  return claim.status !== undefined && claim.status.observedGeneration === claim.metadata.generation;
}

/** The pool that the claim names, or else the one that was chosen for it. Blank if there is neither. */
export function requestedPool({ metadata, spec }: QuotaClaim): string {
  return spec.pool || (own(metadata.annotations, CHOSEN_POOL_ANNOTATION) ?? '');
}

/** Whether that pool, if it were deleted, would wait for this version of the claim to change (Q38). */
export function isAwaitedBy(claim: QuotaClaim, { name, uid }: { name: string; uid: string }): boolean {
  return claim.status?.pool?.uid === uid || (requestedPool(claim) === name && !isObserved(claim));
}

/** Whether kubectl, Argo CD or Helm compares `spec.pool` with a manifest that may leave it blank (Q62). */
export function hasBlankManifest({ metadata: { annotations } }: QuotaClaim): boolean {
  const applied = own(annotations, 'kubectl.kubernetes.io/last-applied-configuration');
  return applied?.includes('"pool":""') || own(annotations, 'meta.helm.sh/release-name') !== undefined;
}

export function poolOwnersOf(claim: QuotaClaim): OwnerReference[] {
  return (claim.metadata.ownerReferences ?? []).filter(isPoolKind);
}

/** The pools that a claim is assigned to, asks for or is owned by, in that order. Other text is left out. */
export function poolsNamedBy(claim: QuotaClaim): string[] {
  const owners = poolOwnersOf(claim).slice(0, MAX_POOL_OWNERS);
  const names = [claim.status?.pool?.name ?? '', requestedPool(claim), ...owners.map(({ name }) => name)];
  return [...new Set(names)].filter(isObjectName);
}
