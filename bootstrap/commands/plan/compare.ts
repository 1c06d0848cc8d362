// Works out a plan: it reads the catalogue, and then looks at whatever the edits reach.
import { ShardLabel } from '../../../actors/kernel/shard-label.js';
import { arePair } from '../../../actors/rules/handle/pairing.js';
import { Reach, type Catalogue } from '../../../actors/rules/plan/catalogue.js';
import { admitUnbound } from '../../../actors/rules/plan/claim.js';
import { groupBy } from '../../../actors/rules/plan/grouping.js';
import { Secrets } from '../../../actors/rules/plan/masking.js';
import { poolEffects } from '../../../actors/rules/plan/pool.js';
import { noEffects, planOf, type Effects, type Plan } from '../../../actors/rules/plan/report.js';
import { membershipOf } from '../../../actors/rules/pool/member.js';
import type { Context } from '../../../actors/rules/provider/context.js';
import type { Names } from '../../../protocols/api/names.js';
import type { Claim, Handle, Pool, Provider } from '../../../protocols/api/resources.js';
import type { KubernetesApi } from '../../../protocols/kubernetes/api.js';
import { isTerminating, keyOf, type KubernetesObject } from '../../../protocols/kubernetes/object.js';
import { Cluster } from './cluster.js';
import { overlay, type Files, type Setting } from './files.js';
import { planHandle } from './handle.js';
import { CatalogueVersion, type Comparing } from './versions.js';

export interface PlanOptions extends Setting, Pick<Context, 'etaEnabled' | 'strictTenancy'> {
  progress(step: string, done?: number, total?: number): void;
}

/** Looked at together, so that their reads overlap. */
const BATCH = 50;

export async function compare(api: KubernetesApi, files: Files, options: PlanOptions): Promise<Plan> {
  const { names, now, etaEnabled, strictTenancy, progress } = options;
  progress('Reading providers, pools, handles and claims');
  const [handles, catalogue] = await Promise.all([
    api.list<Handle>(names.kinds.handle, { namespace: names.namespace }),
    readCatalogue(api, names),
  ]);
  const label = new ShardLabel(names.keys.shard);
  for (const object of [...handles, ...catalogue.claims.values()]) label.hide(object);
  const { after, edits } = overlay(catalogue, files.given, options);
  const settings = { names, now, etaEnabled, strictTenancy };
  const comparing = {
    cluster: new Cluster(api, names),
    before: new CatalogueVersion(catalogue, settings),
    after: new CatalogueVersion(after, settings),
  };
  const reach = new Reach(catalogue, after);
  const isActive = (object: KubernetesObject): boolean => !isTerminating(object) && !names.isIgnored(object);
  const active = handles.filter(isActive);
  const work: (() => Effects | Promise<Effects>)[] = [];

  for (const handle of active) {
    const key = handle.spec.resourceClaim && keyOf(handle.spec.resourceClaim);
    const claim = key ? catalogue.claims.get(key) : undefined;
    if (key && (!arePair(claim, handle) || isTerminating(claim) || claim.status?.resourceHandle?.detached)) continue;
    if (reach.hasHandle(handle) || (key && reach.hasClaim(key))) work.push(() => planHandle(comparing, handle, key));
  }
  for (const [key, claim] of after.claims) {
    if (!claim.status?.resourceHandle && isActive(claim) && reach.hasClaim(key))
      work.push(() => planUnbound(comparing, key));
  }
  const members = groupBy(active, (handle) => membershipOf(names, handle)?.pool);
  for (const [name, pool] of after.pools) {
    if (!isActive(pool) || !reach.hasPool(name)) continue;
    const last = catalogue.pools.get(name);
    const before = last && { context: comparing.before.context, pool: last };
    work.push(() => poolEffects(before, { context: comparing.after.context, pool }, members.get(name) ?? []));
  }

  const parts: Effects[] = [];
  for (let done = 0; done < work.length; done += BATCH) {
    progress('Comparing handles, claims and pools', done, work.length);
    parts.push(...(await Promise.all(work.slice(done, done + BATCH).map(async (one) => one()))));
  }
  const notes =
    files.others.length > 0 ? [`These kinds in the files were not compared: ${files.others.join(', ')}.`] : [];
  return planOf(edits, [...parts, { ...noEffects(), notes }]);
}

async function readCatalogue(api: KubernetesApi, { kinds, namespace }: Names): Promise<Catalogue> {
  const [providers, pools, claims] = await Promise.all([
    api.list<Provider>(kinds.provider, { namespace }),
    api.list<Pool>(kinds.pool, { namespace }),
    api.list<Claim>(kinds.claim),
  ]);
  return {
    providers: new Map(providers.map((one) => [one.metadata.name, one])),
    pools: new Map(pools.map((one) => [one.metadata.name, one])),
    claims: new Map(claims.map((one) => [keyOf(one.metadata), one])),
  };
}

/** Which handle a claim will get is not known beforehand, so only its admission is. */
async function planUnbound({ cluster, before, after }: Comparing, key: string): Promise<Effects> {
  const { metadata, spec } = after.catalogue.claims.get(key)!;
  const namespace = await cluster.find({ apiVersion: 'v1', kind: 'Namespace', name: metadata.namespace! });
  const [last, next] = [before, after].map(({ catalogue, context, everyProvider }) => {
    const claim = catalogue.claims.get(key);
    return claim && admitUnbound({ ...context, seed: key }, everyProvider, claim, namespace?.metadata.labels ?? {});
  });
  const effects = noEffects();
  const refusal = next?.hold;
  if (refusal && (refusal.message !== last?.hold?.message || refusal.reason === 'EtaDisabled')) {
    const secrets = new Secrets();
    secrets.addNamed(spec);
    effects.invalid.push({ claim: key, reason: refusal.reason, message: secrets.inText(refusal.message) });
  } else if (!refusal && (!last || last.hold)) {
    effects.notes.push(
      `ResourceClaim ${key} would be valid and ask for a handle. poolkeeper render shows its objects.`,
    );
  }
  return effects;
}
