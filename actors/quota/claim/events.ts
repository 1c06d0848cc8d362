import type { QuotaClaimStatus, QuotaPool } from '../../../protocols/quota/resources.js';
import { conditionOf } from '../../../protocols/kubernetes/conditions.js';
import type { ObjectEvent } from '../../kernel/events.js';
import { says, unsaid } from '../conditions.js';

/** The events that one change of a claim's status calls for (Q41, Q58). */
export function eventsFor(
  before: QuotaClaimStatus | undefined,
  after: QuotaClaimStatus,
  poolNamed: (name: string) => QuotaPool | undefined,
): ObjectEvent[] {
  const events: ObjectEvent[] = [];
  if (before?.pool && before.pool.uid !== after.pool?.uid) {
    events.push({
      type: 'Normal',
      reason: 'Disassociated',
      action: 'Disassociating',
      message: 'claim is disassociated from the pool',
      related: poolNamed(before.pool.name),
    });
  }

  const related = after.pool && poolNamed(after.pool.name);
  const { condition } = after;
  if (condition?.type === 'Assigned' && condition.status === 'False' && !says(before?.condition, condition)) {
    const { reason, message } = condition;
    const annotations = { Status: 'False', Type: 'Assigned' };
    events.push({ type: 'Warning', reason, action: 'Reconciled', message, related, annotations });
  }

  const wasFailed = conditionOf(before?.conditions, 'Bound')?.reason === 'Failed';
  for (const { type, status, reason, message } of unsaid(before?.conditions, after.conditions ?? [])) {
    if (type !== 'Exhausted' && (type !== 'Bound' || reason !== 'Failed' || wasFailed)) continue;
    events.push({ type: status === 'False' ? 'Warning' : 'Normal', reason, action: 'Reconciled', message, related });
  }
  return events;
}
