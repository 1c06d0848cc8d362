// Which owners wait on which dependents. It holds the watch of a kind for as long as any of them does (R53).
// Going by declared name, and not only by owner reference, also wakes those that wait for someone else's object.
import { keyOf, type Kind, type KubernetesObject } from '../../../protocols/kubernetes/object.js';
import type { Name } from '../operator/definition.js';
import { groupAndVersionOf } from '../operator/kinds.js';
import type { Lease, SharedStores } from '../operator/shared-stores.js';
import type { Change } from '../../kernel/store.js';

export interface Interest {
  readonly watch: Watched;
  readonly key: string;
}

/** An owner's memory. It is the `author` of the owner's writes to dependents, which need not wake it. */
export interface Holder {
  interests?: readonly Interest[];
}

interface Watched {
  readonly id: string;
  readonly lease: Lease;
  readonly unsubscribe: () => void;
  /** By the dependent's key, the holders and their own keys. */
  readonly holders: Map<string, Map<Holder, string>>;
}

export class Interests {
  readonly #stores: SharedStores;
  readonly #ownerKind: Kind;
  readonly #wake: (key: string) => void;
  readonly #watched = new Map<string, Watched>();

  constructor(stores: SharedStores, ownerKind: Kind, wake: (key: string) => void) {
    this.#stores = stores;
    this.#ownerKind = ownerKind;
    this.#wake = wake;
  }

  /** Returns a lease for each, in order. They stay valid until the holder's interests are next replaced. */
  replace(holder: Holder, ownerKey: string, wanted: readonly (Kind & Name)[]): Lease[] {
    const old = holder.interests ?? [];
    for (const { watch, key } of old) {
      if (watch.holders.get(key)?.delete(holder) && watch.holders.get(key)?.size === 0) watch.holders.delete(key);
    }
    const interests = wanted.map((dependent) => ({ watch: this.#watchOf(dependent), key: keyOf(dependent) }));
    for (const { watch, key } of interests) {
      watch.holders.set(key, (watch.holders.get(key) ?? new Map<Holder, string>()).set(holder, ownerKey));
    }
    for (const { watch } of old) {
      if (watch.holders.size > 0 || !this.#watched.delete(watch.id)) continue;
      watch.unsubscribe();
      watch.lease.release();
    }
    holder.interests = interests.length > 0 ? interests : undefined;
    return interests.map(({ watch }) => watch.lease);
  }

  #watchOf(dependent: Kind & Name): Watched {
    const id = this.#stores.idOf(dependent, dependent.namespace);
    let watch = this.#watched.get(id);
    if (!watch) {
      const lease = this.#stores.lease(dependent, dependent.namespace);
      const holders: Watched['holders'] = new Map();
      // Whoever waits for the first list looks at it anyway, or is backing off and will.
      const unsubscribe = lease.store.subscribe((change) => lease.store.isLoaded && this.#changed(holders, change));
      this.#watched.set(id, (watch = { id, lease, unsubscribe, holders }));
    }
    return watch;
  }

  #changed(holders: Watched['holders'], { key, before, after, author }: Change<KubernetesObject>): void {
    const interested = holders.get(key);
    for (const [holder, ownerKey] of interested ?? []) if (holder !== author) this.#wake(ownerKey);
    if (interested?.has(author as Holder)) return;
    const { namespace, ownerReferences = [] } = (after ?? before)!.object.metadata;
    const { group } = groupAndVersionOf(this.#ownerKind);
    const owner = ownerReferences.find(({ controller }) => controller);
    if (owner?.kind !== this.#ownerKind.kind || groupAndVersionOf(owner).group !== group) return;
    // A reference does not say whether the owner is namespaced; only one of the two keys can exist.
    this.#wake(keyOf({ name: owner.name, namespace }));
    this.#wake(owner.name);
  }
}
