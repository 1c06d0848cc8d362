// Quota pools as a tenant and a GitOps tool meet them.
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect } from 'vitest';
import { screenOf } from '../../../bootstrap/commands/layout.js';
import { quotaPoolsText, readQuotaPools } from '../../../bootstrap/commands/status/quota-pools.js';
import type { Cluster } from '../../support/control-plane/cluster.js';
import { eventually, findProgram, uniqueName } from '../../support/control-plane/index.js';
import { claimManifest, claimRef, conditionsOf, IN_USE, poolManifest, READY } from '../../support/quota/objects.js';
import { denied, type Site } from './site.js';

const ZERO = { config: { defaultsZero: true } };
const RELEASE = { metadata: { annotations: { 'projectcapsule.dev/release': 'True' } } };

export async function releaseByTenant(cluster: Cluster, site: Site, hasOurCrds: boolean) {
  const [user, apiGroups] = [uniqueName('tenant'), ['capsule.clastix.io']];
  await cluster.grant(user, [{ apiGroups, resources: ['resourcepoolclaims'], verbs: ['*'] }]);
  const tenant = await cluster.client(cluster.kubeconfigFor(user));
  await site.createPool({ 'requests.cpu': 4 }, ZERO);
  const [a, b] = [await site.namespace(), await site.namespace()];
  const claim = await site.claim(a, { 'requests.cpu': 4 });
  await site.granted(claim);
  const pod = await site.runPod(a, '4');
  await site.reaches(claim, IN_USE);
  await denied(tenant.patch(claim, RELEASE), `takes the verb release or update on resourcepool ${site.name}`);
  await tenant.patch(claim, { metadata: { annotations: { 'projectcapsule.dev/release': 'no', note: 'mine' } } });
  expect(conditionsOf(await site.get(site.pool))).not.toHaveProperty('Overused');

  await cluster.grant(user, [{ apiGroups, resources: ['resourcepools'], verbs: ['release'] }]);
  await tenant.patch(claim, RELEASE);
  await site.granted(await site.claim(b, { 'requests.cpu': 4 }));
  const message = `workloads exceed their quota by requests.cpu=4 in ${a}`;
  await site.shows({ conditions: expect.arrayContaining([expect.objectContaining({ type: 'Overused', message })]) });
  expect((await site.status()).allocation.overused).toEqual(hasOurCrds ? { 'requests.cpu': '4' } : undefined);
  const summaries = (await readQuotaPools(site.api))!.filter(({ name }) => name === site.name);
  expect(summaries.map(({ state }) => state)).toEqual(['overused']);
  expect(quotaPoolsText({ ...screenOf(), columns: 200 }, summaries).slice(2)).toEqual([
    `  ${site.name}  overused  requests.cpu 4/4`,
    `    ${message}`,
  ]);
  expect(await readQuotaPools(tenant)).toBeUndefined();

  await site.api.delete(pod);
  await eventually(async () => expect(conditionsOf(await site.get(site.pool))).not.toHaveProperty('Overused'));
  expect((await site.status()).allocation.overused).toBeUndefined();
}

/** Flux applies server-side, and Argo CD either way. */
export async function appliesAgain(cluster: Cluster, site: Site, flags: string[]) {
  const program = (await findProgram('kubectl'))!;
  const namespace = await site.namespace();
  const apply = async (defaults: any) => {
    const items = [
      poolManifest(site.name, { 'requests.cpu': '4', 'requests.memory': '8Gi' }, { ...ZERO, defaults }),
      claimManifest(namespace, 'any-pool', { 'requests.cpu': '1' }, ''),
    ];
    const env = { KUBECONFIG: cluster.kubeconfig, HOME: cluster.address.folder };
    const run = promisify(execFile)(program, ['apply', '--validate=false', '-f', '-', ...flags], { env });
    run.child.stdin!.end(JSON.stringify({ apiVersion: 'v1', kind: 'List', items }));
    await run;
  };
  const claim = claimRef(namespace, 'any-pool');
  const generations = async () =>
    (await Promise.all([site.pool, claim].map(site.get))).map((it) => it.metadata.generation);

  await apply({ 'requests.cpu': '100m' });
  await site.granted(claim);
  await site.limits(namespace, { 'requests.cpu': '1100m', 'requests.memory': '0' });
  const before = await generations();
  await apply({ 'requests.cpu': '100m' });
  expect(await generations()).toEqual(before);
  expect(await site.get(claim)).toMatchObject({ metadata: { generation: 1 }, spec: { pool: '' } });

  await apply({ 'requests.cpu': '100m', 'requests.memory': '256Mi' });
  await site.limits(namespace, { 'requests.cpu': '1100m', 'requests.memory': '256Mi' });
  await site.runPod(namespace, '100m', '1Mi');
  await site.reaches(claim, IN_USE);
  await site.api.patch(claim, RELEASE);
  await site.shows({ claimCount: 0 });
  expect((await site.reaches(claim, { Ready: READY })).metadata.generation).toBe(1);
}
