import type { Provider } from '../../../protocols/api/resources.js';
import type { JsonObject } from '../../../protocols/json/value.js';
import type { Context, Subjects } from './context.js';
import { fieldOf } from './errors.js';
import { schemaError } from './schema.js';
import { fixedNames, providerScope, runCheck } from './scope.js';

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
