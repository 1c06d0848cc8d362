import { keyOf, type KubernetesObject } from '../../protocols/kubernetes/object.js';
import type { Codec } from './compressor.js';
import { hiddenLabelOf } from './shard-label.js';

/**
 * One version of one object in a store. Objects that another replica owns are compressed, which takes a
 * fraction of the memory. The digest holds the few
 * fields that routing and counting need, so that neither decompresses anything.
 */
export class Cached<T extends KubernetesObject, Digest = undefined> {
  readonly key: string;
  readonly uid: string;
  readonly version: string;
  readonly createdAt: number;
  /** Its shard label, which the object itself does not show. */
  readonly label: string | undefined;
  #body: T | string;
  #codec?: Codec;

  constructor(
    object: T,
    readonly digest: Digest,
  ) {
    this.key = keyOf(object.metadata);
    this.uid = object.metadata.uid;
    this.version = object.metadata.resourceVersion;
    this.createdAt = Date.parse(object.metadata.creationTimestamp);
    this.label = hiddenLabelOf(object);
    this.#body = object;
  }

  /** Shared with every other reader: never change it. */
  get object(): T {
    return typeof this.#body === 'string' ? (this.#codec!.decompress(this.#body) as T) : this.#body;
  }

  get isCompressed(): boolean {
    return typeof this.#body === 'string';
  }

  compress(codec: Codec): void {
    if (typeof this.#body !== 'string') [this.#body, this.#codec] = [codec.compress(this.#body) ?? this.#body, codec];
  }

  decompress(): void {
    this.#body = this.object;
  }
}
