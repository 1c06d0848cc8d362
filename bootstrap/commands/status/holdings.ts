// Reads what `status` shows, once or through watches. Of claims and handles only summaries are kept.
import { summariseHandle } from '../../../actors/rules/explain/pool-level.js';
import type { KindName } from '../../../protocols/api/names.js';
import type { Claim, Handle, Pool, Provider } from '../../../protocols/api/resources.js';
import type { KubernetesApi } from '../../../protocols/kubernetes/api.js';
import { absentIfNotServed } from '../../../protocols/kubernetes/errors.js';
import { keyOf, type KubernetesObject } from '../../../protocols/kubernetes/object.js';
import { listIfAllowed, locateOperator, requireKind, type Reader } from '../reading.js';
import { summariseClaim, type Holdings } from './overview.js';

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

  const [widest, handles, pools, providers] = await Promise.all([
    list<Claim>('claim', namespace),
    list<Handle>('handle', names.namespace),
    list<Pool>('pool', names.namespace),
    list<Provider>('provider', names.namespace),
  ]);
  const claimNamespace = namespace ?? (widest ? undefined : reader.namespace);
  const claims = widest ?? (namespace ? undefined : await list<Claim>('claim', claimNamespace));
  if (!claims && !pools)
    throw new Error(`you may list neither the claims in ${claimNamespace} nor the pools in ${names.namespace}; try -n`);
  return {
    names,
    claimNamespace,
    missingKinds: missing.map((kind) => names.kinds[kind].kind),
    claims: claims?.map((claim) => summariseClaim(names, claim)),
    handles: handles?.map((handle) => summariseHandle(names, handle)),
    pools,
    providers,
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
  const troubles = new Map<KindName, string | undefined>();

  function follow<T extends KubernetesObject, Summary>(
    kind: KindName,
    initial: readonly Summary[] | undefined,
    summarise: (object: T) => Summary,
  ): () => readonly Summary[] | undefined {
    if (!initial) return () => undefined;
    let kept: Map<string, Summary> | undefined;
    api.watch<T>(
      names.kinds[kind],
      { namespace: kind === 'claim' ? claimNamespace : names.namespace },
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

  const claims = follow('claim', first.claims, (claim: Claim) => summariseClaim(names, claim));
  const handles = follow('handle', first.handles, (handle: Handle) => summariseHandle(names, handle));
  const pools = follow('pool', first.pools, (pool: Pool) => pool);
  const providers = follow('provider', first.providers, (provider: Provider) => provider);
  return {
    current: () => ({
      names,
      claimNamespace,
      claims: claims(),
      handles: handles(),
      pools: pools(),
      providers: providers(),
    }),
    trouble: () => [...troubles.values()].find(Boolean),
  };
}
