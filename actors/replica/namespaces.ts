// The labels of namespaces, for access rules. The watch begins with the first rule, so an installation that has none
// needs no grant for it. Without the grant each lookup is a live read, and changes are seen at periodic reconciles.
import { equal } from '../../protocols/json/value.js';
import type { CallOptions } from '../../protocols/kubernetes/api.js';
import type { KubernetesObject } from '../../protocols/kubernetes/object.js';
import { NAMESPACE } from '../../protocols/quota/names.js';
import type { Kernel } from '../kernel/kernel.js';
import type { Store } from '../kernel/store.js';
import { Feed } from '../kernel/watch.js';
import type { Labels } from '../rules/label-selector.js';

export interface NamespaceIdentity {
  readonly uid: string;
  readonly labels?: Labels;
}

const identityOf = ({ metadata: { uid, labels } }: KubernetesObject): NamespaceIdentity => ({ uid, labels });

export class Namespaces {
  /** The names of those whose labels may have changed. */
  readonly relabelled = new Feed<string>();
  readonly #kernel: Kernel;
  #store?: Store<KubernetesObject, NamespaceIdentity>;

  constructor(kernel: Kernel) {
    this.#kernel = kernel;
  }

  watch(): void {
    if (this.#store) return;
    this.#store = this.#kernel.store({ kind: NAMESPACE, optional: true, digest: identityOf, keepsWhole: () => false });
    this.#store.subscribe(({ key, before, after }) => {
      if (after && !equal(before?.digest, after.digest)) this.relabelled.publish(key);
    });
  }

  get isBlind(): boolean {
    return Boolean(this.#store?.trouble);
  }

  peek(name: string): NamespaceIdentity | undefined {
    return this.#store?.entry(name)?.digest;
  }

  async get(name: string, call: CallOptions): Promise<NamespaceIdentity | undefined> {
    const cached = this.#store?.trouble ? undefined : this.peek(name);
    if (cached) return cached;
    const live = await this.#kernel.api.get({ ...NAMESPACE, name }, call);
    return live && identityOf(live);
  }
}
