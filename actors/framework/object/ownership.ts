// Controller references, by which the garbage collector deletes a dependent along with its owner.
import type { DraftMetadata, Kind, KubernetesObject, OwnerReference } from '../../../protocols/kubernetes/object.js';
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
