// Whose share of the slots a reconcile and its requests count against, besides their namespace's or pool's.
import type { Claim, Handle } from '../../protocols/api/resources.js';
import type { Belonging } from '../../protocols/runtime/shares.js';
import { isOutline } from '../rules/claim/size.js';
import type { Context } from '../rules/provider/context.js';

/**
 * Handles with the same providers hang together. One of those providers, or its kind, is only something that they use:
 * a part that every environment links to must not be stopped by the one environment whose other part hangs.
 */
export function belongingOfHandle({ spec }: Handle, provider: Context['provider']): Belonging {
  const names = [...new Set(spec.resources?.map((entry) => entry.provider.name))].sort();
  const kinds = names.flatMap((name) => {
    const { override, template, default: defaults } = provider(name)?.spec ?? {};
    const kind = override?.kind ?? template?.definition?.kind ?? defaults?.kind;
    return typeof kind === 'string' ? `kind ${kind}` : [];
  });
  return { group: `handles of ${names.join()}`, uses: [...names.map((name) => `provider ${name}`), ...kinds] };
}

/** A claim waits for its handle, so it hangs with it. It has a share of its own, so that it can still be deleted. */
export function belongingOfClaim(claim: Claim): Belonging {
  if (isOutline(claim)) return { group: 'oversize claims' };
  const { provider, resources = [] } = claim.status ?? {};
  const names = provider ? [provider.name] : [...new Set(resources.map((entry) => entry.provider?.name))].sort();
  return claim.status?.resourceHandle ? { group: `claims of ${names.join()}` } : {};
}
