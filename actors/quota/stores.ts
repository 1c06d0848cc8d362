// The four kinds that quota pools watch, and where their actors live.
import type { KubernetesApi } from '../../protocols/kubernetes/api.js';
import type { ApiError } from '../../protocols/kubernetes/errors.js';
import { isAppliedServerSide } from '../../protocols/kubernetes/managed-fields.js';
import type { Kind } from '../../protocols/kubernetes/object.js';
import { NAMESPACE, poolNameOf, QUOTA_CLAIM, QUOTA_POOL, RESOURCE_QUOTA } from '../../protocols/quota/names.js';
import type { Namespace, QuotaClaim, QuotaPool, ResourceQuota } from '../../protocols/quota/resources.js';
import type { Clock } from '../../protocols/runtime/clock.js';
import type { Logger } from '../../protocols/runtime/log.js';
import type { Cached } from '../kernel/cached.js';
import type { ControllerOptions } from '../kernel/controller-options.js';
import type { Kernel } from '../kernel/kernel.js';
import { StoreIndex } from '../kernel/store-index.js';
import type { Store } from '../kernel/store.js';
import { Feed } from '../kernel/watch.js';
import { hasBlankManifest, poolsNamedBy, requestedPool } from '../rules/quota/claim.js';
import type { Ruling, Rulings } from '../rules/quota/rulings.js';
import { factsOf, type NamespaceFacts } from '../rules/quota/selection.js';

export interface ClaimDigest {
  /** The pools that it names, the one that it is assigned to first. */
  readonly pools: readonly string[];
  readonly isBlank: boolean;
  /** Its spec belongs to a manifest, which has to apply again and to look unchanged. */
  readonly keepsSpec: boolean;
}

export interface QuotaStores {
  readonly pools: Store<QuotaPool>;
  readonly claims: Store<QuotaClaim, ClaimDigest>;
  /** The digest is the name of the pool. */
  readonly quotas: Store<ResourceQuota, string>;
  readonly namespaces: Store<Namespace, NamespaceFacts>;
  /** Claims that have yet to choose are under `NO_POOL`. */
  readonly claimsByPool: StoreIndex<QuotaClaim, ClaimDigest>;
  readonly quotasByPool: StoreIndex<ResourceQuota, string>;
  readonly rulings: RulingStore;
}

/** What the actors of both kinds share. */
export interface QuotaContext {
  readonly api: KubernetesApi;
  readonly clock: Clock;
  readonly stores: QuotaStores;
  readonly options: Pick<ControllerOptions<QuotaPool, unknown, unknown>, 'needs' | 'reporter'>;
}

export const NO_POOL = '';

export function shardKeyOfPool(name: string): string {
  return `quota-pool:${name}`;
}

/** A claim lives with its pool, so the two need no bus to reach each other. */
export function shardKeyOfClaim({ key, digest }: Cached<QuotaClaim, ClaimDigest>): string {
  return digest.pools[0] ? shardKeyOfPool(digest.pools[0]) : `quota-claim:${key}`;
}

/** All are optional: without their CRDs or grants quota pools wait, and the rest of the kernel carries on. */
export function openStores(kernel: Kernel): QuotaStores {
  const { group, runtime } = kernel;
  const optional = (kind: Kind) => ({ kind, optional: true, onTrouble: explain(kind, runtime.log) });
  const pools = kernel.store<QuotaPool>(optional(QUOTA_POOL));
  const claims = kernel.store<QuotaClaim, ClaimDigest>({
    ...optional(QUOTA_CLAIM),
    digest: (claim) => ({
      pools: poolsNamedBy(claim),
      isBlank: !requestedPool(claim),
      keepsSpec: isAppliedServerSide(claim) || hasBlankManifest(claim),
    }),
    keepsWhole: (cached) => group.owns(shardKeyOfClaim(cached)),
  });
  // By name and not by label, because a quota whose labels were removed has to be found and repaired.
  const quotas = kernel.store<ResourceQuota, string>({
    ...optional(RESOURCE_QUOTA),
    keeps: ({ metadata }) => poolNameOf(metadata.name) !== undefined,
    digest: ({ metadata }) => poolNameOf(metadata.name)!,
    keepsWhole: ({ digest }) => group.owns(shardKeyOfPool(digest)),
  });
  const namespaces = kernel.store({ ...optional(NAMESPACE), digest: factsOf, keepsWhole: () => false });
  return {
    pools,
    claims,
    quotas,
    namespaces,
    claimsByPool: new StoreIndex(claims, ({ digest }) => (digest.isBlank ? [NO_POOL, ...digest.pools] : digest.pools)),
    quotasByPool: new StoreIndex(quotas, ({ digest }) => digest),
    rulings: new RulingStore(),
  };
}

/** Says once what an administrator has to do, and once that it has worked. */
function explain({ apiVersion, kind }: Kind, log: Logger): (error: ApiError | undefined) => void {
  let said: string | undefined;
  return (error) => {
    if (error && error.code !== 403 && error.code !== 404) return;
    const cure = error && (error.code === 404 ? 'install its CRD' : 'grant get, list and watch on it');
    if (cure === said) return;
    said = cure;
    if (cure) log.warn({ apiVersion, kind }, `Quota pools are waiting for ${kind} (${apiVersion}): ${cure}`);
    else log.info({ apiVersion, kind }, `Quota pools can now watch ${kind} (${apiVersion})`);
  };
}

/** Each pool's latest rulings. Only its actor writes them, and it tells of those that are new. */
export class RulingStore extends Feed<Ruling> {
  readonly #byPool = new Map<string, Rulings>();

  of(pool: string): Rulings {
    return this.#byPool.get(pool) ?? new Map();
  }

  replace(pool: string, rulings: Rulings, fresh: readonly Ruling[]): void {
    if (rulings.size > 0) this.#byPool.set(pool, rulings);
    else this.#byPool.delete(pool);
    for (const ruling of fresh) this.publish(ruling);
  }
}
