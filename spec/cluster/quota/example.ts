// deploy/examples/quota, served by a real `poolkeeper run`.
import { expect } from 'vitest';
import { DEFAULT_DOMAIN } from '../../../protocols/api/names.js';
import { eventually, readManifests, type Cluster } from '../../support/control-plane/index.js';
import { inProject, poolRef, quotaRef } from '../../support/quota/objects.js';
import { Site } from '../../support/site.js';

export async function warmSandboxes(cluster: Cluster) {
  const { api } = cluster;
  const site = await Site.create(cluster);
  const manifests = readManifests(inProject('deploy/examples/quota')).map((manifest) => ({
    ...manifest,
    apiVersion: manifest.apiVersion.replace(DEFAULT_DOMAIN, site.names.domain),
  }));
  const readiness = async () => (await site.list('handle')).map(({ status }) => status?.ready).sort();
  const budget = (cpu: string) =>
    api.patch(poolRef('sandboxes'), { spec: { quota: { hard: { 'requests.cpu': cpu } } } });
  const status = async () => (await api.get<any>(poolRef('sandboxes'))).status;
  try {
    await cluster.apply(manifests.slice(0, -1), site.names.namespace);
    await budget('1');
    await site.run({ QUOTA_POOLS_ENABLED: 'true' });
    await eventually(async () => expect(await readiness()).toEqual([true, true]));

    const [claim] = await cluster.apply(manifests.slice(-1), site.team);
    const { namespace } = (await site.until(claim, (it) => it.status?.ready && it.status.summary)).status.summary;
    const { hard } = (await api.get<any>(quotaRef(namespace, 'sandboxes'))).spec;
    expect(hard).toEqual({ 'requests.cpu': '500m', 'requests.memory': '1Gi' });

    // The budget is spent, so the sandbox that refills the warm pool is not ready until this one is given back.
    await eventually(async () => (await status()).exhaustions !== undefined);
    await eventually(async () => expect(await readiness()).toEqual([false, true, true]));
    await site.delete(claim);
    await eventually(async () => expect(await readiness()).toEqual([true, true]));
    expect((await status()).claims).not.toHaveProperty(namespace);
    expect(site.operators[0]!.output).not.toMatch(/"level":("(warn|error)"|[45]0)/);
  } finally {
    await site.stop();
  }
}
