// Which shards a store receives. When they change, its watch goes on from where it was under the new selector, and
// only the shards that were gained are listed, beside the running watch.
//
// Guarantee: once a shard is `listed`, the store holds its objects as it holds any others.
// Caveat: if the watch is behind that list, an object's older versions pass once more before the newest returns.
import type { KubernetesApi, Scope, Watch } from '../../protocols/kubernetes/api.js';
import { isAborted } from '../../protocols/kubernetes/errors.js';
import { keyOf, type Kind, type KubernetesObject } from '../../protocols/kubernetes/object.js';
import { backoffMs } from '../../protocols/runtime/backoff.js';
import { sleep } from '../../protocols/runtime/clock.js';
import { messageOf } from '../../protocols/runtime/log.js';
import type { Runtime } from '../../protocols/runtime/runtime.js';
import { NO_SHARDS, type Shards } from '../sharding/shards.js';
import type { ShardLabel } from './shard-label.js';

export interface SelectionHost<T extends KubernetesObject> {
  readonly api: KubernetesApi;
  readonly runtime: Runtime;
  readonly label: ShardLabel;
  readonly kind: Kind;
  readonly scope?: Scope;
  readonly abridge?: (object: T) => T;
  /** An object of a gained shard, of which the watch has said nothing since the list began. */
  found(object: T): void;
  /** Drops what is no longer selected. */
  shed(): Promise<void>;
  /** More shards are `listed`. */
  grown(): void;
}

interface Gain {
  readonly shards: Shards;
  readonly abort: AbortController;
  /** The keys that the watch has spoken of meanwhile. It knows better than the list. */
  readonly watched: Set<string>;
}

export class Selection<T extends KubernetesObject> {
  /** Those of the selected shards whose objects have all been listed. */
  listed = NO_SHARDS;
  readonly #host: SelectionHost<T>;
  #watch?: Watch;
  /** The shards of the watch's own list, while that runs. */
  #listing?: Shards;
  #hasListed = false;
  #gain?: Gain;
  #shedding?: Promise<unknown>;

  constructor(
    host: SelectionHost<T>,
    public shards: Shards,
  ) {
    this.#host = host;
  }

  get selector(): string | undefined {
    return this.#host.label.selector(this.shards);
  }

  select(shards: Shards): void {
    if (shards === this.shards) return;
    const lost = this.shards & ~shards;
    this.shards = shards;
    this.listed &= shards;
    if (this.#listing !== undefined) this.#listing &= shards;
    this.#watch?.reselect?.(this.selector);
    if (lost !== NO_SHARDS) this.#shedding = Promise.all([this.#shedding, this.#host.shed()]);
    if (this.#gain && (this.#gain.shards & lost) !== NO_SHARDS) this.#callOff();
    this.#listGained();
  }

  follow(watch: Watch | undefined): void {
    this.#watch = watch;
    this.#callOff();
  }

  /** The watch lists everything that is selected. */
  listBegan(): void {
    this.#callOff();
    this.#listing = this.shards;
  }

  listEnded(): void {
    [this.listed, this.#listing, this.#hasListed] = [this.#listing ?? NO_SHARDS, undefined, true];
    this.#listGained();
    this.#host.grown();
  }

  watched(key: string): void {
    this.#gain?.watched.add(key);
  }

  #callOff(): void {
    this.#gain?.abort.abort();
    this.#gain = undefined;
  }

  #listGained(): void {
    const shards = this.shards & ~this.listed;
    if (!this.#watch || !this.#hasListed || this.#listing !== undefined || this.#gain || shards === NO_SHARDS) return;
    void this.#list((this.#gain = { shards, abort: new AbortController(), watched: new Set() }));
  }

  async #list(gain: Gain): Promise<void> {
    const { api, runtime, label, kind, scope, abridge } = this.#host;
    const { signal } = gain.abort;
    const eachPage = (items: T[]): void => {
      for (const item of items) if (!signal.aborted && !gain.watched.has(keyOf(item.metadata))) this.#host.found(item);
    };
    // What is left from an earlier time with those shards has missed changes, and would pass for current.
    await this.#shedding;
    for (let failures = 1; !signal.aborted; failures++) {
      try {
        const options = { signal, flow: 'watch', abridge, eachPage, notOlderThan: this.#watch?.version };
        await api.list<T>(kind, { ...scope, labelSelector: label.selectorOfOnly(gain.shards) }, options);
        break;
      } catch (error) {
        if (isAborted(error)) return;
        if (failures === 1) runtime.log.warn({ kind: kind.kind }, `Cannot list the shards gained: ${messageOf(error)}`);
        await sleep(runtime.clock, backoffMs(failures, runtime.random, { maxMs: 10_000 }), signal);
      }
    }
    if (signal.aborted) return;
    this.listed |= gain.shards;
    this.#gain = undefined;
    this.#listGained();
    this.#host.grown();
  }
}
