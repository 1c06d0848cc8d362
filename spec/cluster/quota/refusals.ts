// Granted means in force, whatever the API server refuses of a quota (Q60), and claims keep their order (Q19).
import { expect } from 'vitest';
import { referenceTo } from '../../../protocols/kubernetes/object.js';
import { eventually, untilRefused } from '../../support/control-plane/index.js';
import { conditionsOf, GRANTED, READY, refused, waiting } from '../../support/quota/objects.js';
import type { Site } from './site.js';

const ZERO = { config: { defaultsZero: true } };

function isRefused(site: Site, claim: any, why: string) {
  return eventually(async () => {
    const { Exhausted } = conditionsOf(await site.get(claim));
    expect(Exhausted).toMatch(/^True\/QuotaRefused: the ResourceQuota cannot take this claim: /);
    expect(Exhausted).toContain(why);
  });
}

export async function invalidAmounts(site: Site) {
  await site.createPool({ pods: 10, 'requests.cpu': 4, gpu: 2 }, { config: { ...ZERO.config, orderedQueue: true } });
  const [red, blue] = [await site.namespace(), await site.namespace()];
  const whole = await site.claim(red, { pods: 8 }, site.name);
  await site.granted(whole);
  const half = await site.claim(red, { pods: '0.5' }, site.name);
  const gpu = await site.claim(red, { gpu: 1, pods: 2 }, site.name);
  await site.granted(await site.claim(red, { 'requests.cpu': 2 }, site.name));
  expect((await site.quota(red)).spec.hard).toEqual({ pods: '8', 'requests.cpu': '2' });
  await site.reaches(half, refused('spec.claim[pods]: "0.5" is not a whole number'));
  await isRefused(site, gpu, 'spec.hard[gpu]');

  const late = await site.claim(blue, { pods: 10 }, site.name);
  await site.reaches(late, waiting('requested: pods=10, available: pods=2'));
  await site.api.delete(whole);
  await site.granted(late);
  expect((await site.quota(red)).spec.hard).toEqual({ pods: '0', 'requests.cpu': '2' });
  await eventually(async () => expect(conditionsOf(await site.get(site.pool)).Ready).toBe(READY));
  await site.api.delete(site.pool);
  await site.gone(site.pool);
}

export async function refusingPolicy(site: Site) {
  await site.createPool({ pods: 10 }, ZERO);
  const [capped, free] = [await site.namespace(), await site.namespace()];
  const first = await site.claim(capped, { pods: 2 });
  await site.granted(first);

  const kind = { apiVersion: 'admissionregistration.k8s.io/v1', metadata: { name: site.name } };
  const policy = await site.api.create<any>({
    ...kind,
    kind: 'ValidatingAdmissionPolicy',
    spec: {
      matchConstraints: {
        namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': capped } },
        resourceRules: [
          { apiGroups: [''], apiVersions: ['v1'], resources: ['resourcequotas'], operations: ['UPDATE'] },
        ],
      },
      validations: [{ expression: "dyn(object.spec).hard['pods'] in ['2', '3']", message: 'two or three pods' }],
    },
  });
  const spec = { policyName: site.name, validationActions: ['Deny'] };
  const binding = await site.api.create<any>({ ...kind, kind: 'ValidatingAdmissionPolicyBinding', spec });
  const probe = async () =>
    site.api.patch(referenceTo(await site.quota(capped)), { spec: { hard: { pods: '9' } } }, { dryRun: true });
  await untilRefused(() => probe(), 'two or three pods');

  const [large, small] = [await site.claim(capped, { pods: 7 }), await site.claim(capped, { pods: 1 })];
  await site.granted(small);
  await isRefused(site, large, 'two or three pods');
  await site.granted(await site.claim(free, { pods: 5 }));

  await site.edit(first, { claim: { pods: 4 } });
  await isRefused(site, first, 'two or three pods');
  expect((await site.quota(capped)).spec.hard).toEqual({ pods: '3' });
  await site.shows({ allocation: { used: { pods: '8' } } });

  // The policy does not let the quota go down to nothing either.
  await site.api.delete(site.pool);
  await site.gone(site.pool);
  expect(await site.quota(capped)).toBeUndefined();
  for (const object of [binding, policy]) await site.api.delete(referenceTo(object));
}

export async function poolAfterClaims(site: Site) {
  const namespace = await site.namespace();
  const oldest = await site.claim(namespace, { pods: 10 }, '');
  const younger = [];
  for (let left = 4; left > 0; left--) younger.push(await site.claim(namespace, { pods: 1 }, site.name));
  await eventually(async () => (await site.get(younger.at(-1)!)).status);
  await site.createPool({ pods: 10 }, { config: { orderedQueue: true } });
  await site.granted(oldest);
  await site.reaches(younger[0]!, waiting('requested: pods=1, available: pods=0'));
  expect((await site.status()).claimCount).toBe(1);
}

export async function claimRightAfterPool(site: Site) {
  const namespace = await site.namespace();
  await site.createPool({ 'requests.cpu': 2, pods: 2 }, ZERO);
  const claim = await site.claim(namespace, { 'requests.cpu': 1 }, site.name);
  await site.reaches(claim, GRANTED);
  expect((await site.quota(namespace)).spec.hard).toEqual({ 'requests.cpu': '1', pods: '0' });
  const reasons = await eventually(async () => {
    const events = await site.api.list<any>({ apiVersion: 'events.k8s.io/v1', kind: 'Event' }, { namespace });
    return events.some(({ reason }) => reason === 'NoExhaustions') && events.map(({ reason }) => reason);
  });
  expect(reasons).toEqual(['NoExhaustions']);
}
