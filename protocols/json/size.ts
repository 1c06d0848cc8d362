export interface Size {
  /** Every object, list, string, number, boolean and null. `{}` is two bytes of JSON and some sixty of heap. */
  readonly values: number;
  /** Of keys and strings, as UTF-8. */
  readonly bytes: number;
}

/** Which limit the values pass together, if any. It stops there, and does not recurse. */
export function excessOf(roots: readonly unknown[], limit: Size): keyof Size | undefined {
  const pending = [...roots];
  let [values, bytes] = [roots.length, 0];
  while (pending.length > 0) {
    const value = pending.pop();
    if (typeof value === 'string') bytes += Buffer.byteLength(value);
    else if (typeof value === 'object' && value !== null) {
      const items: unknown[] = Array.isArray(value) ? value : Object.values(value);
      if ((values += items.length) > limit.values) return 'values';
      if (items !== value) for (const key of Object.keys(value)) bytes += Buffer.byteLength(key);
      for (const item of items) pending.push(item);
    }
    if (bytes > limit.bytes) return 'bytes';
  }
  return undefined;
}
