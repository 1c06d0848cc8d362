import type { KubernetesObject } from '../../protocols/kubernetes/object.js';

/** Keys to set; `undefined` removes one. */
export type MapEdits = Readonly<Record<string, string | undefined>>;

/** A copy with those labels and annotations changed. An emptied map is left out, as the server would leave it. */
export function withMetadata<T extends KubernetesObject>(
  object: T,
  { labels, annotations }: { labels?: MapEdits; annotations?: MapEdits },
): T {
  const { metadata } = object;
  return {
    ...object,
    metadata: {
      ...metadata,
      labels: edit(metadata.labels, labels),
      annotations: edit(metadata.annotations, annotations),
    },
  };
}

function edit(
  map: Record<string, string> | undefined,
  edits: MapEdits | undefined,
): Record<string, string> | undefined {
  if (!edits) return map;
  const entries = Object.entries({ ...map, ...edits }).filter(
    (entry): entry is [string, string] => entry[1] !== undefined,
  );
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}
