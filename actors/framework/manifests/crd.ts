// The CRD of a kind that was defined with schemas. A CRD takes only a structural subset of JSON Schema, so what has no
// place there is left to the check that the operator makes before it handles an object.
import { valueAt } from '../../../protocols/json/pointer.js';
import { isObject, normalise, type Json, type JsonObject } from '../../../protocols/json/value.js';
import type { DraftMetadata, Kind } from '../../../protocols/kubernetes/object.js';
import { messageOf } from '../../../protocols/runtime/log.js';
import { groupAndVersionOf, type CustomResource } from '../object/kinds.js';
import type { StandardSchema } from '../object/schema.js';

/** An object to apply. */
export interface Manifest extends Kind {
  readonly metadata: DraftMetadata;
  readonly [field: string]: unknown;
}

const ANYTHING = { 'x-kubernetes-preserve-unknown-fields': true };
const TEXT = { type: 'string' };
const SUMMARY = {
  reason: TEXT,
  message: TEXT,
  lastUpdate: TEXT,
  conditions: { type: 'array', items: { type: 'object', ...ANYTHING } },
};
const KEPT =
  /^(type|description|default|enum|multipleOf|minimum|maximum|(min|max)(Length|Items|Properties)|x-kubernetes-.*)$/;
/** Those that the server checks no more strictly than a schema library does. */
const FORMATS: readonly Json[] = ['date', 'date-time', 'ipv4', 'ipv6', 'uuid'];
/** Go has no lookaround, backreference, \u or [^]. */
const NOT_FOR_GO = /\(\?<?[=!]|\\[1-9kuc]|\[\^\]|\\p\{\w{3}/i;

export function crdOf(kind: Kind, resource: CustomResource): Manifest {
  const { plural, scope = 'Namespaced', shortNames, columns, scale } = resource;
  const { group, version } = groupAndVersionOf(kind);
  if (!group.includes('.')) throw new RangeError(`${kind.kind} needs a group with a dot in it, as in example.com/v1`);
  const spec = convert(resource.spec, `${kind.kind}.spec`);
  const { required, ...own } = resource.status
    ? convert(resource.status, `${kind.kind}.status`)
    : (ANYTHING as JsonObject);
  const status = { ...own, type: 'object', properties: { ...SUMMARY, ...(own.properties as JsonObject) } };
  const openAPIV3Schema = { type: 'object', required: ['spec'], properties: { spec, status } };
  return normalise({
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.${group}` },
    spec: {
      ...{ group, scope, names: { kind: kind.kind, plural, shortNames } },
      versions: [
        {
          name: version,
          served: true,
          storage: true,
          subresources: { status: {}, scale },
          additionalPrinterColumns: columns,
          schema: { openAPIV3Schema },
        },
      ],
    },
  });
}

function convert(schema: StandardSchema, where: string): JsonObject {
  const { jsonSchema } = schema['~standard'];
  let root: JsonObject;
  try {
    // Handlers get the stored object under the type of the output, so a transform, which has no such schema, must fail.
    jsonSchema.output({ target: 'draft-07' });
    root = jsonSchema.input({ target: 'draft-07' }) as JsonObject;
  } catch (error) {
    throw new TypeError(`${where} cannot be put in a CRD: ${messageOf(error)}`, { cause: error });
  }
  return structural(root, root, []);
}

/** @param within the references that are being expanded */
function structural(node: Json | undefined, root: JsonObject, within: readonly string[]): JsonObject {
  if (!isObject(node)) return ANYTHING;
  const { $ref, allOf, anyOf, oneOf, ...rest } = node;
  if (typeof $ref === 'string') {
    if (within.includes($ref)) return ANYTHING;
    return structural({ ...(valueAt(root, $ref.slice(1)) as JsonObject), ...rest }, root, [...within, $ref]);
  }
  const below = (child: Json | undefined): JsonObject => structural(child, root, within);
  if (Array.isArray(allOf) && allOf.length === 1) return below({ ...(allOf[0] as JsonObject), ...rest });
  const schema = keywordsOf(rest);
  const choices =
    anyOf ?? oneOf ?? (Array.isArray(rest.type) ? rest.type.map((type) => ({ ...rest, type })) : undefined);
  if (Array.isArray(choices)) {
    const { type, ...common } = schema;
    return { ...unionOf(choices.map(below)), ...common };
  }
  const { type, items, properties, required, additionalProperties: others } = rest;
  if (type === 'array') return { ...schema, items: below(items) };
  if (type !== 'object') return type ? schema : { ...schema, ...ANYTHING };
  const fields = Object.entries(properties ?? {}).map(([name, field]) => [name, below(field)] as const);
  if (fields.length === 0 && isObject(others) && Object.keys(others).length > 0)
    return { ...schema, additionalProperties: below(others) };
  return {
    ...schema,
    properties: Object.fromEntries(fields),
    ...(required ? { required } : {}),
    ...(others ? ANYTHING : {}),
  };
}

function keywordsOf(node: JsonObject): JsonObject {
  const isSaid = ([keyword, value]: [string, Json]): boolean =>
    KEPT.test(keyword) && !(/^m..imum$/.test(keyword) && Math.abs(value as number) === Number.MAX_SAFE_INTEGER);
  const schema = Object.fromEntries(Object.entries(node).filter(isSaid));
  const { pattern, format, exclusiveMinimum, exclusiveMaximum } = node;
  if (node.const !== undefined) schema.enum = [node.const];
  if (typeof pattern === 'string' && !NOT_FOR_GO.test(pattern)) schema.pattern = pattern;
  if (format && FORMATS.includes(format)) schema.format = format;
  if (typeof exclusiveMinimum === 'number')
    Object.assign(schema, { minimum: exclusiveMinimum, exclusiveMinimum: true });
  if (typeof exclusiveMaximum === 'number')
    Object.assign(schema, { maximum: exclusiveMaximum, exclusiveMaximum: true });
  return schema;
}

function unionOf(all: readonly JsonObject[]): JsonObject {
  const choices = all.filter(({ type }) => type !== 'null');
  const nullable: JsonObject = choices.length < all.length ? { nullable: true } : {};
  const types = [...new Set(choices.map(({ type }) => String(type)))].sort().join();
  if (choices.length === 1) return { ...choices[0], ...nullable };
  if (types === 'integer,string') return { 'x-kubernetes-int-or-string': true, ...nullable };
  if (types === 'string' && choices.every((choice) => choice.enum))
    return { type: types, enum: choices.flatMap((choice) => choice.enum!), ...nullable };
  return { ...(types === 'object' && { type: types }), ...ANYTHING, ...nullable };
}
