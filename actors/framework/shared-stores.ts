// One watch per kind, however many controllers and objects need it, and none once nothing does (R53).
import { aborted } from '../../protocols/kubernetes/errors.js';
import type { Kind, KubernetesObject } from '../../protocols/kubernetes/object.js';
import type { Kernel } from '../kernel/kernel.js';
import type { Store, StoreOptions } from '../kernel/store.js';
import { isSelected, selectorText, type Selector } from './object/filters.js';

export interface Lease<D extends KubernetesObject = KubernetesObject> {
  readonly store: Store<D>;
  /** Resolves once the store has loaded, and rejects while it cannot. */
  ready(signal: AbortSignal): Promise<void>;
  release(): void;
}

interface Shared {
  readonly store: Store<KubernetesObject>;
  readonly waiting: Set<() => void>;
  leases: number;
}

export class SharedStores {
  readonly #kernel: Kernel;
  readonly #namespaces: readonly string[] | undefined;
  readonly #shared = new Map<string, Shared>();

  /** @param namespaces those that the operator serves, if it does not serve all */
  constructor(kernel: Kernel, namespaces: readonly string[] | undefined) {
    this.#kernel = kernel;
    this.#namespaces = namespaces;
  }

  /** Names the store that holds the objects of that kind and namespace. */
  idOf({ apiVersion, kind }: Kind, namespace?: string, selector?: Selector): string {
    return `${apiVersion} ${kind} ${this.#scopeOf(namespace) ?? ''} ${selectorText(selector) ?? ''}`;
  }

  /** A store for the life of the kernel, which is not ready until it has loaded. Call it before the kernel starts. */
  require<D extends KubernetesObject>(
    kind: Kind,
    selector?: Selector,
    keepsWhole?: (key: string) => boolean,
  ): Store<D> {
    return this.#lease<D>(kind, undefined, false, selector, keepsWhole).store;
  }

  /** As `require`, but shared with nobody, since it does not hold whole objects. */
  trimmed<D extends KubernetesObject>(kind: Kind, selector: Selector | undefined, trim: (object: D) => D): Store<D> {
    return this.#kernel.store<D>({ ...this.#optionsOf(kind, undefined, selector), abridge: trim });
  }

  /** Has `require` give a store that the kernel has already, rather than watch its kind a second time. */
  lend<D extends KubernetesObject>(store: Store<D>): this {
    const lent = store as unknown as Store<KubernetesObject>;
    this.#shared.set(this.idOf(store.kind), { store: lent, waiting: new Set(), leases: 1 });
    return this;
  }

  lease(kind: Kind, namespace: string | undefined): Lease {
    return this.#lease(kind, namespace, true);
  }

  #scopeOf(namespace: string | undefined): readonly string[] | undefined {
    return namespace && this.#namespaces?.includes(namespace) === false ? [namespace] : this.#namespaces;
  }

  #optionsOf(
    { apiVersion, kind }: Kind,
    namespace: string | undefined,
    selector: Selector | undefined,
  ): Pick<StoreOptions<KubernetesObject, undefined>, 'kind' | 'scope' | 'selects' | 'namespaces'> {
    return {
      kind: { apiVersion, kind },
      scope: { labelSelector: selectorText(selector) },
      selects: selector && ((object) => isSelected(object, selector)),
      namespaces: this.#scopeOf(namespace),
    };
  }

  #lease<D extends KubernetesObject>(
    { apiVersion, kind }: Kind,
    namespace: string | undefined,
    optional: boolean,
    selector?: Selector,
    keepsWhole?: (key: string) => boolean,
  ): Lease<D> {
    const id = this.idOf({ apiVersion, kind }, namespace, selector);
    let shared = this.#shared.get(id);
    if (!shared) {
      const waiting = new Set<() => void>();
      const tell = (): void => waiting.forEach((look) => look());
      const store = this.#kernel.store({
        ...this.#optionsOf({ apiVersion, kind }, namespace, selector),
        optional,
        keepsWhole: keepsWhole && (({ key }) => keepsWhole(key)),
        onTrouble: tell,
      });
      void store.loaded.then(tell);
      this.#shared.set(id, (shared = { store, waiting, leases: 0 }));
    }
    const held = shared;
    held.leases++;
    return {
      store: held.store as unknown as Store<D>,
      ready: (signal) => whenLoaded(held, signal),
      release: () => {
        if (--held.leases > 0) return;
        this.#shared.delete(id);
        this.#kernel.dropStore(held.store);
      },
    };
  }
}

function whenLoaded({ store, waiting }: Shared, signal: AbortSignal): Promise<void> {
  return new Promise((resolve, reject) => {
    const look = (): void => {
      if (store.isLoaded) resolve();
      else if (store.trouble) reject(store.trouble);
      else if (signal.aborted) reject(aborted('The turn was aborted'));
      else return;
      waiting.delete(look);
      signal.removeEventListener('abort', look);
    };
    waiting.add(look);
    signal.addEventListener('abort', look);
    look();
  });
}
