// The spec and metadata that a handle should have: when it is made, when it is bound, and as its claim changes.
import type { Names } from '../../../protocols/api/names.js';
import type { Claim, Entry, Handle } from '../../../protocols/api/resources.js';
import { withMetadata } from '../../../protocols/kubernetes/metadata.js';
import type { BindRequest } from '../../../protocols/messages/handle.js';
import type { Random } from '../../../protocols/runtime/random.js';
import type { Context } from '../provider/context.js';
import { listedEntries } from '../provider/entries.js';
import { merge } from '../provider/merge.js';
import { isObjectEntry } from '../provider/objects.js';
import { withUsageStamp } from './price.js';
import { withBackupRecord } from './backup.js';
import { regenerated } from './entries.js';
import { withBindingLifespan } from './own-limits.js';
import { withClaimIdentity } from './pairing.js';

/** As the API server's own names: no vowels and no look-alike digits, so that none spells a word. */
const NAME_ALPHABET = 'bcdfghjklmnpqrstvwxz2456789';

/** The client draws the name, so that a retry after a lost reply cannot make a second handle (O17). */
export function drawHandleName(random: Random): string {
  const draw = (): string => NAME_ALPHABET.charAt(Math.floor(random.fraction() * NAME_ALPHABET.length));
  return `guid-${Array.from({ length: 5 }, draw).join('')}`;
}

/** A handle to be created. Templates see it as a handle, so it is typed as one, though it has no uid yet. */
export function newHandle(names: Names, name: string, spec: Handle['spec']): Handle {
  const metadata = { name, generateName: 'guid-', namespace: names.namespace, finalizers: [names.finalizer] };
  return withMembershipLabels(names, { ...names.kinds.handle, metadata, spec } as Handle);
}

/** It was made for its claim, and did not wait for one. */
export function isBuiltCold({ metadata, spec }: Handle): boolean {
  return !spec.resourcePool && metadata.generateName !== undefined;
}

/** Membership comes from the spec, and the labels follow it (O25). */
export function withMembershipLabels(names: Names, handle: Handle): Handle {
  const { resourceClaim: claim, resourcePool: pool } = handle.spec;
  const { keys } = names;
  return withMetadata(handle, {
    labels: {
      ...(claim && { [keys.claimName]: claim.name, [keys.claimNamespace]: claim.namespace }),
      ...(pool && { [keys.poolName]: pool.name, [keys.poolNamespace]: pool.namespace }),
    },
  });
}

export function withSpec(handle: Handle, changes: Handle['spec']): Handle {
  return { ...handle, spec: { ...handle.spec, ...changes } };
}

export function withEnd(handle: Handle, end: string | undefined): Handle {
  return end === undefined ? handle : withSpec(handle, { lifespan: { ...handle.spec.lifespan, end } });
}

/** Points the handle at the claim, and gives it the claim's mode and accepted values. */
export function withClaim(names: Names, handle: Handle, claim: Claim): Handle {
  const resourceClaim = names.reference('claim', claim.metadata.name, claim.metadata.namespace);
  const bound = withSpec(handle, { resourceClaim, provider: providerChoiceOf(claim) });
  return withClaimIdentity(names, withMembershipLabels(names, bound), claim);
}

/** All that binding changes, in one write (H9, H10). */
export function boundHandle(context: Context, handle: Handle, request: BindRequest): Handle {
  const { claim, entries } = request;
  const resources = entries.map(({ name, provider, template }, index): Entry => {
    const existing = handle.spec.resources?.[index];
    return existing && !isObjectEntry(existing) ? { ...existing, name } : { name, provider, template };
  });
  const named = withSpec(withBackupRecord(context.names, withClaim(context.names, handle, claim)), { resources });
  const bound = claim.spec.provider
    ? regenerated(context, named, claim).handle
    : following(context.names, named, claim);
  return withUsageStamp(context, withBindingLifespan(context, [handle, bound], request), request.at);
}

/** A handle from a backup that is older than its binding, given back to the claim that has it (O34). */
export function rebound(names: Names, handle: Handle, claim: Claim): Handle {
  const { end, maximum, relativeMaximum } = claim.status?.lifespan ?? {};
  const lifespan = {
    ...handle.spec.lifespan,
    end,
    ...(maximum && { maximum }),
    ...(relativeMaximum && { relativeMaximum }),
  };
  return withSpec(withBackupRecord(names, withClaim(names, handle, claim)), { lifespan });
}

/** What a valid claim asks of its handle (C28, C29). Nothing is ever removed from a template. */
export function following(names: Names, handle: Handle, claim: Claim): Handle {
  if (claim.spec.provider) {
    // Once it names the provider, the handle takes the accepted values in its own reconcile, along with their entries.
    const isCurrent = handle.spec.provider?.name === claim.spec.provider.name;
    return isCurrent ? handle : withSpec(handle, { provider: providerChoiceOf(claim) });
  }
  const resources = [...(handle.spec.resources ?? [])];
  for (const [index, wanted] of listedEntries(names, claim).entries()) {
    const existing = resources[index];
    if (!existing) resources[index] = wanted;
    else if (wanted.template && existing.provider.name === wanted.provider.name) {
      resources[index] = { ...existing, template: merge(existing.template ?? {}, wanted.template) };
    }
  }
  return withSpec(handle, { provider: undefined, resources });
}

function providerChoiceOf({ spec, status }: Claim): Handle['spec']['provider'] {
  return spec.provider && { name: spec.provider.name, parameterValues: status?.provider?.parameterValues ?? {} };
}
