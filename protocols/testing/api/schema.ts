// What a CRD's schema does to a write: pruning, defaults and the basic validation keywords (R79).
// Formats, `oneOf` and its relatives, and CEL rules are not checked.
import { equal, isObject, normalise, own, put, type Json, type JsonObject } from '../../json/value.js';
import type { StatusCause } from '../../kubernetes/errors.js';
import { cause } from './refusals.js';

export interface Schema {
  type?: string;
  properties?: Record<string, Schema>;
  additionalProperties?: Schema | boolean;
  items?: Schema;
  required?: string[];
  default?: Json;
  nullable?: boolean;
  enum?: Json[];
  pattern?: string;
  minimum?: number;
  maximum?: number;
  exclusiveMinimum?: boolean;
  exclusiveMaximum?: boolean;
  minLength?: number;
  maxLength?: number;
  minItems?: number;
  maxItems?: number;
  minProperties?: number;
  maxProperties?: number;
  'x-kubernetes-preserve-unknown-fields'?: boolean;
  'x-kubernetes-int-or-string'?: boolean;
  'x-kubernetes-embedded-resource'?: boolean;
}

const RESOURCE_FIELDS = ['apiVersion', 'kind', 'metadata'];

function schemaOf({ properties, additionalProperties }: Schema, key: string): Schema | undefined {
  return own(properties, key) ?? (typeof additionalProperties === 'object' ? additionalProperties : undefined);
}

/** Drops unknown fields and nulls, and fills in defaults, in place. */
export function conform(value: Json | undefined, schema: Schema, isRoot = true): void {
  if (Array.isArray(value) && schema.items) for (const item of value) conform(item, schema.items, false);
  if (!isObject(value)) return;
  const isResource = isRoot || schema['x-kubernetes-embedded-resource'];
  const keepsUnknown = schema['x-kubernetes-preserve-unknown-fields'] || schema.additionalProperties === true;
  for (const key of Object.keys(value)) {
    if (isResource && RESOURCE_FIELDS.includes(key)) continue;
    const field = schemaOf(schema, key);
    if (field ? value[key] === null && !field.nullable : !keepsUnknown) delete value[key];
    else if (field) conform(value[key], field, false);
  }
  for (const key in schema.properties) {
    const field = schema.properties[key]!;
    if (field.default === undefined || Object.hasOwn(value, key)) continue;
    put(value, key, normalise(field.default));
    conform(value[key], field, false);
  }
}

/** A field that equals its stored value passes, so that a stricter schema does not lock existing objects. */
export function violations(object: JsonObject, schema: Schema, stored?: JsonObject): StatusCause[] {
  const causes: StatusCause[] = [];
  check(object, schema, '', causes, stored);
  return causes;
}

function check(value: Json, schema: Schema, path: string, causes: StatusCause[], stored?: Json): void {
  if (value === null && schema.nullable) return;
  const fault = faultOf(value, schema);
  if (fault) {
    if (!equal(value, stored)) causes.push(cause(path, `Invalid value: ${path} in body ${fault}`));
  } else if (Array.isArray(value)) {
    const { items } = schema;
    if (items && !equal(value, stored)) value.forEach((item, i) => check(item, items, `${path}[${i}]`, causes));
  } else if (isObject(value)) {
    const prefix = path && `${path}.`;
    for (const key of schema.required ?? []) {
      if (Object.hasOwn(value, key) || equal(value, stored)) continue;
      causes.push(cause(prefix + key, 'Required value', 'FieldValueRequired'));
    }
    for (const key of Object.keys(value)) {
      const field = schemaOf(schema, key);
      if (field) check(value[key]!, field, prefix + key, causes, isObject(stored) ? own(stored, key) : undefined);
    }
  }
}

function faultOf(value: Json, schema: Schema): string | undefined {
  const type = typeOf(value);
  if (schema['x-kubernetes-int-or-string']) {
    if (type !== 'integer' && type !== 'string') return `must be of type integer,string: "${type}"`;
  } else if (schema.type && schema.type !== type && !(schema.type === 'number' && type === 'integer')) {
    return `must be of type ${schema.type}: "${type}"`;
  }
  if (schema.enum && !schema.enum.some((allowed) => equal(allowed, value))) {
    return `should be one of ${JSON.stringify(schema.enum)}`;
  }
  if (typeof value === 'number') {
    const { minimum = -Infinity, maximum = Infinity, exclusiveMinimum: above, exclusiveMaximum: below } = schema;
    if (above ? value <= minimum : value < minimum)
      return `should be greater than ${above ? '' : 'or equal to '}${minimum}`;
    if (below ? value >= maximum : value > maximum)
      return `should be less than ${below ? '' : 'or equal to '}${maximum}`;
  } else if (typeof value === 'string') {
    if (schema.pattern && !matches(schema.pattern, value)) return `should match '${schema.pattern}'`;
    if (schema.minLength || schema.maxLength !== undefined) {
      return countFault([...value].length, 'chars', schema.minLength, schema.maxLength);
    }
  } else if (Array.isArray(value)) return countFault(value.length, 'items', schema.minItems, schema.maxItems);
  else if (isObject(value)) {
    return countFault(Object.keys(value).length, 'properties', schema.minProperties, schema.maxProperties);
  }
  return undefined;
}

/** Patterns are Go's. One that JavaScript cannot read is not enforced. */
function matches(pattern: string, text: string): boolean {
  try {
    return new RegExp(pattern.replace(/^\(\?i\)/, ''), pattern.startsWith('(?i)') ? 'i' : '').test(text);
  } catch {
    return true;
  }
}

function countFault(count: number, unit: string, least = 0, most = Infinity): string | undefined {
  if (count < least) return `should have at least ${least} ${unit}`;
  return count > most ? `should have at most ${most} ${unit}` : undefined;
}

function typeOf(value: Json): string {
  if (value === null) return 'null';
  if (Array.isArray(value)) return 'array';
  return Number.isInteger(value) ? 'integer' : typeof value;
}
