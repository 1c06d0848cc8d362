// Which object each entry stands for (H21, H22).
import type { Names } from '../../../protocols/api/names.js';
import type { Handle, State } from '../../../protocols/api/resources.js';
import type { ObjectReference } from '../../../protocols/kubernetes/object.js';
import { withMetadata } from '../../../protocols/kubernetes/metadata.js';

/** By index. Status may hold more than the spec, if someone removed entries: their objects are still ours. */
export function recordedReferences({ spec, status }: Handle): (ObjectReference | undefined)[] {
  const length = Math.max(spec.resources?.length ?? 0, status?.resources?.length ?? 0);
  return Array.from(
    { length },
    (_, index) => status?.resources?.[index]?.reference ?? spec.resources?.[index]?.reference,
  );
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

/** Whether the object has been created or updated on a claim's behalf. */
export function hasServedClaim(names: Names, state: State | undefined): boolean {
  return state?.metadata.annotations?.[names.keys.claimName] !== undefined;
}
