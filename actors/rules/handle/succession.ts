// An edit that renames one of `spec.objects`, or converts a provider to them, gives an object a new entry and keeps its
// old one. The new entry succeeds the old: the object is its own from then on (P69).
import type { Names } from '../../../protocols/api/names.js';
import type { Handle } from '../../../protocols/api/resources.js';
import { apiGroupOf, type ObjectReference } from '../../../protocols/kubernetes/object.js';
import { droppedEntries } from '../provider/dropped.js';

type References = readonly (ObjectReference | undefined)[];

const isSame = (a: ObjectReference | undefined, b: ObjectReference | undefined): boolean =>
  a !== undefined &&
  a.name === b?.name &&
  a.kind === b.kind &&
  apiGroupOf(a.apiVersion) === apiGroupOf(b.apiVersion) &&
  // A cluster-scoped object has no namespace, whatever its definition says.
  (a.namespace === undefined || a.namespace === b.namespace);

/** The kept entries that have had that object. */
export function predecessorsOf(
  names: Names,
  handle: Handle,
  references: References,
  object: ObjectReference,
): number[] {
  return droppedEntries(names, handle).kept.filter((index) => isSame(references[index], object));
}

/** The kept entries whose objects now belong to entries that the provider generates. */
export function succeededEntries(names: Names, handle: Handle, references: References): number[] {
  const { kept, removed } = droppedEntries(names, handle);
  return kept.filter((index) =>
    references.some((other, at) => !kept.includes(at) && !removed.includes(at) && isSame(references[index], other)),
  );
}
