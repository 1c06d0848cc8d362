// Controller references, by which the garbage collector deletes a dependent along with its owner.
import type {
  Draft,
  DraftMetadata,
  Kind,
  KubernetesObject,
  OwnerReference,
} from '../../../protocols/kubernetes/object.js';
import { groupAndVersionOf } from './kinds.js';

export function controllerOf({ metadata }: { readonly metadata: DraftMetadata }): OwnerReference | undefined {
  return metadata.ownerReferences?.find(({ controller }) => controller);
}

/** The metadata with that object as its controller, beside the other owners that it has. */
export function controlledBy<M extends DraftMetadata>(owner: KubernetesObject, metadata: M): M {
  const {
    apiVersion,
    kind,
    metadata: { name, uid },
  } = owner;
  const others = (metadata.ownerReferences ?? []).filter((reference) => reference.uid !== uid);
  return { ...metadata, ownerReferences: [...others, { apiVersion, kind, name, uid, controller: true }] };
}

/** A reference does not say whether the owner is namespaced, so both names are given. Only one of them can exist. */
export function namesOfController(object: KubernetesObject, kind: Kind): { name: string; namespace?: string }[] {
  const owner = controllerOf(object);
  if (owner?.kind !== kind.kind || groupAndVersionOf(owner).group !== groupAndVersionOf(kind).group) return [];
  return [{ name: owner.name, namespace: object.metadata.namespace }, { name: owner.name }];
}

/** An object to create, without its kind. */
export type Child<D extends KubernetesObject> = {
  [K in keyof D as K extends 'apiVersion' | 'kind' | 'metadata' ? never : K]: D[K];
} & { metadata?: DraftMetadata };

/** A draft that the owner controls. Its name and namespace are the owner's unless it has its own. */
export function adopted<D extends KubernetesObject>(
  owner: KubernetesObject,
  { apiVersion, kind }: Kind,
  child: Child<D>,
): Draft<D> {
  const { metadata = {} } = child;
  const {
    generateName,
    name = generateName ? undefined : owner.metadata.name,
    namespace = owner.metadata.namespace,
  } = metadata;
  // The garbage collector would take such a reference for a missing owner, and delete the child (R77).
  if (owner.metadata.namespace && namespace !== owner.metadata.namespace)
    throw new RangeError(`A ${kind} in the namespace ${namespace} cannot be owned from ${owner.metadata.namespace}`);
  return {
    ...child,
    apiVersion,
    kind,
    metadata: controlledBy(owner, { ...metadata, name, namespace }),
  } as unknown as Draft<D>;
}
