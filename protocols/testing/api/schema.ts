// Violations of a CRD's schema, worded as the real API server's are. Formats are not checked.
import type { Json, JsonObject } from '../../json/value.js';
import { applySchema, type Keyword, type Schema } from '../../kubernetes/crd-schema.js';
import type { StatusCause } from '../../kubernetes/errors.js';
import { cause } from './refusals.js';

const typeOf = (value: Json): string =>
  value === null ? 'null' : Array.isArray(value) ? 'array' : Number.isInteger(value) ? 'integer' : typeof value;

const WORDING: Partial<Record<Keyword, (schema: Schema, value: Json) => string>> = {
  'x-kubernetes-int-or-string': (_, value) => `must be of type integer,string: "${typeOf(value)}"`,
  type: ({ type }, value) => `must be of type ${type}: "${typeOf(value)}"`,
  enum: (schema) => `should be one of ${JSON.stringify(schema.enum)}`,
  minimum: (schema) => `should be greater than ${schema.exclusiveMinimum ? '' : 'or equal to '}${schema.minimum}`,
  maximum: (schema) => `should be less than ${schema.exclusiveMaximum ? '' : 'or equal to '}${schema.maximum}`,
  pattern: ({ pattern }) => `should match '${pattern}'`,
  minLength: ({ minLength }) => `should have at least ${minLength} chars`,
  maxLength: ({ maxLength }) => `should have at most ${maxLength} chars`,
  minItems: ({ minItems }) => `should have at least ${minItems} items`,
  maxItems: ({ maxItems }) => `should have at most ${maxItems} items`,
  minProperties: ({ minProperties }) => `should have at least ${minProperties} properties`,
  maxProperties: ({ maxProperties }) => `should have at most ${maxProperties} properties`,
};
const keywords = Object.keys(WORDING) as Keyword[];

/** The object as it would be stored. Adds to `causes` what is wrong with it; unknown fields are only dropped. */
export function conform(given: JsonObject, root: Schema, causes: StatusCause[], stored?: JsonObject): JsonObject {
  const resource = { ...root, 'x-kubernetes-embedded-resource': true };
  const { object, violations } = applySchema(given, resource, { keywords, stored });
  for (const { keyword, path, schema, value } of violations) {
    if (keyword === 'unknown') continue;
    const field = path.map((key, i) => (typeof key === 'number' ? `[${key}]` : i ? `.${key}` : key)).join('');
    if (keyword === 'required') causes.push(cause(field, 'Required value', 'FieldValueRequired'));
    else causes.push(cause(field, `Invalid value: ${field} in body ${WORDING[keyword]!(schema, value)}`));
  }
  return object;
}
