// Who made a claim or a set, as far as the admission policy vouches. It is watched from the first that names anyone.
import type { Names } from '../../protocols/api/names.js';
import type { Claimant } from '../../protocols/api/resources.js';
import { isKindNotServed } from '../../protocols/kubernetes/errors.js';
import type { KubernetesObject } from '../../protocols/kubernetes/object.js';
import type { Kernel } from '../kernel/kernel.js';
import type { Store } from '../kernel/store.js';
import { claimantOf, claimantPolicyName, type Policy, type PolicyBinding } from '../rules/claim/claimant.js';

type Reader<T> = () => Promise<T | undefined>;

export class Claimants {
  #policy?: Reader<Policy>;
  #binding?: Reader<PolicyBinding>;

  constructor(
    private readonly kernel: Kernel,
    private readonly names: Names,
  ) {}

  /** Undefined if it lacks the annotation. It fails while the API server does, since the answer is kept for good. */
  async of(object: KubernetesObject): Promise<Claimant | undefined> {
    if (!object.metadata.annotations?.[this.names.keys.claimant]) return undefined;
    this.#policy ??= this.#follow('ValidatingAdmissionPolicy');
    this.#binding ??= this.#follow('ValidatingAdmissionPolicyBinding');
    return claimantOf(this.names, object, ...(await Promise.all([this.#policy(), this.#binding()])));
  }

  #follow<T extends KubernetesObject>(kindName: string): Reader<T> {
    const name = claimantPolicyName(this.names);
    const kind = { apiVersion: 'admissionregistration.k8s.io/v1', kind: kindName };
    const store: Store<T> = this.kernel.store({
      kind,
      scope: { fieldSelector: `metadata.name=${name}` },
      optional: true,
    });
    const isRefusal = (error: unknown): boolean => isKindNotServed(error) || (error as { code?: number })?.code === 403;
    return async () => {
      if (store.isLoaded && !store.trouble) return store.get(name);
      if (isRefusal(store.trouble)) return undefined;
      return this.kernel.api.get<T>({ ...kind, name }, { priority: 'urgent' }).catch((error: unknown) => {
        if (isRefusal(error)) return undefined;
        throw error;
      });
    };
  }
}
