import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { allocate, MAX_LEDGER_BYTES, type Candidate, type Demand } from '../../../../actors/rules/quota/allocate.js';
import { entryFor, readLedger, writeLedger } from '../../../../actors/rules/quota/ledger.js';
import { claimsInUse } from '../../../../actors/rules/quota/rulings.js';
import { amountOf, readAmounts, sumAmounts, writeAmounts } from '../../../../protocols/quota/amounts.js';

const claim = (name: string, amounts: any, rest: Partial<Candidate> = {}): Candidate => ({
  uid: name,
  name,
  namespace: 'team',
  createdAt: 0,
  amounts: readAmounts(amounts),
  keepsEntry: false,
  ...rest,
});
const ledgerOf = (...claims: Candidate[]) => new Map(claims.map((it) => [it.uid, entryFor(it, it.amounts)]));

function allocated(hard: any, candidates: Candidate[], rest: Partial<Demand> = {}) {
  const result = allocate({
    hard: readAmounts(hard),
    candidates,
    isOrdered: false,
    ledger: new Map(),
    held: new Set(),
    ...rest,
  });
  const granted = [...result.ledger].map(([uid, { amounts }]) => [uid, writeAmounts(amounts)]);
  return {
    ...result,
    granted,
    uids: [...result.ledger.keys()],
    says: (uid: string) => result.verdicts.get(uid)?.message,
  };
}

describe('allocation', () => {
  it('goes by age, then name, then namespace (Q19)', () => {
    const claims = [
      claim('a', { cpu: 1 }, { createdAt: 2 }),
      claim('c', { cpu: 1 }, { createdAt: 1, namespace: 'a' }),
      claim('b', { cpu: 1 }, { createdAt: 1, namespace: 'z', uid: 'b-z' }),
      claim('b', { cpu: 1 }, { createdAt: 1, namespace: 'y', uid: 'b-y' }),
    ];
    expect(allocated({ cpu: 3 }, claims).uids).toEqual(['b-y', 'b-z', 'c']);
  });

  it('grants everything or nothing, and zero only while something is free (Q20)', () => {
    const claims = [
      claim('a', { cpu: 0 }),
      claim('b', { cpu: 1, gpu: 1 }),
      claim('c', { cpu: 1 }),
      claim('d', { cpu: 0 }),
    ];
    const { uids, says } = allocated({ cpu: 1 }, claims);
    expect(uids).toEqual(['a', 'c']);
    expect(says('b')).toBe('requested: cpu=1, available: cpu=0; requested: gpu=1, available: gpu=0');
    expect(says('d')).toBe('requested: cpu=0, available: cpu=0');
  });

  it('pre-empts nobody, even in a pool shrunk below its ledger (Q21, Q54)', () => {
    const holder = claim('z', { cpu: 4 });
    const { uids, says } = allocated({ cpu: 1 }, [claim('a', { cpu: 1 }), holder], { ledger: ledgerOf(holder) });
    expect([uids, says('a')]).toEqual([['z'], 'requested: cpu=1, available: cpu=0']);
  });

  it('resizes in place and ahead of the queue (Q22)', () => {
    const ledger = ledgerOf(claim('b', { cpu: 1 }), claim('c', { cpu: 1 }));
    const claims = [claim('a', { cpu: 9 }), claim('b', { cpu: 3 }), claim('c', { cpu: 1 })];
    expect(allocated({ cpu: 4 }, claims, { ledger, isOrdered: true }).granted).toEqual([
      ['b', { cpu: '3' }],
      ['c', { cpu: '1' }],
    ]);
  });

  it('takes the allocation from a resize that does not fit, unless it is in use (Q22, Q54)', () => {
    const ledger = ledgerOf(claim('a', { cpu: 2 }));
    const unused = allocated({ cpu: 4 }, [claim('a', { cpu: 5 })], { ledger });
    const used = allocated({ cpu: 4 }, [claim('a', { cpu: 5 }, { keepsEntry: true })], { ledger });
    expect([unused.granted, used.granted]).toEqual([[], [['a', { cpu: '2' }]]]);
    for (const { says } of [unused, used]) expect(says('a')).toBe('requested: cpu=5, available: cpu=4');
  });

  it('lets a queued claim block nobody on its other resources (Q23, Q24)', () => {
    const claims = [claim('a', { cpu: 3 }), claim('b', { cpu: 1, gpu: 1 }), claim('c', { gpu: 1 })];
    const { uids, says, exhaustions } = allocated({ cpu: 2, gpu: 1 }, claims, { isOrdered: true });
    expect([uids, says('b'), [...exhaustions.keys()]]).toEqual([['c'], 'requested: cpu=1, queued: cpu=3', ['cpu']]);
  });

  it('frees what has left in the same reconcile, and leaves held entries alone (Q33)', () => {
    const ledger = ledgerOf(claim('gone', { cpu: 1 }), claim('held', { cpu: 1 }));
    const claims = [claim('a', { cpu: 1 }), claim('b', { cpu: 1 })];
    expect(allocated({ cpu: 2 }, claims, { ledger, held: new Set(['held']) }).uids).toEqual(['held', 'a']);
  });

  it('stops granting before the ledger is too large to store', () => {
    const claims = Array.from({ length: 4000 }, (_, index) => claim(`${index}`.padStart(150, '0'), { cpu: 1 }));
    const { ledger, says } = allocated({ cpu: '1M' }, claims);
    expect(JSON.stringify(writeLedger(ledger)).length / MAX_LEDGER_BYTES).toBeCloseTo(1, 2);
    expect(says(claims.at(-1)!.uid)).toBe('the ledger of the pool has reached its limit of 1 MiB');
  });

  it('strikes a negative amount from a ledger that it takes over (Q55)', () => {
    const stored = { name: 'a', namespace: 'team', uid: 'a', claims: { cpu: '-5', gpu: '1' } };
    expect(writeLedger(readLedger({ claims: { team: [stored] } }))).toEqual({
      team: [{ ...stored, claims: { gpu: '1' } }],
    });
  });

  it('never overdraws, ignores the order of its input, and ends where nothing changes (Q20, Q27)', () => {
    const amounts = fc.dictionary(fc.constantFrom('cpu', 'gpu'), fc.nat(5));
    const round = fc.array(fc.tuple(amounts, fc.boolean()), { maxLength: 7 });
    const holds = (rounds: [Record<string, number>, boolean][][], isOrdered: boolean) => {
      let ledger: Demand['ledger'] = new Map();
      for (const wishes of rounds) {
        const claims = wishes.map(([wish, keepsEntry], index) => claim(`c${index}`, wish, { keepsEntry }));
        const run = (queue: Candidate[]) => allocated({ cpu: 9, gpu: 9 }, queue, { ledger, isOrdered });
        const first = run(claims);
        expect(run(claims.toReversed()).granted).toEqual(first.granted);
        ledger = first.ledger;
        expect([run(claims).granted, run(claims).verdicts]).toEqual([first.granted, first.verdicts]);
        const used = sumAmounts([...ledger.values()].map((entry) => entry.amounts));
        for (const resource of ['cpu', 'gpu'])
          expect(amountOf(used, resource).nanos).toBeLessThanOrEqual(9_000_000_000n);
      }
    };
    fc.assert(fc.property(fc.array(round, { maxLength: 5 }), fc.boolean(), holds), { seed: 27, numRuns: 200 });
  });
});

describe('claims in use (Q31)', () => {
  const picked = (used: any, ...claims: Candidate[]) => [...claimsInUse(readAmounts(used), claims)];

  it('picks the highest score until the usage is covered', () => {
    expect(picked({ cpu: 4 }, claim('a', { cpu: 1 }), claim('b', { cpu: 3 }), claim('c', { cpu: 2 }))).toEqual([
      'b',
      'a',
    ]);
  });

  it('scores in base units, so that bytes outweigh cores', () => {
    const claims = [claim('a', { cpu: 8 }), claim('b', { cpu: 1, memory: '1Ki' })];
    expect(picked({ cpu: 1, memory: '1Mi' }, ...claims)).toEqual(['b']);
  });

  it('picks nobody for usage that no claim covers', () => {
    expect(picked({ cpu: 0, gpu: 1 }, claim('a', { cpu: 1 }))).toEqual([]);
  });
});
