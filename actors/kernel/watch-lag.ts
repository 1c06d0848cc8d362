// A watch lags behind the answers to our own requests, and sometimes overtakes them. Versions are opaque (R68), so
// the two can only be ordered by waiting for the watch to show the very version that the server answered with.
import type { KubernetesObject } from '../../protocols/kubernetes/object.js';
import type { Timer } from '../../protocols/runtime/clock.js';

/** What the watch said of one key. Lists are numbered as they begin; one that lacked the key has no object. */
export type Sighting<T> =
  | { readonly type: 'ADDED' | 'MODIFIED' | 'DELETED'; readonly object: T }
  | { readonly type: 'LISTED'; readonly object?: T; readonly list: number };

interface Expectation {
  readonly uid: string;
  /** Without one, the end of that uid. */
  readonly version?: string;
  /** Any later list is at least as recent. */
  readonly listsBegun: number;
  /** Whether the watch has shown that uid. Until it has, a list that lacks it may be from before its creation. */
  readonly isSighted: boolean;
}

/** The state of one key while requests for it are in flight, or the store is ahead of the watch. */
export class WatchLag<T extends KubernetesObject> {
  flights = 0;
  /** How many answers have changed the store. An answer that another has passed may be the older of the two. */
  changes = 0;
  timer?: Timer;
  /** What the watch has yet to show. */
  expected?: Expectation;
  #held: Sighting<T>[] = [];
  #caughtUp?: AbortController;

  get isHolding(): boolean {
    return this.#held.length > 0;
  }

  /** @param storedUid that of the object in the store, before the answer is taken in */
  expect(uid: string, version: string | undefined, storedUid: string | undefined, listsBegun: number): void {
    this.expected = { uid, version, listsBegun, isSighted: uid === storedUid && (this.expected?.isSighted ?? true) };
  }

  hold(sighting: Sighting<T>): void {
    this.#held.push(sighting);
    if (this.#caughtUp && this.#firstNewer() >= 0) this.#caughtUp.abort();
  }

  /** For a read that stands in for the watch. While it queues, it would hold back what the watch has shown since. */
  untilCaughtUp(): AbortSignal {
    if (this.#caughtUp?.signal.aborted !== false) this.#caughtUp = new AbortController();
    return this.#caughtUp.signal;
  }

  /** The sightings that are newer than the store, once that can be told; undefined until then. */
  release(): Sighting<T>[] | undefined {
    if (this.flights > 0) return undefined;
    const from = this.#firstNewer();
    return from < 0 ? undefined : this.#held.slice(from);
  }

  #firstNewer(): number {
    if (!this.expected) return 0;
    const { uid, version, listsBegun, isSighted } = this.expected;
    return this.#held.findIndex((sighting) => {
      const { type, object } = sighting;
      if (sighting.type === 'LISTED' && sighting.list > listsBegun) return true;
      if (object?.metadata.uid !== uid) return type === 'LISTED' && isSighted;
      return type === 'DELETED' || object.metadata.resourceVersion === version;
    });
  }
}
