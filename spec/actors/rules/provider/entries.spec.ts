import { describe, expect, it } from 'vitest';
import { generateEntries, wantedEntries } from '../../../../actors/rules/provider/entries.js';
import { followLinks } from '../../../../actors/rules/provider/links.js';
import { claim, contextOf, entry, failureOf, handle, provider, state } from './fixtures.js';

const generate = (providers, values = {}, subjects = {}, rest = {}) =>
  generateEntries(contextOf(providers, rest), providers[0], values, subjects);
const linking = (name, links, spec = {}) => provider(name, { linkedResourceProviders: links, ...spec });
const defining = (name, definition, spec = {}) => provider(name, { template: { definition }, ...spec });
const PASSWORD = "{{ '[a-z]{20}' | strgen }}";

describe('generateEntries', () => {
  const shop = [
    linking(
      'shop',
      [
        { name: 'db', resourceName: 'primary' },
        { name: 'db', resourceName: 'standby', when: 'ha' },
      ],
      { override: {} },
    ),
    linking('db', [{ name: 'volume' }], { override: {} }),
    provider('volume', { override: {}, resourceName: 'unused' }),
  ];

  it.each([
    [false, ['volume', 'primary', 'shop']],
    [true, ['volume', 'primary', 'volume', 'standby', 'shop']],
  ])('P20 P23 P24 puts links first, with ha %s', (ha, expected) => {
    expect(generate(shop, { ha }).map(({ name }) => name)).toEqual(expected);
  });

  it('P21 gives a bundle no entry', () => {
    expect(generate([linking('bundle', [{ name: 'volume' }]), shop[2]])).toEqual([
      entry('volume', { name: 'volume', template: {} }),
    ]);
  });

  it('P19 P22 P23 T1 T13 renders the definition over static defaults, with no other default and no check', () => {
    const definition = { '{{ key }}': ['{{ a | int }}', 2], b: '{{ b }}', c: '{{ c is defined }}' };
    const parameters = [
      { name: 'a', default: { value: 1 }, validation: { openAPIV3Schema: { maximum: 1 } } },
      { name: 'b', default: { value: 'static', template: 'drawn' } },
      { name: 'c', default: { template: 'drawn' } },
    ];
    const top = defining('top', definition, { resourceName: 'main', parameters, default: { extra: 1 } });
    expect(generate([top], { a: 7 })).toEqual([
      entry('top', { name: 'main', template: { '{{ key }}': [7, 2], b: 'static', c: 'False' } }),
    ]);
  });

  it('P25 T12 T21 passes down only the link’s values, and omit as null', () => {
    const parameterValues = { n: '{{ (size * factor) | int }}', gone: '{{ omit }}' };
    const seen =
      '{{ n }} {{ gone }} {{ size is defined }} {{ factor is defined }} {{ resource_provider.name }} {{ own }}';
    const providers = [
      linking('top', [{ name: 'leaf', parameterValues }], { vars: { factor: 2 } }),
      defining('leaf', { seen }, { parameters: [{ name: 'gone', default: { value: 1 } }] }),
    ];
    const [{ template }] = generate(providers, { size: 3 }, { handle: handle({ vars: { own: 'h' } }) });
    expect(template).toEqual({ seen: '6 None False False leaf h' });
  });

  it('T3 T4 T5 K2 evaluates string vars and nothing else, and lets them hide parameters', () => {
    const vars = { size: 'var', chain: '{{ size }}-{{ data }}', nested: ['{{ 1 }}'], whole: { a: 1 } };
    const top = defining('top', { text: '{{ chain }} {{ nested[0] }} {{ whole }}' }, { vars });
    const [{ template }] = generate(
      [top],
      { size: 1, data: '{{ 7 * 7 }}' },
      { handle: handle({ vars: { whole: { b: 2 } } }) },
    );
    expect(template).toEqual({ text: "var-{{ 7 * 7 }} {{ 1 }} {'b': 2}" });
  });

  it('T11 D21 evaluates when for the linking provider, and does not look up a skipped link', () => {
    expect(generate([linking('top', [{ name: 'absent', when: "resource_provider.name != 'top'" }])])).toEqual([]);
  });

  it('P1 fails for want of a linked provider', () => {
    expect(failureOf(() => generate([linking('top', [{ name: 'absent' }])]))).toEqual({
      reason: 'ProviderNotFound',
      message: 'ResourceProvider (absent) not found',
    });
  });

  it('P24 D21 reports a cycle', () => {
    expect(failureOf(() => generate([linking('a', [{ name: 'b' }]), linking('b', [{ name: 'a' }])]))).toEqual({
      reason: 'LinkCycle',
      message: expect.stringContaining('a -> b -> a'),
    });
  });

  it.each([
    [40, 1],
    [25, 2],
  ])('refuses %i levels of %i links each', (levels, fanOut) => {
    const providers = Array.from({ length: levels }, (_, i) =>
      linking(`p${i}`, i + 1 < levels ? Array(fanOut).fill({ name: `p${i + 1}` }) : []),
    );
    expect(failureOf(() => generate(providers)).reason).toBe('TooManyEntries');
  });

  it('D49 gives each place and each seed its own password, and keeps it when a link is added', () => {
    const leaf = defining('leaf', { a: PASSWORD, b: PASSWORD, c: '{{ c }}' });
    const link = { name: 'leaf', parameterValues: { c: PASSWORD } };
    const passwords = (seed, links) =>
      generate([linking('top', links), leaf], {}, {}, { seed }).flatMap(({ template }) => Object.values(template!));
    const first = passwords('one', [link, link]);
    expect(new Set([...first, ...passwords('two', [link, link])]).size).toBe(12);
    expect(passwords('one', [{ ...link, resourceName: 'new' }, link, link]).slice(3)).toEqual(first);
  });
});

describe('wantedEntries', () => {
  it('P9 D49 finds what came from chance, through vars, links and filters', () => {
    const providers = [
      linking('top', [{ name: 'leaf', parameterValues: { secret: '{{ drawn }}' } }], {
        vars: { drawn: PASSWORD },
        override: {},
      }),
      defining('leaf', {
        spec: { url: 'db://{{ secret | upper }}', list: [1, PASSWORD], size: '{{ secret | length }}' },
      }),
    ];
    const wanted = wantedEntries(contextOf(providers), providers[0], {}, claim());
    expect(wanted.map(({ generated }) => generated)).toEqual([['/spec/list/1', '/spec/url'], undefined]);
  });

  it('T21 renders once, without a handle, when nothing is random', () => {
    let strings = 0;
    const top = defining('top', { seen: '{{ resource_claim.name }} {{ resource_handle }}' });
    expect(wantedEntries(contextOf([top], { onString: () => void strings++ }), top, {}, claim())).toEqual([
      entry('top', { name: 'top', template: { seen: 'mine None' } }),
    ]);
    expect(strings).toBe(1);
  });
});

describe('followLinks', () => {
  const follow = (links, states, entries = [entry('db'), entry('db', { name: 'standby' })]) =>
    followLinks(contextOf([linking('app', links), provider('db', {})]), {
      handle: handle({ resources: [...entries, entry('app')] }),
      index: entries.length,
      states,
    });
  const db = (phase) => state({ status: { phase, port: 5432 } });
  const templateVars = [{ name: 'phase', from: '/status/phase' }];

  it('P26 finds the linked entry by provider and name, whatever when says', () => {
    expect(follow([{ name: 'db', templateVars, when: 'false' }], [db('A'), db('B')]).variables).toEqual({ phase: 'A' });
    expect(follow([{ name: 'db', resourceName: 'standby', templateVars }], [db('A'), db('B')]).variables).toEqual({
      phase: 'B',
    });
  });

  it('P26 skips a link with no entry, and warns unless it has a when', () => {
    const link = { name: 'db', resourceName: 'other', waitFor: 'false' };
    expect(follow([link], [])).toEqual({
      waiting: false,
      variables: {},
      warnings: [expect.stringContaining('no entry named other')],
    });
    expect(follow([{ ...link, when: 'x' }], []).warnings).toEqual([]);
  });

  it.each([
    ["phase == 'Up'", undefined, true],
    ["phase == 'Up'", db('Down'), true],
    ["phase == 'Up'", db('Up'), false],
    [undefined, undefined, false],
  ])('P27 waitFor %s, case %#', (waitFor, linked, waiting) => {
    expect(follow([{ name: 'db', waitFor, templateVars }], [linked]).waiting).toBe(waiting);
  });

  it('P28 keeps types, and lets later links override', () => {
    const first = {
      name: 'db',
      templateVars: [...templateVars, { name: 'port', from: '/status/port' }, { name: 'x', from: '/kind' }],
    };
    const second = {
      name: 'db',
      resourceName: 'standby',
      templateVars: [...templateVars, { name: 'x', from: '/nowhere' }],
    };
    expect(follow([first, second], [db('A'), db('B')]).variables).toStrictEqual({ phase: 'B', port: 5432 });
  });

  it('T14 K4 shows waitFor both states, and only its own link’s variables', () => {
    const waitFor = `resource_state.status.phase == 'Own' and linked_resource_state.status.phase == 'B' and
      linked_resource_provider.name == 'db' and resource_provider.name == 'app' and resource_claim is none and phase is undefined`;
    const links = [
      { name: 'db', templateVars },
      { name: 'db', resourceName: 'standby', waitFor },
    ];
    expect(follow(links, [db('A'), db('B'), db('Own')]).waiting).toBe(false);
  });
});
