// 1,000 quota claims at once, over 50 namespaces and one pool, against the least that any controller would write.
import { setTimeout as sleep } from 'node:timers/promises';
import type { KubernetesApi } from '../../protocols/kubernetes/api.js';
import { toTimestamp } from '../../protocols/kubernetes/object.js';
import { QUOTA_CLAIM, RESOURCE_QUOTA } from '../../protocols/quota/names.js';
import { eventually, readManifests, startControlPlane, type Cluster } from '../support/control-plane/index.js';
import * as objects from '../support/quota/objects.js';
import { Site } from '../support/site.js';

const CLAIMS = 1000;
const NAMESPACES = 50;
const WARM_UP_CLAIMS = 100;
const REST_MS = 10_000;
const OPERATOR = 'quota-operator';
const AMOUNTS = { 'requests.cpu': '100m', 'requests.memory': '128Mi' };
const BUDGET = { 'requests.cpu': '100', 'requests.memory': '125Gi' };
const PATIENCE = { timeoutMs: 300_000, intervalMs: 10 };

export async function run(): Promise<Record<string, unknown>> {
  const plane = await startControlPlane();
  const site = await Site.create(plane).catch((error) => plane.stop().then(() => Promise.reject(error)));
  try {
    await plane.apply([...objects.QUOTA_CRDS, ...readManifests(objects.inProject('deploy/quota/policies'))]);
    await plane.grant(OPERATOR);
    const start = () => site.run({ KUBECONFIG: plane.kubeconfigFor(OPERATOR), QUOTA_POOLS_ENABLED: 'true' });
    const operator = await start();
    await burst(plane.api, await prepare(plane.api, 'warm-up', true), WARM_UP_CLAIMS);

    const served = await prepare(plane.api, 'served', true);
    const before = await untilQuiet(plane);
    const settleMs = await burst(plane.api, served, CLAIMS);
    const requests = (await untilQuiet(plane)).slice(before.length);
    const requestsAtRest = (await requestsDuring(plane, () => sleep(REST_MS))).length;
    await operator.stop();
    const afterRestart = await requestsDuring(plane, () => start().then(() => sleep(REST_MS / 2)));
    await site.stop();

    const bare = await prepare(plane.api, 'bare', false);
    const bareMs = await burst(plane.api, bare, CLAIMS, () => writeBare(plane.api, bare));
    const count = (test: (request: (typeof requests)[0]) => boolean) => requests.filter(test).length;
    return {
      claims: CLAIMS,
      namespaces: NAMESPACES,
      settleMs: Math.round(settleMs),
      bareMs: Math.round(bareMs),
      ratio: Number((settleMs / bareMs).toFixed(2)),
      poolStatusWrites: count(({ resource, subresource }) => resource === 'resourcepools' && subresource === 'status'),
      quotaWrites: count(({ resource, verb }) => resource === 'resourcequotas' && verb !== 'get'),
      requestsPerClaim: Number((requests.length / CLAIMS).toFixed(2)),
      requestsAtRest,
      requestsAfterRestartBeyondListing: afterRestart.filter(
        ({ verb, resource }) => verb !== 'list' && resource !== 'discovery',
      ).length,
    };
  } finally {
    await site.stop();
    await plane.stop();
  }
}

interface Stage {
  readonly pool: { name: string; uid: string };
  readonly namespaces: string[];
}

/** A pool, its namespaces and their empty quotas, none of which is timed. */
async function prepare(api: KubernetesApi, name: string, isServed: boolean): Promise<Stage> {
  const namespaces = Array.from({ length: NAMESPACES }, (_, index) => `${name}-${index}`);
  await Promise.all(namespaces.map((namespace) => api.create(objects.namespaceManifest(namespace, name))));
  const { uid } = (await api.create(objects.poolManifest(name, BUDGET))).metadata;
  const quota = (namespace: string) => ({ ...RESOURCE_QUOTA, metadata: { name: `capsule-pool-${name}`, namespace } });
  if (isServed)
    await eventually(async () => objects.conditionsOf(await api.get(objects.poolRef(name))).Ready === objects.READY);
  else await Promise.all(namespaces.map((namespace) => api.create(quota(namespace))));
  return { pool: { name, uid }, namespaces };
}

const claimsOf = ({ pool, namespaces }: Stage, count: number) =>
  Array.from({ length: count }, (_, index) =>
    objects.claimManifest(namespaces[index % NAMESPACES]!, `claim-${index}`, AMOUNTS, pool.name),
  );

/** Milliseconds from the first create until watches show every claim granted and every quota at its full size. */
async function burst(api: KubernetesApi, stage: Stage, count: number, serve?: () => Promise<void>): Promise<number> {
  const size = `${(128 * count) / NAMESPACES}Mi`;
  const watches = [
    tally(api, QUOTA_CLAIM, stage, (claim) => objects.conditionsOf(claim).Bound === objects.GRANTED.Bound),
    tally(api, RESOURCE_QUOTA, stage, (quota) => quota.spec?.hard?.['requests.memory'] === size),
  ] as const;
  await eventually(() => watches.every(({ isListed }) => isListed), PATIENCE);
  const startedAt = performance.now();
  await Promise.all(claimsOf(stage, count).map((claim) => api.create(claim)));
  await serve?.();
  await eventually(() => watches[0].done.size === count && watches[1].done.size === NAMESPACES, PATIENCE);
  for (const { watch } of watches) watch.stop();
  return performance.now() - startedAt;
}

function tally(api: KubernetesApi, kind: typeof QUOTA_CLAIM, stage: Stage, isDone: (object: any) => boolean) {
  const note = (object: any) => {
    if (stage.namespaces.includes(object.metadata.namespace) && isDone(object)) state.done.add(object.metadata.uid);
  };
  const listed = (items: unknown[]) => {
    items.forEach(note);
    state.isListed = true;
  };
  const watch = api.watch(kind, {}, { listing() {}, trouble() {}, listed, changed: (_, object) => note(object) });
  const state = { done: new Set<string>(), isListed: false, watch };
  return state;
}

/** With hindsight: the ledger once, each quota once, and for each claim its owner and one status. No events. */
async function writeBare(api: KubernetesApi, stage: Stage): Promise<void> {
  const { pool, namespaces } = stage;
  const claims = claimsOf(stage, CLAIMS).map(({ metadata }) => metadata);
  const entries = claims.map((claim) => ({ ...claim, uid: pool.uid, claims: AMOUNTS }));
  const ledger = Object.fromEntries(namespaces.map((name) => [name, entries.filter((it) => it.namespace === name)]));
  const lastTransitionTime = toTimestamp(Date.now());
  const conditions = Object.entries(objects.GRANTED).map(([type, text]) => {
    const [status, reason, message] = text.split(/\/|: /) as [string, string, string];
    return { type, status, reason, message, lastTransitionTime };
  });
  const hard = { 'requests.cpu': '2', 'requests.memory': '2560Mi' };
  const ownerReferences = [{ ...objects.poolRef(pool.name), uid: pool.uid }];

  await api.patch(objects.poolRef(pool.name), { status: { conditions, claims: ledger } }, { subresource: 'status' });
  await Promise.all([
    ...namespaces.map((namespace) => api.patch(objects.quotaRef(namespace, pool.name), { spec: { hard } })),
    ...claims.map(async ({ namespace, name }) => {
      await api.patch(objects.claimRef(namespace, name), { metadata: { ownerReferences } });
      await api.patch(objects.claimRef(namespace, name), { status: { pool, conditions } }, { subresource: 'status' });
    }),
  ]);
}

/** A watch is renewed every few minutes whatever happens, so watches are not counted. */
const requestsOf = (cluster: Cluster) => cluster.requestsOf(OPERATOR).filter(({ verb }) => verb !== 'watch');

async function requestsDuring(cluster: Cluster, wait: () => Promise<unknown>) {
  const { length } = requestsOf(cluster);
  await wait();
  return requestsOf(cluster).slice(length);
}

/** Events are posted in the background, and may trail the last grant. */
async function untilQuiet(cluster: Cluster) {
  await eventually(async () => (await requestsDuring(cluster, () => sleep(2000))).length === 0);
  return requestsOf(cluster);
}
