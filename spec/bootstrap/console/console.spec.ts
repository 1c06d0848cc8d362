import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { Demand } from '../../../bootstrap/console/demand.js';
import { Journal } from '../../../bootstrap/console/journal.js';
import { dataOf, formOf, valuesOf } from '../../../bootstrap/console/page/parts/form-schema.js';
import { dateOf, inLocalTime, span } from '../../../bootstrap/console/page/words.js';
import { abridged, claimDetail, claimRow } from '../../../bootstrap/console/rows.js';
import { Names } from '../../../protocols/api/names.js';

it.each([
  ['deep', '['.repeat(9000) + ']'.repeat(9000)],
  ['large', JSON.stringify('x'.repeat(1_000_000))],
])('shows a claim that is too %s as a small row, and does not offer to approve it', (_, text) => {
  const names = new Names('poolboy');
  const provider = { name: 'lab', parameterValues: { value: JSON.parse(text) } };
  const metadata = { name: 'odd', namespace: 'team', creationTimestamp: '2031-04-09T09:00:00Z' };
  const claim = abridged(names, {
    metadata,
    spec: { provider },
    status: { provider, approval: { state: 'pending' } },
  } as any);
  const row = claimRow(names, claim, 0);
  expect(row).toMatchObject({ name: 'odd', provider: 'lab', request: undefined });
  expect(JSON.stringify([row, claimDetail(claim, [], false)]).length).toBeLessThan(1000);
});

describe("a claim's row", () => {
  const names = new Names('poolboy');
  const metadata = { name: 'a', namespace: 'team', creationTimestamp: '2031-04-09T09:00:00Z' };

  it('says that no operator has seen a claim that came with the finalizer', () => {
    const claim: any = {
      metadata: { ...metadata, finalizers: [names.finalizer] },
      spec: { provider: { name: 'lab' } },
    };
    const row = claimRow(names, claim, Date.parse('2031-04-09T09:01:00Z'));
    expect(row).toMatchObject({ state: 'failing', message: 'No operator has taken it up yet. Is one running?' });
  });

  it.each([
    [{}, 'NotStarted', false],
    [{ kopf: { approvalRequest: {} } }, 'NotApprovedYet', true],
    [{ kopf: { approvalRequest: {} }, approval: { state: 'approved' } }, 'NotStarted', false],
    [{ kopf: { approvalRequest: {} }, approval: { state: 'rejected' } }, 'ApprovalRejected', false],
  ])('with %j before its start is %s', (status, reason, isOffered) => {
    const conditions = [{ type: 'Ready', status: 'False', reason: 'NotStarted', message: '' }];
    const row = claimRow(names, { metadata, spec: {}, status: { ...status, conditions } } as any, 0);
    expect([row.reason, Boolean(row.request)]).toEqual([reason, isOffered]);
  });

  it('hides the same values from an approver as on its page, however deep the secret lies', () => {
    const hidden = { apiToken: 'x', db: { password: 'x' }, url: 'postgres://me:x@host/db', word: 'x' };
    const spec = { provider: { name: 'lab', parameterValues: { ...hidden, size: 'small', tags: ['a'] } } };
    const claim: any = { metadata, spec, status: { approval: { state: 'pending' } } };
    const parameters: any = [{ name: 'word', schema: { format: 'password' } }];
    expect(claimRow(names, claim, 0, undefined, () => parameters).request!.secrets).toEqual(Object.keys(hidden));
    expect(claimDetail(claim, parameters, false).secretValues).toEqual(Object.keys(hidden));
  });
});

it("gives a message's times in the reader's zone, but not one that is quoted or impossible", () => {
  const time = '2031-04-09T09:00:00Z';
  const rest = `'${time}' and 2031-44-09T09:00:00Z`;
  expect(inLocalTime(`From ${time}, ${rest}`)).toBe(`From ${dateOf(Date.parse(time))}, ${rest}`);
});

describe("the console's journal", () => {
  it('sends one row when one of 5,000 changes, and none for a change that does not show', () => {
    const journal = new Journal<object>();
    for (let key = 0; key < 5000; key++) journal.put(`${key}`, { key });
    const { version } = journal;
    journal.put('7', { key: 7, state: 'ready' });
    journal.put('8', { key: 8 });
    expect(journal.since(version)).toEqual({ isWhole: false, rows: [{ key: 7, state: 'ready' }], removed: [] });
  });

  it('sends all rows to a page that is new, is from another process, or has missed too many removals', () => {
    const journal = new Journal<string>();
    for (let key = 0; key < 5000; key++) journal.put(`${key}`, `${key}`);
    const { version } = journal;
    for (let key = 1; key < 5000; key++) journal.remove(`${key}`);
    for (const since of [0, NaN, journal.version + 1, version])
      expect(journal.since(since)).toEqual({ isWhole: true, rows: ['0'], removed: [] });
  });

  it('keeps a page right, whenever it asks', () => {
    const steps = fc.array(fc.tuple(fc.constantFrom('a', 'b', 'c'), fc.option(fc.nat(2)), fc.boolean()));
    const property = fc.property(steps, (all) => {
      const [journal, truth, page] = [new Journal<[string, number]>(), new Map(), new Map()];
      let version = 0;
      for (const [key, value, asks] of all) {
        if (value === null) void (journal.remove(key), truth.delete(key));
        else void (journal.put(key, [key, value]), truth.set(key, value));
        if (!asks) continue;
        const { removed, rows } = journal.since(version);
        for (const gone of removed) page.delete(gone);
        for (const row of rows) page.set(...row);
        version = journal.version;
        expect(page).toEqual(truth);
      }
    });
    fc.assert(property, { seed: 1 });
  });
});

describe('the hit rate', () => {
  const spec = { provider: { name: 'lab' } };
  const bound = (name: string, pool?: string): any => ({
    spec,
    status: { resourceHandle: { name }, resourcePool: pool && { name: pool } },
  });

  it('counts as misses a cold build, a handle that was not ready and a wait in the queue, and forgets them', () => {
    const demand = new Demand();
    const observe = (before, after) => demand.observe(before, after, (handle) => handle !== 'unready', 0);
    observe({ spec }, bound('warm', 'labs'));
    observe(bound('warm', 'labs'), bound('warm', 'labs'));
    observe({ spec }, bound('cold'));
    observe({ spec }, bound('unready', 'labs'));
    observe({ spec, status: { queue: { provider: 'lab' } } }, bound('late', 'labs'));
    const labs = [{ name: 'labs', provider: 'lab' }];
    expect(demand.hitRate(labs)).toBe(0.25);
    expect(demand.hitRate([{ name: 'others', provider: 'other' }])).toBeUndefined();
    demand.sample({ pools: [] } as any, 16 * 60_000);
    expect(demand.hitRate(labs)).toBeUndefined();
  });
});

describe('the form of parameters', () => {
  const parameters = [
    { name: 'note' },
    { name: 'count', default: 0 },
    { name: 'agree', required: true, schema: { type: 'boolean' } },
    { name: 'either', default: 'a', schema: { oneOf: [{ type: 'string' }, { type: 'integer' }] } },
    { name: 'list', default: [1] },
  ];

  it('gives back the defaults with their types, and nothing for an empty field', () => {
    const types = Object.values<any>(formOf(parameters).schema.properties!).map(({ type }) => type);
    expect(types).toEqual(['string', 'number', 'boolean', 'string', 'string']);
    expect(valuesOf(parameters, dataOf(parameters, {}))).toEqual({ count: 0, agree: false, either: 'a', list: [1] });
  });

  it('names the field whose JSON is broken', () => {
    expect(() => valuesOf(parameters, { list: '[1,' })).toThrow('Please correct list.');
  });
});

it.each([
  [-5, '0s'],
  [59, '59s'],
  [3605, '1h'],
  [28_799, '7h 59m'],
  [90_061, '1d 1h'],
])('%d s left reads %s', (seconds, text) => expect(span(1000 * seconds)).toBe(text));
