// The entries that a claim wants, and the providers behind them.
import type { Names } from '../../protocols/api/names.js';
import type { Claim, ClaimStatus, Entry, Provider } from '../../protocols/api/resources.js';
import { requireProvider, type Context } from '../provider/context.js';

export function withStatus(claim: Claim, changes: ClaimStatus): Claim {
  return { ...claim, status: { ...claim.status, ...changes } };
}

/** In list mode: the spec's entries with the providers assigned in status, whatever the spec now says (C6). */
export function listedEntries(names: Names, { spec, status }: Claim): Entry[] {
  return (spec.resources ?? []).flatMap(({ name, template }, index) => {
    const assigned = status?.resources?.[index]?.provider;
    return assigned ? { name, provider: names.reference('provider', assigned.name), template } : [];
  });
}

/** The providers whose approval and lifespan settings count: the named one, or in list mode every entry's (P45). */
export function governingProviders(context: Context, claim: Claim): Provider[] {
  const references = claim.spec.provider
    ? [claim.spec.provider]
    : listedEntries(context.names, claim).map(({ provider }) => provider);
  return references.map(({ name }) => requireProvider(context, name));
}
