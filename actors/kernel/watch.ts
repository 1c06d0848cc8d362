// How an actor declares what wakes it, after controller-runtime's builder. The kernel does the subscribing.
import type { KubernetesObject } from '../../protocols/kubernetes/object.js';
import type { LocalMessage } from '../../protocols/messages/message.js';
import type { Priority } from '../../protocols/runtime/limiter.js';
import type { Cached } from './cached.js';

/** A store, or anything else that tells of changes. */
export interface Source<Event> {
  subscribe(listener: (event: Event) => void): unknown;
}

export class Feed<Event> implements Source<Event> {
  readonly #listeners: ((event: Event) => void)[] = [];

  subscribe(listener: (event: Event) => void): void {
    this.#listeners.push(listener);
  }

  publish(event: Event): void {
    for (const listener of this.#listeners) listener(event);
  }
}

/** Whom an event concerns, among the objects of one controller. Those of other replicas are passed over. */
export type Wake<T extends KubernetesObject = KubernetesObject, Digest = unknown> =
  /** The object with that key. */
  | string
  /** The same, after a delay that later events share, or at another priority than its own. */
  | { readonly key: string; readonly afterMs?: number; readonly priority?: Priority }
  /** The same, by a message. */
  | { readonly key: string; readonly type: LocalMessage<unknown>; readonly body: unknown }
  /** Those whose last reconcile said that it depends on that. */
  | { readonly topic: string }
  | { readonly where: (cached: Cached<T, Digest>) => boolean };

/** Starts delivering what its events map to, along with the author of the write behind each, if that is known. */
export type Watch<Out> = (deliver: (out: Out, author: unknown) => void) => void;

/** `map` runs outside any turn, so it reads only the event and the stores. */
export function watch<Event, Out>(
  source: Source<Event>,
  map: (event: Event) => Out | undefined | false | readonly (Out | undefined)[],
): Watch<Out> {
  return (deliver) =>
    source.subscribe((event) => {
      const { author } = (event ?? {}) as { author?: unknown };
      for (const out of [map(event)].flat() as Out[]) if (out) deliver(out, author);
    });
}
