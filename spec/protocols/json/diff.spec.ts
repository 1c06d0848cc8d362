import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { diff } from '../../../protocols/json/diff.js';
import { canonical } from '../../../protocols/json/value.js';
import { applyPatch, jsonValue, SEEDED } from './arbitraries.js';

describe('diff', () => {
  it('P6 descends into shared keys, and adds a subtree whole', () => {
    expect(diff({ a: { b: 1 }, gone: { x: 1 } }, { a: { b: 2 }, fresh: { y: [1] } })).toEqual([
      { op: 'replace', path: '/a/b', value: 2 },
      { op: 'remove', path: '/gone' },
      { op: 'add', path: '/fresh', value: { y: [1] } },
    ]);
  });

  it('P6 removes surplus items highest first, and adds them lowest first by number', () => {
    expect(diff([1, 2, 3], [1]).map(({ path }) => path)).toEqual(['/2', '/1']);
    expect(diff([1], [1, 2, 3]).map(({ path }) => path)).toEqual(['/1', '/2']);
  });

  it.each([
    [true, 1],
    [null, {}],
    [[], {}],
    ['1', 1],
  ])('P6 replaces %j by %j', (a, b) => {
    expect(diff({ k: a }, { k: b })).toEqual([{ op: 'replace', path: '/k', value: b }]);
  });

  it('P7 escapes keys', () => {
    expect(diff({}, { 'a/b~c': 1 })[0].path).toBe('/a~1b~0c');
  });

  it('P6 gives a valid patch from any value to any other', () => {
    const leadsThere = (a, b) => canonical(applyPatch(a, diff(a, b))) === canonical(b);
    fc.assert(fc.property(jsonValue, jsonValue, leadsThere), SEEDED);
  });

  it('P6 is empty whatever the order of keys', () => {
    fc.assert(
      fc.property(jsonValue, (a) => diff(a, JSON.parse(canonical(a))).length === 0),
      SEEDED,
    );
  });
});
