import type { ClaimSet } from '../../../protocols/api/claim-set.js';
import { Names } from '../../../protocols/api/names.js';
import type { Pool } from '../../../protocols/api/resources.js';
import { apiGroupOf } from '../../../protocols/kubernetes/object.js';
import { canonicalDuration } from '../../../protocols/templates/durations.js';
import { poolCapOf, poolsServing, whyNeverFits } from '../set/caps.js';
import { maxLeadMs, wantedLeadMs } from '../set/lead-time.js';
import { faultsOfSet, seatDraft } from '../set/template.js';
import { lintClaim } from './claim.js';
import { error, warning, type Environment, type Finding } from './finding.js';

/** The set's own fields, its template as a claim, and whether it can fit. */
export function* lintClaimSet(set: ClaimSet, pools: readonly Pool[], environment: Environment): Iterable<Finding> {
  const names = new Names('', apiGroupOf(set.apiVersion));
  const faults = faultsOfSet(names, set);
  for (const { field, message } of faults) yield error('InvalidSpec', field, message.replace(/^\S+ /, ''));
  if (faults.length > 0) return;

  const seat = seatDraft(names, set, 0);
  for (const finding of lintClaim(seat, environment)) yield { ...finding, field: `/spec/template${finding.field}` };
  const { provider, resources = [] } = seat.spec;
  const named = provider ? [provider] : resources.map((entry) => entry.provider);
  const providers = named.flatMap((one) => (one && environment.provider(one.name)) ?? []);
  const caps = poolCapOf(names, seat, providers, poolsServing(names, seat, providers, pools));
  const tooLarge = whyNeverFits(set.spec.count, caps);
  if (tooLarge) yield error('NeverFits', '/spec/count', tooLarge.message);

  if (!set.spec.leadTime) return;
  if (!set.spec.start) yield warning('Unused', '/spec/leadTime', 'has no effect without start');
  else if (providers.length > 0 && wantedLeadMs(set, []) > maxLeadMs(providers)) {
    const allowed = canonicalDuration(maxLeadMs(providers));
    yield warning('LeadTimeLimited', '/spec/leadTime', `is cut back to the provider's maxLeadTime of ${allowed}`);
  }
}
