import { describe, expect, it } from 'vitest';
import { assess, summarise } from '../../../../actors/rules/provider/health.js';
import { handleDuration, providerDuration } from '../../../../actors/rules/provider/lifespan.js';
import { claim, contextOf, entry, failureOf, handle, provider, state } from './fixtures.js';

const HOUR = 3_600_000;

describe('assess', () => {
  const judge = (spec, current?) =>
    assess(contextOf(), provider('p', spec), handle({ vars: { v: 'handle' } }), current);

  it.each([
    [undefined, undefined, {}, 0],
    ['true', 'false', { healthy: true, ready: false }, 0],
    [undefined, 'true', { ready: true }, 0],
    ['false', '1 / 0', { healthy: false, ready: false }, 0],
    ['1 / 0', 'true', { ready: true }, 1],
    ['true', '(', { healthy: true }, 1],
  ])('P43 healthCheck %s and readinessCheck %s', (healthCheck, readinessCheck, expected, count) => {
    const { problems, ...result } = judge({ healthCheck, readinessCheck }, state());
    expect(result).toStrictEqual(expected);
    expect(problems).toHaveLength(count);
  });

  it('P43 D34 finds an entry with no state not ready', () => {
    expect(judge({ healthCheck: 'true', readinessCheck: 'true' })).toStrictEqual({ ready: false, problems: [] });
  });

  it('T16 sees the state’s keys, the handle and only the provider’s vars', () => {
    const healthCheck =
      "data.k == 1 and kind == 'Thing' and resource_handle.guid == 'x7k2p' and v == 'own' and resource_claim is undefined";
    expect(judge({ healthCheck, vars: { v: 'own' } }, state({ data: { k: 1 } })).healthy).toBe(true);
  });
});

describe('summarise', () => {
  const seen =
    '{{ resources[0].name }} {{ resources[0].state.kind }} {{ resources[1].state }} {{ size | default("-") }} {{ v }}';
  const context = contextOf([
    provider('named', {
      statusSummaryTemplate: { seen },
      vars: { v: 'own' },
      parameters: [{ name: 'size', default: { value: 1 } }],
    }),
    provider('last', { statusSummaryTemplate: { from: 'last' } }),
    provider('plain', {}),
  ]);
  const resources = [entry('plain', { name: 'first' }), entry('last')];

  it('P44 T17 asks the named provider, with the handle’s values and no further defaults', () => {
    const summary = (spec) => summarise(context, handle({ resources, ...spec }), [state()]);
    expect(summary({ provider: { name: 'named' } })).toEqual({ seen: 'first Thing None - own' });
    expect(summary({ provider: { name: 'named', parameterValues: { size: 3 } }, vars: { v: 'h' } })).toEqual({
      seen: 'first Thing None 3 h',
    });
  });

  it('P44 otherwise asks the last entry’s provider, and no other', () => {
    expect(summarise(context, handle({ resources }), [])).toEqual({ from: 'last' });
    expect(summarise(context, handle({ resources: resources.toReversed() }), [])).toBeUndefined();
    expect(summarise(context, handle(), [])).toBeUndefined();
  });
});

describe('lifespans', () => {
  const mine = claim({}, { metadata: { annotations: { hours: '5' } } });
  const ofProvider = (maximum) =>
    providerDuration(contextOf(), provider('p', { lifespan: { maximum }, vars: { unit: 'h' } }), 'maximum', mine);

  it.each([
    ['4H', { text: '4H', ms: 4 * HOUR }],
    ['1 day\n', { text: '1 day', ms: 24 * HOUR }],
    ['{{ resource_claim.annotations.hours }}{{ unit }}', { text: '5h', ms: 5 * HOUR }],
    ['0s', undefined],
    ['', undefined],
    ['{{ omit }}', undefined],
    ['{% if resource_handle is defined %}1h{% endif %}', undefined],
    [undefined, undefined],
  ])('O4 P45 T18 reads %j', (text, expected) => {
    expect(ofProvider(text)).toEqual(expected);
  });

  it.each(['30', 'soon', '-1h', '9999999d'])('C32 refuses %s', (text) => {
    expect(failureOf(() => ofProvider(text))).toEqual({
      reason: 'InvalidDuration',
      message: `ResourceProvider p, spec.lifespan.maximum: Failed to parse maximum time interval: ${text}`,
    });
  });

  const context = contextOf([provider('a', { vars: { n: 1, unit: 'h' } }), provider('b', { vars: { n: 2 } })]);
  const ofHandle = (spec, text = '{{ n }}{{ unit }}') =>
    handleDuration(context, handle({ lifespan: { default: text }, ...spec }), 'default', mine)?.text;

  it('T19 D15 sees the vars of the named provider, else of the entries’, and then the handle’s', () => {
    const resources = [entry('a'), entry('b')];
    expect(ofHandle({ resources })).toBe('2h');
    expect(ofHandle({ resources, provider: { name: 'a' } })).toBe('1h');
    expect(ofHandle({ resources, vars: { n: 3 } })).toBe('3h');
  });

  it('P1 needs the provider for a template, but not for a plain duration', () => {
    expect(ofHandle({ provider: { name: 'gone' } }, '8h')).toBe('8h');
    expect(failureOf(() => ofHandle({ provider: { name: 'gone' } })).reason).toBe('ProviderNotFound');
  });
});
