// Where a provider has templates, and the names that each one sees (T7 to T18).
import type { Provider } from '../../../protocols/api/resources.js';
import { isObject, type Json } from '../../../protocols/json/value.js';
import { OUTPUT_FIELDS, OUTPUT_NAMES } from '../provider/outputs.js';
import type { Environment } from './finding.js';
import { conditionAt, sourcesIn, type Source } from './sources.js';

export interface Place {
  readonly sources: Source[];
  /** Besides the provider's own vars. */
  readonly names: readonly string[];
  /** It also sees the top-level keys of an object that is not known yet, so `names` holds only the likely ones. */
  readonly isOpen?: boolean;
}

export const VIEWS = ['resource_claim', 'resource_handle', 'resource_provider'];

export const OVERRIDE_NAMES = [
  ...VIEWS,
  'guid',
  'resource_index',
  'resource_name',
  'resource_template',
  'resource_templates',
  'resource_state',
  'resource_states',
  'resource_reference',
  'resource_references',
  'requester_user',
  'requester_identity',
  'requester_identities',
];

const MANIFEST_NAMES = [...VIEWS, 'guid', 'objects', ...OVERRIDE_NAMES.filter((name) => name.startsWith('requester_'))];

const keysOf = (value: Json | undefined) => (isObject(value) ? Object.keys(value) : []);

export function parameterNames({ spec }: Provider): string[] {
  return (spec.parameters ?? []).flatMap(({ name }) => name ?? []);
}

export function templateVarNames({ spec }: Provider): string[] {
  return (spec.linkedResourceProviders ?? []).flatMap(({ templateVars = [] }) => templateVars.map(({ name }) => name));
}

export function placesOf(provider: Provider, environment: Environment): Place[] {
  const { spec } = provider;
  const supplied = environment.suppliedTo?.(provider.metadata.name);
  const handleVars = [...(supplied?.vars ?? [])];
  const usual = [...VIEWS, ...handleVars];
  const parameters = parameterNames(provider);
  const values = [...parameters, ...(supplied?.values ?? [])];
  const bodies = [
    spec.override,
    spec.template?.definition,
    spec.default,
    spec.match,
    spec.validation?.openAPIV3Schema?.properties,
  ];
  const objectKeys = ['apiVersion', 'kind', 'metadata', 'spec', 'status', 'data', ...bodies.flatMap(keysOf)];
  const checksOf = (checks: { check: string }[] = [], field: string) =>
    checks.flatMap(({ check }, index) => conditionAt(check, `${field}/validation/checks/${index}/check`));
  const { unclaimed, ...lifespan } = spec.lifespan ?? {};
  const isEnabled = spec.template?.enable;

  return [
    {
      sources: isEnabled ? sourcesIn(spec.default, '/spec/default') : [],
      names: ['resource_claim', 'resource_provider', 'resource_index', 'resource_name'],
    },
    { sources: checksOf(spec.validation?.checks, '/spec'), names: [...usual, ...objectKeys], isOpen: true },
    ...(spec.parameters ?? []).flatMap((parameter, index) => {
      const field = `/spec/parameters/${index}`;
      return [
        {
          sources: sourcesIn(parameter.default?.template, `${field}/default/template`),
          names: [...usual, ...parameters],
        },
        { sources: checksOf(parameter.validation?.checks, field), names: [...usual, ...parameters, 'value'] },
      ];
    }),
    ...(spec.linkedResourceProviders ?? []).flatMap(({ when, parameterValues, waitFor, templateVars = [] }, index) => {
      const field = `/spec/linkedResourceProviders/${index}`;
      const states = ['resource_state', 'linked_resource_provider', 'linked_resource_state'];
      return [
        {
          sources: [...conditionAt(when, `${field}/when`), ...sourcesIn(parameterValues, `${field}/parameterValues`)],
          names: [...usual, ...values],
        },
        {
          sources: conditionAt(waitFor, `${field}/waitFor`),
          names: [...usual, ...states, ...templateVars.map(({ name }) => name)],
        },
      ];
    }),
    ...(spec.objects ?? []).flatMap(({ manifest, when, readyWhen, failedWhen }, index) => {
      const field = `/spec/objects/${index}`;
      return [
        { sources: conditionAt(when, `${field}/when`), names: ['resource_claim', ...handleVars, ...values] },
        {
          sources: sourcesIn(manifest, `${field}/manifest`),
          names: [...MANIFEST_NAMES, ...handleVars, ...values, ...templateVarNames(provider)],
        },
        {
          sources: [...conditionAt(readyWhen, `${field}/readyWhen`), ...conditionAt(failedWhen, `${field}/failedWhen`)],
          names: ['objects', ...objectKeys, ...keysOf(manifest), ...handleVars, ...values],
          isOpen: true,
        },
      ];
    }),
    { sources: sourcesIn(spec.template?.definition, '/spec/template/definition'), names: [...usual, ...values] },
    {
      sources: isEnabled ? sourcesIn(spec.override, '/spec/override') : [],
      names: [...OVERRIDE_NAMES, ...handleVars, ...templateVarNames(provider)],
    },
    {
      sources: [
        ...conditionAt(spec.healthCheck, '/spec/healthCheck'),
        ...conditionAt(spec.readinessCheck, '/spec/readinessCheck'),
      ],
      names: ['resource_handle', ...objectKeys],
      isOpen: true,
    },
    {
      sources: sourcesIn(spec.statusSummaryTemplate, '/spec/statusSummaryTemplate'),
      names: ['resource_handle', 'resources', ...(spec.objects ? ['objects'] : []), ...handleVars, ...values],
    },
    {
      sources: OUTPUT_FIELDS.flatMap((field) => sourcesIn(spec[field], `/spec/${field}`)),
      names: [...OUTPUT_NAMES, ...handleVars, ...values],
    },
    { sources: sourcesIn(lifespan, '/spec/lifespan'), names: ['resource_claim'] },
  ];
}
