import type { KubernetesObject } from '../../protocols/kubernetes/object.js';
import type { Cached } from './cached.js';
import type { Store } from './store.js';

/** Finds a store's objects by terms taken from their digests. Make it before the listeners that use it. */
export class StoreIndex<T extends KubernetesObject, Digest> {
  readonly #store: Store<T, Digest>;
  /** Most terms name one object, and a set for each would double the index. */
  readonly #keys = new Map<string, string | Set<string>>();

  constructor(store: Store<T, Digest>, termsOf: (digest: Digest) => readonly string[]) {
    this.#store = store;
    for (const { key, digest } of store.entries()) for (const term of termsOf(digest)) this.#add(term, key);
    store.subscribe(({ key, before, after }) => {
      const terms = after ? termsOf(after.digest) : [];
      for (const term of before ? termsOf(before.digest) : []) if (!terms.includes(term)) this.#remove(term, key);
      for (const term of terms) this.#add(term, key);
    });
  }

  has(term: string): boolean {
    return this.#keys.has(term);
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
