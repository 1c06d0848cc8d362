import fc from 'fast-check';
import { expect, it } from 'vitest';
import { FairQueue } from '../../../../actors/rules/queue/fair-queue.js';

const NAMESPACES = ['a', 'b', 'c'];
const claim = fc.record({
  namespace: fc.constantFrom(...NAMESPACES),
  createdAt: fc.nat(5),
  priority: fc.constantFrom(undefined, 0, 1, -1),
  poolPriority: fc.constantFrom(undefined, undefined, 2),
  pools: fc.constantFrom(undefined, ['lab']),
});

it('serves in the order of a plain sort made anew for each handle, which the positions foretell (C60, C63)', () => {
  const property = fc.property(
    fc.array(claim, { maxLength: 25 }),
    fc.tuple(fc.nat(4), fc.nat(4), fc.nat(4)),
    (claims, start) => {
      const held = Object.fromEntries(NAMESPACES.map((namespace, index) => [namespace, start[index]!]));
      const holdings = (namespace: string) => held[namespace]!;
      const queue = new FairQueue();
      const waiting = claims.map(({ namespace, createdAt, priority, poolPriority, pools }, index) => {
        const poolTerms = poolPriority ? { lab: { priority: poolPriority } } : undefined;
        const terms = { since: String(100 + index), provider: 'box', pool: 'lab', pools, priority, poolTerms };
        const ticket = { claim: `${namespace}/${index}`, uid: String(index), createdAt, terms };
        queue.put(ticket);
        return { ticket, namespace, createdAt, index, priority: poolPriority ?? priority ?? 0 };
      });
      const foretold = waiting.map(({ ticket }) => queue.positionOf(ticket, holdings));
      for (let position = 1; waiting.length > 0; position++) {
        waiting.sort(
          (x, y) =>
            y.priority - x.priority ||
            held[x.namespace]! - held[y.namespace]! ||
            x.createdAt - y.createdAt ||
            x.index - y.index,
        );
        const { ticket, namespace, index } = waiting.shift()!;
        expect(queue.next({ pool: 'lab', provider: 'box' }, holdings, () => true)).toBe(ticket);
        expect(foretold[index]).toEqual({ position, length: claims.length, pool: 'lab' });
        queue.delete(ticket.uid);
        held[namespace]!++;
      }
      expect(queue.size).toBe(0);
    },
  );
  fc.assert(property, { seed: 1, numRuns: 200 });
});
