// What the API server does with a CRD's schema on a write: pruning, defaults and the basic validation keywords (R79).
// `lint` and the in-memory API share it, and each words the violations for its own readers. `oneOf` and its relatives,
// and CEL rules, are not checked.
import { equal, isObject, normalise, own, put, TYPES, type Json, type JsonObject } from '../json/value.js';

type Bound = 'minimum' | 'maximum' | `${'min' | 'max'}${'Length' | 'Items' | 'Properties'}`;

export interface Schema extends Partial<Record<Bound, number>> {
  type?: string;
  properties?: Record<string, Schema>;
  additionalProperties?: Schema | boolean;
  items?: Schema;
  required?: string[];
  default?: Json;
  nullable?: boolean;
  enum?: Json[];
  pattern?: string;
  format?: string;
  exclusiveMinimum?: boolean;
  exclusiveMaximum?: boolean;
  'x-kubernetes-preserve-unknown-fields'?: boolean;
  'x-kubernetes-int-or-string'?: boolean;
  'x-kubernetes-embedded-resource'?: boolean;
}

export interface Violation {
  readonly keyword: Keyword | 'required' | 'unknown';
  readonly path: (string | number)[];
  /** For `required` and `unknown`, these are of the map that lacks or has the field. */
  readonly value: Json;
  readonly schema: Schema;
}

export interface SchemaOptions {
  /** The keywords to enforce. A value is reported for the first that it breaks. */
  readonly keywords: readonly Keyword[];
  readonly formats?: Record<string, (text: string) => boolean>;
  /** A field that equals its stored value passes, so that a stricter schema does not lock existing objects. */
  readonly stored?: JsonObject;
}

const RESOURCE_FIELDS = ['apiVersion', 'kind', 'metadata'];

const BREAKS = {
  'x-kubernetes-int-or-string': (value) => !Number.isInteger(value) && typeof value !== 'string',
  type: (value, { type }) => !TYPES.get(type!)?.(value),
  enum: (value, schema) => !schema.enum!.some((allowed) => equal(allowed, value)),
  minimum: (value, { minimum, exclusiveMinimum }) =>
    typeof value === 'number' && (exclusiveMinimum ? value <= minimum! : value < minimum!),
  maximum: (value, { maximum, exclusiveMaximum }) =>
    typeof value === 'number' && (exclusiveMaximum ? value >= maximum! : value > maximum!),
  pattern: (value, { pattern }) => typeof value === 'string' && !matches(pattern!, value),
  format: (value, { format }, { formats }) => typeof value === 'string' && own(formats, format!)?.(value) === false,
  minLength: (value, { minLength }) => typeof value === 'string' && [...value].length < minLength!,
  maxLength: (value, { maxLength }) => typeof value === 'string' && [...value].length > maxLength!,
  minItems: (value, { minItems }) => Array.isArray(value) && value.length < minItems!,
  maxItems: (value, { maxItems }) => Array.isArray(value) && value.length > maxItems!,
  minProperties: (value, { minProperties }) => isObject(value) && Object.keys(value).length < minProperties!,
  maxProperties: (value, { maxProperties }) => isObject(value) && Object.keys(value).length > maxProperties!,
} satisfies Record<string, (value: Json, schema: Schema, options: SchemaOptions) => boolean>;

export type Keyword = keyof typeof BREAKS;

/** Gives a copy as it would be stored: with its defaults, and without nulls and unknown fields. */
export function applySchema(
  given: JsonObject,
  root: Schema,
  options: SchemaOptions,
): { object: JsonObject; violations: Violation[] } {
  const violations: Violation[] = [];

  function walk(item: Json, schema: Schema, path: Violation['path'], stored?: Json): Json {
    if (item === null && schema.nullable) return item;
    const before = violations.length;
    let value = item;
    if (isObject(item)) value = walkMap(item, schema, path, isObject(stored) ? stored : undefined);
    else if (Array.isArray(item) && schema.items) value = item.map((one, i) => walk(one, schema.items!, [...path, i]));
    const keyword = options.keywords.find(
      (name) => (schema[name] ?? false) !== false && BREAKS[name](value, schema, options),
    );
    // What is wrong inside a value is not worth saying while the value itself is wrong.
    if (keyword) violations.splice(before, Infinity, { keyword, path, value, schema });
    if (violations.length > before && equal(value, stored)) violations.length = before;
    return value;
  }

  function walkMap(map: JsonObject, schema: Schema, path: Violation['path'], stored?: JsonObject): JsonObject {
    const { properties = {}, additionalProperties: others } = schema;
    const value: JsonObject = {};
    for (const [key, item] of Object.entries(map)) {
      const field = own(properties, key) ?? (typeof others === 'object' ? others : undefined);
      const isWhole = schema['x-kubernetes-embedded-resource'] && RESOURCE_FIELDS.includes(key);
      if (field && (isWhole || item !== null || field.nullable)) {
        const pruned = walk(item, field, [...path, key], own(stored, key));
        put(value, key, isWhole ? item : pruned);
      } else if (field) continue;
      else if (isWhole || others === true || schema['x-kubernetes-preserve-unknown-fields']) put(value, key, item);
      else violations.push({ keyword: 'unknown', path: [...path, key], value, schema });
    }
    for (const key in properties) {
      const field = properties[key]!;
      if (field.default !== undefined && !Object.hasOwn(value, key))
        put(value, key, walk(normalise(field.default), field, [...path, key], own(stored, key)));
    }
    for (const key of schema.required ?? [])
      if (!Object.hasOwn(value, key)) violations.push({ keyword: 'required', path: [...path, key], value, schema });
    return value;
  }

  return { object: walk(given, root, [], options.stored) as JsonObject, violations };
}

/** Patterns are Go's. One that JavaScript cannot read is not enforced. */
function matches(pattern: string, text: string): boolean {
  try {
    return new RegExp(pattern.replace(/^\(\?i\)/, ''), pattern.startsWith('(?i)') ? 'i' : '').test(text);
  } catch {
    return true;
  }
}
