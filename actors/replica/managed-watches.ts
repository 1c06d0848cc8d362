// Keeps a watch on every kind and namespace that handles have objects in (W3). A grant may cover one namespace
// only, so a kind is watched by namespace until it is used in many, and cluster-wide from then on if that is allowed.
import type { State } from '../../protocols/api/resources.js';
import { isKindNotServed } from '../../protocols/kubernetes/errors.js';
import type { Kind } from '../../protocols/kubernetes/object.js';
import type { Timer } from '../../protocols/runtime/clock.js';
import type { Kernel } from '../kernel/kernel.js';
import type { Cached } from '../kernel/cached.js';
import { Store, type Change, type StoreOptions } from '../kernel/store.js';
import { scopeKey, type WatchScope } from './reference-keys.js';
import type { ScopesInUse } from './scopes-in-use.js';
import type { Share } from './share.js';

export const MAX_NAMESPACES_PER_KIND = 16;
/** Where no cluster-wide watch is granted. Objects beyond it are read live on each reconcile. */
export const MAX_WATCHES = 256;

export interface WatchOptions extends Pick<StoreOptions<State, undefined>, 'keeps'> {
  readonly keepsWhole: (kind: Kind, cached: Cached<State>) => boolean;
  readonly share: Share;
  /** Whether all objects of that kind are to be received, whatever their labels. */
  readonly isUndivided: (kind: Kind) => boolean;
  readonly labelOf: (cached: Cached<State>) => string | undefined;
  /** How long a watch outlives its last use. */
  readonly lingerMs: number;
  readonly changed: (kind: Kind, change: Change<State>) => void;
  /** Objects of that kind are now seen by another watch, or by one that was broken. */
  readonly coverageChanged: (kind: Kind) => void;
}

interface Watched {
  readonly scope: WatchScope;
  readonly store: Store<State>;
  /** Resolves when it has loaded, or failed to. */
  readonly tried: Promise<void>;
  linger?: Timer;
}

export class ManagedWatches {
  readonly #kernel: Kernel;
  readonly #scopesInUse: ScopesInUse;
  readonly #options: WatchOptions;
  readonly #watched = new Map<string, Watched>();
  #state: 'new' | 'running' | 'stopped' = 'new';

  constructor(kernel: Kernel, scopes: ScopesInUse, options: WatchOptions) {
    this.#kernel = kernel;
    this.#scopesInUse = scopes;
    this.#options = options;
    scopes.subscribe(({ scope, isInUse }) => {
      if (this.#state !== 'running') return;
      if (isInUse) this.#cover(scope);
      else for (const watched of [this.#find(scope), this.#find(wide(scope))]) if (watched) this.#linger(watched);
    });
    kernel.runtime.metrics.gauge(
      { name: 'poolkeeper_managed_watches', help: 'Watches on the kinds of managed objects', labels: [] },
      () => [[{}, this.#watched.size]],
    );
  }

  /** Starts what the loaded handles need, and resolves when each watch has listed or failed once. */
  async start(): Promise<void> {
    this.#state = 'running';
    const scopes = this.#scopesInUse.scopes();
    const namespaces = new Map<string, number>();
    for (const scope of scopes) {
      const count = (namespaces.get(scopeKey(wide(scope))) ?? 0) + 1;
      namespaces.set(scopeKey(wide(scope)), count);
      if (count === MAX_NAMESPACES_PER_KIND + 1) this.#open(wide(scope));
    }
    for (const scope of scopes) this.#cover(scope);
    // A refused cluster-wide watch opens those by namespace, so there can be a second round.
    for (let round = 0; round < 2; round++) await Promise.all([...this.#watched.values()].map(({ tried }) => tried));
  }

  stop(): void {
    this.#state = 'stopped';
    for (const watched of this.#watched.values()) this.#close(watched);
  }

  stores(): Store<State>[] {
    return [...this.#watched.values()].map(({ store }) => store);
  }

  /** The store to go through for objects in that scope. Trust its contents only if `isCurrent` says so. */
  storeFor(scope: WatchScope): Store<State> {
    const [narrow, broad] = [this.#find(scope)?.store, this.#find(wide(scope))?.store];
    const store = broad?.isLoaded && !(broad.trouble && narrow) ? broad : (narrow ?? broad);
    return store ?? new Store(this.#kernel.api, this.#kernel.runtime, { kind: wide(scope), keeps: () => false });
  }

  #find(scope: WatchScope): Watched | undefined {
    return this.#watched.get(scopeKey(scope));
  }

  #cover(scope: WatchScope): void {
    const broad = this.#find(wide(scope));
    if (this.#find(scope) || (broad && !broad.store.trouble)) return;
    if (!broad && this.#byNamespace(scope).length >= MAX_NAMESPACES_PER_KIND) return this.#open(wide(scope));
    const idle = this.#watched.size >= MAX_WATCHES && [...this.#watched.values()].find((one) => !this.#isNeeded(one));
    if (idle) this.#close(idle);
    if (this.#watched.size < MAX_WATCHES) this.#open(scope);
  }

  #byNamespace({ apiVersion, kind }: Kind): Watched[] {
    return [...this.#watched.values()].filter(
      ({ scope }) => scope.namespace && scope.kind === kind && scope.apiVersion === apiVersion,
    );
  }

  #open(scope: WatchScope): void {
    const { keeps, keepsWhole, changed, coverageChanged, share, labelOf, isUndivided } = this.#options;
    const kind = wide(scope);
    let markTried!: () => void;
    const tried = new Promise<void>((resolve) => (markTried = resolve));
    let wasUnserved = false;
    const settled = (): void => {
      markTried();
      share.reconsider();
      if (this.#find(scope)?.store !== store) return;
      if (!scope.namespace && store.trouble?.code === 403) {
        for (const needed of this.#scopesInUse.scopes())
          if (scopeKey(wide(needed)) === scopeKey(kind)) this.#cover(needed);
      }
      if (store.isLoaded && isKindNotServed(store.trouble) && !wasUnserved) coverageChanged(kind);
      wasUnserved = isKindNotServed(store.trouble);
      if (!isCurrent(store)) return;
      if (!scope.namespace) for (const narrow of this.#byNamespace(kind)) this.#close(narrow);
      coverageChanged(kind);
    };
    const store: Store<State> = this.#kernel.store({
      kind,
      scope: { namespace: scope.namespace },
      optional: true,
      keeps,
      keepsWhole: (cached) => keepsWhole(kind, cached),
      onTrouble: settled,
      sharing: share.sharing(labelOf),
    });
    share.add(store, { isRequired: false });
    if (isUndivided(kind)) share.widen(store, Infinity);
    store.subscribe((change) => changed(kind, change));
    void store.loaded.then(settled);
    this.#watched.set(scopeKey(scope), { scope, store, tried });
  }

  #isNeeded({ scope }: Watched): boolean {
    if (this.#scopesInUse.has(scope)) return true;
    return (
      !scope.namespace &&
      this.#scopesInUse.scopes().some(({ apiVersion, kind }) => kind === scope.kind && apiVersion === scope.apiVersion)
    );
  }

  #linger(watched: Watched): void {
    watched.linger?.cancel();
    // One that never worked, as for a mistyped kind, has nothing to wait for.
    const wait = watched.store.isLoaded ? this.#options.lingerMs : 0;
    watched.linger = this.#kernel.runtime.clock.after(wait, () => this.#isNeeded(watched) || this.#close(watched));
  }

  #close(watched: Watched): void {
    watched.linger?.cancel();
    this.#kernel.dropStore(watched.store);
    this.#watched.delete(scopeKey(watched.scope));
    this.#options.share.remove(watched.store);
  }
}

/** Whether a healthy watch is behind the store. */
export function isCurrent(store: Store<State>): boolean {
  return store.isLoaded && !store.trouble;
}

const wide = ({ apiVersion, kind }: Kind): Kind => ({ apiVersion, kind });
