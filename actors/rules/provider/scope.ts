// The one way into the template engines: picks the style, passes the context on, and names the field that failed.
import type { Handle, Provider } from '../../../protocols/api/resources.js';
import type { Json, JsonObject } from '../../../protocols/json/value.js';
import type { KubernetesObject } from '../../../protocols/kubernetes/object.js';
import { evaluateEtaCondition, renderEta } from '../../../protocols/templates/eta.js';
import { evaluateCondition, render, TemplateError } from '../../../protocols/templates/index.js';
import type { Context, Subjects } from './context.js';
import { fieldOf, ProviderError } from './errors.js';
import { claimView, handleView, providerView } from './views.js';

export type Variables = Record<string, unknown>;

/** Whose template it is, and what it sees. */
export interface Scope {
  readonly context: Context;
  readonly owner: KubernetesObject;
  readonly eta: boolean;
  readonly variables: Variables;
  readonly vars: JsonObject;
}

export function usesEta(provider: Provider): boolean {
  return provider.spec.template?.style === 'eta';
}

export function hasEtaTags(value: unknown): value is string {
  return typeof value === 'string' && value.includes('<%');
}

/** The fixed names that most places have. */
export function fixedNames({ names }: Context, provider: Provider | undefined, subjects: Subjects): Variables {
  return {
    resource_claim: claimView(names, subjects.claim),
    resource_handle: handleView(names, subjects.handle),
    resource_provider: provider ? providerView(provider) : null,
  };
}

/** The scope of a template written on a provider. The handle's vars replace the provider's (T3). */
export function providerScope(context: Context, provider: Provider, variables: Variables, handle?: Handle): Scope {
  const own = provider.spec.vars;
  const vars = own && handle?.spec.vars ? { ...own, ...handle.spec.vars } : (own ?? handle?.spec.vars ?? {});
  return { context, owner: provider, eta: usesEta(provider), variables, vars };
}

/**
 * For a Jinja template that sees an eta provider's vars. Jinja cannot parse those, so each becomes a variable that
 * eta renders on first use.
 */
export function withEtaVars(scope: Scope): Scope {
  const entries = Object.entries(scope.vars);
  const variables = { ...scope.variables };
  for (const [name, source] of entries.filter(([, value]) => hasEtaTags(value))) {
    let value: Json | undefined;
    const get = (): Json => {
      if (value === undefined) value = renderField({ ...scope, eta: true }, `vars.${name}`, source);
      return value;
    };
    Object.defineProperty(variables, name, { get, enumerable: true, configurable: true });
  }
  return { ...scope, variables, vars: Object.fromEntries(entries.filter(([, value]) => !hasEtaTags(value))) };
}

/**
 * Renders a field (T1). Random values follow from the seed and `place`, so a place must differ between two uses
 * of one field and survive unrelated edits to the provider.
 */
export function renderField(scope: Scope, field: string, template: JsonObject, place?: string): JsonObject;
export function renderField(scope: Scope, field: string, template: Json, place?: string): Json;
export function renderField(scope: Scope, field: string, template: Json, place = field): Json {
  return evaluate(scope, field, place, (options) => (scope.eta ? renderEta : render)(template, options));
}

/** Evaluates a condition (T2). */
export function holds(scope: Scope, field: string, expression: string, place = field): boolean {
  return evaluate(scope, field, place, (options) =>
    (scope.eta ? evaluateEtaCondition : evaluateCondition)(expression, options),
  );
}

type Options = NonNullable<Parameters<typeof render>[1]>;

function evaluate<T>(scope: Scope, field: string, place: string, run: (options: Options) => T): T {
  const { context, owner, variables, vars } = scope;
  if (scope.eta && !context.etaEnabled) {
    throw new ProviderError('EtaDisabled', `${fieldOf(owner, field)}: eta templates need ETA_TEMPLATES_ENABLED=true`);
  }
  // JavaScript has a clock of its own.
  if (scope.eta) context.onClock?.();
  try {
    return run({
      variables,
      vars,
      now: new Date(context.now),
      seed: context.seed,
      place: `${owner.kind}/${owner.metadata.name}/${place}`,
      onRandom: context.onRandom?.bind(context),
      onClock: context.onClock?.bind(context),
      onString: context.onString?.bind(context),
    });
  } catch (error) {
    if (!(error instanceof TemplateError)) throw error;
    throw new ProviderError('TemplateError', `${fieldOf(owner, field)}: ${error.message}`, { cause: error });
  }
}

/** Evaluates a validation check, for which a broken template is a verdict and not a failure of the reconcile. */
export function runCheck(scope: Scope, field: string, expression: string): boolean | { exception: string } {
  try {
    return holds(scope, field, expression);
  } catch (error) {
    if (error instanceof ProviderError && error.reason === 'TemplateError') return { exception: error.message };
    throw error;
  }
}
