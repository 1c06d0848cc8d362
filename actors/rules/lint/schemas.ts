// Faults in a schema itself (P14). The API server stores any map there, and the validator skips what it cannot use.
import { escapeSegment } from '../../../protocols/json/pointer.js';
import { isObject, own, TYPES, type Json, type JsonObject } from '../../../protocols/json/value.js';
import { ProviderError } from '../provider/errors.js';
import { Pattern } from '../provider/patterns.js';
import { resolveReference, schemaError } from '../provider/schema.js';
import { closest } from '../spelling.js';
import { didYouMean, error, warning, type Finding } from './finding.js';

const each = (keywords: string, types: string[]) => keywords.split(' ').map((keyword) => [keyword, types] as const);

/** The types that each keyword's argument may have. */
const ARGUMENTS: Readonly<Record<string, string[]>> = Object.fromEntries([
  ...each('minimum maximum multipleOf', ['number']),
  ...each('minLength maxLength minItems maxItems minProperties maxProperties', ['integer']),
  ...each('exclusiveMinimum exclusiveMaximum uniqueItems nullable', ['boolean']),
  ...each('enum required allOf anyOf oneOf', ['array']),
  ...each('properties items not', ['object']),
  ...each('pattern $ref', ['string']),
  ...each('type', ['string', 'array']),
  ...each('additionalProperties', ['boolean', 'object']),
]);

const NOT_ENFORCED = ['const', 'patternProperties', 'x-kubernetes-validations', 'if', 'contains', 'propertyNames'];

export function* checkSchema(root: JsonObject | undefined, rootField: string): Iterable<Finding> {
  if (!root) return;
  const seen = new Set<Json>();

  function* visit(schema: Json, field: string): Iterable<Finding> {
    if (!isObject(schema)) return yield error('InvalidSchema', field, 'a schema must be a map');
    if (seen.has(schema)) return;
    seen.add(schema);
    for (const [keyword, argument] of Object.entries(schema)) {
      const path = `${field}/${escapeSegment(keyword)}`;
      const types = own(ARGUMENTS, keyword);
      if (!types) {
        const meant = closest(keyword, [...Object.keys(ARGUMENTS), 'default']);
        if (NOT_ENFORCED.includes(keyword)) yield warning('IgnoredKeyword', path, 'is not enforced');
        else if (meant && meant !== keyword)
          yield warning('IgnoredKeyword', path, `is ignored; did you mean ${meant}?`);
      } else if (!types.some((type) => TYPES.get(type)!(argument))) {
        yield error('InvalidSchema', path, `must be of type ${types.join(' or ')} in OpenAPI 3.0`);
      } else yield* visitKeyword(keyword, argument, path);
    }
  }

  function* visitKeyword(keyword: string, argument: Json, field: string): Iterable<Finding> {
    if (keyword === 'type') {
      for (const type of [argument].flat().filter((name) => !TYPES.has(name))) {
        const advice =
          didYouMean(String(type), [...TYPES.keys()].map(String)) || `; use one of ${[...TYPES.keys()].join(', ')}`;
        yield error('InvalidSchema', field, `there is no type ${String(type)}${advice}`);
      }
    } else if (keyword === 'pattern') yield* checkPattern(() => new Pattern(argument as string), field);
    else if (keyword === '$ref') {
      const target = resolveReference(root!, argument);
      if (target) yield* visit(target, rootField + decodeURIComponent((argument as string).slice(1)));
      else
        yield error('InvalidSchema', field, 'leads nowhere; only references within this schema, from #, are followed');
    } else if (['properties', 'allOf', 'anyOf', 'oneOf'].includes(keyword)) {
      for (const [key, inner] of Object.entries(argument as JsonObject))
        yield* visit(inner, `${field}/${escapeSegment(key)}`);
    } else if (isObject(argument)) yield* visit(argument, field);
  }

  const findings = [...visit(root, rootField)];
  yield* findings;
  if (findings.some(({ severity }) => severity === 'error')) return;
  try {
    schemaError(root, null, 'the schema');
  } catch (fault) {
    if (!(fault instanceof ProviderError)) throw fault;
    yield error('InvalidSchema', rootField, fault.message);
  }
}

export function* checkPattern(compile: () => Pattern, field: string): Iterable<Finding> {
  try {
    compile();
  } catch (fault) {
    if (!(fault instanceof SyntaxError)) throw fault;
    yield error('InvalidPattern', field, `not a regular expression: ${fault.message}`);
  }
}

/** The first line of what the schema has against a value. A schema that is broken is reported on its own. */
export function objectionTo(value: Json | undefined, schema: JsonObject | undefined): string | undefined {
  try {
    return schema && value !== undefined ? schemaError(schema, value, '')?.split('\n')[0] : undefined;
  } catch (fault) {
    if (fault instanceof ProviderError) return undefined;
    throw fault;
  }
}
