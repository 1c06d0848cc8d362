import jsonMergePatch from 'json-merge-patch';
import { diff, type PatchOperation } from '../../protocols/json/diff.js';
import { equal, isObject, normalise, own, type JsonObject } from '../../protocols/json/value.js';
import { CLEARED } from '../../protocols/kubernetes/managed-fields.js';

export type Patch = JsonObject | PatchOperation[];

/**
 * The smallest patch between two bodies, or undefined if they are equal. It is a merge patch where that can say
 * it, and a JSON Patch where there is a literal null (R80) or a key that json-merge-patch takes for JavaScript's.
 */
export function patchBetween(before: object, after: object): Patch | undefined {
  if (equal(before, after)) return undefined;
  const [from, to] = [{ ...before }, { ...after }].map((side, _, [a, b]) => {
    const changed = Object.entries(side).filter(([key]) => own(a, key) !== own(b, key));
    return normalise(Object.fromEntries(changed)) as JsonObject;
  }) as [JsonObject, JsonObject];
  return isMergeable(from) && isMergeable(to) ? (jsonMergePatch.generate(from, to) as JsonObject) : diff(from, to);
}

/** Below this, the second way to say it is not worth working out. */
const LONG_PATCH = 4096;
/** The API server applies at most 10,000, and each costs it more than the same bytes in a merge patch. */
const MOST_OPERATIONS = 1000;

/**
 * A merge patch repeats the whole of a list in which anything changed. This is the same change as a JSON Patch, if
 * that is less than half as long. Its paths hold only for `before`, so it must be guarded.
 */
export function shorterThan(patch: Patch, before: object, after: object): PatchOperation[] | undefined {
  const { length } = Array.isArray(patch) ? '' : JSON.stringify(patch);
  if (length < LONG_PATCH) return undefined;
  const operations = diff(normalise(before) as JsonObject, normalise(after) as JsonObject);
  return operations.length <= MOST_OPERATIONS && JSON.stringify(operations).length < length / 2
    ? operations
    : undefined;
}

/** Makes a patch fail with a conflict unless the object is still at that version (R69). */
export function guarded(patch: Patch, resourceVersion: string): Patch {
  if (Array.isArray(patch))
    return [{ op: 'replace', path: '/metadata/resourceVersion', value: resourceVersion }, ...patch];
  return withInMetadata(patch, { resourceVersion });
}

/** Makes a patch clear the object's `managedFields` as well. */
export function untracking(patch: Patch): Patch {
  if (Array.isArray(patch)) return [...patch, { op: 'add', path: '/metadata/managedFields', value: CLEARED }];
  return withInMetadata(patch, { managedFields: CLEARED });
}

/** The version that `guarded` put in a patch, if any. */
export function guardOf(patch: JsonObject | readonly PatchOperation[]): unknown {
  if (isObject(patch)) return isObject(patch.metadata) ? patch.metadata.resourceVersion : undefined;
  return patch[0]?.op === 'replace' && patch[0].path === '/metadata/resourceVersion' ? patch[0].value : undefined;
}

function withInMetadata(patch: JsonObject, fields: JsonObject): JsonObject {
  return { ...patch, metadata: { ...(isObject(patch.metadata) ? patch.metadata : {}), ...fields } };
}

function isMergeable(value: unknown): boolean {
  if (typeof value !== 'object') return true;
  if (value === null) return false;
  return Object.entries(value).every(([key, item]) => !(key in Object.prototype) && isMergeable(item));
}
