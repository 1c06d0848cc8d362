// A watch lags behind the answers to our own requests, and sometimes overtakes them. Versions are opaque (R68), so
// the two can only be ordered by waiting for the watch to show the very version that the server answered with.
import type { KubernetesObject } from '../../protocols/kubernetes/object.js';
import type { Timer } from '../../protocols/runtime/clock.js';

/** What the watch said of one key. A `LISTED` sighting has no object if the list did not hold that key. */
export type Sighting<T> =
  | { readonly type: 'ADDED' | 'MODIFIED' | 'DELETED'; readonly object: T }
  | { readonly type: 'LISTED'; readonly object?: T };

/** The state of one key while requests for it are in flight, or the store is ahead of the watch. */
export class Lag<T extends KubernetesObject> {
  flights = 0;
  timer?: Timer;
  /** What the watch has yet to show: a version, or without one, the end of that uid. */
  expected?: { readonly uid: string; readonly version?: string; readonly listsBegun: number };
  #held: Sighting<T>[] = [];

  get isHolding(): boolean {
    return this.#held.length > 0;
  }

  hold(sighting: Sighting<T>): void {
    this.#held.push(sighting);
  }

  /** The sightings that are newer than the store, once that can be told; undefined until then. */
  release(): Sighting<T>[] | undefined {
    if (this.flights > 0) return undefined;
    if (!this.expected) return this.#held;
    const { uid, version } = this.expected;
    const from = this.#held.findIndex(({ type, object }) => {
      if (object?.metadata.uid !== uid) return type === 'LISTED' && version === undefined;
      return type === 'DELETED' || object.metadata.resourceVersion === version;
    });
    return from < 0 ? undefined : this.#held.slice(from);
  }
}
