// Dependents that are kept right by server-side apply (R90). Each carries a hash of what was last applied, so that one
// at rest costs no request, and so that it can be found and deleted once its owner no longer declares it.
import { isObject, normalise, own, type JsonObject } from '../../../protocols/json/value.js';
import { conflict, isConflict, isKindNotServed } from '../../../protocols/kubernetes/errors.js';
import {
  isTerminating,
  keyOf,
  type Draft,
  type Kind,
  type KubernetesObject,
} from '../../../protocols/kubernetes/object.js';
import { StoreIndex } from '../../kernel/store-index.js';
import type { Store } from '../../kernel/store.js';
import type { Turn } from '../../kernel/turn.js';
import type { Found } from '../definition/declaration.js';
import { fingerprintOf } from '../object/essence.js';
import { groupAndVersionOf, isSameKind } from '../object/kinds.js';
import { controllerOf } from '../object/ownership.js';
import type { Lease, SharedStores } from '../shared-stores.js';

const MAX_MANAGER_LENGTH = 128;

export class Applied {
  readonly fieldManager: string;
  readonly #hashKey: string;
  readonly #pruneKey: string;
  /** By kind, the objects that may be pruned, filed under the uid of their owner. */
  #prunable?: { kind: Kind; lease: Lease; byOwner: StoreIndex<KubernetesObject, undefined> }[];
  /** Versions that an apply has left or found as they are, although the server spells some value in its own way. */
  readonly #settled = new WeakSet<KubernetesObject>();
  readonly #kinds: readonly Kind[];
  readonly #stores: SharedStores;

  constructor(prefix: string, kinds: readonly Kind[], stores: SharedStores) {
    this.fieldManager = prefix.slice(0, MAX_MANAGER_LENGTH);
    [this.#hashKey, this.#pruneKey] = [`${prefix}/applied`, `${prefix}/prune`];
    this.#kinds = kinds;
    this.#stores = stores;
  }

  canPrune(kind: Kind): boolean {
    return this.#kinds.some((one) => isSameKind(one, kind));
  }

  /** The draft as it is to be applied. */
  marked<D extends Draft>(draft: D, prunes: boolean): D {
    const plain = withoutStringData(normalise(draft));
    const annotations = {
      [this.#hashKey]: fingerprintOf(plain as unknown as JsonObject),
      ...(!prunes && { [this.#pruneKey]: 'false' }),
    };
    return {
      ...plain,
      metadata: { ...plain.metadata, annotations: { ...plain.metadata.annotations, ...annotations } },
    };
  }

  isCurrent(object: KubernetesObject, draft: Draft): boolean {
    const isAsMarked = (key: string): boolean =>
      object.metadata.annotations?.[key] === draft.metadata.annotations?.[key];
    return [this.#hashKey, this.#pruneKey].every(isAsMarked) && (this.#settled.has(object) || holds(object, draft));
  }

  settle(object: KubernetesObject): void {
    this.#settled.add(object);
  }

  /** Deletes what this controller has applied for that owner and is not among the declared. */
  async prune<T extends KubernetesObject>(
    turn: Turn<T, unknown>,
    owners: Store<T>,
    declared: readonly Found[],
  ): Promise<void> {
    const { metadata } = turn.object;
    const idOf = (kind: Kind, key: string): string => `${groupAndVersionOf(kind).group} ${kind.kind} ${key}`;
    const wanted = new Set(declared.map((one) => idOf(one, keyOf(one))));
    this.#prunable ??= this.#kinds.map((kind) => {
      const lease = this.#stores.lease(kind, undefined);
      const byOwner = new StoreIndex(lease.store, ({ object }) => {
        const { annotations = {} } = object.metadata;
        return annotations[this.#hashKey] && annotations[this.#pruneKey] !== 'false'
          ? controllerOf(object)?.uid
          : undefined;
      });
      return { kind, lease, byOwner };
    });
    let isConfirmed = false;
    for (const { kind, lease, byOwner } of this.#prunable) {
      await lease
        .ready(turn.signal)
        .catch((error: unknown) => (isKindNotServed(error) ? undefined : Promise.reject(error)));
      for (const { key, object } of byOwner.find(metadata.uid)) {
        if (wanted.has(idOf(kind, key)) || isTerminating(object)) continue;
        // Another replica may have applied it for a newer spec than this one's cache shows.
        isConfirmed ||= (await owners.read(metadata, turn.call))?.metadata.resourceVersion === metadata.resourceVersion;
        if (!isConfirmed) throw conflict('The owner has changed');
        turn.assertOwned();
        const { name, resourceVersion } = object.metadata;
        await lease.store.delete(object.metadata, { ...turn.call, resourceVersion }).catch(async (error: unknown) => {
          if (isConflict(error)) await lease.store.read(object.metadata, turn.call);
          throw error;
        });
        turn.log.info({}, `Deleted ${kind.kind} '${name}', which is no longer declared`);
      }
    }
  }
}

/** Whether a stored value has all that was asked for. The server adds defaults, and drops what is empty. */
function holds(stored: unknown, asked: unknown): boolean {
  if (isObject(asked))
    return Object.entries(asked).every(([key, value]) => holds(isObject(stored) ? own(stored, key) : undefined, value));
  if (!Array.isArray(asked)) return (stored ?? null) === asked;
  const items: unknown[] = Array.isArray(stored) ? stored : [];
  return items.length === asked.length && asked.every((item, index) => holds(items[index], item));
}

/** The server moves a Secret's `stringData` into `data`, where an apply would neither see a key nor ever remove it. */
function withoutStringData<D extends Draft>(draft: D): D {
  const { stringData, ...rest } = draft as D & { data?: object; stringData?: Record<string, string> };
  if (!stringData || draft.kind !== 'Secret' || draft.apiVersion !== 'v1') return draft;
  const encoded = Object.entries(stringData).map(([key, text]) => [key, Buffer.from(text).toString('base64')]);
  return { ...rest, data: { ...rest.data, ...Object.fromEntries(encoded) } } as unknown as D;
}
