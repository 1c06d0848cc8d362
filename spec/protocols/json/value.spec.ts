import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { escapeSegment, valueAt } from '../../../protocols/json/pointer.js';
import { canonical, equal, nestsDeeperThan, own, put } from '../../../protocols/json/value.js';
import { jsonValue, SEEDED } from './arbitraries.js';

describe('JSON values', () => {
  it('are equal exactly when their canonical texts are', () => {
    fc.assert(
      fc.property(jsonValue, jsonValue, (a, b) => equal(a, b) === (canonical(a) === canonical(b))),
      SEEDED,
    );
  });

  it('treat __proto__ and constructor as keys', () => {
    const map = {};
    put(map, '__proto__', { polluted: true });
    expect(JSON.stringify(map)).toBe('{"__proto__":{"polluted":true}}');
    expect(own(map, 'constructor')).toBeUndefined();
  });

  it('are measured for depth without following all of it', () => {
    expect(nestsDeeperThan([[1]], 2)).toBe(false);
    expect(nestsDeeperThan(JSON.parse('['.repeat(50_000) + ']'.repeat(50_000)), 100)).toBe(true);
  });
});

describe('pointers', () => {
  it('P7 find any key once it is escaped', () => {
    fc.assert(
      fc.property(fc.string(), (key) => valueAt({ [key]: 7 }, `/${escapeSegment(key)}`) === 7),
      SEEDED,
    );
  });

  it.each(['list', '/list/01', '/list/-', '/list/length', '/list/2', '/constructor'])(
    'P28 %s leads nowhere',
    (path) => {
      expect(valueAt({ list: [1, 2] }, path)).toBeUndefined();
    },
  );
});
