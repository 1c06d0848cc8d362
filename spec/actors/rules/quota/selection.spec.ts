import { describe, expect, it } from 'vitest';
import { selectionOf } from '../../../../actors/rules/quota/selection.js';

const selection = (selectors: any, metadata = {}) => selectionOf({ metadata, spec: { selectors } } as any);
const namespace = { labels: { team: 'a', tier: '' }, isActive: true };
const requiring = (key: string, operator: string, values?: string[]) => ({
  matchExpressions: [{ key, operator, values }],
});
const TEAM = { matchLabels: { team: 'a' } };

describe('selecting namespaces', () => {
  it.each([
    [[TEAM], true],
    [[{ matchLabels: { tier: '' } }], true],
    [[{ matchLabels: { team: 'b' } }, TEAM], true],
    [[{ ...TEAM, ...requiring('tier', 'DoesNotExist') }], false],
    [[requiring('team', 'In', ['b', 'a'])], true],
    [[requiring('team', 'NotIn', ['a'])], false],
    [[requiring('example.com/zone', 'NotIn', ['a'])], true],
    [[requiring('tier', 'Exists')], true],
    [[requiring('constructor', 'Exists')], false],
    [[{}, { matchLabels: {} }], false],
    [undefined, false],
  ])('%j gives %s (Q6, Q7)', (selectors, expected) => {
    expect(selection(selectors).selects(namespace)).toBe(expected);
  });

  it.each([
    requiring('zone', 'NotIn'),
    requiring('team', 'Exists', ['a']),
    requiring('team', 'Like', ['a']),
    requiring('a b', 'DoesNotExist'),
    requiring('team', 'NotIn', ['a b']),
  ])('skips the malformed %j and no other entry (Q7)', (malformed) => {
    expect(selection([malformed]).selects(namespace)).toBe(false);
    expect(selection([malformed, TEAM]).selects(namespace)).toBe(true);
    expect(selection([TEAM, malformed]).problems).toEqual([expect.stringContaining('spec.selectors[1]')]);
  });

  it('selects nothing that is going, and nothing for a pool that is (Q8)', () => {
    expect(selection([TEAM]).selects({ ...namespace, isActive: false })).toBe(false);
    expect(selection([TEAM], { deletionTimestamp: '2031-01-01T00:00:00Z' }).selects(namespace)).toBe(false);
  });
});
