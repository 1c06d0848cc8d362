import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { ObjectPatch } from '../../../actors/framework/object/object-patch.js';
import { guarded, patchBetween, untracking } from '../../../actors/kernel/patch.js';
import { canonical, normalise } from '../../../protocols/json/value.js';
import { jsonPatch, mergePatch } from '../../../protocols/testing/api/patches.js';

const key = fc.constantFrom('a', 'b', 'a/b~', 'constructor', 'prototype', '__proto__', 'toString', 'toJSON');
const { map } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 3 },
    fc.constantFrom(null, 0, 1, '', 'x', false),
    fc.array(tie('value'), { maxLength: 2 }),
    tie('map'),
  ),
  map: fc.array(fc.tuple(key, tie('value')), { maxLength: 3 }).map((entries) => Object.fromEntries(entries)),
}));

describe('patches', () => {
  it('R31 turns any body into any other, whatever its keys, nulls and lists, and alters neither', () => {
    const property = fc.property(map, map, (from, to) => {
      const [before, after] = [{ spec: from }, { spec: to }];
      const texts = JSON.stringify([before, after]);
      const [patch, stored]: any[] = [normalise(patchBetween(before, after)), normalise(before)];
      const result = Array.isArray(patch) ? jsonPatch(stored, patch) : patch ? mergePatch(stored, patch) : stored;
      expect(canonical(result)).toBe(canonical(after));
      expect(JSON.stringify([before, after])).toBe(texts);
    });
    fc.assert(property, { seed: 31, numRuns: 2000 });
  });

  it('R31 is nothing for bodies that are equal as JSON, and otherwise only the difference', () => {
    expect(patchBetween({ a: 1, b: undefined, c: [1] }, { c: [1], a: 1 })).toBeUndefined();
    expect(patchBetween({ m: { a: 1, b: 2 }, l: [1, 2] }, { m: { a: 1 }, l: [1] })).toEqual({ m: { b: null }, l: [1] });
  });

  it('R32 guards both forms of patch by the version', () => {
    expect(guarded({ metadata: { labels: null } }, '7')).toEqual({ metadata: { labels: null, resourceVersion: '7' } });
    expect(guarded([], '7')).toEqual([{ op: 'replace', path: '/metadata/resourceVersion', value: '7' }]);
  });

  it('clears managedFields with both forms of patch', () => {
    const [before, after] = [{ metadata: { a: 1 } }, { metadata: { a: 2, managedFields: [{}] } }];
    expect(mergePatch(before, untracking({ metadata: { a: 2 } }) as any)).toEqual(after);
    expect(jsonPatch(before, untracking([{ op: 'replace', path: '/metadata/a', value: 2 }]) as any)).toEqual(after);
  });

  it("R32 merges a handler's fields without altering the body, blending lists or losing keys after `constructor`", () => {
    const body: any = Object.freeze({ metadata: {}, spec: Object.freeze({ list: [1, 2], old: 1 }) });
    const patch = new ObjectPatch<any>();
    patch.merge(JSON.parse('{"spec":{"constructor":1,"__proto__":{"x":1},"next":2,"list":[3],"old":null}}'));
    expect(JSON.stringify(patch.applyTo(body).spec)).toBe('{"list":[3],"constructor":1,"__proto__":{"x":1},"next":2}');
  });
});
