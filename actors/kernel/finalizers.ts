// Finalizer edits touch only our own entries (R30). Write the result with a guard.
import type { KubernetesObject } from '../../protocols/kubernetes/object.js';

export interface Finalizer {
  readonly name: string;
  /** Names that earlier releases or modes used, and that are removed along with ours. */
  readonly isFormer?: (name: string) => boolean;
}

export function hasFinalizer(object: KubernetesObject, { name, isFormer }: Finalizer): boolean {
  return (object.metadata.finalizers ?? []).some((entry) => entry === name || isFormer?.(entry));
}

export function withFinalizer<T extends KubernetesObject>(object: T, { name, isFormer }: Finalizer): T {
  const kept = (object.metadata.finalizers ?? []).filter((entry) => !isFormer?.(entry));
  if (kept.includes(name) && kept.length === object.metadata.finalizers?.length) return object;
  return withFinalizers(object, kept.includes(name) ? kept : [...kept, name]);
}

export function withoutFinalizer<T extends KubernetesObject>(object: T, { name, isFormer }: Finalizer): T {
  const kept = (object.metadata.finalizers ?? []).filter((entry) => entry !== name && !isFormer?.(entry));
  return withFinalizers(object, kept);
}

function withFinalizers<T extends KubernetesObject>(object: T, finalizers: string[]): T {
  return { ...object, metadata: { ...object.metadata, finalizers: finalizers.length > 0 ? finalizers : undefined } };
}
