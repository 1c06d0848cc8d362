// A value stays in force when its parameter leaves a claim's spec, since catalogues and their clients rely on that. The
// claim says so (C51).
import type { Claim, Parameter, Provider } from '../../../protocols/api/resources.js';
import { equal, own, type JsonObject } from '../../../protocols/json/value.js';
import type { Wait } from '../problems.js';
import type { Context } from '../provider/context.js';
import { staticDefaultOf } from '../provider/views.js';

/**
 * For `status.overriddenDefaults`, as `values` are accepted. A default that is a template cannot be worked out again,
 * so only this record tells it from a value that the claim gave.
 */
export function overriddenDefaults(
  provider: Provider,
  { spec, status }: Claim,
  values: JsonObject,
): string[] | undefined {
  if (equal(values, status?.provider?.parameterValues)) return status?.overriddenDefaults;
  const names = (provider.spec.parameters ?? []).flatMap(({ name = '', default: fallback }) => {
    const wasGiven =
      Object.hasOwn(spec.provider?.parameterValues ?? {}, name) || status?.overriddenDefaults?.includes(name);
    return fallback?.template !== undefined && wasGiven && Object.hasOwn(values, name) ? name : [];
  });
  return names.length > 0 ? names : undefined;
}

export function retainedParameters(context: Context, { metadata, spec, status }: Claim): Wait | undefined {
  // A spec that was never edited has lost nothing, even if a default has changed since.
  if (!spec.provider || metadata.generation === 1) return undefined;
  const given = spec.provider.parameterValues ?? {};
  const isRetained = (parameter: Parameter): boolean => {
    const { name = '' } = parameter;
    const value = own(status?.provider?.parameterValues, name);
    if (value === undefined || Object.hasOwn(given, name)) return false;
    if (parameter.default?.template !== undefined) return status?.overriddenDefaults?.includes(name) ?? false;
    return !equal(value, staticDefaultOf(parameter));
  };
  const names = (context.provider(spec.provider.name)?.spec.parameters ?? [])
    .filter(isRetained)
    .map(({ name }) => name);
  if (names.length === 0) return undefined;
  return {
    reason: 'ParameterRetained',
    message:
      `spec.provider.parameterValues does not name ${names.join(', ')}, but the value that was accepted earlier stays ` +
      'in force. Give the value that you want, or null to drop it',
  };
}
