import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { fill, merge } from '../../../../actors/rules/provider/merge.js';
import { diff } from '../../../../protocols/json/diff.js';
import { jsonObject, SEEDED } from '../../../protocols/json/arbitraries.js';
import { frozen } from './fixtures.js';

const always = (property) =>
  fc.assert(
    fc.property(jsonObject, jsonObject, (target, source) => property(frozen(target), frozen(source))),
    SEEDED,
  );
const only = (ops, operations) => operations.every(({ op }) => ops.includes(op));

describe('merge and fill', () => {
  it.each([
    [
      { a: 1, b: { c: 2 } },
      { a: 9, b: { d: 3 } },
      { a: 9, b: { c: 2, d: 3 } },
      { a: 1, b: { c: 2, d: 3 } },
    ],
    [{ l: [{ x: 1 }] }, { l: [{ y: 2 }, 7] }, { l: [{ x: 1, y: 2 }, 7] }, { l: [{ x: 1, y: 2 }, 7] }],
    [{ l: [1, 2, 3] }, { l: [8] }, { l: [8, 2, 3] }, { l: [1, 2, 3] }],
    [{ a: { b: 1 } }, { a: null }, { a: null }, { a: { b: 1 } }],
    [
      { a: null, b: '', c: false },
      { a: 1, b: 1, c: 1 },
      { a: 1, b: 1, c: 1 },
      { a: null, b: '', c: false },
    ],
  ])('P4 P5 %j with %j', (target: any, source: any, merged, filled) => {
    expect(merge(frozen(target), frozen(source))).toEqual(merged);
    expect(fill(target, source)).toEqual(filled);
  });

  it('D17 appends extra items one by one', () => {
    expect(merge([1], [1, 2])).toEqual([1, 2]);
  });

  it('P4 never removes anything', () => always((t, s) => only(['add', 'replace'], diff(t, merge(t, s)))));
  it('P4 leaves all of the source in the result', () => always((t, s) => only(['remove'], diff(merge(t, s), s))));
  it('P4 changes nothing the second time', () =>
    always((t, s) => {
      const once = merge(t, s);
      return merge(once, s) === once;
    }));
  it('P5 only adds', () => always((t, s) => only(['add'], diff(t, fill(t, s)))));
  it('P5 is merge the other way round', () => always((t, s) => diff(fill(t, s), merge(s, t)).length === 0));
});
