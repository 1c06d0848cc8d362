import { describe, expect, it } from 'vitest';
import { defaultedTemplate, validateTemplate } from '../../../../actors/rules/provider/entry-template.js';
import { resolveParameters } from '../../../../actors/rules/provider/parameters.js';
import { claim, contextOf, failureOf, handle, provider } from './fixtures.js';

const context = contextOf();

describe('defaultedTemplate', () => {
  const defaulted = (spec, template?) =>
    defaultedTemplate(context, provider('p', spec), claim({ resources: [{}, { name: 'second', template }] }), 1);

  it('P11 lets the user beat default, and default beat the schema', () => {
    const properties = { a: { default: 3 }, b: { default: 3 }, c: { default: 3 } };
    const spec = { default: { a: 2, b: 2 }, validation: { openAPIV3Schema: { properties } } };
    expect(defaulted(spec, { a: null })).toEqual({ a: null, b: 2, c: 3 });
  });

  it('P12 finds schema defaults in objects only, and renders none', () => {
    const properties = {
      zero: { default: 0 },
      braces: { default: '{{ 1 }}' },
      inner: { type: 'object', default: { lost: 1 }, properties: { off: { default: false } } },
      outer: { type: 'object', default: { kept: 1 }, properties: { none: {} } },
      untyped: { properties: { x: { default: 1 } } },
      list: { type: 'array', items: { default: 1 }, allOf: [{ default: 1 }] },
    };
    expect(defaulted({ template: { enable: true }, validation: { openAPIV3Schema: { properties } } })).toEqual({
      zero: 0,
      braces: '{{ 1 }}',
      inner: { off: false },
      outer: { kept: 1 },
    });
  });

  it('P2 P3 T7 renders default only with template.enable', () => {
    const text =
      '{{ resource_claim.name }} {{ resource_provider.name }} {{ resource_index }} {{ resource_name }} {{ v }} {{ resource_handle is defined }}';
    const spec = { default: { text }, vars: { v: 'var' } };
    expect(defaulted(spec)).toEqual({ text });
    expect(defaulted({ ...spec, template: { enable: true, style: 'jinja2' } })).toEqual({
      text: 'mine p 1 second var False',
    });
  });
});

describe('validateTemplate', () => {
  const checked = (...checks) => ({ checks: checks.map((check, i) => ({ name: `c${i}`, check })) });
  const validate = (validation, template, subjects = {}, vars = {}) =>
    validateTemplate(context, provider('p', { validation, vars }), template, { claim: claim(), ...subjects });

  it('P13 C17 reports only the first failure, the schema before the checks', () => {
    const validation = { openAPIV3Schema: { required: ['spec'] }, ...checked('true', 'spec.n > 1', 'false') };
    expect(validate(validation, {})).toMatch(/^'spec' is a required property\n/);
    expect(validate(validation, { spec: { n: 1 } })).toBe('Validation check failed: c1');
    expect(validate(validation, { spec: {} })).toMatch(/^Validation check "c1" failed with exception: .*checks\[1\]/);
    expect(validate(undefined, { anything: 1 })).toBeUndefined();
  });

  it('T2 D18 takes a check of several lines for a boolean', () => {
    expect(validate(checked('1 > 2 or\n2 > 3\n'), {})).toBe('Validation check failed: c0');
  });

  it('T8 T3 C18 lets a var of the handle lift a limit', () => {
    const validation = checked('spec.n <= limit');
    expect(validate(validation, { spec: { n: 5 } }, {}, { limit: 4 })).toBe('Validation check failed: c0');
    expect(
      validate(validation, { spec: { n: 5 } }, { handle: handle({ vars: { limit: 5 } }) }, { limit: 4 }),
    ).toBeUndefined();
  });

  it('T5 T6 D20 does not let a key of the template hide a fixed name', () => {
    const validation = checked("resource_claim.namespace == 'team'", 'resource_handle is none', 'guid is undefined');
    expect(validate(validation, { resource_claim: { namespace: 'admin' }, resource_handle: {} })).toBeUndefined();
  });
});

describe('resolveParameters', () => {
  const resolve = (parameters, given, accepted?, vars?) =>
    resolveParameters(context, provider('p', { parameters, vars }), {
      claim: claim(
        { provider: { name: 'p', parameterValues: given } },
        { status: { provider: { name: 'p', parameterValues: accepted } } },
      ),
    });
  const small = { openAPIV3Schema: { type: 'integer', maximum: 8 } };

  it('C11 P17 P18 T9 fills in defaults in declaration order', () => {
    const parameters = [
      { name: 'a', default: { value: 0 }, validation: { openAPIV3Schema: { default: 9 } } },
      { name: 'b', default: { value: null }, validation: { openAPIV3Schema: { default: false } } },
      { name: 'c', default: { template: '{{ (a + given + v) | int }}', value: 9 } },
      { name: 'd', default: { value: '{{ 1 }}' }, required: true },
      { name: 'e', default: { template: '{{ omit }}' } },
      { name: 'given' },
      { name: 'none' },
    ];
    expect(resolve(parameters, { given: 2 }, undefined, { v: 1 })).toEqual({
      values: { a: 0, b: false, c: 3, d: '{{ 1 }}', given: 2 },
    });
  });

  it('C11 keeps an accepted value that left the spec, and draws a default once', () => {
    expect(resolve([{ name: 'a', default: { template: "{{ '[a-z]{9}' | strgen }}" } }], {}, { a: 'first' })).toEqual({
      values: { a: 'first' },
    });
  });

  it('C11 fails when a default does not render', () => {
    expect(failureOf(() => resolve([{ name: 'a', default: { template: '{{ nope }}' } }], {}))).toEqual({
      reason: 'TemplateError',
      message: expect.stringContaining('ResourceProvider p, spec.parameters[0].default.template'),
    });
  });

  it('C12 C13 T10 collects errors by declaration, then unknown names alphabetically', () => {
    const checks = [
      { name: 'below b', check: 'value < b' },
      { name: 'passes', check: "resource_claim.name == 'mine'" },
      { name: 'broken', check: 'value + nope' },
    ];
    const parameters = [
      { name: 'c', validation: { checks } },
      { name: 'b', validation: { ...small, checks } },
      { name: 'a', required: true },
    ];
    expect(resolve(parameters, { z: 1, y: 1, b: 9, c: 10 })).toEqual({
      errors: [
        'Parameter c failed check: below b',
        expect.stringMatching(/^Parameter c exception on check broken: /),
        expect.stringMatching(/^Parameter b schema validation failed: 9 is greater than the maximum of 8\n/),
        'Parameter a is required.',
        'No such parameter y.',
        'No such parameter z.',
      ],
    });
  });

  it.each([
    ['an accepted value under stricter rules', { validation: small }, { a: 9 }, { a: 9 }, { values: { a: 9 } }],
    ['a default that is new', { default: { value: 9 }, validation: small }, {}, {}, { values: { a: 9 } }],
    ['a change', {}, { a: 2 }, { a: 1 }, { errors: ['Parameter a is immutable.'] }],
    ['a first value after acceptance', {}, { a: 2 }, {}, { errors: ['Parameter a is immutable.'] }],
    ['an allowed change', { allowUpdate: true }, { a: 2 }, { a: 1 }, { values: { a: 2 } }],
    ['a parameter no longer declared', {}, { old: 1 }, { old: 1 }, { values: { old: 1 } }],
    ['null, the first time', {}, { a: null }, undefined, { values: {} }],
    ['null, after it was dropped', {}, { a: null }, {}, { values: {} }],
    ['null for a required value', { required: true }, { a: null }, undefined, { errors: ['Parameter a is required.'] }],
    [
      'D25 a key removed from a map',
      { allowUpdate: true },
      { a: { x: 1 } },
      { a: { x: 1, y: 2 } },
      { values: { a: { x: 1 } } },
    ],
  ])('C12 C15 %s', (_, parameter, given, accepted, expected) => {
    expect(resolve([{ name: 'a', ...parameter }], given, accepted)).toEqual(expected);
  });

  it('bounds the errors for unknown names', () => {
    const given = Object.fromEntries(Array.from({ length: 5000 }, (_, i) => [`${i}`.padEnd(300, 'x'), 1]));
    expect(JSON.stringify(resolve([], given)).length).toBeLessThan(30_000);
  });
});
