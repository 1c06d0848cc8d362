// The ResourceQuota that a pool keeps in a namespace (Q29, Q30).
import { equal, own } from '../../../protocols/json/value.js';
import { ApiError } from '../../../protocols/kubernetes/errors.js';
import type { Draft, OwnerReference } from '../../../protocols/kubernetes/object.js';
import { readAmounts, sameAmounts, sumAmounts, writeAmounts, type Amounts } from '../../../protocols/quota/amounts.js';
import {
  FENCE_ANNOTATION,
  isPoolKind,
  isQuotaResource,
  MANAGED_BY_LABEL,
  POOL_LABEL,
  QUOTA_POOL,
  quotaNameOf,
  RESOURCE_QUOTA,
} from '../../../protocols/quota/names.js';
import { roundUpToMilli, subtract } from '../../../protocols/quota/quantity.js';
import type { QuotaPool, ResourceQuota } from '../../../protocols/quota/resources.js';
import { sumsByNamespace, type Ledger } from './ledger.js';
import { withZeroDefaults } from './pool.js';

export type QuotaDraft = Draft<ResourceQuota> & { metadata: { name: string; namespace: string } };

/** What a namespace may use, given the sum of its ledger entries. */
export function limitsOf(pool: QuotaPool, claimed: Amounts | undefined): Amounts {
  const granted = new Map([...(claimed ?? [])].filter(([, { nanos }]) => nanos > 0n));
  // A zero for a name that Kubernetes does not know would limit nothing, and have the whole quota refused.
  const defaults = [...readAmounts(withZeroDefaults(pool).spec.defaults)].filter(
    ([resource, { nanos }]) => nanos > 0n || isQuotaResource(resource),
  );
  const exact = sumAmounts([granted, new Map(defaults)]);
  return new Map([...exact].map(([resource, quantity]) => [resource, roundUpToMilli(quantity)]));
}

/** The limits, less whatever the quota does not grant already. */
export function neverAbove(quota: ResourceQuota, limits: Amounts): Amounts {
  const current = [...readAmounts(quota.spec?.hard)].flatMap(([resource, now]) => {
    const limit = limits.get(resource);
    return limit ? [[resource, limit.nanos < now.nanos ? limit : now] as const] : [];
  });
  return new Map(current);
}

/** No precondition can stop a late create, so a new quota holds the defaults alone and grows by a guarded write. */
export function newQuota(pool: QuotaPool, namespace: string): QuotaDraft {
  const blank = { ...RESOURCE_QUOTA, metadata: { name: quotaNameOf(pool.metadata.name), namespace } };
  return managed<QuotaDraft>(blank, pool, limitsOf(pool, undefined));
}

/** The quota with everything that the pool decides. Amounts that are right keep the spelling that they have. */
export function managed<T extends Draft<ResourceQuota>>(quota: T, pool: QuotaPool, limits: Amounts): T {
  const { name, uid } = pool.metadata;
  const { scopes, scopeSelector } = pool.spec.quota;
  const { metadata, spec } = quota;
  const owner = { ...QUOTA_POOL, name, uid, controller: true, blockOwnerDeletion: true };
  const owners = metadata.ownerReferences ?? [];
  const isRight = Object.keys(spec?.hard ?? {}).length === limits.size && sameAmounts(readAmounts(spec?.hard), limits);
  // The API server leaves out empty lists.
  const expressions = scopeSelector?.matchExpressions?.map((it) =>
    it.values?.length ? it : { ...it, values: undefined },
  );
  return {
    ...quota,
    metadata: {
      ...metadata,
      labels: { ...metadata.labels, [POOL_LABEL]: name, [MANAGED_BY_LABEL]: 'controller' },
      ownerReferences: owners.some((it) => equal(it, owner))
        ? owners
        : [...owners.filter((it) => !namesPool(it, pool)), owner],
    },
    spec: {
      hard: isRight ? spec?.hard : writeAmounts(limits),
      scopes: scopes?.length ? scopes : undefined,
      scopeSelector: scopeSelector && { matchExpressions: expressions?.length ? expressions : undefined },
    },
  };
}

/** An earlier pool of the same name is not another controller: its quota is adopted. */
export function otherControllerOf(quota: ResourceQuota, pool: QuotaPool): OwnerReference | undefined {
  return quota.metadata.ownerReferences?.find((owner) => owner.controller && !namesPool(owner, pool));
}

export function controlProblem(quota: ResourceQuota, pool: QuotaPool): string | undefined {
  const other = otherControllerOf(quota, pool);
  return other && `it is already controlled by ${other.kind} ${other.name}`;
}

/** By namespace, how far workloads exceed what the pool allows them of its budget's resources (Q61). */
export function overuseOf(pool: QuotaPool, ledger: Ledger, quotas: Iterable<ResourceQuota>): Map<string, Amounts> {
  const sums = sumsByNamespace(ledger);
  const overuse = new Map<string, Amounts>();
  for (const { metadata, status } of quotas) {
    const limits = limitsOf(pool, sums.get(metadata.namespace!));
    const excess = [...readAmounts(status?.used)]
      .filter(([resource]) => limits.has(resource) && own(pool.spec.quota.hard, resource) !== undefined)
      .map(([resource, used]) => [resource, subtract(used, limits.get(resource)!)] as const)
      .filter(([, { nanos }]) => nanos > 0n);
    if (excess.length > 0) overuse.set(metadata.namespace!, new Map(excess.sort(byKey)));
  }
  return new Map([...overuse].sort(byKey));
}

const byKey = ([a]: readonly [string, unknown], [b]: readonly [string, unknown]): number => (a < b ? -1 : 1);

/** Whether the pool made or adopted the quota, and so may delete it. */
export function belongsTo(quota: ResourceQuota, pool: QuotaPool): boolean {
  const { ownerReferences = [], labels } = quota.metadata;
  const isMarked = ownerReferences.some((it) => namesPool(it, pool)) || own(labels, POOL_LABEL) === pool.metadata.name;
  return isMarked && !otherControllerOf(quota, pool);
}

/** Whether the quota was lowered for a change to this very version of the pool, which may yet be stored. */
export function isFenced(quota: ResourceQuota, pool: QuotaPool): boolean {
  return own(quota.metadata.annotations, FENCE_ANNOTATION) === pool.metadata.resourceVersion;
}

export function fenced<T extends Draft<ResourceQuota>>(quota: T, pool: QuotaPool): T {
  const annotations = { ...quota.metadata.annotations, [FENCE_ANNOTATION]: pool.metadata.resourceVersion };
  return { ...quota, metadata: { ...quota.metadata, annotations } };
}

function namesPool(owner: OwnerReference, pool: QuotaPool): boolean {
  return isPoolKind(owner) && owner.name === pool.metadata.name;
}

/** Scopes are immutable, so new ones take a new quota. If the server has any other objection, the old one stays. */
export function refusesOnlyNewScopes(error: unknown): boolean {
  const causes = (error instanceof ApiError && error.details.causes) || [];
  return causes.length > 0 && causes.every((it) => it.field === 'spec.scopes' && it.message?.includes('immutable'));
}
