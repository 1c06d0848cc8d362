import type { Claim, Handle } from '../../../protocols/api/resources.js';
import { conceal } from './conceal.js';
import { requireProvider, type Context } from './context.js';
import { fixedNames, holds, usesEta, withEtaVars, type Scope } from './scope.js';
import { defaultedSpec } from './views.js';

/**
 * Whether a claim's own condition holds; false if it has none (T20). A tenant wrote it, so it is Jinja whatever the
 * provider's style, and it never draws from the handle's seed.
 */
export function claimCondition(
  context: Context,
  claim: Claim,
  handle: Handle,
  field: 'autoDelete' | 'autoDetach',
): boolean {
  const expression = claim.spec[field]?.when;
  if (!expression) return false;
  const named = claim.spec.provider && requireProvider(context, claim.spec.provider.name);
  const seen = conceal(context, handle, named);
  const scope: Scope = {
    context: { ...context, seed: undefined, onRandom: undefined },
    owner: claim,
    eta: false,
    variables: {
      ...fixedNames(context, seen.provider, { claim, handle: seen.handle }),
      metadata: claim.metadata,
      spec: defaultedSpec(claim),
      status: claim.status ?? {},
    },
    vars: { ...seen.provider?.spec.vars, ...seen.handle.spec.vars },
  };
  return holds(named && usesEta(named) ? withEtaVars(scope) : scope, `spec.${field}.when`, expression);
}
