// Which kinds, in which namespaces, the handles of the whole installation have objects in.
import type { Handle } from '../../protocols/api/resources.js';
import type { Store } from '../kernel/store.js';
import { Feed } from '../kernel/watch.js';
import type { HandleDigest } from './digests.js';
import { parseReferenceKey, scopeKey, type WatchScope } from './reference-keys.js';

export class ScopesInUse extends Feed<{ readonly scope: WatchScope; readonly isInUse: boolean }> {
  readonly #counts = new Map<string, { readonly scope: WatchScope; references: number }>();

  /** Make it before the handles have loaded. */
  constructor(handles: Store<Handle, HandleDigest>) {
    super();
    handles.subscribe(({ before, after }) => {
      const [had, has] = [before?.digest.references ?? [], after?.digest.references ?? []];
      for (const key of has) if (!had.includes(key)) this.#count(key, 1);
      for (const key of had) if (!has.includes(key)) this.#count(key, -1);
    });
  }

  has(scope: WatchScope): boolean {
    return this.#counts.has(scopeKey(scope));
  }

  scopes(): WatchScope[] {
    return [...this.#counts.values()].map(({ scope }) => scope);
  }

  #count(referenceKey: string, step: 1 | -1): void {
    const { name, ...scope } = parseReferenceKey(referenceKey);
    const key = scopeKey(scope);
    const count = this.#counts.get(key) ?? { scope, references: 0 };
    count.references += step;
    if (count.references > 0) this.#counts.set(key, count);
    else this.#counts.delete(key);
    if (count.references === (step > 0 ? 1 : 0)) this.publish({ scope, isInUse: step > 0 });
  }
}
