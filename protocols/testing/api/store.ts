// The part that etcd plays: objects by key, one counter for all versions, and a bounded history for watches.
import { ApiError } from '../../kubernetes/errors.js';
import { fromStored, type AnyObject, type Served } from './kinds.js';

/** One version of an object. It never changes, so lists, histories and observers all share it. */
export interface Entry {
  readonly served: Served;
  readonly object: AnyObject;
  readonly text: string;
}

export interface Commit {
  readonly type: 'ADDED' | 'MODIFIED' | 'DELETED';
  readonly version: number;
  readonly entry: Entry;
  readonly previous?: Entry;
}

export interface Follower {
  committed(commit: Commit): void;
  /** The kind's definition has changed. */
  dismissed(): void;
}

const MOST_BYTES = 1.5 * 1024 * 1024;

export class Collection {
  /** By namespace, which is empty for a cluster-scoped kind, and then by name. */
  readonly namespaces = new Map<string, Map<string, Entry>>();
  readonly followers = new Set<Follower>();
  history: Commit[] = [];
  /** A watch can start from this version or a later one. */
  oldestVersion = 0;

  get(namespace: string | undefined, name: string): Entry | undefined {
    return this.namespaces.get(namespace ?? '')?.get(name);
  }

  /** In the order of their keys. */
  list(namespace?: string): Entry[] {
    const spaces = namespace === undefined ? [...this.namespaces.keys()].sort() : [namespace];
    return spaces.flatMap((space) => {
      const entries = this.namespaces.get(space);
      return entries ? [...entries.keys()].sort().map((name) => entries.get(name)!) : [];
    });
  }
}

export class Store {
  readonly collections = new Map<string, Collection>();
  readonly listeners = new Set<(commit: Commit) => void>();
  version = 0;
  compactions = 0;

  constructor(private readonly historyLimit: number) {}

  collection(name: string): Collection {
    let collection = this.collections.get(name);
    if (!collection) this.collections.set(name, (collection = new Collection()));
    return collection;
  }

  get(served: Served, namespace: string | undefined, name: string): Entry | undefined {
    return this.collection(served.collection).get(served.namespaced ? namespace : '', name);
  }

  /** Takes the object over, and gives it the next version. */
  put(served: Served, object: AnyObject, previous?: Entry): Entry {
    const entry = this.#stamp(served, object);
    if (entry.text.length * 3 > MOST_BYTES && Buffer.byteLength(entry.text) > MOST_BYTES) {
      throw new ApiError('etcdserver: request is too large', 500, '');
    }
    const { namespaces } = this.collection(served.collection);
    const { namespace = '', name } = object.metadata;
    namespaces.set(namespace, (namespaces.get(namespace) ?? new Map<string, Entry>()).set(name, entry));
    this.#commit(previous ? 'MODIFIED' : 'ADDED', entry, previous);
    return entry;
  }

  remove(previous: Entry): void {
    const { served, object } = previous;
    const { namespaces } = this.collection(served.collection);
    const { namespace = '', name } = object.metadata;
    const names = namespaces.get(namespace)!;
    names.delete(name);
    if (names.size === 0) namespaces.delete(namespace);
    this.#commit('DELETED', this.#stamp(served, { ...object, metadata: { ...object.metadata } }), previous);
  }

  compact(): void {
    this.compactions++;
    for (const collection of this.collections.values()) {
      collection.history = [];
      collection.oldestVersion = this.version;
    }
  }

  #stamp(served: Served, object: AnyObject): Entry {
    object.metadata.resourceVersion = String(this.version + 1);
    return { served, object, text: JSON.stringify(object) };
  }

  #commit(type: Commit['type'], entry: Entry, previous: Entry | undefined): void {
    const commit = { type, version: ++this.version, entry, previous };
    const collection = this.collection(entry.served.collection);
    if (collection.history.push(commit) > 2 * this.historyLimit) {
      collection.oldestVersion = collection.history.splice(0, this.historyLimit + 1).at(-1)!.version;
    }
    for (const follower of collection.followers) follower.committed(commit);
    for (const listener of this.listeners) listener(commit);
  }
}

/** The JSON of an entry in the version that was asked for. */
export function textOf(served: Served, { object, text }: Entry): string {
  return object.apiVersion === served.apiVersion ? text : JSON.stringify(fromStored(served, object));
}

/** A copy that the caller may change. */
export function copyOf(served: Served, entry: Entry): AnyObject {
  return JSON.parse(textOf(served, entry)) as AnyObject;
}
