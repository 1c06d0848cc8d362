// Does offline what the API server does on `kubectl apply`, going by the CRDs that ship with the package. What
// passes has the shape that the types in protocols/api promise.
import { didYouMean, error, type Finding } from '../../actors/rules/lint/finding.js';
import { TYPES } from '../../actors/rules/provider/schema-keywords.js';
import { instantOf } from '../../protocols/api/time.js';
import { escapeSegment } from '../../protocols/json/pointer.js';
import { isObject, own, put, type Json, type JsonObject } from '../../protocols/json/value.js';
import { shippedCrds } from './crds.js';

interface Schema {
  type?: string;
  required?: string[];
  properties?: Record<string, Schema>;
  additionalProperties?: Schema;
  items?: Schema;
  enum?: Json[];
  pattern?: string;
  format?: string;
  minimum?: number;
  maximum?: number;
  maxLength?: number;
  nullable?: boolean;
  'x-kubernetes-preserve-unknown-fields'?: boolean;
}

interface Crd {
  spec: { names: { kind: string }; versions: { schema: { openAPIV3Schema: Schema } }[] };
}

const TEXT_MAP: Schema = { type: 'object', additionalProperties: { type: 'string' } };
const WORDS: Record<string, string> = { array: 'a list', object: 'a map', string: 'text', boolean: 'true or false' };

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
  const findings: Finding[] = [];
  let isRefused = false;
  const refuse = (field: string, message: string) => {
    findings.push(error('InvalidField', field, message));
    isRefused = true;
  };

  const walk = (schema: Schema, value: Json, field: string): Json => {
    const fault = faultOf(schema, value);
    if (fault) refuse(field, fault);
    if (fault || typeof value !== 'object' || value === null) return value;
    if (Array.isArray(value))
      return value.map((item, i) => (schema.items ? walk(schema.items, item, `${field}/${i}`) : item));

    const kept: JsonObject = {};
    for (const [key, item] of Object.entries(value)) {
      const inner = own(schema.properties, key) ?? schema.additionalProperties;
      const path = `${field}/${escapeSegment(key)}`;
      if (inner) {
        if (item !== null || inner.nullable) put(kept, key, walk(inner, item, path));
      } else if (schema['x-kubernetes-preserve-unknown-fields']) put(kept, key, item);
      else
        findings.push(
          error('UnknownField', path, `unknown field${didYouMean(key, Object.keys(schema.properties ?? {}))}`),
        );
    }
    for (const key of schema.required ?? []) if (!Object.hasOwn(kept, key)) refuse(`${field}/${key}`, 'is required');
    return kept;
  };

  const object = walk(schemaOf(given.kind), given, '') as JsonObject;
  const { metadata } = object;
  if (isObject(metadata) && !metadata.name && !metadata.generateName) refuse('/metadata/name', 'is required');
  return isRefused ? { findings } : { object, findings };
}

function faultOf(schema: Schema, value: Json): string | undefined {
  const { type, pattern, minimum = -Infinity, maximum = Infinity, maxLength = Infinity } = schema;
  const shown = () => (Array.isArray(value) ? 'a list' : isObject(value) ? 'a map' : JSON.stringify(value));
  const unseen = typeof value === 'string' && value.includes('\u00a0') ? ' (it holds a no-break space)' : '';
  if (type && !TYPES.get(type)?.(value)) {
    const advice = type === 'string' && typeof value !== 'object' ? '; put it in quotes' : '';
    return `must be ${WORDS[type] ?? (type === 'integer' ? 'a whole number' : 'a number')}, not ${shown()}${advice}${unseen}`;
  }
  if (schema.enum && !schema.enum.includes(value)) return `must be one of ${schema.enum.join(', ')}, not ${shown()}`;
  if (typeof value === 'number' && value < minimum) return `must be at least ${minimum}`;
  if (typeof value === 'number' && value > maximum) return `must be at most ${maximum}`;
  if (typeof value !== 'string') return undefined;
  if (value.length > maxLength) return `must be at most ${maxLength} characters long`;
  if (pattern && !new RegExp(pattern).test(value)) return `${shown()} must match ${pattern}${unseen}`;
  if (schema.format === 'date-time' && (!/t.*(z|[+-]\d\d:\d\d)$/i.test(value) || instantOf(value) === undefined)) {
    return `${shown()} must be a time such as 2031-04-09T17:05:00Z`;
  }
  return undefined;
}
