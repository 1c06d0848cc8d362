// Watches all that the user may read, and answers the page from memory. More tabs thus cost the cluster nothing.
import { summariseHandle } from '../../actors/rules/explain/pool-level.js';
import { isReadyMember } from '../../actors/rules/pool/member.js';
import { parametersOf } from '../../actors/rules/catalogue/offer.js';
import { cached } from '../../actors/rules/provider/context.js';
import { positionsOf } from '../../actors/rules/queue/positions.js';
import { catalogueKind, type CatalogueEntry } from '../../protocols/api/catalogue.js';
import type { ClaimSet } from '../../protocols/api/claim-set.js';
import type { Claim, Handle, Pool, Provider } from '../../protocols/api/resources.js';
import { canonical } from '../../protocols/json/value.js';
import { absentIfNotServed } from '../../protocols/kubernetes/errors.js';
import type { Kind, KubernetesObject } from '../../protocols/kubernetes/object.js';
import { whoAmI } from '../client/client.js';
import type { Client } from '../client/index.js';
import { Demand, SAMPLE_MS } from './demand.js';
import { Followed, type Hooks } from './followed.js';
import { Journal } from './journal.js';
import { may, mayApprove, mayFollow } from './rights.js';
import { abridged, claimDetail, claimRow, setRow } from './rows.js';
import { stockOf } from './stock.js';
import type { ClaimDetail, ClaimRow, Overview, PublishedParameter, Session, Stock, Update } from './wire.js';

export class View {
  readonly demand = new Demand();
  readonly #journal = new Journal<ClaimRow>();
  readonly #followed: Followed<KubernetesObject>[] = [];
  /** Claims that have changed since the page last asked, and those whose rows change without them. */
  readonly #changed = new Set<string>();
  readonly #unsettled = new Set<string>();
  /** The names of handles that have been seen ready in their pools. */
  readonly #warmed = new Set<string>();
  readonly #summaryOf = cached((handle: Handle) => summariseHandle(this.client.names, handle));
  #positions: ReturnType<typeof positionsOf> = new Map();
  #overview = { text: '', version: 0 };
  #unreachable?: string;
  #hasCatalogueKind = false;
  #session!: Session;
  #claims!: Followed<Claim>;
  #sets?: Followed<ClaimSet>;
  #entries?: Followed<CatalogueEntry>;
  #pools?: Followed<Pool>;
  #handles?: Followed<Handle>;
  #providers?: Followed<Provider>;

  private constructor(private readonly client: Client) {}

  /** Without `only`, the claims are everyone's; or those of the client's namespace, if that is all that is allowed. */
  static async open(client: Client, only?: string): Promise<View> {
    const view = new View(client);
    await view.#load(only);
    return view;
  }

  async #load(only: string | undefined): Promise<void> {
    const { client } = this;
    const { api, names } = client;
    const { kinds, namespace: home } = names;
    const isWholeCluster = !only && (await mayFollow(client, kinds.claim));
    const scope = isWholeCluster ? undefined : client.namespace;
    const claims = await this.#follow<Claim>(kinds.claim, scope, {
      onChange: (...change) => this.#onClaim(...change),
      abridge: (claim) => abridged(names, claim),
    });
    const advice = only ? 'check the name, or ask an administrator for the right' : 'name your namespace with -n';
    if (!claims) throw new Error(`you may not list and watch the claims in ${scope}; ${advice}`);
    this.#claims = claims;
    [this.#sets, this.#entries, this.#pools, this.#handles, this.#providers] = await Promise.all([
      this.#follow<ClaimSet>(kinds.claimSet, scope),
      this.#follow<CatalogueEntry>(catalogueKind(names), undefined),
      this.#follow<Pool>(kinds.pool, home),
      this.#follow<Handle>(kinds.handle, home, { onChange: (before, after) => this.#onHandle(before, after) }),
      this.#follow<Provider>(kinds.provider, home),
    ]);
    this.#hasCatalogueKind = Boolean(await api.resolve(catalogueKind(names)).catch(absentIfNotServed));
    this.#session = {
      user: await whoAmI(api).catch(absentIfNotServed),
      namespace: client.namespace,
      isWholeCluster,
      mayApprove: await mayApprove(client, client.namespace),
      mayEditPools: await may(client, 'patch', kinds.pool, { namespace: home }),
    };
    await Promise.all(this.#followed.map(({ loaded }) => loaded));
    api.watchReachability?.({ isWanted: () => true, trouble: (why) => void (this.#unreachable = why) });
    if (this.#pools) this.#sample();
  }

  async #follow<T extends KubernetesObject>(
    kind: Kind,
    namespace: string | undefined,
    hooks: Hooks<T> = {},
  ): Promise<Followed<T> | undefined> {
    if (!(await mayFollow(this.client, kind, namespace))) return undefined;
    const followed = new Followed<T>(this.client.api, kind, namespace, hooks);
    this.#followed.push(followed);
    return followed;
  }

  #onClaim(before: Claim | undefined, after: Claim | undefined, isFirst: boolean): void {
    const { uid } = (after ?? before)!.metadata;
    if (after) this.#changed.add(uid);
    else {
      // Nothing may pile up while no page asks.
      for (const set of [this.#changed, this.#unsettled]) set.delete(uid);
      for (const other of this.#unsettled) this.#changed.add(other);
      this.#journal.remove(uid);
    }
    const wasReady = (handle: string): boolean => !this.#handles || this.#warmed.has(handle);
    if (after && !isFirst && this.#pools) this.demand.observe(before, after, wasReady, this.#now);
  }

  #onHandle(before: Handle | undefined, after: Handle | undefined): void {
    if (!after) return void this.#warmed.delete(before!.metadata.name);
    const { member } = this.#summaryOf(after);
    if (member) this.#warmed[isReadyMember(member) ? 'add' : 'delete'](after.metadata.name);
  }

  #sample(): void {
    if (!this.#trouble) this.demand.sample(this.#stock()!, this.#now);
    setTimeout(() => this.#sample(), SAMPLE_MS).unref();
  }

  get #now(): number {
    return this.client.runtime.clock.now();
  }

  get #trouble(): string | undefined {
    return this.#unreachable ?? this.#followed.find(({ trouble }) => trouble)?.trouble;
  }

  #stock(): Stock | undefined {
    if (!this.#pools) return undefined;
    const handles = this.#handles && [...this.#handles.objects.values()].map(this.#summaryOf);
    const holdings = { pools: this.#pools.sorted(), handles, claims: [...this.#claims.objects.values()] };
    return stockOf(this.client.names, holdings, this.demand, this.#now);
  }

  since(version: number): Update {
    this.#refreshRows();
    const entries = this.#entries?.sorted().map(({ metadata, spec }) => ({ ...spec, name: metadata.name }));
    const overview: Overview = {
      session: this.#session,
      catalogue: entries ?? (this.#hasCatalogueKind ? 'Forbidden' : 'NotInstalled'),
      sets: this.#sets?.sorted().map(setRow) ?? [],
      stock: this.#stock(),
      trouble: this.#trouble,
    };
    const text = canonical(overview);
    if (text !== this.#overview.text) this.#overview = { text, version: this.#journal.tick() };
    const { isWhole, rows, removed } = this.#journal.since(version);
    return {
      version: this.#journal.version,
      now: this.#now,
      isWhole,
      claims: rows,
      goneUids: removed,
      overview: isWhole || this.#overview.version > version ? overview : undefined,
    };
  }

  #refreshRows(): void {
    const { names } = this.client;
    const { objects } = this.#claims;
    const isQueued = (uid: string): boolean => this.#positions.has(uid);
    if (this.#changed.size > 0)
      this.#positions = positionsOf(names, [...objects.values()], this.#session.isWholeCluster);
    const due = [...this.#unsettled].filter((uid) => this.#changed.size > 0 || !isQueued(uid));
    for (const uid of new Set([...this.#changed, ...due])) {
      const row = claimRow(names, objects.get(uid)!, this.#now, this.#positions.get(uid), (name) =>
        this.parametersOf(name),
      );
      this.#journal.put(uid, row);
      this.#unsettled[isQueued(uid) || (row.reason === 'NotSeen' && row.state !== 'failing') ? 'add' : 'delete'](uid);
    }
    this.#changed.clear();
  }

  /** Whoever may read a provider need not have it published. */
  parametersOf(name: string | undefined): readonly PublishedParameter[] {
    const provider = this.#providers?.named(name);
    return provider ? parametersOf(provider) : (this.#entries?.named(name)?.spec.parameters ?? []);
  }

  async detailOf(uid: string): Promise<ClaimDetail | undefined> {
    const claim = this.#claims.objects.get(uid);
    if (!claim) return undefined;
    const where = { namespace: claim.metadata.namespace, name: claim.status?.outputSecretName };
    const mayReveal =
      Boolean(claim.status?.secretOutputNames?.length) &&
      (await may(this.client, 'get', { apiVersion: 'v1', kind: 'Secret' }, where));
    return claimDetail(claim, this.parametersOf(claim.spec.provider?.name), mayReveal);
  }
}
