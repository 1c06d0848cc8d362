// Reads what `status` shows, once or through watches. Of claims and handles only summaries are kept.
import { summariseSet } from '../../../actors/rules/explain/claim-set.js';
import { summariseHandle } from '../../../actors/rules/explain/pool-level.js';
import type { ClaimSet } from '../../../protocols/api/claim-set.js';
import type { KindName } from '../../../protocols/api/names.js';
import type { Claim, Handle, Pool, Provider } from '../../../protocols/api/resources.js';
import type { KubernetesApi } from '../../../protocols/kubernetes/api.js';
import { absentIfNotServed } from '../../../protocols/kubernetes/errors.js';
import { keyOf, type Kind, type KubernetesObject } from '../../../protocols/kubernetes/object.js';
import { QUOTA_CLAIM, QUOTA_POOL } from '../../../protocols/quota/names.js';
import { listIfAllowed, locateOperator, requireKind, type Reader } from '../reading.js';
import { summariseClaim, type Holdings } from './overview.js';
import { ifUngranted, readQuotaPools, readUngranted, summariseQuotaPool, withUngranted } from './quota-pools.js';

/** Without `namespace`, the claims are everyone's; or those of the context's namespace, if that is all that is allowed. */
export async function readHoldings(reader: Reader, namespace: string | undefined): Promise<Holdings> {
  const { api } = reader;
  // The brake has to show when one of the CRDs has been deleted.
  const missing: KindName[] = [];
  for (const kind of ['claim', 'handle'] as const)
    if (!(await api.resolve(reader.names.kinds[kind]).catch(absentIfNotServed))) missing.push(kind);
  if (missing.length > 1) await requireKind(reader, 'claim');
  const names = await locateOperator(reader);
  const list = <T extends KubernetesObject>(kind: KindName, namespace: string | undefined): Promise<T[] | undefined> =>
    missing.includes(kind) ? Promise.resolve([]) : listIfAllowed<T>(api, names.kinds[kind], { namespace });

  const [widest, handles, pools, providers, quotaPools] = await Promise.all([
    list<Claim>('claim', namespace),
    list<Handle>('handle', names.namespace),
    list<Pool>('pool', names.namespace),
    list<Provider>('provider', names.namespace),
    readQuotaPools(api),
  ]);
  const claimNamespace = namespace ?? (widest ? undefined : reader.namespace);
  const claims = widest ?? (namespace ? undefined : await list<Claim>('claim', claimNamespace));
  if (!claims && !pools)
    throw new Error(`you may list neither the claims in ${claimNamespace} nor the pools in ${names.namespace}; try -n`);
  const sets = await list<ClaimSet>('claimSet', claimNamespace).catch(absentIfNotServed);
  return {
    names,
    claimNamespace,
    missingKinds: missing.map((kind) => names.kinds[kind].kind),
    claims: claims?.map((claim) => summariseClaim(names, claim)),
    sets: sets?.map((set) => summariseSet(names, set)),
    handles: handles?.map((handle) => summariseHandle(names, handle)),
    pools,
    providers,
    quotaPools: withUngranted(quotaPools, quotaPools && (await readUngranted(api, claimNamespace))),
  };
}

export interface Following {
  current(): Holdings;
  /** Why what is shown may be out of date. */
  trouble(): string | undefined;
}

/** Watches what could be read, until the client is closed. */
export function followHoldings(api: KubernetesApi, first: Holdings): Following {
  const { names, claimNamespace } = first;
  const troubles = new Map<Kind, string | undefined>();

  function follow<T extends KubernetesObject, Summary>(
    kind: Kind,
    namespace: string | undefined,
    initial: readonly Summary[] | undefined,
    summarise: (object: T) => Summary,
  ): () => readonly Summary[] | undefined {
    if (!initial) return () => undefined;
    let kept: Map<string, Summary> | undefined;
    api.watch<T>(
      kind,
      { namespace },
      {
        listing: () => undefined,
        listed: (items) => void (kept = new Map(items.map((item) => [keyOf(item.metadata), summarise(item)]))),
        changed(type, object) {
          if (type === 'DELETED') kept?.delete(keyOf(object.metadata));
          else kept?.set(keyOf(object.metadata), summarise(object));
        },
        trouble: (error) => void troubles.set(kind, error?.message),
      },
    );
    return () => (kept ? [...kept.values()] : initial);
  }

  const claims = follow(names.kinds.claim, claimNamespace, first.claims, (claim: Claim) =>
    summariseClaim(names, claim),
  );
  const handles = follow(names.kinds.handle, names.namespace, first.handles, (handle: Handle) =>
    summariseHandle(names, handle),
  );
  const sets = follow(names.kinds.claimSet, claimNamespace, first.sets, (set: ClaimSet) => summariseSet(names, set));
  const pools = follow(names.kinds.pool, names.namespace, first.pools, (pool: Pool) => pool);
  const providers = follow(names.kinds.provider, names.namespace, first.providers, (provider: Provider) => provider);
  const quotaPools = follow(QUOTA_POOL, undefined, first.quotaPools, summariseQuotaPool);
  const listed = first.quotaPools?.map(({ notGranted }) => notGranted);
  const ungranted = follow(
    QUOTA_CLAIM,
    claimNamespace,
    listed?.length && listed.every((it) => it !== undefined) ? listed : undefined,
    ifUngranted,
  );
  return {
    current: () => ({
      names,
      claimNamespace,
      claims: claims(),
      sets: sets(),
      handles: handles(),
      pools: pools(),
      providers: providers(),
      quotaPools: withUngranted(quotaPools(), ungranted()?.flat()),
    }),
    trouble: () => [...troubles.values()].find(Boolean),
  };
}
