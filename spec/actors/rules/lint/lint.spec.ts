import { describe, expect, it } from 'vitest';
import { lintClaim, lintHandle, lintPool, lintProvider } from '../../../../actors/rules/lint/index.js';
import { claim, contextOf, entry, handle, pool, provider } from '../provider/fixtures.js';

const LINK = '/spec/linkedResourceProviders/0';
const SCHEMA = '/spec/validation/openAPIV3Schema';
const enable = { enable: true };
const override = { apiVersion: 'v1', kind: 'ConfigMap' };

const others = [
  provider('db', {
    override,
    readinessCheck: 'true',
    parameters: [{ name: 'size', required: true, validation: { openAPIV3Schema: { maximum: 8 } } }],
  }),
  provider('unchecked', { override }),
  provider('kindless', { override: { apiVersion: 'v1' } }),
  provider('zoned', {
    override,
    parameters: [{ name: 'zone' }],
    template: { enable: true, definition: { data: { zone: '{{ zone.name }}' } } },
  }),
  provider('late', { override: {}, readinessCheck: 'true', resourceRequiresClaim: true }),
  provider('bundle', { linkedResourceProviders: [{ name: 'unchecked' }] }),
  provider('back', { override: {}, linkedResourceProviders: [{ name: 'p' }] }),
  provider('strict', { requireParameters: true }),
  provider('gated', { approval: { required: true } }),
];
const environment = (more = [], rest = {}) => ({
  provider: contextOf([...more, ...others] as any).provider,
  suppliedTo: () => ({ vars: ['from_pool'], values: ['passed'] }),
  ...rest,
});
const brief = (findings) => findings.map(({ severity, reason, field }) => `${severity} ${reason} ${field}`);
function lint(spec, rest = {}) {
  const subject = provider('p', spec);
  return lintProvider(subject, environment([subject] as any, rest));
}
const linking = (link) => ({ linkedResourceProviders: [link] });
const withSchema = (openAPIV3Schema) => ({ validation: { openAPIV3Schema } });
const defining = (a, spec = {}) => ({ template: { definition: { a } }, ...spec });

describe('lintProvider', () => {
  it.each([
    [defining('{{ 1 + }}'), 'error TemplateError /spec/template/definition/a'],
    [defining('{{ 1 | defualt(2) }}'), 'error UnknownFilter /spec/template/definition/a'],
    [defining('{{ 1 is prime }}'), 'error UnknownTest /spec/template/definition/a'],
    [defining('{{ guid }}'), 'error UnknownVariable /spec/template/definition/a'],
    [defining('{{ resource_cliam | default(1) }}'), 'warning UnknownVariable /spec/template/definition/a'],
    [defining('{{ v }}', { vars: { v: '{{ guid }}' } }), 'error UnknownVariable /spec/vars/v'],
    [defining({ '{{ k }}': 1 }), 'warning NotRendered /spec/template/definition/a/{{ k }}'],
    [
      { parameters: [{ name: 'size' }], override: { a: '{{ size }}' }, template: enable },
      'error UnknownVariable /spec/override/a',
    ],
    [{ healthCheck: '{{ status.up }}' }, 'error TemplateError /spec/healthCheck'],
    [{ healthCheck: 'resource_claim.name' }, 'error UnknownVariable /spec/healthCheck'],
    [{ healthCheck: 'from_pool' }, 'warning UnknownVariable /spec/healthCheck'],
    [{ vars: { unused: '{% if %}' } }, 'error TemplateError /spec/vars/unused'],
    [{ vars: { a: '{{ a }}' } }, 'error VarCycle /spec/vars/a'],
    [{ vars: { size: 1 }, parameters: [{ name: 'size' }] }, 'warning HiddenName /spec/parameters/0/name'],
    [{ parameters: [{ name: 'timezone' }] }, 'warning HiddenName /spec/parameters/0/name'],
    [{ override: { a: 'vm-{{ guid }}' } }, 'error NotRendered /spec/override/a'],
    [{ default: { a: '{{ .Values.x }}' } }, 'warning NotRendered /spec/default/a'],
    [{ resourceClaimLabels: { 'a/b': '{{ 1 }}' } }, 'warning NotRendered /spec/resourceClaimLabels/a~1b'],
    [{ lifespan: { default: '30' } }, 'error InvalidDuration /spec/lifespan/default'],
    [{ lifespan: { default: '2d', maximum: '1 day' } }, 'warning DefaultTooLong /spec/lifespan/default'],
    [{ lifespan: { maximum: '{{ resource_handle.name }}' } }, 'error UnknownVariable /spec/lifespan/maximum'],
    [linking({ name: 'absent' }), `error ProviderNotFound ${LINK}/name`],
    [linking({ name: 'p' }), `error LinkCycle ${LINK}/name`],
    [linking({ name: 'back' }), `error LinkCycle ${LINK}/name`],
    [linking({ name: 'back', when: 'passed' }), `warning LinkCycle ${LINK}/name`],
    [linking({ name: 'db' }), `warning MissingParameter ${LINK}/parameterValues`],
    [
      linking({ name: 'db', parameterValues: { size: 1, sise: 1 } }),
      `warning UnknownParameter ${LINK}/parameterValues/sise`,
    ],
    [linking({ name: 'bundle', waitFor: 'true' }), `warning LinkSkipped ${LINK}`],
    [
      linking({ name: 'late', templateVars: [{ name: 'a', from: 'status.a' }] }),
      `error InvalidPointer ${LINK}/templateVars/0/from`,
    ],
    [withSchema({ items: { type: 'int' } }), `error InvalidSchema ${SCHEMA}/items/type`],
    [withSchema({ properties: { a: { required: true } } }), `error InvalidSchema ${SCHEMA}/properties/a/required`],
    [withSchema({ exclusiveMinimum: 0 }), `error InvalidSchema ${SCHEMA}/exclusiveMinimum`],
    [withSchema({ $ref: '#/none' }), `error InvalidSchema ${SCHEMA}/$ref`],
    [withSchema({ $ref: '#' }), `error InvalidSchema ${SCHEMA}`],
    [
      withSchema({ $ref: '#/definitions/a', definitions: { a: { pattern: '[' } } }),
      `error InvalidPattern ${SCHEMA}/definitions/a/pattern`,
    ],
    [withSchema({ maximun: 1 }), `warning IgnoredKeyword ${SCHEMA}/maximun`],
    [withSchema({ const: 1 }), `warning IgnoredKeyword ${SCHEMA}/const`],
    [{ parameters: [{}] }, 'error InvalidParameter /spec/parameters/0'],
    [{ parameters: [{ name: 'a' }, { name: 'a' }] }, 'warning InvalidParameter /spec/parameters/1/name'],
    [
      { parameters: [{ name: 'a', ...withSchema({ maximum: 1, default: 2 }) }] },
      'error InvalidParameter /spec/parameters/0/default',
    ],
    [
      { override: {}, parameters: [{ name: 'a', ...withSchema({}) }] },
      'warning ParameterBypass /spec/parameters/0/validation',
    ],
    [{ requireParameters: true, match: { a: 1 } }, 'warning Unused /spec/match'],
    [{ matchIgnore: ['/spec/(a'] }, 'error InvalidPattern /spec/matchIgnore/0'],
    [{ matchIgnore: ['spec.size'] }, 'warning InvalidPattern /spec/matchIgnore/0'],
    [{ updateFilters: [{ pathMatch: '/a|/b' }] }, 'warning LoosePattern /spec/updateFilters/0/pathMatch'],
    [
      { updateFilters: [{ pathMatch: '/(a|b)', allowedOps: ['update'] }] },
      'warning UnknownOperation /spec/updateFilters/0/allowedOps',
    ],
    [{ redactState: ['/data', '/data/*'] }, 'error InvalidPointer /spec/redactState/1'],
    [{ template: { style: 'eta' } }, 'warning EtaDisabled /spec/template/style'],
  ])('%j gives %s', (spec, expected) => {
    expect(brief(lint(spec))).toEqual([expected]);
  });

  it.each([
    defining('{{ optional | default(1) }} {{ from_pool }} {{ passed }} {% for i in range(2) %}{{ i }}{% endfor %}'),
    {
      override: { a: '{{ v }}' },
      vars: { v: '{{ guid }}{{ ip }}' },
      template: enable,
      ...linking({ name: 'late', templateVars: [{ name: 'ip', from: '/ip' }] }),
    },
    { override: { a: '{{ .Values.x }}' }, template: { enable: false } },
    { override: { rules: [] }, healthCheck: 'rules and\nstatus.up' },
    {
      override: {},
      requireParameters: true,
      parameters: [{ name: 'a', validation: { checks: [{ name: 'c', check: 'value > a' }] } }],
    },
    withSchema({
      title: 't',
      description: 'd',
      format: 'f',
      example: 1,
      properties: { const: {}, next: { $ref: '#' } },
    }),
  ])('finds nothing in %j', (spec) => {
    expect(lint(spec)).toEqual([]);
  });

  it('suggests the name that was meant, and gives the line within the text', () => {
    expect(lint(defining('one\n{{ storage_gb }}', { parameters: [{ name: 'storage_gi' }] }))).toMatchObject([
      { lineInText: 2, message: 'storage_gb is not defined here; did you mean storage_gi?' },
    ]);
  });

  it.each([
    ['{{ requester_user }}', 'only spec.override sees the requester'],
    ['vm-{{ .Release.Name }}', 'this looks like a Helm template'],
  ])('says what is wrong with %s', (text, advice) => {
    expect(lint(defining(text))).toMatchObject([{ message: expect.stringContaining(advice) }]);
  });

  it('only warns of what other objects could supply', () => {
    expect(lint(defining('{{ x }}'), { suppliedTo: undefined })).toMatchObject([{ severity: 'warning' }]);
    expect(lint(linking({ name: 'absent' }), { isPartial: true })).toMatchObject([{ severity: 'warning' }]);
  });

  it('checks eta for syntax without running it', () => {
    const spec = (a) => ({ template: { style: 'eta', definition: { a } }, healthCheck: 'kind === "X"' });
    expect(lint(spec('<% while (true) {} %> {{'), { etaEnabled: true })).toEqual([]);
    expect(brief(lint(spec('<%= 1 + %>'), { etaEnabled: false }))).toEqual([
      'error EtaDisabled /spec/template/style',
      'error TemplateError /spec/template/definition/a',
    ]);
  });

  it('D9 D18 D49 points out what a move from Poolboy changes', () => {
    const spec = defining("{{ '[a-z]{8}' | strgen }}", { healthCheck: 'status.up\n', approval: { required: true } });
    expect(lint(spec)).toEqual([]);
    expect(brief(lint(spec, { isMove: true }))).toEqual(
      ['/spec/template/definition/a', '/spec/healthCheck', '/spec/approval/required'].map(
        (field) => `warning ChangesOnMove ${field}`,
      ),
    );
  });
});

describe('lintPool', () => {
  const db = { name: 'db', parameterValues: { size: 1 } };

  it.each([
    [{ provider: db, minAvailable: 3, maxUnready: 1 }, []],
    [{}, ['error InvalidPool /spec']],
    [{ provider: db, resources: [] }, ['warning Unused /spec/resources']],
    [{ resources: [entry('absent')] }, ['error ProviderNotFound /spec/resources/0/provider/name']],
    [{ provider: { name: 'bundle' }, minAvailable: 3, maxUnready: 1 }, []],
    [{ resources: [entry('late')], minAvailable: 1, maxUnready: 1 }, []],
    [{ provider: { name: 'kindless' } }, ['error NeverBuilds /spec/provider']],
    [{ resources: [entry('kindless')] }, ['error NeverBuilds /spec/resources']],
    [{ provider: { name: 'zoned' } }, ['error NeverBuilds /spec/provider']],
    [{ provider: { name: 'zoned', parameterValues: { zone: { name: 'north' } } } }, []],
    [{ provider: db, maxUnready: 0 }, ['warning NeverReady /spec/maxUnready']],
    [{ provider: db, deleteUnhealthyResourceHandles: true }, ['warning Unused /spec/deleteUnhealthyResourceHandles']],
    [
      { provider: { name: 'db', parameterValues: { size: 9 } } },
      ['warning InvalidParameter /spec/provider/parameterValues/size'],
    ],
    [
      { provider: db, lifespan: { maximum: '1 month' }, vars: { v: '{{' } },
      ['error InvalidDuration /spec/lifespan/maximum', 'error TemplateError /spec/vars/v'],
    ],
  ])('%j gives %j', (spec, expected) => {
    expect(brief(lintPool(pool(spec), environment()))).toEqual(expected);
  });
});

describe('lintClaim and lintHandle', () => {
  it.each([
    [{ provider: { name: 'strict' } }, []],
    [{}, ['error InvalidClaim /spec']],
    [{ resources: [{}] }, ['error InvalidClaim /spec/resources/0']],
    [{ resources: [entry('strict')] }, ['error ParametersRequired /spec/resources/0']],
    [{ resources: [entry('gated')] }, ['warning ChangesOnMove /spec/resources/0']],
    [{ provider: { name: 'db' } }, ['error MissingParameter /spec/provider/parameterValues']],
    [
      { provider: { name: 'db', parameterValues: { size: 1, sizee: 1 } } },
      ['error UnknownParameter /spec/provider/parameterValues/sizee'],
    ],
    [
      { provider: { name: 'strict', parameterValues: { colour: 'red' } } },
      ['error UnknownParameter /spec/provider/parameterValues/colour'],
    ],
    [
      { provider: { name: 'strict' }, lifespan: { start: '2031-01-02T00:00:00Z', end: '2031-01-01T00:00:00Z' } },
      ['error InvalidClaim /spec/lifespan/end'],
    ],
    [{ provider: { name: 'strict' }, autoDelete: { when: 'a ==' } }, ['error TemplateError /spec/autoDelete/when']],
  ])('%j gives %j', (spec, expected) => {
    expect(brief(lintClaim(claim(spec), environment([], { isMove: true })))).toEqual(expected);
  });

  it('does not judge again what a bound claim has had accepted', () => {
    const provider = { name: 'db', parameterValues: { dropped: 1 } };
    const lifespan = { start: '2031-01-02T00:00:00Z', end: '2031-01-01T00:00:00Z' };
    const bound: any = { ...claim({ provider, lifespan }), status: { provider, resourceHandle: { name: 'h' } } };
    expect(lintClaim(bound, environment())).toEqual([]);
  });

  it('finds a handle whose provider is gone', () => {
    expect(brief(lintHandle(handle({ provider: { name: 'absent' } }), environment()))).toEqual([
      'error ProviderNotFound /spec/provider/name',
    ]);
  });
});
