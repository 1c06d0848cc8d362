// Merge patch (R80) and JSON Patch (R81) as the API server applies them. Both change their arguments.
import { segmentsOf, valueAt } from '../../json/pointer.js';
import { equal, isObject, normalise, own, put, type Json, type JsonObject } from '../../json/value.js';
import { refusal } from './refusals.js';

export function mergePatch(target: JsonObject, patch: JsonObject): JsonObject {
  for (const [key, value] of Object.entries(patch)) {
    const current = own(target, key);
    if (value === null) delete target[key];
    else if (!isObject(current)) put(target, key, withoutNulls(value));
    else put(target, key, isObject(value) ? mergePatch(current, value) : value);
  }
  return target;
}

/** Unlike RFC 7386, the server also drops null fields from objects inside lists. */
function withoutNulls(value: Json): Json {
  if (Array.isArray(value)) return value.map(withoutNulls);
  return isObject(value) ? mergePatch({}, value) : value;
}

export function jsonPatch(target: JsonObject, operations: Json[]): JsonObject {
  for (const operation of operations) {
    if (!isObject(operation)) throw refusal(400, 'a JSON Patch is a list of objects');
    const { op, path, from, value = null } = operation;
    if (typeof path !== 'string' || !applyOne(target, op, path, String(from), value)) {
      throw refusal(
        422,
        `the server rejected our request due to an error in our request: ${op} ${path} does not apply`,
      );
    }
  }
  return target;
}

function applyOne(root: JsonObject, op: Json | undefined, path: string, from: string, value: Json): boolean {
  const parent = valueAt(root, path.slice(0, path.lastIndexOf('/')));
  const key = segmentsOf(path)?.at(-1);
  if (key === undefined || typeof parent !== 'object' || parent === null) return false;
  const current = valueAt(root, path);
  switch (op) {
    case 'test':
      return equal(current ?? null, value);
    case 'add':
      if (isObject(parent)) put(parent, key, value);
      else if (key === '-' || key === String(parent.length)) parent.push(value);
      else if (current === undefined) return false;
      else parent.splice(Number(key), 0, value);
      return true;
    case 'replace':
      // Unlike RFC 6902, the server lets it add a missing field.
      if (current === undefined && !isObject(parent)) return false;
      put(parent as JsonObject, key, value);
      return true;
    case 'remove':
      if (current === undefined) return false;
      if (isObject(parent)) delete parent[key];
      else parent.splice(Number(key), 1);
      return true;
    case 'copy':
    case 'move': {
      const moved = normalise(valueAt(root, from));
      if (moved === undefined) return false;
      return (op === 'copy' || applyOne(root, 'remove', from, '', null)) && applyOne(root, 'add', path, '', moved);
    }
    default:
      return false;
  }
}
