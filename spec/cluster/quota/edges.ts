// What only a real API server can show beyond the scenarios: its schemas, its quantities and its immutable fields.
import fc from 'fast-check';
import { expect } from 'vitest';
import { formatQuantity, parseQuantity, roundUpToMilli, type Quantity } from '../../../protocols/quota/quantity.js';
import { eventually } from '../../support/control-plane/index.js';
import { conditionsOf, IN_USE, namespaceRef, poolRef, quotaRef, READY, refused } from '../../support/quota/objects.js';
import type { Site } from './site.js';

export async function badInput(site: Site) {
  await site.createPool({ 'requests.cpu': 4 });
  const namespace = await site.namespace();
  const good = await site.claim(namespace, { 'requests.cpu': 1 });
  await site.granted(good);
  const { claims } = await site.status();

  const problems = { '-1': 'is negative', '1e1.5': 'is not a quantity', '1e999999999': 'is larger than 2^63-1' };
  for (const [amount, problem] of Object.entries(problems)) {
    const claim = await site.claim(namespace, { 'requests.cpu': amount }, site.name);
    await site.reaches(claim, refused(`spec.claim[requests.cpu]: "${amount}" ${problem}`));
  }
  const named = (name: string) => site.claim(namespace, { 'requests.cpu': 1 }, site.name, name);
  await site.reaches(await named('a.b'), refused('metadata.name must not contain a dot'));
  await site.reaches(await named('a'.repeat(64)), refused('metadata.name must not be longer than 63 characters'));
  await site.reaches(
    await site.claim(namespace, {}, '../x?y'),
    refused('ResourcePool.capsule.clastix.io "../x?y" not found'),
  );
  await expect(site.claim(namespace, { 'requests.cpu': 'plenty' })).rejects.toMatchObject({ code: 422 });

  await site.edit(good, { claim: { 'requests.cpu': -3 } });
  await eventually(async () => expect(conditionsOf(await site.get(good)).Ready).toContain('"-3" is negative'));
  const dotted = poolRef(`${site.name}.x`);
  await site.createPool({ 'requests.cpu': 4 }, { selectors: [{ matchLabels: { budget: site.name } }] }, dotted.name);
  await eventually(async () =>
    expect(conditionsOf(await site.get(dotted))).toEqual(refused('metadata.name must not contain a dot')),
  );

  expect((await site.status()).claims).toEqual(claims);
  await site.granted(await site.claim(namespace, { 'requests.cpu': 3 }));
  await site.limits(namespace, { 'requests.cpu': '4' });
  expect(conditionsOf(await site.get(site.pool)).Ready).toBe(READY);
}

export async function canonicalForms(site: Site) {
  const suffixes = ['', ...'n u m k M G T P Ki Mi Gi Ti Pi e0 e3 E4 e-2 e-7 e+11'.split(' ')];
  const whole = fc.oneof(fc.nat(5000), fc.constantFrom(0, 1000, 1024, 2000, 2048));
  const written = fc.tuple(
    whole,
    fc.constantFrom('', '', '.5', '.25', '.001', '.0000000004'),
    fc.constantFrom(...suffixes),
  );
  const parts = fc.sample(written, { seed: 4, numRuns: 600 });
  const texts = parts.map((it) => it.join(''));
  const canonical = (text: string) => formatQuantity(roundUpToMilli(parseQuantity(text) as Quantity));
  const namespace = await site.namespace('none');
  const store = async (name: string, amounts: string[]) => {
    // Under kubernetes.io, a resource may have a fraction.
    const hard = Object.fromEntries(amounts.map((text, index) => [`kubernetes.io/r${index}`, text]));
    const quota: any = { apiVersion: 'v1', kind: 'ResourceQuota', metadata: { name, namespace }, spec: { hard } };
    const { spec } = (await site.api.create(quota)) as any;
    return Object.keys(hard).map((resource) => spec.hard[resource]);
  };
  // The server echoes some spellings as they came. With a long fraction it works the form out itself.
  const padded = parts.map(([whole, fraction, suffix]) => `${whole}${(fraction || '.').padEnd(21, '0')}${suffix}`);
  expect(await store('padded', padded)).toEqual(texts.map(canonical));
  // The one canonical form that reads back in another family is a binary value without a suffix, such as 2000.
  const ours = texts.map(canonical);
  expect(await store('ours', ours)).toEqual(ours.map(canonical));
}

export async function driftAndScopes(site: Site) {
  const namespace = await site.namespace();
  const reference = quotaRef(namespace, site.name);
  const metadata = { name: reference.name, namespace, labels: { team: 'a' } };
  await site.api.create({ apiVersion: 'v1', kind: 'ResourceQuota', metadata, spec: { hard: { pods: '9' } } } as any);
  await site.createPool({ 'requests.cpu': 4 });
  await site.granted(await site.claim(namespace, { 'requests.cpu': 1 }));
  const hard = { 'requests.cpu': '1' };
  expect(await site.quota(namespace)).toMatchObject({ metadata: { labels: { team: 'a' } }, spec: { hard } });

  await site.api.patch(reference, { metadata: { labels: null }, spec: { hard: { 'requests.cpu': '9', pods: '1' } } });
  await site.limits(namespace, hard);
  await site.api.delete(reference);
  await site.limits(namespace, hard);

  const { uid } = (await site.quota(namespace)).metadata;
  await site.edit(site.pool, { quota: { scopes: ['NoSuchScope'] } });
  await eventually(async () => expect(conditionsOf(await site.get(site.pool)).Ready).toMatch(/^False.*NoSuchScope/));
  expect((await site.quota(namespace)).metadata.uid).toBe(uid);
  const scopeSelector = { matchExpressions: [{ scopeName: 'PriorityClass', operator: 'Exists' }] };
  await site.edit(site.pool, { quota: { scopes: ['NotTerminating'], scopeSelector } });
  await eventually(async () =>
    expect((await site.quota(namespace)).spec).toEqual({ hard, scopes: ['NotTerminating'], scopeSelector }),
  );
  await eventually(async () => expect(conditionsOf(await site.get(site.pool)).Ready).toBe(READY));
}

export async function namespaceDeletion(site: Site) {
  await site.createPool({ 'requests.cpu': 4 });
  const namespace = await site.namespace();
  const claim = await site.claim(namespace, { 'requests.cpu': 1 });
  await site.granted(claim);
  await site.runPod(namespace);
  await site.reaches(claim, IN_USE);
  await site.api.delete(namespaceRef(namespace));
  await site.shows({ claimCount: 0, namespaceCount: 0 });
  await site.gone(claim);
  await eventually(async () => expect((await site.get(site.pool)).metadata.finalizers).toBeUndefined());
}

export async function events(site: Site) {
  await site.createPool({ 'requests.cpu': 1 });
  const namespace = await site.namespace();
  await site.shows({ namespaceCount: 1 });
  await site.granted(await site.claim(namespace, { 'requests.cpu': 1 }));
  const [event] = await eventually(async () => {
    const posted = await site.api.list({ apiVersion: 'events.k8s.io/v1', kind: 'Event' }, { namespace });
    return posted.length > 0 && posted;
  });
  expect(event).toMatchObject({
    type: 'Warning',
    reason: 'NoExhaustions',
    action: 'Reconciled',
    reportingController: 'pools-ctrl',
    regarding: { kind: 'ResourcePoolClaim', namespace },
    related: site.pool,
  });
}
