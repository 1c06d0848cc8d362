import { keyOf, type KubernetesObject } from '../../protocols/kubernetes/object.js';
import type { Codec } from './compressor.js';

/**
 * One version of one object in a store. Objects of another replica's share are compressed, which takes a
 * fraction of the memory and still lets this replica take them over without listing. The digest holds the few
 * fields that routing and counting need, so that neither decompresses anything.
 */
export class Cached<T extends KubernetesObject, Digest = undefined> {
  readonly key: string;
  readonly uid: string;
  readonly version: string;
  readonly createdAt: number;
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
