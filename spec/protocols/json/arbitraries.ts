import fc from 'fast-check';

/** Few keys and values, so that two random documents overlap; the awkward keys are among them. */
const key = fc.constantFrom('a', 'b', 'c', '', '0', 'x/y', '~1', 'constructor', '__proto__');
const leaf = fc.constantFrom(null, true, false, 0, 1, '', '1');

function nested(depth: number): fc.Arbitrary<any> {
  return depth === 0 ? leaf : fc.oneof(leaf, fc.array(nested(depth - 1), { maxLength: 4 }), mapOf(depth - 1));
}

function mapOf(depth: number): fc.Arbitrary<any> {
  return fc.array(fc.tuple(key, nested(depth)), { maxLength: 4 }).map(Object.fromEntries);
}

export const jsonValue = nested(3);
export const jsonObject = mapOf(3);
export const SEEDED = { seed: 20310409, numRuns: 400 };

/** Applies a JSON Patch as strictly as an API server does, and shares no code with what it checks. */
export function applyPatch(document, operations) {
  const holder = { root: JSON.parse(JSON.stringify(document)) };
  for (const { op, path, value } of JSON.parse(JSON.stringify(operations))) {
    const keys = `root${path}`.split('/').map((part) => part.replaceAll('~1', '/').replaceAll('~0', '~'));
    const last = keys.pop()!;
    const parent = keys.reduce((node, part) => (Object.hasOwn(node, part) ? node[part] : undefined), holder);
    const isList = Array.isArray(parent);
    const fits = op === 'add' ? !isList || Number(last) <= parent.length : Object.hasOwn(parent, last);
    if (!fits) throw new Error(`cannot ${op} ${path}`);
    if (isList) parent.splice(Number(last), op === 'add' ? 0 : 1, ...(op === 'remove' ? [] : [value]));
    else if (op === 'remove') delete parent[last];
    else Object.defineProperty(parent, last, { value, enumerable: true, writable: true, configurable: true });
  }
  return holder.root;
}
