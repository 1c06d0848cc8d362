// Checks a value against an OpenAPI 3.0 schema (P14 to P16). Which violation is reported, and in which words, is
// part of the interface, and the work has to stay bounded on a tenant's value; hence a walk of our own.
import { valueAt } from '../../../protocols/json/pointer.js';
import { isObject, nestsDeeperThan, own, type Json, type JsonObject } from '../../../protocols/json/value.js';
import { cached } from './context.js';
import { ProviderError } from './errors.js';
import { Allowance, Pattern, PatternTimeout } from './patterns.js';
import { show } from './python-notation.js';
import { ASSERTIONS, type Complaint } from './schema-keywords.js';

export const MAX_VALUE_DEPTH = 100;
const MAX_SCHEMA_DEPTH = 500;
const MAX_STEPS = 500_000;

type Path = (string | number)[];

interface Violation {
  complaint: Complaint;
  keyword: string;
  schema: JsonObject;
  value: Json;
  schemaPath: Path;
  valuePath: Path;
}

/** Ends a walk that costs too much. It is thrown so that `not` and `anyOf` cannot mistake it for a verdict. */
class TooCostly extends Error {}

/** The first violation, or undefined. `where` names the schema in the ProviderError for a schema that is broken. */
export function schemaError(schema: JsonObject, value: Json, where: string): string | undefined {
  if (nestsDeeperThan(value, MAX_VALUE_DEPTH)) return `The value is nested more than ${MAX_VALUE_DEPTH} levels deep`;
  try {
    const violation = new Walk(schema).check(schema, value);
    return violation && describe(violation);
  } catch (error) {
    if (error instanceof TooCostly) return error.message;
    if (!(error instanceof SyntaxError)) throw error;
    throw new ProviderError('InvalidProvider', `${where}: ${error.message}`, { cause: error });
  }
}

/** What a local `$ref` points to. */
export function resolveReference(root: JsonObject, reference: Json): JsonObject | undefined {
  if (typeof reference !== 'string' || !reference.startsWith('#')) return undefined;
  try {
    const target = valueAt(root, decodeURIComponent(reference.slice(1)));
    return isObject(target) ? target : undefined;
  } catch {
    return undefined; // malformed percent-encoding
  }
}

function describe({ complaint, keyword, schema, value, schemaPath, valuePath }: Violation): string {
  const brackets = (path: Path) => path.map((step) => `[${show(step)}]`).join('');
  return (
    `${complaint()}\n\n` +
    `Failed validating '${keyword}' in schema${brackets(schemaPath)}:\n    ${show(schema)}\n\n` +
    `On instance${brackets(valuePath)}:\n    ${show(value)}`
  );
}

const sortedKeys = cached((map: JsonObject) => Object.keys(map).sort());

const patternOf = cached(({ pattern }: JsonObject) => {
  try {
    return new Pattern(String(pattern));
  } catch (error) {
    throw new SyntaxError(`pattern ${show(pattern!)} is not a regular expression: ${(error as Error).message}`);
  }
});

function firstOf<T, R>(items: Iterable<T>, find: (item: T) => R | undefined): R | undefined {
  for (const item of items) {
    const found = find(item);
    if (found) return found;
  }
  return undefined;
}

class Walk {
  private readonly allowance = new Allowance();
  private steps = 0;
  private depth = 0;

  constructor(private readonly root: JsonObject) {}

  check(schema: Json | undefined, value: Json): Violation | undefined {
    if (!isObject(schema)) return undefined;
    if (++this.steps > MAX_STEPS) throw new TooCostly('The value is too large to check against the schema');
    if (++this.depth > MAX_SCHEMA_DEPTH) throw new SyntaxError('$ref leads round in a circle');
    const violation = firstOf(sortedKeys(schema), (keyword) => {
      const found = this.apply(keyword, schema, value);
      if (typeof found !== 'function') return found;
      return { complaint: found, keyword, schema, value, schemaPath: [], valuePath: [] };
    });
    this.depth--;
    return violation;
  }

  private descend(schema: Json | undefined, value: Json, schemaSteps: Path, ...valueStep: Path): Violation | undefined {
    const violation = this.check(schema, value);
    violation?.schemaPath.unshift(...schemaSteps);
    violation?.valuePath.unshift(...valueStep);
    return violation;
  }

  private apply(keyword: string, schema: JsonObject, value: Json): Violation | Complaint | undefined {
    const argument = schema[keyword]!;
    const branches = Array.isArray(argument) ? argument : [];
    const fitsNone = () => `${show(value)} is not valid under any of the given schemas`;
    switch (keyword) {
      case '$ref': {
        const target = resolveReference(this.root, argument);
        if (!target) throw new SyntaxError(`$ref ${show(argument)} leads nowhere in this schema`);
        return this.check(target, value);
      }
      case 'additionalProperties':
        return isObject(value) ? this.additionalProperties(schema, value) : undefined;
      case 'allOf':
        return firstOf(branches.entries(), ([index, branch]) => this.descend(branch, value, [keyword, index]));
      case 'anyOf':
        return branches.some((branch) => !this.check(branch, value)) ? undefined : fitsNone;
      case 'items':
        if (!Array.isArray(value)) return undefined;
        return firstOf(value.entries(), ([index, item]) => this.descend(argument, item, [keyword], index));
      case 'not':
        if (!isObject(argument) || this.check(argument, value)) return undefined;
        return () => `${show(value)} should not be valid under ${show(argument)}`;
      case 'oneOf': {
        const [first, ...others] = branches.filter((branch) => !this.check(branch, value));
        if (first === undefined) return fitsNone;
        if (others.length === 0) return undefined;
        // Poolboy names the first match last.
        return () => `${show(value)} is valid under each of ${[...others, first].map(show).join(', ')}`;
      }
      case 'pattern':
        if (typeof value !== 'string' || this.matches(schema, value)) return undefined;
        return () => `${show(value)} does not match ${show(argument)}`;
      case 'properties':
        if (!isObject(value) || !isObject(argument)) return undefined;
        return firstOf(sortedKeys(argument), (name) => {
          const item = own(value, name);
          return item === undefined ? undefined : this.descend(argument[name], item, [keyword, name], name);
        });
      default:
        return own(ASSERTIONS, keyword)?.(value, argument, schema);
    }
  }

  private additionalProperties(schema: JsonObject, value: JsonObject): Violation | Complaint | undefined {
    const { additionalProperties: rule, properties } = schema;
    const extras = Object.keys(value)
      .filter((name) => !(isObject(properties) && Object.hasOwn(properties, name)))
      .sort();
    if (rule !== false)
      return firstOf(extras, (name) => this.descend(rule, value[name]!, ['additionalProperties'], name));
    if (extras.length === 0) return undefined;
    const verb = extras.length === 1 ? 'was' : 'were';
    return () => `Additional properties are not allowed (${show(extras).replace(/^\[|\]$/g, '')} ${verb} unexpected)`;
  }

  private matches(schema: JsonObject, text: string): boolean {
    try {
      return patternOf(schema).test(text, this.allowance);
    } catch (error) {
      if (!(error instanceof PatternTimeout)) throw error;
      throw new TooCostly(`${show(text)} takes too long to match against ${show(schema.pattern!)}`);
    }
  }
}
