// What the demo shows. Everything that it says is read back from the cluster.
import { conditionOf } from '../../protocols/kubernetes/conditions.js';
import { isUsable } from '../../actors/rules/handle/status.js';
import { merge } from '../../actors/rules/provider/merge.js';
import { SHARD_COUNT } from '../../actors/sharding/shards.js';
import { replicasText } from '../../bootstrap/commands/status/text.js';
import type { Claim, Handle, Pool } from '../../protocols/api/resources.js';
import type { JsonObject } from '../../protocols/json/value.js';
import {
  isTerminating,
  referenceTo,
  type KubernetesObject,
  type ObjectReference,
} from '../../protocols/kubernetes/object.js';
import { QUOTA_POOL, quotaNameOf, RESOURCE_QUOTA } from '../../protocols/quota/names.js';
import type { QuotaPool, ResourceList, ResourceQuota } from '../../protocols/quota/resources.js';
import { applyManifests, eventually } from '../support/control-plane/index.js';
import { runWorkloads } from '../support/kubelet.js';
import { identityOf, type Fleet } from './fleet.js';
import { duration } from './narrator.js';
import { manifestsIn, NAMES, poolkeeper, TEAM, type Stage } from './stage.js';

const PREVIEW = 'deploy/examples/3-claim.yaml';
const BUDGETED = 'deploy/examples/quota/4-claim.yaml';
const CLAIMS_AFTER_KILL = 12;

export async function fillPool(stage: Stage, fleet: Fleet): Promise<void> {
  const { narrator } = stage;
  if (fleet.size > 1) {
    narrator.act('Shards spread over the replicas');
    for (let index = 0; index < fleet.size; index++) {
      const join = async (): Promise<void> => {
        if (index > 0) await fleet.start(identityOf(index));
        await settled(fleet, index + 1);
      };
      await narrator.timed(join, () => `${identityOf(index)} has joined. Shards: ${shares(fleet).join(' + ')}`);
    }
  }
  narrator.act('A pool fills');
  narrator.say('deploy/examples has a preview, which is a namespace with a database, as one provider of five objects.');
  narrator.say('This cluster has no nodes, so the demo itself reports each database as running.');
  stage.atEnd(runWorkloads(stage.api, NAMES.domain));
  await narrator.timed(async () => {
    await apply(stage, 'deploy/examples/1-providers.yaml', 'deploy/examples/2-pool.yaml');
    return filled(stage, 'previews');
  }, level);
}

export async function makeClaims(stage: Stage): Promise<void> {
  const { narrator } = stage;
  const values = (parameterValues: JsonObject): JsonObject => ({ provider: { parameterValues } });
  narrator.act('Claims take previews');
  const first = await narrator.timed(() => claim(stage, PREVIEW, 'fix-1', {}), served);
  await narrator.timed(
    () => filled(stage, 'previews'),
    (pool) => `${level(pool)} again`,
  );
  await narrator.timed(() => claim(stage, PREVIEW, 'older', values({ postgres: 16 })), served);
  narrator.say('Here a cold build takes moments. On real nodes it takes minutes, and a warm one still does not.');
  await narrator.timed(
    () => claim(stage, PREVIEW, 'ancient', values({ postgres: 9 }), ({ status }) => status?.conditions),
    ({ status }) => `Claim ancient is refused: ${conditionOf(status?.conditions, 'Ready')?.message}`,
  );
  await poolkeeper(stage, 'explain', 'older', '-n', TEAM);
  await poolkeeper(stage, 'status');

  narrator.act('A CI job claims a preview, runs its tests and releases it');
  const tests = 'echo "testing against $CLAIM_HOST"';
  await poolkeeper(stage, 'claim', 'preview', '-n', TEAM, '-p', 'branch=fix-2', '--', '/bin/sh', '-c', tests);

  narrator.act('A claim is given up');
  const objects = first.status!.resources!.map(({ reference }) => reference!);
  await narrator.timed(
    async () => {
      await stage.api.delete(referenceTo(first));
      const isGoing = (object: KubernetesObject | undefined): boolean => !object || isTerminating(object);
      for (const reference of objects)
        await eventually(async () => isGoing(await stage.api.get(reference)), { intervalMs: 5 });
    },
    `Claim fix-1 is deleted, and with it ${objects.map(({ kind, name }) => `${kind} ${name}`).join(', ')}`,
  );
  await stage.api.delete(NAMES.reference('claim', 'ancient', TEAM));
}

export async function shareBudget(stage: Stage): Promise<void> {
  const { narrator, api } = stage;
  const budget = { ...QUOTA_POOL, name: 'sandboxes' };
  const amounts = (list: ResourceList = {}): string =>
    Object.entries(list)
      .map((pair) => pair.join('='))
      .join(', ');
  narrator.act('Sandboxes share a budget');
  narrator.say(
    'In deploy/examples/quota, a sandbox is ready only once a quota pool has granted its share. The budget covers four.',
  );
  await narrator.timed(async () => {
    await apply(
      stage,
      ...['1-budget', '2-providers', '3-warm-pool'].map((file) => `deploy/examples/quota/${file}.yaml`),
    );
    return filled(stage, 'budgeted-sandboxes');
  }, level);

  const first = await narrator.timed(() => claim(stage, BUDGETED, 'budgeted-1', {}), served);
  const namespace = String(first.status!.summary!.namespace);
  const quota = await api.get<ResourceQuota>({ ...RESOURCE_QUOTA, namespace, name: quotaNameOf(budget.name) });
  narrator.say(`Its ResourceQuota is there already: ${amounts(quota?.spec?.hard)}`);
  for (const name of ['budgeted-2', 'budgeted-3']) {
    await filled(stage, 'budgeted-sandboxes');
    await narrator.timed(() => claim(stage, BUDGETED, name, {}), served);
  }
  await narrator.timed(
    () => when<QuotaPool>(stage, budget, ({ status }) => status?.exhaustions),
    ({ status }) => `The budget is spent (${amounts(status?.allocation?.used)}), so the pool's next sandbox waits`,
  );
  await narrator.timed(
    async () => {
      await api.delete(referenceTo(first));
      return filled(stage, 'budgeted-sandboxes');
    },
    (pool) => `Claim budgeted-1 is deleted, and its share goes to that sandbox. ${level(pool)}`,
  );
}

export async function failOver(stage: Stage, fleet: Fleet): Promise<void> {
  const { narrator } = stage;
  const victim = identityOf(0);
  narrator.act('A replica dies');
  await narrator.timed(
    () => fleet.kill(victim),
    `${victim} is killed, with no chance to hand over its ${shares(fleet)[0]} shards`,
  );
  const began = performance.now();
  const timeToReady = async (index: number): Promise<number> => {
    await claim(stage, PREVIEW, `after-kill-${index + 1}`, {});
    return performance.now() - began;
  };
  await narrator.timed(
    () => Promise.all(Array.from({ length: CLAIMS_AFTER_KILL }, (_, index) => timeToReady(index))),
    (times) =>
      `All ${times.length} claims made right after that are bound and ready, the first in ${duration(Math.min(...times))}`,
  );
  await settled(fleet, fleet.size - 1);
  narrator.print(['', ...replicasText(narrator.screen, fleet.replicas())]);
}

/** The shards of each live replica. */
const shares = (fleet: Fleet): number[] =>
  fleet.replicas().members.flatMap(({ state, shards }) => (state === 'silent' ? [] : shards));

async function settled(fleet: Fleet, size: number): Promise<void> {
  await eventually(
    () => shares(fleet).filter(Boolean).length === size && shares(fleet).reduce((a, b) => a + b) === SHARD_COUNT,
  );
}

function apply({ api }: Stage, ...files: string[]): Promise<unknown> {
  return applyManifests(api, files.flatMap(manifestsIn), NAMES.namespace);
}

function when<T extends KubernetesObject>(
  { api }: Stage,
  reference: ObjectReference,
  test: (object: T) => unknown,
): Promise<T> {
  return eventually(
    async () => {
      const object = await api.get<T>(reference);
      if (object && test(object)) return object;
      throw new Error(`${reference.kind} ${reference.name} is stuck at ${JSON.stringify(object?.status)}`);
    },
    { intervalMs: 5 },
  );
}

/** Makes the claim in that file, with changes to its spec, and by default waits until it is ready. */
async function claim(
  stage: Stage,
  file: string,
  name: string,
  spec: JsonObject,
  test = ({ status }: Claim): unknown => status?.ready && (status.outputs ?? status.summary),
): Promise<Claim> {
  const draft = merge(manifestsIn(file)[0] as JsonObject, { metadata: { name, namespace: TEAM }, spec });
  return when(stage, referenceTo(await stage.api.create(draft as unknown as Claim)), test);
}

/** A pool's status may not show yet that a handle has been taken, so its handles have the last word. */
function filled(stage: Stage, name: string): Promise<Pool> {
  const { kinds, keys, namespace } = NAMES;
  const labelSelector = `${keys.poolName}=${name},!${keys.claimName}`;
  return eventually(
    async () => {
      const pool = await when<Pool>(
        stage,
        NAMES.reference('pool', name),
        ({ spec, status }) => status?.readyHandles === spec.minAvailable,
      );
      const handles = await stage.api.list<Handle>(kinds.handle, { namespace, labelSelector });
      return handles.filter(isUsable).length === pool.spec.minAvailable && pool;
    },
    { intervalMs: 5 },
  );
}

function level({ metadata, spec, status }: Pool): string {
  return `Pool ${metadata.name} has ${status?.readyHandles} of ${spec.minAvailable} ready`;
}

function served({ metadata, status }: Claim): string {
  const source = status?.resourcePool
    ? `warm from pool ${status.resourcePool.name}`
    : 'built cold, as no warm one fits';
  return `Claim ${metadata.name} is ready, ${source}: namespace ${(status?.outputs ?? status?.summary)?.namespace}`;
}
