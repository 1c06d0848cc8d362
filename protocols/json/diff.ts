import { escapeSegment } from './pointer.js';
import { isObject, own, type Json } from './value.js';

export type PatchOperation =
  { op: 'add' | 'replace' | 'test'; path: string; value: Json } | { op: 'remove'; path: string };

/** The JSON Patch from `a` to `b`. Update filters and ranking depend on the exact shape of its paths (P6). */
export function diff(a: Json, b: Json): PatchOperation[] {
  const operations: PatchOperation[] = [];
  descend(a, b, '', operations);
  return operations;
}

function descend(a: Json | undefined, b: Json | undefined, path: string, out: PatchOperation[]): void {
  if (a === b) return;
  if (b === undefined) out.push({ op: 'remove', path });
  else if (a === undefined) out.push({ op: 'add', path, value: b });
  else if (Array.isArray(a) && Array.isArray(b)) {
    for (let i = 0; i < Math.min(a.length, b.length); i++) descend(a[i], b[i], `${path}/${i}`, out);
    for (let i = a.length - 1; i >= b.length; i--) descend(a[i], undefined, `${path}/${i}`, out);
    for (let i = a.length; i < b.length; i++) descend(undefined, b[i], `${path}/${i}`, out);
  } else if (isObject(a) && isObject(b)) {
    for (const key of Object.keys(a)) descend(a[key], own(b, key), `${path}/${escapeSegment(key)}`, out);
    for (const key of Object.keys(b)) {
      if (!Object.hasOwn(a, key)) descend(undefined, b[key], `${path}/${escapeSegment(key)}`, out);
    }
  } else out.push({ op: 'replace', path, value: b });
}
