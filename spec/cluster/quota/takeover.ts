// A pool as Capsule leaves it, written with no operator running.
import { expect } from 'vitest';
import { eventually } from '../../support/control-plane/index.js';
import { conditionsOf, GRANTED, quotaRef, READY, waiting } from '../../support/quota/objects.js';
import type { Site } from './site.js';

const lastTransitionTime = '2025-01-01T00:00:00Z';
const condition = (type: string, status: string, reason: string, message: string, observedGeneration?: number) => ({
  type,
  status,
  reason,
  message,
  observedGeneration,
  lastTransitionTime,
});
const SHORT = 'requested: requests.cpu=3, available: requests.cpu=1500m';

/** Arranges the objects, and returns the check to run once an operator has started. */
export async function leftByCapsule(site: Site, form: '0.12' | '0.14') {
  const { api } = site;
  const isOld = form === '0.12';
  const setStatus = (reference: any, status: any) => api.patch(reference, { status }, { subresource: 'status' });
  const namespace = await site.namespace();
  const { uid } = (await site.createPool({ 'requests.cpu': '4' }, { defaults: { pods: '5' } })).metadata;
  const owner = { ...site.pool, uid };
  // The waiting claim is the older one and would fit an empty pool, so a ledger that was rebuilt would differ.
  const older = await site.claim(namespace, { 'requests.cpu': '3' }, site.name);
  const holder = await site.claim(namespace, { 'requests.cpu': '2500m' }, site.name);
  const ready = condition('Ready', 'True', 'Succeeded', 'reconciled');
  const outcomes = [
    {
      claim: older,
      old: condition('Bound', 'False', 'PoolExhausted', SHORT),
      exhausted: condition('Exhausted', 'True', 'PoolExhausted', SHORT, 1),
      bound: condition('Bound', 'False', 'Failed', 'claim causes exhaustions', 1),
    },
    {
      claim: holder,
      old: condition('Bound', 'True', 'Succeeded', 'Claimed resources'),
      exhausted: condition('Exhausted', 'False', 'NoExhaustions', 'resource claimable from pool', 1),
      bound: condition('Bound', 'False', 'Unused', 'claim is unused', 1),
    },
  ];
  for (const { claim, old, exhausted, bound } of outcomes) {
    await api.patch(claim, { metadata: { ownerReferences: [owner] } });
    const status = isOld ? { condition: old } : { observedGeneration: 1, conditions: [ready, exhausted, bound] };
    await setStatus(claim, { pool: { name: site.name, uid }, ...status });
  }

  const entry = { name: holder.name, namespace, uid: (await site.get(holder)).metadata.uid };
  const books = {
    namespaces: [namespace],
    namespaceCount: 1,
    claims: { [namespace]: [{ ...entry, claims: { 'requests.cpu': '2500m' } }] },
    claimCount: 1,
    allocation: {
      hard: { 'requests.cpu': '4' },
      used: { 'requests.cpu': '2500m' },
      available: { 'requests.cpu': '1500m' },
    },
    exhaustions: { 'requests.cpu': { available: '1500m', requesting: '3' } },
  };
  const conditions = [ready, condition('Exhausted', 'True', 'PoolExhausted', 'Pool has exhaustions', 1)];
  await api.patch(site.pool, { metadata: { finalizers: ['controller.projectcapsule.dev/finalize'] } });
  await setStatus(site.pool, isOld ? books : { ...books, conditions, observedGeneration: 1 });
  const labels = {
    'projectcapsule.dev/pool': site.name,
    ...(!isOld && { 'projectcapsule.dev/managed-by': 'controller' }),
  };
  const ownerReferences = [{ ...owner, controller: true, blockOwnerDeletion: true }];
  const quota: any = await api.create({
    apiVersion: 'v1',
    kind: 'ResourceQuota',
    metadata: { name: quotaRef(namespace, site.name).name, namespace, labels, ownerReferences },
    spec: { hard: { 'requests.cpu': '2500m', pods: '5' } },
  } as any);
  const { resourceVersion } = (await site.get(site.pool)).metadata;

  return async () => {
    for (const claim of [older, holder]) {
      await eventually(async () => (await site.get(claim)).status.condition?.type === 'Assigned');
    }
    await site.reaches(older, waiting(SHORT));
    await site.reaches(holder, GRANTED);
    await eventually(async () => expect(conditionsOf(await site.get(site.pool)).Ready).toBe(READY));
    await site.shows(books);
    expect(await site.quota(namespace)).toMatchObject({ metadata: { uid: quota.metadata.uid }, spec: quota.spec });
    if (!isOld) expect((await site.get(site.pool)).metadata.resourceVersion).toBe(resourceVersion);
  };
}
