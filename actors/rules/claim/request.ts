// What a valid, unbound claim asks for, and the handle that is made for it when no warm one will do (H1 to H5).
import type { Claim, Handle } from '../../../protocols/api/resources.js';
import { keyOf, toTimestamp } from '../../../protocols/kubernetes/object.js';
import type { MatchRequest } from '../../../protocols/messages/supervisor.js';
import { withBackupRecord } from '../handle/backup.js';
import { withDeletions } from '../handle/deletion.js';
import { firstEnd, inheritedLifespan } from '../handle/lifespan.js';
import { newHandle, withClaim } from '../handle/spec.js';
import { Problem } from '../problems.js';
import { requireProvider, type Context } from '../provider/context.js';
import { governingProviders, listedEntries, wantedEntries } from '../provider/entries.js';
import { isGuarded } from '../provider/guards.js';
import { withUsageStamp } from '../handle/price.js';
import { withStatus } from './conditions.js';
import { namingOf, poolsNamedBy } from './pools.js';

export function entriesWantedBy(context: Context, claim: Claim): MatchRequest['entries'] {
  const { provider } = claim.spec;
  if (!provider) return listedEntries(context.names, claim);
  const values = claim.status?.provider?.parameterValues ?? {};
  return wantedEntries(context, requireProvider(context, provider.name), values, claim);
}

export function matchRequestOf(context: Context, claim: Claim): MatchRequest {
  const { metadata, spec } = claim;
  // Expanding the links looks up exactly the providers that the claim reaches.
  const reached = new Set<string>();
  const provider: Context['provider'] = (name) => (reached.add(name), context.provider(name));
  const entries = entriesWantedBy({ ...context, provider }, claim);
  if (entries.length === 0) {
    const cause = spec.provider ? `ResourceProvider ${spec.provider.name} generates none` : 'spec.resources is empty';
    throw new Problem(
      'NoResources',
      `ResourceClaim ${metadata.name} in ${metadata.namespace} has no resources: ${cause}`,
    );
  }
  const providers = [...(spec.provider ? [spec.provider] : []), ...entries.map(({ provider }) => provider)];
  const guarded = [...new Set([...providers.map(({ name }) => name), ...reached])].filter((name) => {
    const found = context.provider(name);
    return found && isGuarded(found);
  });
  return {
    claim: keyOf(metadata),
    uid: metadata.uid,
    createdAt: Date.parse(metadata.creationTimestamp),
    entries,
    ...namingOf(poolsNamedBy(context.names, claim)),
    ...(guarded.length > 0 && { guarded }),
    waits:
      spec.disableCreation === true ||
      providers.some(({ name }) => requireProvider(context, name).spec.disableCreation),
  };
}

/** Shows the wanted entries until the handle's are mirrored (C16). List mode has shown them already. */
export function withWantedEntries(claim: Claim, entries: MatchRequest['entries']): Claim {
  return claim.spec.provider
    ? withStatus(claim, { resources: entries.map(({ name, provider }) => ({ name, provider })) })
    : claim;
}

export function handleFor(
  context: Context,
  claim: Claim,
  entries: MatchRequest['entries'],
  name: string,
  at: number,
): Handle {
  const { stored, durations } = inheritedLifespan(context, governingProviders(context, claim), claim);
  const end = firstEnd(claim, durations, at, ['default', 'relativeMaximum', 'maximum']);
  const handle = newHandle(context.names, name, {
    resources: entries.map(({ name, provider, template }) => ({ name, provider, template })),
    lifespan: end === undefined ? undefined : { ...stored, end: toTimestamp(end) },
  });
  const bound = withUsageStamp(context, withClaim(context.names, handle, claim), at);
  return withDeletions(context, withBackupRecord(context.names, bound));
}
