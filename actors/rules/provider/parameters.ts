// Turns what a provider-mode claim asks for into accepted values, or says what is wrong with it (C11 to C15).
import type { Claim, Handle, Parameter, Provider } from '../../../protocols/api/resources.js';
import { equal, own, put, type Json, type JsonObject } from '../../../protocols/json/value.js';
import { shorten } from '../../../protocols/runtime/text.js';
import type { Context } from './context.js';
import { fieldOf } from './errors.js';
import { schemaError } from './schema.js';
import { fixedNames, providerScope, renderField, runCheck, type Scope, type Variables } from './scope.js';
import { staticDefaultOf } from './views.js';

/** A claim may name any number of parameters, and each error takes room in its status. */
const MAX_UNKNOWN_NAMES = 100;

type Declared = Parameter & { name: string; field: string };

export function resolveParameters(
  context: Context,
  provider: Provider,
  subjects: { claim: Claim; handle?: Handle },
): { values: JsonObject } | { errors: string[] } {
  const given = subjects.claim.spec.provider?.parameterValues ?? {};
  const accepted = subjects.claim.status?.provider?.parameterValues;
  const candidates = { ...accepted, ...given };
  const declared = (provider.spec.parameters ?? [])
    .map((parameter, index) => ({ ...parameter, field: `spec.parameters[${index}]` }))
    .filter((parameter): parameter is Declared => parameter.name !== undefined);

  let fixed: Variables | undefined;
  const scopeWith = (more?: Variables): Scope => {
    fixed ??= fixedNames(context, provider, subjects);
    return providerScope(context, provider, { ...candidates, ...fixed, ...more }, subjects.handle);
  };

  const defaulted = new Set<string>();
  for (const parameter of declared) {
    if (Object.hasOwn(candidates, parameter.name)) continue;
    const value = defaultOf(parameter, scopeWith);
    if (value === undefined) continue;
    put(candidates, parameter.name, value);
    defaulted.add(parameter.name);
  }

  const errors = declared.flatMap((parameter) => {
    const { name } = parameter;
    const value = own(candidates, name);
    // A null is dropped on acceptance (C15), so it does not satisfy `required`, and later it equals "absent".
    const isMissing = value === undefined || (value === null && staticDefaultOf(parameter) === undefined);
    if (isMissing && parameter.required) return [`Parameter ${name} is required.`];
    if (value === undefined) return [];
    if (accepted && (equal(value, own(accepted, name) ?? null) || defaulted.has(name))) return [];
    if (accepted && parameter.allowUpdate !== true) return [`Parameter ${name} is immutable.`];
    return errorsOfValue(provider, parameter, value, scopeWith);
  });

  const known = new Set(declared.map(({ name }) => name));
  const unknown = Object.keys(given).filter((name) => !known.has(name) && !equal(given[name], own(accepted, name)));
  for (const name of unknown.sort().slice(0, MAX_UNKNOWN_NAMES))
    errors.push(`No such parameter ${shorten(name, 253)}.`);

  if (errors.length > 0) return { errors };
  return { values: Object.fromEntries(Object.entries(candidates).filter(([, value]) => value !== null)) };
}

function defaultOf(parameter: Declared, scope: () => Scope): Json | undefined {
  const template = parameter.default?.template;
  const field = `${parameter.field}.default.template`;
  const rendered = template === undefined ? null : renderField(scope(), field, template, `default/${parameter.name}`);
  return rendered ?? staticDefaultOf(parameter);
}

function errorsOfValue(
  provider: Provider,
  { name, field, validation }: Declared,
  value: Json,
  scopeWith: (more: Variables) => Scope,
): string[] {
  const schema = validation?.openAPIV3Schema;
  const error = schema && schemaError(schema, value, fieldOf(provider, `${field}.validation.openAPIV3Schema`));
  if (error) return [`Parameter ${name} schema validation failed: ${error}`];
  return (validation?.checks ?? []).flatMap((check, index) => {
    const verdict = runCheck(scopeWith({ value }), `${field}.validation.checks[${index}].check`, check.check);
    if (verdict === true) return [];
    if (verdict === false) return [`Parameter ${name} failed check: ${check.name}`];
    return [`Parameter ${name} exception on check ${check.name}: ${verdict.exception}`];
  });
}
