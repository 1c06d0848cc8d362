// `metadata.managedFields` says who wrote each field. It is about half of a small object, and the API server decodes,
// copies and extends it on every write. Nothing here needs it, so it is dropped on arrival.
import { isObject, type JsonObject } from '../json/value.js';
import type { KubernetesObject } from './object.js';

/** The API server names a field's manager after the `User-Agent` of the write. */
export const USER_AGENT = 'poolkeeper';

/** What to send as `managedFields` to clear them. The server then records none until someone applies server-side. */
export const CLEARED = [{}];

/** An item of `managedFields`. */
export interface FieldManager {
  readonly manager: string;
  readonly operation: 'Apply' | 'Update';
  readonly subresource?: string;
}

const oursAlone = new WeakSet<object>();
const applied = new WeakSet<object>();

export function dropManagedFields(object: JsonObject & { metadata: JsonObject }): void {
  if (!object.metadata.managedFields) return;
  // A copy, because `delete` would turn the metadata into a hash table of several times the size.
  const { managedFields, ...metadata } = object.metadata;
  object.metadata = metadata;
  if (Array.isArray(managedFields) && managedFields.every(isOurs)) oursAlone.add(object);
  else if (Array.isArray(managedFields) && managedFields.some(isApply)) applied.add(object);
}

/** Whether someone keeps that version by server-side apply, so that a field we write may conflict. False for a copy. */
export function isAppliedServerSide(object: KubernetesObject): boolean {
  return applied.has(object);
}

/** Whether that version arrived with no manager but us, so that clearing would lose nothing. False for a copy. */
export function isManagedByUsAlone(object: KubernetesObject): boolean {
  return oursAlone.has(object);
}

const isApply = (entry: unknown): boolean => isObject(entry) && entry.operation === 'Apply' && !entry.subresource;

const isOurs = (entry: unknown): boolean =>
  isObject(entry) && entry.manager === USER_AGENT && entry.operation === 'Update';
