// Which owners wait on which dependents. It holds the watch of a kind for as long as any of them does (R53).
// Going by declared name, and not only by owner reference, also wakes those that wait for someone else's object.
import { keyOf, type Kind, type KubernetesObject } from '../../../protocols/kubernetes/object.js';
import type { Change } from '../../kernel/store.js';
import { Feed } from '../../kernel/watch.js';
import type { Name } from '../definition/definition.js';
import { namesOfController } from '../object/ownership.js';
import type { Lease, SharedStores } from '../shared-stores.js';

interface Watched {
  readonly id: string;
  readonly lease: Lease;
  readonly unsubscribe: () => void;
  /** By the dependent's key, the uids and keys of the owners that wait on it. */
  readonly holders: Map<string, Map<string, string>>;
}

/** Publishes the key of each owner that a change concerns, and who made the change. */
export class Interests extends Feed<{ readonly key: string; readonly author: unknown }> {
  readonly #stores: SharedStores;
  readonly #ownerKind: Kind;
  readonly #byOwner = new Map<string, readonly { watch: Watched; key: string }[]>();
  readonly #watched = new Map<string, Watched>();

  constructor(stores: SharedStores, ownerKind: Kind) {
    super();
    this.#stores = stores;
    this.#ownerKind = ownerKind;
  }

  /** Returns a lease for each, in order. They stay valid until the owner's interests are next replaced. */
  replace(uid: string, ownerKey: string, wanted: readonly (Kind & Name)[]): Lease[] {
    const old = this.#byOwner.get(uid) ?? [];
    for (const { watch, key } of old) {
      if (watch.holders.get(key)?.delete(uid) && watch.holders.get(key)?.size === 0) watch.holders.delete(key);
    }
    const interests = wanted.map((dependent) => ({ watch: this.#watchOf(dependent), key: keyOf(dependent) }));
    for (const { watch, key } of interests) {
      watch.holders.set(key, (watch.holders.get(key) ?? new Map<string, string>()).set(uid, ownerKey));
    }
    for (const { watch } of old) {
      if (watch.holders.size > 0 || !this.#watched.delete(watch.id)) continue;
      watch.unsubscribe();
      watch.lease.release();
    }
    if (interests.length > 0) this.#byOwner.set(uid, interests);
    else this.#byOwner.delete(uid);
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
    for (const ownerKey of holders.get(key)?.values() ?? []) this.publish({ key: ownerKey, author });
    for (const owner of namesOfController((after ?? before)!.object, this.#ownerKind))
      this.publish({ key: keyOf(owner), author });
  }
}
