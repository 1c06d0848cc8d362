// Refuses a claim that asks for what its providers do not offer (P49, P50, C49). What a bound claim has, it keeps.
import type { Claim, Handle, Provider } from '../../../protocols/api/resources.js';
import { shorten } from '../../../protocols/runtime/text.js';
import { Problem } from '../problems.js';
import type { Context } from '../provider/context.js';
import { defaultedTemplate } from '../provider/entry-template.js';
import { governingProviders } from '../provider/entries.js';
import { isGuarded, limitsLifespan } from '../provider/guards.js';
import { isObjectProvider } from '../provider/objects.js';
import { firstUnoffered } from '../provider/unoffered.js';
import type { Outcome, Stage } from './admission.js';
import { withStatus } from './conditions.js';

export function requireOffered(context: Context, handle?: Handle): Stage {
  return (claim) => {
    const providers = governingProviders(context, claim);
    const changesMode = handle !== undefined && isChangingMode(claim, handle);
    const kept = !handle || changesMode ? 0 : claim.spec.provider ? 1 : handle.spec.resources?.length;
    const part = providers.slice(kept).find(({ spec }) => spec.linkOnly);
    if (part) {
      const message = isObjectProvider(part)
        ? `${part.object.name} is only one of the objects of ResourceProvider ${part.owner.metadata.name}: claim that provider`
        : `ResourceProvider ${part.metadata.name} is linkOnly: claim a provider that links to it`;
      throw new Problem('AccessDenied', message);
    }
    if (changesMode) refuseEscape(context, claim, handle, providers);
    return context.strictTenancy && !claim.spec.provider ? refuseFields(context, claim, handle, providers) : { claim };
  };
}

/** Poolboy leaves a warm handle its pool's `spec.provider`, so the handle alone cannot tell. */
function isChangingMode({ spec, status }: Claim, handle: Handle): boolean {
  return spec.provider
    ? handle.spec.provider?.name !== spec.provider.name && status?.provider?.parameterValues === undefined
    : handle.spec.provider !== undefined && status?.provider !== undefined;
}

/** Approval, access and lifespans were settled for the providers that the claim was bound with. */
function refuseEscape(context: Context, claim: Claim, handle: Handle, [wanted]: readonly Provider[]): void {
  const named = claim.spec.provider ? wanted : context.provider(handle.spec.provider!.name);
  if (!named) return;
  const { name } = named.metadata;
  const isNew = claim.spec.provider && !handle.spec.resources?.some(({ provider }) => provider.name === name);
  if (!isGuarded(named) && !(isNew && limitsLifespan(named))) return;
  throw new Problem(
    'InvalidSpec',
    `A bound claim cannot change between spec.resources and spec.provider, since ResourceProvider ${name} has approval, access or lifespan limits. Make a new claim.`,
  );
}

function refuseFields(
  context: Context,
  claim: Claim,
  handle: Handle | undefined,
  providers: readonly Provider[],
): Outcome {
  const entries = claim.spec.resources ?? [];
  const blank = { ...claim, spec: { ...claim.spec, resources: entries.map((entry) => ({ ...entry, template: {} })) } };
  const errors = providers.map((provider, index) => {
    const { template = {} } = entries[index]!;
    const { match, override, requireParameters } = provider.spec;
    if (requireParameters || Object.keys(template).length === 0) return undefined;
    const defaults = defaultedTemplate(context, provider, blank, index);
    const field = firstUnoffered(provider, template, [
      match,
      override,
      defaults,
      handle?.spec.resources?.[index]?.template,
    ]);
    return field && `ResourceProvider ${provider.metadata.name} has no validation for ${shorten(field, 200)}`;
  });
  const index = errors.findIndex(Boolean);
  if (index < 0) return { claim };
  const resources = claim.status?.resources?.map((entry, at) => ({ ...entry, validationError: errors[at] }));
  return {
    claim: withStatus(claim, { resources }),
    hold: new Problem('InvalidTemplate', `spec.resources[${index}].template: ${errors[index]}`),
  };
}
