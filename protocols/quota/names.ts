// The names that quota pools share with Capsule, and the annotations that are poolkeeper's own.
import type { Kind } from '../kubernetes/object.js';

export const GROUP = 'capsule.clastix.io';

export const QUOTA_POOL: Kind = { apiVersion: `${GROUP}/v1beta2`, kind: 'ResourcePool' };
export const QUOTA_CLAIM: Kind = { apiVersion: `${GROUP}/v1beta2`, kind: 'ResourcePoolClaim' };
export const RESOURCE_QUOTA: Kind = { apiVersion: 'v1', kind: 'ResourceQuota' };
export const NAMESPACE: Kind = { apiVersion: 'v1', kind: 'Namespace' };

export const FINALIZER = 'controller.projectcapsule.dev/finalize';
export const POOL_LABEL = 'projectcapsule.dev/pool';
export const MANAGED_BY_LABEL = 'projectcapsule.dev/managed-by';
export const RELEASE_ANNOTATION = 'projectcapsule.dev/release';
export const REPORTING_CONTROLLER = 'pools-ctrl';

/** Holds a version of the pool. Writing it makes the guarded writes that another replica has prepared fail. */
export const FENCE_ANNOTATION = 'poolkeeper/fence';
/** On a released claim: a fingerprint of its pool's namespaces, whose change ends the release (Q36). */
export const RELEASED_ANNOTATION = 'poolkeeper/released-from';
/** The pool that was chosen for a claim whose `spec.pool` has to stay blank, as its manifest has it (Q62). */
export const CHOSEN_POOL_ANNOTATION = 'poolkeeper/chosen-pool';

const QUOTA_PREFIX = 'capsule-pool-';

export function quotaNameOf(pool: string): string {
  return QUOTA_PREFIX + pool;
}

/** The pool that a ResourceQuota of that name would belong to. */
export function poolNameOf(quota: string): string | undefined {
  return quota.startsWith(QUOTA_PREFIX) ? quota.slice(QUOTA_PREFIX.length) : undefined;
}

/** Whether a reference is to a quota pool, in any version. Poolboy has a kind of the same name. */
export function isPoolKind({ apiVersion, kind }: Kind): boolean {
  return kind === QUOTA_POOL.kind && apiVersion.startsWith(`${GROUP}/`);
}

/** A DNS subdomain, as the name of any custom resource is. */
export function isObjectName(name: string): boolean {
  return name.length <= 253 && name.split('.').every((part) => /^[a-z0-9]([-a-z0-9]*[a-z0-9])?$/.test(part));
}

/** Why the status schemas would refuse the name of an existing pool or claim, if they would (Q55). */
export function nameProblem(name: string): string | undefined {
  if (name.includes('.')) return 'metadata.name must not contain a dot';
  return name.length > 63 ? 'metadata.name must not be longer than 63 characters' : undefined;
}

const COUNTS =
  /^(pods|services(\.(nodeports|loadbalancers))?|resourcequotas|replicationcontrollers|secrets|configmaps|persistentvolumeclaims)$/;
const MEASURES = /^(((requests|limits)\.)?(cpu|memory|ephemeral-storage)|requests\.storage|(requests\.)?hugepages-.*)$/;

/** Whether a ResourceQuota can name the resource: without a domain, only those that Kubernetes knows. */
export function isQuotaResource(name: string): boolean {
  return name.includes('/') || COUNTS.test(name) || MEASURES.test(name);
}

/** Whether a ResourceQuota takes only whole amounts of it: counts of objects, and extended resources. */
export function isCounted(name: string): boolean {
  return COUNTS.test(name) || (name.includes('/') && !name.includes('kubernetes.io/') && !name.startsWith('requests.'));
}
