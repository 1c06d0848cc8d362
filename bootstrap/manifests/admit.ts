// Does offline what the API server does on `kubectl apply`, going by the CRDs that ship with the package. What
// passes has the shape that the types in protocols/api promise.
import { DateTime } from 'luxon';
import { didYouMean, error, type Finding } from '../../actors/rules/lint/finding.js';
import { escapeSegment } from '../../protocols/json/pointer.js';
import { isObject, type Json, type JsonObject } from '../../protocols/json/value.js';
import {
  applySchema,
  type Keyword,
  type Schema,
  type SchemaOptions,
  type Violation,
} from '../../protocols/kubernetes/crd-schema.js';
import { shippedCrds } from './kinds.js';

interface Crd {
  spec: { names: { kind: string }; versions: { schema: { openAPIV3Schema: Schema } }[] };
}

const TEXT_MAP: Schema = { type: 'object', additionalProperties: { type: 'string' } };
const RFC_3339 = /^\d{4}-\d\d-\d\dt([01]\d|2[0-3]):\d\d:\d\d([.,]\d+)?(z|[+-]\d\d:\d\d)$/i;
const WORDS: Record<string, string> = { array: 'a list', object: 'a map', string: 'text', boolean: 'true or false' };

const shown = (value: Json) => (Array.isArray(value) ? 'a list' : isObject(value) ? 'a map' : JSON.stringify(value));
const unseen = (value: Json) =>
  typeof value === 'string' && value.includes('\u00a0') ? ' (it holds a no-break space)' : '';

const WORDING: Partial<Record<Keyword, (schema: Schema, value: Json) => string>> = {
  type({ type }, value) {
    const advice = type === 'string' && typeof value !== 'object' ? '; put it in quotes' : '';
    const wanted = WORDS[type!] ?? (type === 'integer' ? 'a whole number' : 'a number');
    return `must be ${wanted}, not ${shown(value)}${advice}${unseen(value)}`;
  },
  enum: (schema, value) => `must be one of ${schema.enum!.join(', ')}, not ${shown(value)}`,
  minimum: ({ minimum }) => `must be at least ${minimum}`,
  maximum: ({ maximum }) => `must be at most ${maximum}`,
  maxLength: ({ maxLength }) => `must be at most ${maxLength} characters long`,
  pattern: ({ pattern }, value) => `${shown(value)} must match ${pattern}${unseen(value)}`,
  format: (_, value) => `${shown(value)} must be a time such as 2031-04-09T17:05:00Z`,
};
const OPTIONS: SchemaOptions = {
  keywords: Object.keys(WORDING) as Keyword[],
  formats: { 'date-time': (text) => RFC_3339.test(text) && DateTime.fromISO(text.toUpperCase()).isValid },
};

let schemas: Map<string, Schema> | undefined;

function schemaOf(kind: string): Schema {
  if (!schemas) {
    const crds = shippedCrds<Crd>();
    schemas = new Map(crds.map(({ spec }) => [spec.names.kind, spec.versions[0]!.schema.openAPIV3Schema]));
  }
  const schema = schemas.get(kind)!;
  // A CRD may describe only the name; the API server knows the rest of the metadata.
  const metadata: Schema = {
    type: 'object',
    'x-kubernetes-preserve-unknown-fields': true,
    properties: {
      ...schema.properties?.metadata?.properties,
      generateName: { type: 'string' },
      namespace: { type: 'string', pattern: '^([a-z0-9]([-a-z0-9]*[a-z0-9])?)?$' },
      labels: TEXT_MAP,
      annotations: TEXT_MAP,
    },
  };
  return { ...schema, properties: { ...schema.properties, metadata } };
}

/**
 * An object of one of the six kinds as it would be stored, without nulls and unknown fields. It is absent if the
 * API server would refuse it for more than an unknown field.
 */
export function admit(given: JsonObject & { kind: string }): { object?: JsonObject; findings: Finding[] } {
  const { object, violations } = applySchema(given, schemaOf(given.kind), OPTIONS);
  const findings = violations.map(findingOf);
  const { metadata } = object;
  const isNameless = isObject(metadata) && !metadata.name && !metadata.generateName;
  if (isNameless) findings.push(error('InvalidField', '/metadata/name', 'is required'));
  return isNameless || violations.some(({ keyword }) => keyword !== 'unknown') ? { findings } : { object, findings };
}

function findingOf({ keyword, path, schema, value }: Violation): Finding {
  const field = path.map((key) => `/${escapeSegment(String(key))}`).join('');
  if (keyword !== 'unknown')
    return error('InvalidField', field, keyword === 'required' ? 'is required' : WORDING[keyword]!(schema, value));
  const guess = didYouMean(String(path.at(-1)), Object.keys(schema.properties ?? {}));
  return error('UnknownField', field, `unknown field${guess}`);
}
