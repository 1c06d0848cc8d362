// What all the controllers, hooks and webhooks of an operator share on one kernel.
import { frozen } from '../../protocols/json/value.js';
import type { CallOptions, KubernetesApi } from '../../protocols/kubernetes/api.js';
import { referenceTo, type KubernetesObject, type ObjectReference } from '../../protocols/kubernetes/object.js';
import { messageOf } from '../../protocols/runtime/log.js';
import { loggable } from '../kernel/errors.js';
import type { Kernel } from '../kernel/kernel.js';
import { StoreIndex } from '../kernel/store-index.js';
import type { Store } from '../kernel/store.js';
import type { Api, Index, OperatorContext } from './definition/context.js';
import { contextLogger } from './reports.js';
import type { SharedStores } from './shared-stores.js';

export class OperatorServices {
  readonly context: Omit<OperatorContext, 'signal'>;
  readonly #indexes = new Map<
    unknown,
    { store: Store<KubernetesObject>; index: StoreIndex<KubernetesObject, undefined> }
  >();

  /** Make it before the controllers, so that an index has a change before anyone is woken for it. */
  constructor(
    readonly kernel: Kernel,
    readonly stores: SharedStores,
    indexes: readonly Index<KubernetesObject>[],
  ) {
    const { log, clock, metrics } = kernel.runtime;
    this.context = {
      clock,
      metrics,
      log: contextLogger(() => log),
      api: typed(kernel.api),
      find: (index, key) => this.#find(index, key),
    };
    for (const declared of indexes) {
      const store = stores.require(declared.kind, declared.selector);
      const index = new StoreIndex(store, ({ object }) => {
        try {
          return declared.keysOf(frozen(object));
        } catch (error) {
          return void log.error(
            { object: referenceTo(object), err: loggable(error) },
            `An index leaves it out: ${messageOf(error)}`,
          );
        }
      });
      this.#indexes.set(declared, { store, index });
    }
  }

  /** No cycle may start before these have loaded (R8). */
  get indexed(): Store<KubernetesObject>[] {
    return [...this.#indexes.values()].map(({ store }) => store);
  }

  #find<D extends KubernetesObject>(declared: Index<D>, key: string): D[] {
    const found = this.#indexes.get(declared);
    if (!found) throw new TypeError('find needs what index() of the same operator returned');
    if (!found.store.isLoaded) throw new Error(`The index of ${declared.kind.kind} has not been loaded yet`);
    return found.index.find(key).map(({ object }) => frozen(object as D));
  }
}

/** The client itself, with a `get` that also takes a kind and a name. */
function typed(api: KubernetesApi): Api {
  const get = (reference: ObjectReference, second?: string | CallOptions, namespace?: string): Promise<unknown> =>
    typeof second === 'string' ? api.get({ ...reference, name: second, namespace }) : api.get(reference, second);
  return new Proxy(api, {
    get(target, name) {
      const member: unknown = name === 'get' ? get : Reflect.get(target, name);
      return typeof member === 'function' ? member.bind(target) : member;
    },
  }) as Api;
}
