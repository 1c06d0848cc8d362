// A watched kind as handlers see it. What they read or write through it is in the cache at once (R34).
import { frozen } from '../../protocols/json/value.js';
import { keyOf, type KubernetesObject } from '../../protocols/kubernetes/object.js';
import { guarded, patchBetween } from '../kernel/patch.js';
import type { Store } from '../kernel/store.js';
import type { Cache } from './definition/context.js';

export function cacheOver<D extends KubernetesObject>(store: Store<D>): Cache<D> {
  return {
    get: (name, namespace) => frozen(store.get(keyOf({ name, namespace }))),
    list: () => [...store.entries()].map(({ object }) => frozen(object)),
    read: async (name, namespace, options) => frozen(await store.read({ name, namespace }, options)),
    create: async (draft, options) => {
      const { name } = draft.metadata;
      if (!name) throw new TypeError('An object that is created through a cache needs a name');
      return frozen(await store.create({ ...draft, metadata: { ...draft.metadata, name } }, options));
    },
    update: async (object, next, options) => {
      const patch = patchBetween(object, next);
      return frozen(
        patch ? await store.patch(object, guarded(patch, object.metadata.resourceVersion), options) : object,
      );
    },
    delete: async ({ metadata }, options) => void (await store.delete(metadata, options)),
  };
}
