// Manifests and readers that the quota specs, the benchmark and the simulation share.
import { fileURLToPath } from 'node:url';
import { QUOTA_CLAIM, QUOTA_POOL, RESOURCE_QUOTA } from '../../../protocols/quota/names.js';
import type { QuotaPool, ResourceList } from '../../../protocols/quota/resources.js';
import { readManifests } from '../control-plane/cluster.js';

export const inProject = (path: string) => fileURLToPath(new URL(`../../../${path}`, import.meta.url));

export const QUOTA_CRDS = readManifests(inProject('deploy/quota/crds'));

export const STANDARD = { 'limits.cpu': '2', 'requests.cpu': '2', 'limits.memory': '2Gi', 'requests.memory': '2Gi' };

/** Q56, and nothing more. */
export const OPERATOR_RIGHTS = [
  { apiGroups: [''], resources: ['namespaces'], verbs: ['get', 'list', 'watch'] },
  {
    apiGroups: ['capsule.clastix.io'],
    resources: ['resourcepools', 'resourcepoolclaims', 'resourcepools/status', 'resourcepoolclaims/status'],
    verbs: ['get', 'list', 'watch', 'update', 'patch'],
  },
  { apiGroups: ['capsule.clastix.io'], resources: ['resourcepools/finalizers'], verbs: ['update'] },
  { apiGroups: [''], resources: ['resourcequotas'], verbs: ['*'] },
  { apiGroups: ['', 'events.k8s.io'], resources: ['events'], verbs: ['create', 'patch'] },
];

/** It selects the namespaces labelled `budget: <name>`, unless `spec` says otherwise. */
export function poolManifest(name: string, hard: ResourceList, spec: Partial<QuotaPool['spec']> = {}) {
  const selectors = [{ matchLabels: { budget: name } }];
  return { ...QUOTA_POOL, metadata: { name }, spec: { selectors, quota: { hard }, ...spec } };
}

export function claimManifest(namespace: string, name: string, claim: ResourceList, pool = '') {
  return { ...QUOTA_CLAIM, metadata: { name, namespace }, spec: { pool, claim } };
}

export function namespaceManifest(name: string, budget?: string) {
  return { apiVersion: 'v1', kind: 'Namespace', metadata: { name, labels: budget ? { budget } : undefined } };
}

export const poolRef = (name: string) => ({ ...QUOTA_POOL, name });
export const claimRef = (namespace: string, name: string) => ({ ...QUOTA_CLAIM, namespace, name });
export const namespaceRef = (name: string) => ({ apiVersion: 'v1', kind: 'Namespace', name });
export const quotaRef = (namespace: string, pool: string) => ({
  ...RESOURCE_QUOTA,
  namespace,
  name: `capsule-pool-${pool}`,
});

/** Each condition as `status/reason: message`, by type. */
export function conditionsOf(object: any): Record<string, string> {
  const conditions: any[] = object?.status?.conditions ?? [];
  return Object.fromEntries(conditions.map((it) => [it.type, `${it.status}/${it.reason}: ${it.message}`]));
}

export const READY = 'True/Succeeded: reconciled';
export const GRANTED = {
  Ready: READY,
  Exhausted: 'False/NoExhaustions: resource claimable from pool',
  Bound: 'False/Unused: claim is unused',
};
export const IN_USE = { ...GRANTED, Bound: 'True/InUse: claim is used' };
export const refused = (message: string) => ({ Ready: `False/Failed: ${message}` });
export const waiting = (message: string, reason = 'PoolExhausted') => ({
  Ready: READY,
  Exhausted: `True/${reason}: ${message}`,
  Bound: 'False/Failed: claim causes exhaustions',
});
export const oversized = (resource: string, requested: string, available: string, budget: string) => ({
  ...waiting(`requested: ${resource}=${requested}, available: ${resource}=${available}`),
  Oversized: `True/NeverFits: claim can never fit the pool's whole budget: requested: ${resource}=${requested}, budget: ${resource}=${budget}`,
});
export const notFound = (pool: string) => refused(`ResourcePool.capsule.clastix.io "${pool}" not found`);
