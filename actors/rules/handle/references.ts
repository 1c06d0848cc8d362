// Which object each entry stands for (H21, H22).
import type { Names } from '../../../protocols/api/names.js';
import type { Handle, State } from '../../../protocols/api/resources.js';
import type { Json } from '../../../protocols/json/value.js';
import { withMetadata } from '../../../protocols/kubernetes/metadata.js';
import { keyOf, type ObjectReference } from '../../../protocols/kubernetes/object.js';

/** By index. Status may hold more than the spec, if someone removed entries: their objects are still ours. */
export function recordedReferences(names: Names, handle: Handle): (ObjectReference | undefined)[] {
  const { metadata, spec, status } = handle;
  const length = Math.max(spec.resources?.length ?? 0, status?.resources?.length ?? 0);
  const references = Array.from(
    { length },
    (_, index) => status?.resources?.[index]?.reference ?? spec.resources?.[index]?.reference,
  );
  if (!references.includes(undefined) || !hasBackupRecord(names, handle)) return references;
  // A restore may have dropped the status.
  const rows = listIn(metadata.annotations?.[names.keys.references]);
  return references.map((reference, index) => {
    const row = rows[index];
    if (reference || !Array.isArray(row)) return reference;
    const [apiVersion = '', kind = '', name = '', namespace] = row.map(String);
    return { apiVersion, kind, name, ...(namespace && { namespace }) };
  });
}

/** False for a copy under another name, and for a handle that Poolboy or an earlier release bound. */
export function hasBackupRecord(names: Names, { metadata }: Handle): boolean {
  return metadata.annotations?.[names.keys.handleName] === metadata.name;
}

/** The JSON list in an annotation, or none if someone has spoilt it. */
export function listIn(annotation = '[]'): Json[] {
  try {
    return [JSON.parse(annotation) as Json].flat();
  } catch {
    return [];
  }
}

/** Entries whose every create has been refused outright, so that their reference still follows the definition. */
export function refusedIndexes(names: Names, handle: Handle): number[] {
  return handle.metadata.annotations?.[names.keys.refusedReferences]?.split(',').map(Number) ?? [];
}

export function withRefusedIndexes(names: Names, handle: Handle, indexes: readonly number[]): Handle {
  const text = indexes.toSorted((a, b) => a - b).join(',');
  return withMetadata(handle, { annotations: { [names.keys.refusedReferences]: text || undefined } });
}

/** The handle that an object's annotations name, if any. */
export function annotatedHandle(names: Names, { metadata }: State): { name: string; namespace: string } | undefined {
  const name = metadata.annotations?.[names.keys.handleName];
  return name ? { name, namespace: metadata.annotations?.[names.keys.handleNamespace] || names.namespace } : undefined;
}

export function isAnnotatedFor(names: Names, state: State, handle: Handle): boolean {
  const named = annotatedHandle(names, state);
  return named?.name === handle.metadata.name && named.namespace === names.namespace;
}

/** The claim whose work an object holds, if the handle has come from a backup that does not know of that claim. */
export function forgottenClaim(
  { keys }: Names,
  { metadata: { annotations = {} } }: State,
  handle: Handle,
): string | undefined {
  const [name, uid] = [annotations[keys.claimName], annotations[keys.handleUid]];
  if (name === undefined || uid === undefined || uid === handle.metadata.uid) return undefined;
  const served = keyOf({ name, namespace: annotations[keys.claimNamespace] });
  return handle.spec.resourceClaim && keyOf(handle.spec.resourceClaim) === served ? undefined : served;
}

/** Whether the object has been created or updated on a claim's behalf. */
export function hasServedClaim(names: Names, state: State | undefined): boolean {
  return state?.metadata.annotations?.[names.keys.claimName] !== undefined;
}
