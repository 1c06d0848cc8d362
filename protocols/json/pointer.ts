// JSON Pointers (RFC 6901).
import { isObject, own, type Json } from './value.js';

export function escapeSegment(key: string): string {
  return key.includes('~') || key.includes('/') ? key.replaceAll('~', '~0').replaceAll('/', '~1') : key;
}

/** The keys that a pointer names, or undefined if it is not a pointer. */
export function segmentsOf(pointer: string): string[] | undefined {
  if (pointer !== '' && !pointer.startsWith('/')) return undefined;
  return pointer
    .split('/')
    .slice(1)
    .map((segment) => segment.replaceAll('~1', '/').replaceAll('~0', '~'));
}

/** The value that a pointer leads to, or undefined if it leads nowhere. */
export function valueAt(root: unknown, pointer: string): Json | undefined {
  const segments = segmentsOf(pointer);
  let value = segments && (root as Json | undefined);
  for (const segment of segments ?? []) {
    if (Array.isArray(value)) value = /^(0|[1-9]\d*)$/.test(segment) ? value[Number(segment)] : undefined;
    else value = isObject(value) ? own(value, segment) : undefined;
  }
  return value;
}
