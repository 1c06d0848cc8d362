import { describe, expect, it } from 'vitest';
import { regenerated } from '../../../../actors/rules/handle/entries.js';
import { droppedEntries } from '../../../../actors/rules/provider/dropped.js';
import { summarise } from '../../../../actors/rules/provider/health.js';
import { claim, contextOf, handle, names, provider } from '../provider/fixtures.js';

const BOUND = { resourceClaim: names.reference('claim', 'mine', 'team') };
const part = (name) => provider(name, { template: { definition: { size: '{{ size | default(0) }}' } } });
const contextWith = (links, spec = {}) =>
  contextOf([
    part('disk'),
    part('net'),
    provider('app', { ...part('app').spec, linkedResourceProviders: links, ...spec }),
  ]);

/** Takes a handle through one provider and one set of values after another. */
function after(steps: [links: object[], accepted?: object, given?: object][], spec: object = BOUND) {
  let current = handle({ ...spec, provider: { name: 'app' } });
  for (const [links, accepted = {}, given = accepted] of steps) {
    const choice = (parameterValues) => ({ provider: { name: 'app', parameterValues } });
    const mine = spec === BOUND ? claim(choice(given), { status: choice(accepted) }) : undefined;
    current = regenerated(contextWith(links), current, mine).handle;
  }
  const { removed, kept } = droppedEntries(names, current);
  return current.spec.resources.map(
    ({ name }, index) => name + (removed.includes(index) ? ' removed' : kept.includes(index) ? ' kept' : ''),
  );
}

describe('H18 the entries of a handle', () => {
  const disk = (resourceName?, when?) => ({ name: 'disk', resourceName, when });
  const optional = [disk(undefined, 'on | default(true)')];
  const either = [disk('a', 'on'), disk('b', 'not on')];

  it.each<[string, Parameters<typeof after>[0], string[]]>([
    ['gain a new link at the end', [[[]], [[{ name: 'net' }, disk()]]], ['app', 'net', 'disk']],
    [
      'lose what the claim switches off',
      [
        [optional, { on: true }],
        [optional, { on: false }],
      ],
      ['disk removed', 'app'],
    ],
    [
      'take it back in its place',
      [
        [optional, { on: true }],
        [optional, { on: false }],
        [optional, { on: true }],
      ],
      ['disk', 'app'],
    ],
    [
      'swap two links to one provider',
      [
        [either, { on: true }],
        [either, { on: false }],
      ],
      ['a removed', 'app', 'b'],
    ],
    ['keep what the provider drops', [[[disk()]], [[]]], ['disk kept', 'app']],
    [
      'keep it although the claim is edited at the same time',
      [
        [[disk()], { size: 1 }],
        [[], { size: 2 }],
      ],
      ['disk kept', 'app'],
    ],
    ['keep what a new default drops', [[optional], [optional, { on: false }, {}]], ['disk kept', 'app']],
    ['never give a kept entry to another link', [[[disk('a')]], [[]], [[disk('b')]]], ['a kept', 'app', 'b']],
    [
      'stay the same when a resourceName is edited',
      [[[disk('a')]], [[{ name: 'net' }, disk('b')]]],
      ['a', 'app', 'net'],
    ],
  ])('%s', (_, steps, expected) => expect(after(steps)).toEqual(expected));

  it("do not grow out of order on a pool's member, which no claim could then use", () => {
    expect(after([[[]], [[disk()]]], { resourcePool: names.reference('pool', 'warm') })).toEqual(['app']);
  });

  it('keep an object that the released operator left behind after a flip', () => {
    const { handle: built } = regenerated(
      contextWith(optional),
      handle({ ...BOUND, provider: { name: 'app' } }),
      undefined,
    );
    const choice = { provider: { name: 'app', parameterValues: { on: false, size: 2 } } };
    const frozen = { ...built, spec: { ...built.spec, ...choice } };
    const { handle: upgraded } = regenerated(contextWith(optional), frozen, claim(choice, { status: choice }));
    expect(droppedEntries(names, upgraded)).toEqual({ removed: [], kept: [0] });
    expect(Number(upgraded.spec.resources![1]!.template!.size)).toBe(2);
  });

  it("reach the summary in the provider's order (P44)", () => {
    const { handle: built } = regenerated(contextWith([]), handle({ ...BOUND, provider: { name: 'app' } }), undefined);
    const context = contextWith([disk()], { statusSummaryTemplate: { last: '{{ resources[-1].name }}' } });
    const { handle: grown, order } = regenerated(context, built, undefined);
    expect(summarise(context, grown, [], order)).toEqual({ last: 'app' });
  });
});
