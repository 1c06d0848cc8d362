// What the actors of one replica share: the stores, the settings, and the way templates are given their context.
import type { Names } from '../../protocols/api/names.js';
import type { Claim, Handle, Pool, Provider, ResourceWatch, Scaling } from '../../protocols/api/resources.js';
import { equal } from '../../protocols/json/value.js';
import type { Finalizer } from '../../protocols/kubernetes/metadata.js';
import { Limiter } from '../../protocols/runtime/limiter.js';
import type { Cached } from '../kernel/cached.js';
import type { Kernel } from '../kernel/kernel.js';
import { StoreIndex } from '../kernel/store-index.js';
import type { Store } from '../kernel/store.js';
import type { Context } from '../rules/provider/context.js';
import { BurstDetector } from './burst-detector.js';
import { digestClaim, digestHandle, type ClaimDigest, type HandleDigest } from './digests.js';
import { Instruments } from './instruments.js';
import { TenantTime } from './tenant-time.js';

export interface Settings {
  readonly names: Names;
  readonly claimsIntervalMs: number;
  readonly handlesIntervalMs: number;
  readonly poolsIntervalMs: number;
  readonly refreshIntervalMs: number;
  readonly etaEnabled: boolean;
  /** The `cluster_domain` label of Poolboy's metrics. */
  readonly clusterDomain: string;
}

/** The providers that an actor's last reconcile asked for, found or not. A change to one of them wakes it (O10). */
export interface ProviderUser {
  providers: string[];
}

export type CachedHandle = Cached<Handle, HandleDigest>;

/** Stands for every provider, when a template was matched against them all. No provider can have this name. */
const ANY_PROVIDER = '*';

export class Replica {
  readonly names: Names;
  readonly finalizer: Finalizer;
  readonly instruments: Instruments;
  readonly tenantTime: TenantTime;
  /** Shared, so that handles yield to binding even while the claims are waiting for another replica. */
  readonly reconciles = new Limiter(64, 1, 16);
  readonly burst: BurstDetector;
  readonly claims: Store<Claim, ClaimDigest>;
  readonly handles: Store<Handle, HandleDigest>;
  readonly pools: Store<Pool>;
  readonly providers: Store<Provider>;
  readonly scalings: Store<Scaling>;
  readonly watches: Store<ResourceWatch>;
  readonly handlesByClaim: StoreIndex<Handle, HandleDigest>;
  readonly handlesByScaling: StoreIndex<Handle, HandleDigest>;
  readonly membersByPool: StoreIndex<Handle, HandleDigest>;

  constructor(
    readonly kernel: Kernel,
    readonly settings: Settings,
  ) {
    const names = (this.names = settings.names);
    const { kinds } = names;
    const scope = { namespace: names.namespace };
    const keepsWhole = ({ digest }: { digest: { shardKey: string } }): boolean => kernel.group.owns(digest.shardKey);
    this.finalizer = { name: names.finalizer, isFormer: (name) => names.isFormerFinalizer(name) };
    this.instruments = new Instruments(kernel.runtime, settings.clusterDomain);
    this.tenantTime = new TenantTime(kernel.runtime);
    this.claims = kernel.store({ kind: kinds.claim, digest: (claim: Claim) => digestClaim(claim, names), keepsWhole });
    this.handles = kernel.store({
      kind: kinds.handle,
      scope,
      digest: (handle: Handle) => digestHandle(names, handle),
      keepsWhole,
    });
    this.pools = kernel.store({ kind: kinds.pool, scope });
    this.providers = kernel.store({ kind: kinds.provider, scope });
    this.scalings = kernel.store({ kind: kinds.scaling, scope });
    this.watches = kernel.store({ kind: kinds.watch, scope });
    this.burst = new BurstDetector(this.claims, kernel.runtime.clock);
    this.burst.subscribe((isOn) => this.reconciles.setYielding(isOn));
    kernel.add({ stop: () => this.burst.stop() });
    this.handlesByClaim = new StoreIndex(this.handles, ({ claim }) => (claim ? [claim] : []));
    this.handlesByScaling = new StoreIndex(this.handles, ({ scalingUid }) => (scalingUid ? [scalingUid] : []));
    this.membersByPool = new StoreIndex(this.handles, ({ member }) => (member ? [member.pool] : []));
  }

  get now(): number {
    return this.kernel.runtime.clock.now();
  }

  /** The store key of an object in the operator's namespace. */
  key(name: string): string {
    return `${this.names.namespace}/${name}`;
  }

  context(user?: ProviderUser): Context {
    return {
      names: this.names,
      now: this.now,
      etaEnabled: this.settings.etaEnabled,
      onString: this.instruments.onString,
      provider: (name) => {
        if (user && !user.providers.includes(name)) user.providers.push(name);
        return this.providers.get(this.key(name));
      },
    };
  }

  allProviders(user: ProviderUser): Provider[] {
    if (!user.providers.includes(ANY_PROVIDER)) user.providers.push(ANY_PROVIDER);
    return [...this.providers.entries()].map(({ object }) => object);
  }

  wakeOnProviderChange(controller: { wakeWhere(test: (memory: ProviderUser) => boolean): void }): void {
    this.providers.subscribe(({ before, after }) => {
      if (equal(before?.object.spec, after?.object.spec)) return;
      const { name } = (after ?? before)!.object.metadata;
      controller.wakeWhere(({ providers }) => providers.includes(name) || providers.includes(ANY_PROVIDER));
    });
  }
}
