import type { KubernetesObject } from '../../protocols/kubernetes/object.js';
import type { Cached } from './cached.js';
import type { Store } from './store.js';

/** Finds a store's objects by terms, best taken from their digests. Make it before the listeners that use it. */
export class StoreIndex<T extends KubernetesObject, Digest> {
  readonly #store: Store<T, Digest>;
  /** Most terms name one object, and a set for each would double the index. */
  readonly #keys = new Map<string, string | Set<string>>();

  constructor(store: Store<T, Digest>, termsOf: (cached: Cached<T, Digest>) => readonly string[] | string | undefined) {
    this.#store = store;
    const terms = (cached?: Cached<T, Digest>): string[] => [(cached && termsOf(cached)) ?? []].flat();
    for (const cached of store.entries()) for (const term of terms(cached)) this.#add(term, cached.key);
    store.subscribe(({ key, before, after }) => {
      const current = terms(after);
      for (const term of terms(before)) if (!current.includes(term)) this.#remove(term, key);
      for (const term of current) this.#add(term, key);
    });
  }

  count(term: string): number {
    const keys = this.#keys.get(term);
    return keys instanceof Set ? keys.size : Number(keys !== undefined);
  }

  /** In the order in which they came to have that term. */
  find(term: string): Cached<T, Digest>[] {
    const keys = this.#keys.get(term) ?? [];
    return (typeof keys === 'string' ? [keys] : [...keys]).flatMap((key) => this.#store.entry(key) ?? []);
  }

  #add(term: string, key: string): void {
    const keys = this.#keys.get(term);
    if (keys instanceof Set) keys.add(key);
    else this.#keys.set(term, keys === undefined || keys === key ? key : new Set([keys, key]));
  }

  #remove(term: string, key: string): void {
    const keys = this.#keys.get(term);
    if (keys === key || (keys instanceof Set && keys.delete(key) && keys.size === 0)) this.#keys.delete(term);
  }
}
