// The shards that this replica's stores of claims, handles and managed objects receive. They follow what it owns.
// Without a bus nothing is divided, and every answer here is that the stores hold everything.
import { conflict } from '../../protocols/kubernetes/errors.js';
import type { KubernetesObject } from '../../protocols/kubernetes/object.js';
import { waitUntil, type Timer } from '../../protocols/runtime/clock.js';
import type { Kernel } from '../kernel/kernel.js';
import { ShardLabel } from '../kernel/shard-label.js';
import type { Sharing, Store } from '../kernel/store.js';
import { Feed } from '../kernel/watch.js';
import { ALL_SHARDS, hasShard, NO_SHARDS, shardOf, type Shards } from '../sharding/shards.js';

type Selecting = Pick<Store<KubernetesObject>, 'trouble'> & {
  readonly selection?: { readonly listed: Shards; select(shards: Shards): void };
};

/** A lost shard is still received for this long, so that one which comes straight back needs no list. */
export const LINGER_MS = 10_000;
/** One kind that cannot be listed must not keep the replica from serving the others. */
export const LOAD_PATIENCE_MS = 20_000;
/** How long a turn waits for a store to widen, before it gives its slot back and starts again. */
const WIDENING_PATIENCE_MS = 5000;

export class Share {
  readonly isDivided: boolean;
  /** The stores hold more shards than before. */
  readonly grown = new Feed<void>();
  readonly #kernel: Kernel;
  readonly #label: ShardLabel;
  /** Whether each is one that no actor may start without. */
  readonly #stores = new Map<Selecting, boolean>();
  /** The stores that receive everything, and until when. */
  readonly #wide = new Map<Selecting, { until: number; timer?: Timer }>();
  /** The shard keys of new claims that were let start before their shards were listed. */
  readonly #early = new Set<string>();
  #selected = NO_SHARDS;
  #listed = NO_SHARDS;
  /** Received too: a wrong label that names one of these would hide an object from its owner, and nobody would mend it. */
  #unmended = NO_SHARDS;
  #hasListed = false;
  #linger?: Timer;
  #patience?: Timer;

  /** @param labelKey undefined if objects are not to be labelled */
  constructor(kernel: Kernel, labelKey: string | undefined) {
    this.#kernel = kernel;
    this.#label = new ShardLabel(labelKey ?? '');
    this.isDivided = labelKey !== undefined && kernel.group.shards !== undefined;
    if (!this.isDivided) return;
    kernel.group.mendsLabels = true;
    kernel.ownership.subscribe(() => this.#ownershipChanged());
    kernel.placement.subscribe(() => kernel.group.unmendedShards !== this.#unmended && this.#ownershipChanged());
    kernel.add({
      isLoading: () => !this.#hasListed && this.#selected !== NO_SHARDS,
      stop: () =>
        [this.#linger, this.#patience, ...[...this.#wide.values()].map(({ timer }) => timer)].forEach((timer) =>
          timer?.cancel(),
        ),
    });
  }

  /** The `sharing` option of a store, which is then to be given to `add`. */
  sharing<T extends KubernetesObject, Digest>(wanted: Sharing<T, Digest>['wanted']): Sharing<T, Digest> | undefined {
    if (!this.isDivided) return undefined;
    return { label: this.#label, shards: this.#selected, wanted, grown: () => this.reconsider() };
  }

  add(store: Selecting, { isRequired }: { isRequired: boolean }): void {
    if (this.isDivided) this.#stores.set(store, isRequired);
  }

  remove(store: Selecting): void {
    this.#wide.delete(store);
    if (this.#stores.delete(store)) this.reconsider();
  }

  /** Whether the stores hold every object with that shard key. */
  holds(shardKey: string): boolean {
    return !this.isDivided || hasShard(this.#listed, shardOf(shardKey));
  }

  /** A claim that nobody has worked on has nothing that a list could bring, so it and its handle do not wait for one. */
  mayStart(shardKey: string, isNew?: () => boolean): boolean {
    if (this.holds(shardKey) || this.#early.has(shardKey)) return true;
    return isNew?.() === true && Boolean(this.#early.add(shardKey));
  }

  /** Has that store receive every shard, from now until `forMs` after the last call. Says whether it holds them yet. */
  widen(store: Selecting, forMs: number): boolean {
    if (!store.selection) return true;
    const wide = this.#wide.get(store) ?? { until: 0 };
    wide.until = Math.max(wide.until, this.#kernel.runtime.clock.monotonic() + forMs);
    if (!this.#wide.has(store)) {
      this.#wide.set(store, wide);
      store.selection.select(ALL_SHARDS);
      this.#narrowWhenDue(store, wide);
    }
    return store.selection.listed === ALL_SHARDS;
  }

  /** The same for a turn, which waits for the list. */
  async untilWide(stores: readonly Selecting[], forMs: number, signal?: AbortSignal): Promise<void> {
    const areWide = (): boolean => !stores.map((store) => this.widen(store, forMs)).includes(false);
    if (!(await waitUntil(this.#kernel.runtime.clock, areWide, WIDENING_PATIENCE_MS, signal)))
      throw conflict("The other replicas' shares are still being listed");
  }

  /** A store has listed more, or has failed to. */
  reconsider(isOverdue = false): void {
    if (!this.isDivided) return;
    let [required, all] = [this.#selected, this.#selected];
    for (const [{ selection, trouble }, isRequired] of this.#stores) {
      if (isRequired) required &= selection!.listed;
      if (isRequired || !trouble) all &= selection!.listed;
    }
    const before = this.#listed;
    this.#listed = (before & this.#selected) | (isOverdue ? required : all);
    if ((required & ~this.#listed) === NO_SHARDS) {
      this.#patience?.cancel();
      this.#patience = undefined;
    } else this.#patience ??= this.#kernel.runtime.clock.after(LOAD_PATIENCE_MS, () => this.reconsider(true));
    if (this.#listed === this.#selected) this.#early.clear();
    if ((this.#listed & ~before) === NO_SHARDS) return;
    this.#hasListed = true;
    this.#kernel.rebalance();
    this.grown.publish();
  }

  #ownershipChanged(): void {
    const { group, runtime, isStopping } = this.#kernel;
    if (isStopping) return;
    this.#unmended = group.unmendedShards ?? NO_SHARDS;
    const wanted = group.shards! | this.#unmended;
    this.#select(wanted | this.#listed);
    this.#linger?.cancel();
    if (this.#selected !== wanted) this.#linger = runtime.clock.after(LINGER_MS, () => this.#select(wanted));
  }

  #select(shards: Shards): void {
    this.#selected = shards;
    this.#listed &= shards;
    for (const store of [...this.#stores.keys()]) if (!this.#wide.has(store)) store.selection!.select(shards);
    this.reconsider();
  }

  #narrowWhenDue(store: Selecting, wide: { until: number; timer?: Timer }): void {
    const { clock } = this.#kernel.runtime;
    const left = wide.until - clock.monotonic();
    if (left === Infinity || this.#kernel.isStopping) return;
    if (left >= 1) return void (wide.timer = clock.after(left, () => this.#narrowWhenDue(store, wide)));
    this.#wide.delete(store);
    store.selection!.select(this.#selected);
  }
}
