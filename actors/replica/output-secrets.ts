// The Secrets that hold claims' outputs. Nothing is asked of the API server until a claim has outputs, so an
// installation without any needs no grant for Secrets.
import type { Names } from '../../protocols/api/names.js';
import { SECRET, type Secret } from '../../protocols/api/secret.js';
import { keyOf } from '../../protocols/kubernetes/object.js';
import { claimShardKey } from '../../protocols/messages/shard-keys.js';
import { settlesWithin } from '../../protocols/runtime/clock.js';
import type { Kernel } from '../kernel/kernel.js';
import type { Change, Store } from '../kernel/store.js';
import { StoreIndex } from '../kernel/store-index.js';
import { Feed, watch, type Watch } from '../kernel/watch.js';

const LOAD_PATIENCE_MS = 2000;

export class OutputSecrets {
  readonly #kernel: Kernel;
  readonly #label: string;
  readonly #changes = new Feed<Change<Secret, string>>();
  /** Each Secret's digest is the key of its claim. */
  #store?: Store<Secret, string>;
  #byClaim?: StoreIndex<Secret, string>;

  constructor(kernel: Kernel, names: Names) {
    this.#kernel = kernel;
    this.#label = names.keys.outputsOf;
  }

  /** The first use starts the watch. */
  get store(): Store<Secret, string> {
    if (this.#store) return this.#store;
    this.#store = this.#kernel.store({
      kind: SECRET,
      scope: { labelSelector: this.#label },
      optional: true,
      selects: ({ metadata }: Secret) => metadata.labels?.[this.#label] !== undefined,
      digest: ({ metadata }) => keyOf({ name: metadata.labels?.[this.#label] ?? '', namespace: metadata.namespace }),
      keepsWhole: ({ digest }) => this.#kernel.group.owns(claimShardKey(digest)),
    });
    this.#byClaim = new StoreIndex(this.#store, ({ digest }) => digest);
    this.#store.subscribe((change) => this.#changes.publish(change));
    return this.#store;
  }

  /** Whether a healthy watch would report a change. */
  get isWatched(): boolean {
    return this.store.isLoaded && !this.store.trouble;
  }

  /** From the cache. It waits for the first list, or every claim would read its Secret live after a restart. */
  async peek(key: string): Promise<Secret | undefined> {
    const { store } = this;
    if (!store.isLoaded && !store.trouble)
      await settlesWithin(this.#kernel.runtime.clock, LOAD_PATIENCE_MS, store.loaded);
    return this.isWatched ? store.get(key) : undefined;
  }

  /** The cached Secrets that are labelled for the claim of that key. */
  labelledFor(claim: string): Secret[] {
    return this.#byClaim?.find(claim).map(({ object }) => object) ?? [];
  }

  /** Wakes the claim whose Secret has changed or gone, or that has got a second one. */
  watch(): Watch<string> {
    return watch(
      this.#changes,
      ({ before, after }) => before?.digest ?? (this.#byClaim!.count(after!.digest) > 1 && after!.digest),
    );
  }
}
