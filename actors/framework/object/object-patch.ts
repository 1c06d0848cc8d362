// What one cycle, or one run of a timer or daemon, wants changed. It is a list of functions of the body rather than
// a difference, so that it can be applied again to a newer body after a conflict (R31, R32).
import { isObject, normalise, own, put, type Json, type JsonObject } from '../../../protocols/json/value.js';
import { withMetadata } from '../../../protocols/kubernetes/metadata.js';
import type { KubernetesObject } from '../../../protocols/kubernetes/object.js';

/** Any part of a value. As in a merge patch, `null` removes a field and a list is replaced whole. */
export type Fields<V> = V extends readonly unknown[]
  ? V
  : V extends object
    ? { readonly [K in keyof V]?: Fields<V[K]> | null }
    : V;

export interface Patch<T extends KubernetesObject> {
  merge(fields: Fields<T>): void;
  status(fields: Fields<NonNullable<T['status']>>): void;
  /** Changes a copy of the body in place. After a conflict it is called again, with the newer body. */
  edit(change: (draft: T) => void): void;
  /** After a conflict, throws the whole patch away and runs the handlers again: for binding and allocating. */
  exclusive(): void;
}

export class ObjectPatch<T extends KubernetesObject> implements Patch<T> {
  isExclusive = false;
  #steps: ((body: T) => T)[] = [];

  get isEmpty(): boolean {
    return this.#steps.length === 0;
  }

  merge(fields: Fields<T>): void {
    const copy = normalise(fields) as Json;
    this.add((body) => merged(body, copy) as unknown as T);
  }

  status(status: Fields<NonNullable<T['status']>>): void {
    this.merge({ status } as Fields<T>);
  }

  edit(change: (draft: T) => void): void {
    this.add((body) => edited(body, change));
  }

  exclusive(): void {
    this.isExclusive = true;
  }

  add(step: (body: T) => T): void {
    this.#steps.push(step);
  }

  /** Moves what has been gathered so far into a patch of its own. */
  take(): ObjectPatch<T> {
    const taken = new ObjectPatch<T>();
    [taken.#steps, taken.isExclusive] = [this.#steps, this.isExclusive];
    [this.#steps, this.isExclusive] = [[], false];
    return taken;
  }

  applyTo(body: T): T {
    return asStored(this.#steps.reduce((next, step) => step(next), body));
  }
}

export function edited<T extends KubernetesObject>(body: T, change: (draft: T) => void): T {
  const draft = normalise(body);
  if ((change(draft) as unknown) instanceof Promise)
    throw new TypeError('A function that edits a draft cannot be async');
  return asStored(normalise(draft));
}

/** The server drops empty labels, annotations and finalizers, so asking for them would be a write for ever (R79). */
function asStored<T extends KubernetesObject>(body: T): T {
  const next = withMetadata(body, { labels: {}, annotations: {} });
  return next.metadata.finalizers?.length === 0
    ? { ...next, metadata: { ...next.metadata, finalizers: undefined } }
    : next;
}

/** RFC 7386. json-merge-patch's own `apply` alters its target and drops keys after one named `constructor`. */
function merged(target: unknown, patch: Json): Json {
  if (!isObject(patch)) return patch;
  const result: JsonObject = isObject(target) ? { ...target } : {};
  for (const [key, value] of Object.entries(patch)) {
    if (value === null) delete result[key];
    else put(result, key, merged(own(result, key), value));
  }
  return result;
}
