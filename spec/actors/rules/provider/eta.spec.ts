import { describe, expect, it } from 'vitest';
import { claimCondition } from '../../../../actors/rules/provider/conditions.js';
import { generateEntries } from '../../../../actors/rules/provider/entries.js';
import { validateTemplate } from '../../../../actors/rules/provider/entry-template.js';
import { assess } from '../../../../actors/rules/provider/health.js';
import { handleDuration } from '../../../../actors/rules/provider/lifespan.js';
import { claim, contextOf, failureOf, handle, provider, state } from './fixtures.js';

describe('template.style: eta', () => {
  const leaf = provider('leaf', { template: { definition: { got: '{{ passed }}' } } });
  const top = provider('top', {
    template: { style: 'eta', definition: { text: '<%= resource_claim.name %> <%= note %> {{ 1 }}' } },
    vars: { hours: 3, phase: '<% if (hours) {%>late<% } %>' },
    linkedResourceProviders: [{ name: 'leaf', when: 'hours === 3', parameterValues: { passed: '<%= hours + 1 %>h' } }],
    healthCheck: "kind === 'Thing'",
    validation: { checks: [{ name: 'c', check: 'true' }] },
  });
  const on = contextOf([top, leaf], { etaEnabled: true });
  const off = contextOf([top, leaf]);
  const held = (lifespan = {}) => handle({ provider: { name: 'top' }, lifespan });

  it('applies to that provider alone, and takes a claim’s text as data', () => {
    const entries = generateEntries(on, top, { note: '<%= 6 * 7 %>' }, { claim: claim() });
    expect(entries.map(({ template }) => template)).toEqual([{ got: '4h' }, { text: 'mine <%= 6 * 7 %> {{ 1 }}' }]);
    expect(assess(on, top, held(), state()).healthy).toBe(true);
  });

  it('T19 renders a handle’s copy of the lifespan, and a pool’s Jinja beside it', () => {
    expect(handleDuration(on, held({ maximum: '<%= hours %>h' }), 'maximum', claim())?.text).toBe('3h');
    expect(handleDuration(on, held({ maximum: '{{ hours }}d' }), 'maximum', claim())?.text).toBe('3d');
  });

  it('T20 leaves a claim’s conditions Jinja, with the provider’s vars in sight', () => {
    const holds = (when) =>
      claimCondition(on, claim({ provider: { name: 'top' }, autoDetach: { when } }), held(), 'autoDetach');
    expect(holds("hours is odd and phase == 'late'")).toBe(true);
    expect(failureOf(() => holds('hours === 3')).reason).toBe('TemplateError');
  });

  it('is refused unless it is enabled', () => {
    const disabled = { reason: 'EtaDisabled', message: expect.stringContaining('ETA_TEMPLATES_ENABLED=true') };
    expect(failureOf(() => generateEntries(off, top, {}, {}))).toEqual(disabled);
    expect(failureOf(() => validateTemplate(off, top, {}, {}))).toEqual(disabled);
    expect(failureOf(() => handleDuration(off, held({ maximum: '<%= 1 %>h' }), 'maximum', claim()))).toEqual(disabled);
    expect(assess(off, top, held(), state())).toEqual({ problems: [expect.objectContaining(disabled)] });
  });
});
