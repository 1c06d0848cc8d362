// What a claim goes through before it may have a handle (C1): providers, initialisation and validation.
// Each stage returns the claim as it should be stored, and what holds it back, if anything.
import type { Reason } from '../../../protocols/api/reasons.js';
import type { Claim, ClaimEntryStatus, Handle, Provider } from '../../../protocols/api/resources.js';
import { withMetadata } from '../../../protocols/kubernetes/metadata.js';
import { toTimestamp } from '../../../protocols/kubernetes/object.js';
import { Problem, problemOf, type Wait } from '../problems.js';
import { requireProvider, type Context } from '../provider/context.js';
import { listedEntries } from '../provider/entries.js';
import { defaultedTemplate, validateTemplate } from '../provider/entry-template.js';
import { providersMatching } from '../provider/matching.js';
import { resolveParameters } from '../provider/parameters.js';
import { withStatus } from './conditions.js';
import { keepsDefaultsInStatus, withTemplateDefaults } from './declared.js';
import { overriddenDefaults } from './retained.js';

export interface Outcome {
  readonly claim: Claim;
  readonly hold?: Problem | Wait;
}

export type Stage = (claim: Claim) => Outcome;

export const MAX_ENTRIES = 100;

export function runStages(start: Claim, ...stages: Stage[]): Outcome {
  let claim = start;
  for (const stage of stages) {
    try {
      const outcome = stage(claim);
      if (outcome.hold) return outcome;
      claim = outcome.claim;
    } catch (error) {
      return { claim, hold: problemOf(error) };
    }
  }
  return { claim };
}

/** Records in the status which providers serve the claim. Once recorded, they cannot be changed (C3 to C6). */
export function assignProviders(context: Context, everyProvider: () => Provider[]): Stage {
  return (claim) => {
    const { provider, resources } = claim.spec;
    const subject = `ResourceClaim ${claim.metadata.name} in ${claim.metadata.namespace}`;
    if (provider && resources)
      throw new Problem('InvalidSpec', `${subject} has both spec.provider and spec.resources!`);
    if (provider) return assignNamed(context, claim, provider.name);
    if (!resources) throw new Problem('InvalidSpec', `${subject} has neither spec.provider nor spec.resources!`);
    const assigned = [...(claim.status?.resources ?? [])];
    if (resources.length === 0 && assigned.length === 0)
      throw new Problem('InvalidSpec', `${subject} has no resources`);
    if (resources.length > MAX_ENTRIES)
      throw new Problem('InvalidSpec', `${subject} has over ${MAX_ENTRIES} spec.resources`);

    for (const [index, entry] of resources.entries()) {
      const given = assigned[index]?.provider ?? entry.provider;
      const { name } = (given ? requireProvider(context, given.name) : matching(entry.template, index, everyProvider()))
        .metadata;
      if (assigned[index]?.provider) continue;
      assigned[index] = { name: entry.name, ...assigned[index], provider: context.names.reference('provider', name) };
    }
    return { claim: withStatus(claim, { resources: assigned }) };
  };
}

function assignNamed(context: Context, unassigned: Claim, name: string): Outcome {
  const recorded = unassigned.status?.provider ?? { name };
  if (recorded.name !== name) {
    const message = `spec.provider value (${name}) does not match status.provider value (${recorded.name})! spec.provider is immutable!`;
    throw new Problem('InvalidSpec', message);
  }
  return runStages(withStatus(unassigned, { provider: recorded }), (claim) => {
    const { spec } = requireProvider(context, name);
    return {
      claim: withMetadata(claim, { labels: spec.resourceClaimLabels, annotations: spec.resourceClaimAnnotations }),
    };
  });
}

function matching(template: Handle['spec']['vars'], index: number, providers: Provider[]): Provider {
  const refuse = (reason: Reason, text: string): Problem => new Problem(reason, `spec.resources[${index}]: ${text}`);
  if (!template) {
    throw refuse(
      'InvalidSpec',
      'ResourceClaim spec.resources require either an explicit provider or a resource template to match.',
    );
  }
  const [match, other] = providersMatching(template, providers);
  if (!match) throw refuse('ProviderNotFound', 'Unable to match template to ResourceProvider');
  if (other) throw refuse('AmbiguousProvider', 'Resource template matches multiple ResourceProviders');
  return match;
}

/** Fills in defaults once, and marks the claim so that random ones are not drawn again (C10). */
export function initialise(
  context: Context,
  { isDeclared = false, handle }: { isDeclared?: boolean; handle?: Handle } = {},
): Stage {
  return (claim) => {
    const key = context.names.keys.claimInitTimestamp;
    if (claim.metadata.annotations?.[key] !== undefined)
      return {
        claim: keepsDefaultsInStatus(context.names, claim) ? withTemplateDefaults(context, claim, handle) : claim,
      };
    // An earlier time would mark the claim as restored from a backup.
    const timestamp = toTimestamp(Math.max(context.now, Date.parse(claim.metadata.creationTimestamp)));
    const stamped = withMetadata(claim, { annotations: { [key]: timestamp } });
    if (claim.spec.provider) return { claim: stamped };
    if (isDeclared) {
      const marked = withMetadata(stamped, { annotations: { [context.names.keys.defaultsIn]: 'status' } });
      return { claim: withTemplateDefaults(context, marked, handle) };
    }
    const resources = listedEntries(context.names, claim).map(({ name, provider, template }, index) => {
      const defaulted = defaultedTemplate(context, requireProvider(context, provider.name), claim, index);
      return { name, provider, template: Object.keys(defaulted).length > 0 ? defaulted : template };
    });
    return { claim: { ...stamped, spec: { ...claim.spec, resources } } };
  };
}

/** The write that initialises a claim can fail while the bind beside it succeeds. It is made up for before the commit (O21). */
export function initialiseAsBound(context: Context, handle: Handle, isDeclared?: boolean): Stage {
  const key = context.names.keys.claimInitTimestamp;
  const timestamp = handle.metadata.annotations?.[key];
  return (claim) => {
    if (timestamp === undefined || claim.metadata.annotations?.[key] !== undefined) return { claim };
    const initialised = initialise(context, { isDeclared, handle })(claim).claim;
    return { claim: withMetadata(initialised, { annotations: { [key]: timestamp } }) };
  };
}

/** Checks the parameters, or in list mode the templates, and shows any errors in the status (C11 to C19). */
export function validate(context: Context, handle: Handle | undefined): Stage {
  return (claim) => (claim.spec.provider ? validateValues : validateTemplates)(context, claim, handle);
}

function validateValues(context: Context, claim: Claim, handle: Handle | undefined): Outcome {
  const recorded = claim.status!.provider!;
  const provider = requireProvider(context, recorded.name);
  const result = resolveParameters(context, provider, { claim, handle });
  if ('values' in result)
    return {
      claim: withStatus(claim, {
        provider: { name: recorded.name, parameterValues: result.values },
        overriddenDefaults: overriddenDefaults(provider, claim, result.values),
      }),
    };
  return {
    claim: withStatus(claim, { provider: { ...recorded, validationErrors: result.errors } }),
    hold: new Problem('InvalidParameters', `spec.provider.parameterValues: ${result.errors.map(firstLine).join('; ')}`),
  };
}

function validateTemplates(context: Context, claim: Claim, handle: Handle | undefined): Outcome {
  const errors = listedEntries(context.names, claim).map(({ provider: { name }, template = {} }) => {
    const provider = requireProvider(context, name);
    if (provider.spec.requireParameters || provider.spec.objects)
      return `ResourceProvider ${name} requires parameters: name it in spec.provider`;
    return validateTemplate(context, provider, template, { claim, handle });
  });
  const resources = claim.status?.resources?.map((entry, index): ClaimEntryStatus => ({
    ...entry,
    validationError: errors[index],
  }));
  const texts = errors.flatMap((error, index) =>
    error === undefined ? [] : `spec.resources[${index}].template: ${firstLine(error)}`,
  );
  const hold = texts.length > 0 ? new Problem('InvalidTemplate', texts.join('; ')) : undefined;
  return { claim: withStatus(claim, { resources }), hold };
}

const firstLine = (text: string): string => text.split('\n', 1)[0]!;
