// Under strict tenancy, a list-mode template holds only what its provider supplies or validates (P50).
import type { Provider } from '../../../protocols/api/resources.js';
import { escapeSegment } from '../../../protocols/json/pointer.js';
import { isObject, own, type Json, type JsonObject } from '../../../protocols/json/value.js';
import { merge } from './merge.js';

/** With one of these, a schema has more to say of an object's fields than its `properties` do. */
const BEYOND_PROPERTIES = ['additionalProperties', 'x-kubernetes-preserve-unknown-fields', 'allOf', 'anyOf', 'oneOf'];

/** The values that did not come from the tenant, by their source. */
type Supplied = readonly (Json | undefined)[];

export function hasValidation({ spec: { validation } }: Provider): boolean {
  return validation?.openAPIV3Schema !== undefined || Boolean(validation?.checks?.length);
}

/** The schema names some fields of an object, and is silent on all others. */
export function listsProperties(schema: JsonObject): schema is JsonObject & { properties: JsonObject } {
  return isObject(schema.properties) && BEYOND_PROPERTIES.every((keyword) => schema[keyword] === undefined);
}

/** A JSON Pointer to the first field of the template that is neither among the `supplied` values nor validated. */
export function firstUnoffered(provider: Provider, template: JsonObject, supplied: Supplied): string | undefined {
  const schema = hasValidation(provider) ? (provider.spec.validation?.openAPIV3Schema ?? {}) : undefined;
  return walk(template, supplied, schema, '');
}

function walk(value: Json, supplied: Supplied, schema: Json | undefined, path: string): string | undefined {
  if (supplied.some((given) => given !== undefined && merge(given, value) === given)) return undefined;
  if (!isObject(value) && !isObject(schema)) return path;
  if (typeof value !== 'object' || value === null) return undefined;
  // Even an empty map can turn something on.
  if (!isObject(schema) && Object.keys(value).length === 0 && path.lastIndexOf('/') > 0) return path;
  for (const [key, item] of Object.entries(value)) {
    const given = supplied.map((one) => (typeof one === 'object' && one ? own(one as JsonObject, key) : undefined));
    const inner = isObject(schema) ? schemaOfItem(schema, Array.isArray(value) ? undefined : key) : undefined;
    const found = walk(item, given, inner, `${path}/${escapeSegment(key)}`);
    if (found) return found;
  }
  return undefined;
}

/** `key` is undefined for the item of a list. The empty schema takes anything. */
function schemaOfItem(schema: JsonObject, key: string | undefined): Json | undefined {
  if (key === undefined) return schema.items ?? {};
  const declared = isObject(schema.properties) ? own(schema.properties, key) : undefined;
  if (declared !== undefined || listsProperties(schema)) return declared;
  return isObject(schema.additionalProperties) ? schema.additionalProperties : {};
}
