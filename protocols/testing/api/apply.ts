// Server-side apply, as far as one manager can tell: what it applied before and leaves out now is removed. Maps are
// merged, lists are replaced whole, and nothing conflicts.
import { isObject, normalise, own, put, type JsonObject } from '../../json/value.js';

export class Applied {
  /** The last body, by uid and manager. */
  readonly #bodies = new Map<string, Map<string, JsonObject>>();

  /** Changes `current`. */
  merge(uid: string, manager: string, current: JsonObject, body: JsonObject): JsonObject {
    return mergeInto(current, this.#bodies.get(uid)?.get(manager) ?? {}, normalise(body));
  }

  record(uid: string, manager: string, body: JsonObject): void {
    const { resourceVersion, uid: given, ...metadata } = body.metadata as JsonObject;
    this.#bodies.set(uid, new Map(this.#bodies.get(uid)).set(manager, { ...body, metadata }));
  }

  forget(uid: string): void {
    this.#bodies.delete(uid);
  }
}

function mergeInto(current: JsonObject, before: JsonObject, body: JsonObject): JsonObject {
  for (const key of new Set([...Object.keys(before), ...Object.keys(body)])) {
    const [has, was, is] = [own(current, key), own(before, key), own(body, key)];
    if (isObject(has) && isObject(is ?? was)) {
      mergeInto(has, isObject(was) ? was : {}, isObject(is) ? is : {});
      if (is === undefined && Object.keys(has).length === 0) delete current[key];
    } else if (is === undefined || is === null) delete current[key];
    else put(current, key, is);
  }
  return current;
}
