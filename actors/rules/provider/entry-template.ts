import type { Claim, Provider } from '../../../protocols/api/resources.js';
import { isObject, put, type JsonObject } from '../../../protocols/json/value.js';
import { cached, type Context, type Subjects } from './context.js';
import { fieldOf } from './errors.js';
import { fill } from './merge.js';
import { schemaError } from './schema.js';
import { fixedNames, providerScope, renderField, runCheck } from './scope.js';
import { claimView, providerView } from './views.js';

/** What fills the gaps in the template of a claim's entry: the provider's `default`, and then its schema's (P11, T7). */
export function templateDefaults(context: Context, provider: Provider, claim: Claim, index: number): JsonObject {
  const { spec } = provider;
  const entry = claim.spec.resources?.[index];
  let defaults = spec.default ?? {};
  if (spec.default && spec.template?.enable) {
    const scope = providerScope(context, provider, {
      resource_claim: claimView(context.names, claim),
      resource_provider: providerView(provider),
      resource_index: index,
      resource_name: entry?.name ?? null,
    });
    defaults = renderField(scope, 'spec.default', spec.default, `default/${index}`);
  }
  const schema = spec.validation?.openAPIV3Schema;
  return schema ? fill(defaults, schemaDefaults(schema)) : defaults;
}

export function defaultedTemplate(context: Context, provider: Provider, claim: Claim, index: number): JsonObject {
  return fill(claim.spec.resources?.[index]?.template ?? {}, templateDefaults(context, provider, claim, index));
}

/** The `default` of each property. Defaults found inside an object beat its own, and create missing parents (P12). */
const schemaDefaults: (schema: JsonObject) => JsonObject = cached(({ properties }: JsonObject) => {
  const defaults: JsonObject = {};
  for (const [name, property] of Object.entries(isObject(properties) ? properties : {})) {
    if (!isObject(property)) continue;
    const inner = property.type === 'object' ? schemaDefaults(property) : {};
    if (Object.keys(inner).length > 0) put(defaults, name, inner);
    else if (property.default !== undefined) put(defaults, name, property.default);
  }
  return defaults;
});

/** The `validationError` of a list-mode entry, or undefined if its template is valid (C17, P13, T8). */
export function validateTemplate(
  context: Context,
  provider: Provider,
  template: JsonObject = {},
  subjects: Subjects = {},
): string | undefined {
  const { openAPIV3Schema: schema, checks } = provider.spec.validation ?? {};
  const error = schema && schemaError(schema, template, fieldOf(provider, 'spec.validation.openAPIV3Schema'));
  if (error || !checks?.length) return error;

  const variables = { ...template, ...fixedNames(context, provider, subjects) };
  const scope = providerScope(context, provider, variables, subjects.handle);
  for (const [index, { name, check }] of checks.entries()) {
    const verdict = runCheck(scope, `spec.validation.checks[${index}].check`, check);
    if (verdict === false) return `Validation check failed: ${name}`;
    if (verdict !== true) return `Validation check "${name}" failed with exception: ${verdict.exception}`;
  }
  return undefined;
}
