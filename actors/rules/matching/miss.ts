// Says why no warm handle could serve a claim. It names fields and never their values.
import type { Entry } from '../../../protocols/api/resources.js';
import type { MatchRequest, Miss } from '../../../protocols/messages/supervisor.js';
import { cutMiddle } from '../../../protocols/runtime/text.js';
import { ProviderError } from '../provider/errors.js';
import { misfits } from '../provider/matching.js';
import { isObjectEntry, ownerNameOf } from '../provider/objects.js';
import type { Group } from './handle-index.js';
import type { ProviderLookup } from './ranking.js';

const MAX_GROUPS = 20;
const MAX_PATHS = 5;

export function explainMiss(
  provider: ProviderLookup,
  groups: readonly Group[],
  request: Pick<MatchRequest, 'entries' | 'pool' | 'pools'>,
): Miss {
  const verdicts = groups
    .slice(0, MAX_GROUPS)
    .map((group) => ({ group, why: whyUnfit(provider, group.entries, request.entries) }));
  const fitting = verdicts.find(({ why }) => !why)?.group;
  if (fitting) {
    const where = describe(fitting);
    const { held, unhealthy } = fitting.aside;
    if (held > 0)
      return { reason: 'AllReserved', message: `the suitable handles ${where} are reserved for other claims` };
    if (fitting.ranked.length > 0)
      return { reason: 'Unbindable', message: `the suitable handles ${where} failed to bind` };
    if (unhealthy > 0) return { reason: 'Unhealthy', message: `the suitable handles ${where} are unhealthy` };
    return { reason: 'Expiring', message: `the suitable handles ${where} end within two minutes` };
  }
  if (verdicts.length > 0) {
    const reasons = new Set(verdicts.map(({ group, why }) => `the handles ${describe(group)} do not fit: ${why}`));
    return { reason: 'TemplateMismatch', message: cutMiddle([...reasons].join('; '), 800) };
  }
  const named = request.pools ? `the ResourcePools ${cutMiddle(request.pools.join(', '), 200)} have` : undefined;
  const owner = named ?? (request.pool ? `ResourcePool ${cutMiddle(request.pool, 80)} has` : 'there is');
  return {
    reason: 'NoUnboundHandles',
    message: `${owner} no unbound handle for ResourceProvider ${ownerNameOf(request.entries[0]?.provider.name ?? '')}`,
  };
}

/** The first reason why a handle's entries do not fit the wanted ones (H6 e, f), or undefined if they do. */
export function whyUnfit(
  lookUp: ProviderLookup,
  entries: readonly Entry[],
  wanted: MatchRequest['entries'],
): string | undefined {
  if (entries.length > wanted.length)
    return `they have ${entries.length} entries, and the claim wants ${wanted.length}`;
  for (const [index, entry] of entries.entries()) {
    const want = wanted[index]!;
    const [has, wants] = [entry.provider.name, want.provider.name];
    if (has !== wants) return `entry ${index} has ResourceProvider ${has}, and the claim wants ${wants}`;
    const provider = lookUp(has);
    if (!provider) return `ResourceProvider (${has}) not found`;
    try {
      const paths = misfits(provider, entry.template, want.template, want.generated).map(({ path }) => path);
      if (paths.length > 0 && isObjectEntry(entry))
        return `${entry.name} was built with other values, at ${paths.slice(0, MAX_PATHS).join(', ')}`;
      if (paths.length > 0)
        return `entry ${index} differs at ${paths.slice(0, MAX_PATHS).join(', ')}, outside matchIgnore`;
    } catch (error) {
      if (!(error instanceof ProviderError)) throw error;
      return error.message;
    }
  }
  return undefined;
}

const describe = ({ pool }: Group): string => (pool ? `of ResourcePool ${pool}` : 'outside any pool');
