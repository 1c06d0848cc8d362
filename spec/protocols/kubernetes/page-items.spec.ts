import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { parsePage } from '../../../protocols/kubernetes/page-items.js';

const LONG = 'x'.repeat(2 ** 20);

describe('parsePage', () => {
  it('reads a page, long or short, as JSON.parse does', () => {
    const tricky = fc.oneof(fc.jsonValue(), fc.constantFrom('\\', '"', '\\"]}', 'items', { items: [{}] }));
    const item = fc.dictionary(fc.constantFrom('items', 'a', '"', '['), tricky);
    const page = fc.record({ kind: tricky, other: fc.array(item), items: fc.array(item), metadata: item });
    const property = fc.property(page, fc.boolean(), fc.nat(1), (fields, isLong, indent) => {
      const text = JSON.stringify({ ...fields, padding: isLong ? LONG : '' }, null, indent);
      const whole = JSON.parse(text);
      expect(parsePage(text, (one) => [one])).toEqual({ ...whole, items: whole.items.map((one: unknown) => [one]) });
    });
    fc.assert(property, { seed: 1, numRuns: 60 });
  });

  it('hands over each item of a long page before it parses the next', () => {
    const taken: unknown[] = [];
    expect(() => parsePage(`{"items":[{"a":1},{"b":"${LONG}",}]}`, (item) => taken.push(item))).toThrow(SyntaxError);
    expect(taken).toEqual([{ a: 1 }]);
  });

  it('refuses a page that is cut short, and passes on one without items', () => {
    expect(() => parsePage(`{"items":[{"a":"${LONG}"}`, (item) => item)).toThrow(SyntaxError);
    expect(parsePage('{"items":null}', (item) => item)).toEqual({ items: null });
  });
});
