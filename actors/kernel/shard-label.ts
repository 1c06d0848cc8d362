// The label by which the API server sends a replica only its share. It is a hint for delivery and nothing else: an
// object without it, or with a value that is no shard's number, goes to every replica, so losing it is always safe.
import type { PatchOperation } from '../../protocols/json/diff.js';
import { escapeSegment } from '../../protocols/json/pointer.js';
import { isObject, own, type JsonObject } from '../../protocols/json/value.js';
import { withMetadata } from '../../protocols/kubernetes/metadata.js';
import type { KubernetesObject } from '../../protocols/kubernetes/object.js';
import { ALL_SHARDS, hasShard, SHARD_COUNT, shardOf, shardsIn, type Shards } from '../sharding/shards.js';

export type AnyPatch = JsonObject | readonly PatchOperation[];

const HIDDEN = Symbol('shard label');
const LABELS = '/metadata/labels';
const SHARDS_BY_LABEL = new Map(Array.from({ length: SHARD_COUNT }, (_, shard) => [String(shard), shard]));

export const labelFor = (shardKey: string): string => String(shardOf(shardKey));

/** Undefined if that value names no shard. */
export const shardNamed = (label: string | undefined): number | undefined => SHARDS_BY_LABEL.get(label ?? '');

/** Whether a watch of those shards is sent an object with that label. */
export function isDelivered(label: string | undefined, shards: Shards): boolean {
  const shard = shardNamed(label);
  return shard === undefined || hasShard(shards, shard);
}

/** The value that `hide` took off that object. */
export function hiddenLabelOf(object: object): string | undefined {
  return (object as { [HIDDEN]?: string })[HIDDEN];
}

export function withHiddenLabel<T extends object>(object: T, value: string | undefined): T {
  return value === undefined ? object : Object.defineProperty(object, HIDDEN, { value, configurable: true });
}

export class ShardLabel {
  constructor(readonly key: string) {}

  /** Selects those shards, and all that belongs to none. */
  selector(shards: Shards): string | undefined {
    return shards === ALL_SHARDS ? undefined : `${this.key} notin (${shardsIn(ALL_SHARDS & ~shards).join()})`;
  }

  selectorOfOnly(shards: Shards): string {
    return `${this.key} in (${shardsIn(shards).join()})`;
  }

  /** Takes the label off an object that has just been received, so that no template, comparison or copy sees it. */
  hide<T extends KubernetesObject>(object: T): T {
    if (own(object.metadata.labels, this.key) === undefined) return object;
    const { labels, ...metadata } = object.metadata;
    const { [this.key]: value, ...others } = labels!;
    (object as KubernetesObject).metadata = Object.keys(others).length > 0 ? { ...metadata, labels: others } : metadata;
    return withHiddenLabel(object, value);
  }

  inBody<T extends KubernetesObject>(body: T, value: string | undefined): T {
    return withMetadata(body, { labels: { [this.key]: value } });
  }

  /** A patch of an object whose label is hidden. One that replaces all labels is left as it is, and drops this one. */
  inPatch(patch: AnyPatch, object: KubernetesObject, had: string | undefined, value: string | undefined): AnyPatch {
    if (value === had) return patch;
    if (isObject(patch)) {
      const metadata = isObject(patch.metadata) ? patch.metadata : {};
      const { labels = {} } = metadata;
      if (!isObject(labels)) return patch;
      return { ...patch, metadata: { ...metadata, labels: { ...labels, [this.key]: value ?? null } } };
    }
    if (value === undefined || patch.some(({ path }) => path === LABELS || path === '/metadata')) return patch;
    return had === undefined && !object.metadata.labels
      ? [...patch, { op: 'add', path: LABELS, value: { [this.key]: value } }]
      : [...patch, { op: 'add', path: `${LABELS}/${escapeSegment(this.key)}`, value }];
  }
}
