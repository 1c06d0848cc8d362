// Neither function changes an input, and both return the target itself when there is nothing to add to it.
import { isObject, own, put, type Json, type JsonObject } from '../../../protocols/json/value.js';

/** Lays the source over the target. Nothing is ever removed (P4). */
export function merge(target: JsonObject, source: JsonObject): JsonObject;
export function merge(target: Json, source: Json): Json;
export function merge(target: Json, source: Json): Json {
  return combine(target, source, true);
}

/** Adds to the target only what it lacks (P5). */
export function fill(target: JsonObject, source: JsonObject): JsonObject;
export function fill(target: Json, source: Json): Json;
export function fill(target: Json, source: Json): Json {
  return combine(target, source, false);
}

function combine(target: Json | undefined, source: Json, sourceWins: boolean): Json {
  if (target === undefined) return source;
  if (Array.isArray(target) && Array.isArray(source)) {
    let result = target;
    source.forEach((item, index) => {
      const value = combine(target[index], item, sourceWins);
      if (value === target[index]) return;
      if (result === target) result = [...target];
      result[index] = value;
    });
    return result;
  }
  if (isObject(target) && isObject(source)) {
    let result = target;
    for (const [key, item] of Object.entries(source)) {
      if (item === undefined) continue;
      const before = own(target, key);
      const value = combine(before, item, sourceWins);
      if (value === before) continue;
      if (result === target) result = { ...target };
      put(result, key, value);
    }
    return result;
  }
  return sourceWins ? source : target;
}
