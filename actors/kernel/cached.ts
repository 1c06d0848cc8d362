import { keyOf, type KubernetesObject } from '../../protocols/kubernetes/object.js';

/**
 * One version of one object in a store. Objects of another replica's share are packed as text, which takes a
 * fraction of the memory and still lets this replica take them over without listing. The digest holds the few
 * fields that routing and counting need, so that neither unpacks anything.
 */
export class Cached<T extends KubernetesObject, Digest = undefined> {
  readonly key: string;
  readonly uid: string;
  readonly version: string;
  readonly createdAt: number;
  #body: T | string;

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
    return typeof this.#body === 'string' ? (JSON.parse(this.#body) as T) : this.#body;
  }

  keepWhole(whole: boolean): void {
    if (whole) this.#body = this.object;
    else if (typeof this.#body !== 'string') this.#body = pack(this.#body);
  }
}

/** An object may nest more deeply than JSON.stringify can go. It then stays whole. */
function pack<T>(object: T): T | string {
  try {
    return JSON.stringify(object);
  } catch {
    return object;
  }
}
