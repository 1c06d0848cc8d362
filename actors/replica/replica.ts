// What the actors of one replica share: the stores, the settings, and the way templates are given their context.
import type { ClaimSet } from '../../protocols/api/claim-set.js';
import type { Names } from '../../protocols/api/names.js';
import type { Claim, Handle, Pool, Provider, ResourceWatch, Scaling } from '../../protocols/api/resources.js';
import type { PostEvent } from '../../protocols/events/cloud-events.js';
import { equal } from '../../protocols/json/value.js';
import type { Finalizer } from '../../protocols/kubernetes/metadata.js';
import type { KubernetesObject } from '../../protocols/kubernetes/object.js';
import type { Limiter } from '../../protocols/runtime/limiter.js';
import type { Kernel } from '../kernel/kernel.js';
import { StoreIndex } from '../kernel/store-index.js';
import type { Store } from '../kernel/store.js';
import type { Turn } from '../kernel/turn.js';
import { watch, type Wake, type Watch } from '../kernel/watch.js';
import { withinLimit } from '../rules/claim/size.js';
import type { Context } from '../rules/provider/context.js';
import { contextOf } from '../rules/provider/objects.js';
import { Access } from './access.js';
import { Brake } from './brake.js';
import { Claimants } from './claimants.js';
import { digestClaim, digestHandle, type ClaimDigest, type HandleDigest } from './digests.js';
import { Instruments } from './instruments.js';
import { ManagedObjects } from './managed-objects.js';
import { Outbox } from './outbox.js';
import { OutputSecrets } from './output-secrets.js';
import { limitReconciles } from './reconciles.js';
import { Requesters } from './requesters.js';
import { Revisions } from './revisions.js';
import { labelOfClaim, labelOfHandle } from './shard-labels.js';
import { Share } from './share.js';
import { TenantTime } from './tenant-time.js';
import { UptimeClock } from './uptime.js';

export interface Settings {
  readonly names: Names;
  readonly claimsIntervalMs: number;
  readonly handlesIntervalMs: number;
  readonly poolsIntervalMs: number;
  readonly refreshIntervalMs: number;
  readonly etaEnabled: boolean;
  readonly strictTenancy: boolean;
  /** Whether, with a bus, objects are labelled so that each replica receives only its share. */
  readonly shardLabels: boolean;
  /** The `cluster_domain` label of Poolboy's metrics. */
  readonly clusterDomain: string;
  /** How long before its end a claim is warned; 0 for never. */
  readonly expiryWarningMs: number;
  /** Posts to `EVENTS_URL`, if that is set. */
  readonly postEvent?: PostEvent;
}

type Dependent = Pick<Turn<KubernetesObject>, 'dependOn'>;

/** The topic of a provider. Without a name it is that of all, for a template that was matched against them all. */
const providerTopic = (name = ''): string => `provider:${name}`;

export class Replica {
  readonly names: Names;
  readonly finalizer: Finalizer;
  readonly instruments: Instruments;
  readonly tenantTime: TenantTime;
  readonly reconciles: Limiter;
  /** Which claims, handles and managed objects the stores hold. */
  readonly share: Share;
  readonly claims: Store<Claim, ClaimDigest>;
  readonly handles: Store<Handle, HandleDigest>;
  readonly pools: Store<Pool>;
  readonly providers: Store<Provider>;
  /** It never loads while the CRD or the grant is missing, so nothing but the sets' own controller may wait for it. */
  readonly claimSets: Store<ClaimSet>;
  readonly scalings: Store<Scaling>;
  readonly watches: Store<ResourceWatch>;
  /** By the name of the handle that they have committed to. */
  readonly claimsByHandle: StoreIndex<Claim, ClaimDigest>;
  readonly handlesByClaim: StoreIndex<Handle, HandleDigest>;
  readonly handlesByScaling: StoreIndex<Handle, HandleDigest>;
  readonly handlesByPool: StoreIndex<Handle, HandleDigest>;
  readonly membersByPool: StoreIndex<Handle, HandleDigest>;
  readonly objects: ManagedObjects;
  readonly requesters: Requesters;
  readonly revisions: Revisions;
  readonly access: Access;
  readonly brake: Brake;
  readonly outbox: Outbox;
  readonly outputSecrets: OutputSecrets;
  readonly claimants: Claimants;
  readonly uptime: UptimeClock;
  /** The lookup of `context()`, for callers that need nothing else of it. */
  readonly provider = contextOf({}, { get: (name) => this.providers.get(this.key(name)) }).provider;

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
    this.reconciles = limitReconciles(kernel);
    this.tenantTime = new TenantTime(kernel.runtime);
    this.share = new Share(kernel, settings.shardLabels ? names.keys.shard : undefined);
    this.claims = kernel.store({
      kind: kinds.claim,
      abridge: (claim: Claim) => withinLimit(names, claim),
      digest: (claim: Claim) => digestClaim(claim, names),
      keepsWhole,
      sharing: this.share.sharing<Claim, ClaimDigest>((claim) => labelOfClaim(this, claim)),
    });
    this.handles = kernel.store({
      kind: kinds.handle,
      scope,
      digest: (handle: Handle) => digestHandle(names, handle),
      keepsWhole,
      sharing: this.share.sharing<Handle, HandleDigest>((handle) => labelOfHandle(this, handle)),
    });
    for (const store of [this.claims, this.handles]) this.share.add(store, { isRequired: true });
    this.pools = kernel.store({ kind: kinds.pool, scope });
    this.providers = kernel.store({ kind: kinds.provider, scope });
    this.claimSets = kernel.store({ kind: kinds.claimSet, optional: true, mayBeAbsent: true });
    this.scalings = kernel.store({ kind: kinds.scaling, scope });
    this.watches = kernel.store({ kind: kinds.watch, scope });
    this.claimsByHandle = new StoreIndex(this.claims, ({ digest }) => digest.handle);
    this.handlesByClaim = new StoreIndex(this.handles, ({ digest }) => digest.claim);
    this.handlesByScaling = new StoreIndex(this.handles, ({ digest }) => digest.scalingUid);
    this.handlesByPool = new StoreIndex(this.handles, ({ digest }) => digest.pool);
    this.membersByPool = new StoreIndex(this.handles, ({ digest }) => digest.member?.pool);
    this.objects = new ManagedObjects(this, settings.refreshIntervalMs);
    this.brake = new Brake(this);
    this.outbox = new Outbox(kernel, names, settings.postEvent);
    this.outputSecrets = new OutputSecrets(kernel, names);
    this.claimants = new Claimants(kernel, names);
    this.uptime = new UptimeClock(kernel, names, () => !this.claims.trouble);
    this.access = new Access(this);
    this.revisions = new Revisions(kernel, names, (name) => this.providers.get(this.key(name)));
    this.requesters = new Requesters(kernel.api, kernel.runtime.clock, settings.refreshIntervalMs);
  }

  get now(): number {
    return this.kernel.runtime.clock.now();
  }

  /** The store key of an object in the operator's namespace. */
  key(name: string): string {
    return `${this.names.namespace}/${name}`;
  }

  /** The turn comes to depend on each provider that is looked up, found or not (O10). */
  context(turn?: Dependent): Context {
    const { etaEnabled, strictTenancy } = this.settings;
    const get = (name: string): Provider | undefined => {
      turn?.dependOn(providerTopic(name));
      return this.providers.get(this.key(name));
    };
    const { names, now, instruments } = this;
    return contextOf({ names, now, etaEnabled, strictTenancy, onString: instruments.onString }, { get });
  }

  allProviders(turn: Dependent): Provider[] {
    turn.dependOn(providerTopic());
    return [...this.providers.entries()].map(({ object }) => object);
  }

  /** Wakes the actors that depend on a provider whose spec has changed. */
  watchProviders(): Watch<Wake> {
    return watch(
      this.providers,
      ({ before, after }) =>
        !equal(before?.object.spec, after?.object.spec) &&
        [(after ?? before)!.object.metadata.name, undefined].map((name) => ({ topic: providerTopic(name) })),
    );
  }
}
