// The diff that handlers are given (R15). Unlike a JSON Patch it carries old values and never looks inside arrays.
import { equal, isObject, own, type Json } from '../../../protocols/json/value.js';

export interface Difference {
  readonly operation: 'add' | 'change' | 'remove';
  readonly path: readonly string[];
  readonly before?: Json;
  readonly after?: Json;
}

export function differences(from: Json | undefined, to: Json | undefined, path: readonly string[] = []): Difference[] {
  const [before, after] = [from ?? undefined, to ?? undefined];
  if (isObject(before) && isObject(after)) {
    const keys = new Set([...Object.keys(before), ...Object.keys(after)]);
    return [...keys].flatMap((key) => differences(own(before, key), own(after, key), [...path, key]));
  }
  if (equal(before, after)) return [];
  if (before === undefined) return [{ operation: 'add', path, after }];
  return [after === undefined ? { operation: 'remove', path, before } : { operation: 'change', path, before, after }];
}
