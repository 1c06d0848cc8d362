// The CRD of a kind that was defined with schemas. A CRD takes only a structural subset of JSON Schema, so what has no
// place there is left to the check that the operator makes before it handles an object.
import { valueAt } from '../../../protocols/json/pointer.js';
import { isObject, normalise, own, type Json, type JsonObject } from '../../../protocols/json/value.js';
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
  const { required, ...given } = resource.status
    ? convert(resource.status, `${kind.kind}.status`)
    : (ANYTHING as JsonObject);
  const status = { ...given, type: 'object', properties: { ...SUMMARY, ...(given.properties as JsonObject) } };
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
  const { jsonSchema, vendor } = schema['~standard'];
  const options = { target: 'draft-07', ...(vendor === 'zod' && { libraryOptions: { override: dropFlaggedPattern } }) };
  const side = (name: 'input' | 'output'): JsonObject => {
    const root = jsonSchema[name](options) as JsonObject;
    return structural(root, root, []);
  };
  try {
    // Handlers get the stored object under the type of the output, so a transform, which has no such schema, must fail.
    const [output, input] = [side('output'), side('input')];
    refuseConversions(input, output, []);
    return input;
  } catch (error) {
    throw new TypeError(`${where} cannot be put in a CRD: ${messageOf(error)}`, { cause: error });
  }
}

interface ZodNode {
  readonly _zod: { readonly def: { readonly pattern?: RegExp; readonly checks?: readonly ZodNode[] } };
}

/** zod prints a pattern without its flags, and the server would then refuse what the schema allows. */
function dropFlaggedPattern({ zodSchema, jsonSchema }: { zodSchema: ZodNode; jsonSchema: JsonObject }): void {
  const checks = [zodSchema, ...(zodSchema._zod.def.checks ?? [])];
  if (checks.some(({ _zod }) => /[imsv]/.test(_zod.def.pattern?.flags ?? ''))) delete jsonSchema.pattern;
}

function refuseConversions(input: Json | undefined, output: Json | undefined, path: readonly string[]): void {
  if (!isObject(input) || !isObject(output)) return;
  const [from, to] = [input, output].map(({ type }) => (type === 'integer' ? 'number' : type));
  if (from && to && from !== to)
    throw new TypeError(`${path.join('.') || 'it'} is converted from ${from} to ${to}, but handlers get it as stored`);
  for (const key of ['items', 'additionalProperties']) refuseConversions(input[key], output[key], [...path, '*']);
  for (const [name, field] of Object.entries((input.properties ?? {}) as JsonObject))
    refuseConversions(field, own(output.properties as JsonObject | undefined, name), [...path, name]);
}

/** For a part that the CRD leaves open. Nothing fills in a default there, although the type says that it is present. */
function refuseDefaults(node: Json | undefined, root: JsonObject, seen = new Set<string>()): void {
  if (Array.isArray(node)) for (const one of node) refuseDefaults(one, root, seen);
  if (!isObject(node)) return;
  const { $ref, properties = {}, items, additionalProperties, allOf, anyOf, oneOf } = node;
  const fields = Object.entries(properties as JsonObject);
  const [name] = fields.find(([, field]) => isObject(field) && field.default !== undefined) ?? [];
  if (name !== undefined)
    throw new TypeError(
      `the default of '${name}' is inside a union, tuple or recursive type, where nothing would fill it in: make the field optional`,
    );
  const isNew = typeof $ref === 'string' && !seen.has($ref) && seen.add($ref);
  const referred = isNew ? valueAt(root, ($ref as string).slice(1)) : undefined;
  for (const child of [referred, items, additionalProperties, allOf, anyOf, oneOf, fields.map(([, field]) => field)])
    refuseDefaults(child, root, seen);
}

/** @param within the references that are being expanded */
function structural(node: Json | undefined, root: JsonObject, within: readonly string[]): JsonObject {
  const open = (part: Json | undefined): JsonObject => {
    refuseDefaults(part, root);
    return ANYTHING;
  };
  if (!isObject(node)) return open(node);
  const { $ref, allOf, anyOf, oneOf, ...rest } = node;
  if (typeof $ref === 'string') {
    if (within.includes($ref)) return open(node);
    return structural({ ...(valueAt(root, $ref.slice(1)) as JsonObject), ...rest }, root, [...within, $ref]);
  }
  const below = (child: Json | undefined): JsonObject => structural(child, root, within);
  if (Array.isArray(allOf) && allOf.length === 1) return below({ ...(allOf[0] as JsonObject), ...rest });
  const schema = keywordsOf(rest);
  const choices =
    anyOf ?? oneOf ?? (Array.isArray(rest.type) ? rest.type.map((type) => ({ ...rest, type })) : undefined);
  if (Array.isArray(choices)) {
    const { type, ...common } = schema;
    const union: JsonObject = { ...unionOf(choices.map(below), open), ...common };
    // The server refuses null wherever there is an enum, even one that lists it.
    if (union.nullable) delete union.enum;
    return union;
  }
  const { type, items, properties, required, additionalProperties: others } = rest;
  if (type === 'array') return { ...schema, items: below(items) };
  if (type !== 'object') return type ? schema : { ...schema, ...open(node) };
  const fields = Object.entries(properties ?? {}).map(([name, field]) => [name, below(field)] as const);
  if (fields.length === 0 && isObject(others) && Object.keys(others).length > 0)
    return { ...schema, additionalProperties: below(others) };
  return {
    ...schema,
    properties: Object.fromEntries(fields),
    ...(required ? { required } : {}),
    ...(others ? open(others) : {}),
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

function unionOf(all: readonly JsonObject[], open: (choices: Json) => JsonObject): JsonObject {
  const choices = all.filter(({ type }) => type !== 'null');
  const nullable: JsonObject = choices.length < all.length ? { nullable: true } : {};
  const types = [...new Set(choices.map(({ type }) => String(type)))].sort().join();
  if (choices.length === 1) return { ...choices[0], ...nullable };
  if (types === 'integer,string') return { 'x-kubernetes-int-or-string': true, ...nullable };
  if (types === 'string' && choices.every((choice) => choice.enum))
    return { type: types, enum: choices.flatMap((choice) => choice.enum!), ...nullable };
  return { ...(types === 'object' && { type: types }), ...open(choices), ...nullable };
}
