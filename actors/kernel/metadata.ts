import { own } from '../../protocols/json/value.js';
import type { KubernetesObject } from '../../protocols/kubernetes/object.js';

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
