import { own } from '../json/value.js';
import type { KubernetesObject } from './object.js';

/** Keys to set; `undefined` removes one. */
export type MapEdits = Readonly<Record<string, string | undefined>>;

/**
 * With those labels and annotations changed, or the object itself if none is. An emptied map is left out, as the
 * server would leave it.
 */
export function withMetadata<T extends KubernetesObject>(
  object: T,
  edits: { labels?: MapEdits; annotations?: MapEdits },
): T {
  const { metadata } = object;
  const [labels, annotations] = [edit(metadata.labels, edits.labels), edit(metadata.annotations, edits.annotations)];
  if (labels === metadata.labels && annotations === metadata.annotations) return object;
  return { ...object, metadata: { ...metadata, labels, annotations } };
}

function edit(
  map: Record<string, string> | undefined,
  edits: MapEdits | undefined,
): Record<string, string> | undefined {
  if (!edits) return map;
  const isChange = Object.keys(edits).some((key) => edits[key] !== own(map, key));
  if (!isChange && (!map || Object.values(map).some((value) => value !== undefined))) return map;
  const entries = Object.entries({ ...map, ...edits }).filter(
    (entry): entry is [string, string] => entry[1] !== undefined,
  );
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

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
