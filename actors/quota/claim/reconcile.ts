// One reconcile of a claim: it settles the assignment, then records what its pool has ruled.
import { conditionOf } from '../../../protocols/kubernetes/conditions.js';
import type { QuotaClaim, QuotaClaimStatus, QuotaPool } from '../../../protocols/quota/resources.js';
import type { Clock } from '../../../protocols/runtime/clock.js';
import type { Result } from '../../kernel/controller-options.js';
import type { ObjectEvent } from '../../kernel/events.js';
import type { Turn } from '../../kernel/turn.js';
import { isEarly, nextStep, type Pools, type Step } from '../../rules/quota/assignment.js';
import { poolsNamedBy } from '../../rules/quota/claim.js';
import { says, unsaid, withVerdicts } from '../../rules/quota/conditions.js';
import { isKept } from '../../rules/quota/rulings.js';
import type { QuotaStores } from '../stores.js';
import type { LivePools } from './live-pools.js';

export interface ClaimContext {
  readonly clock: Clock;
  readonly cachedPools: Pools;
  readonly livePools: LivePools;
  readonly stores: QuotaStores;
}

/** More than any assignment takes. It ends the reconcile on a schema that drops what is written. */
const MAX_STEPS = 12;
/** A pool wakes a claim that waits for its status. This is for when the pool no longer has anything to change. */
const EARLY_RECHECK_MS = 1000;

export async function reconcileClaim(turn: Turn<QuotaClaim>, context: ClaimContext): Promise<Result | void> {
  const { clock, cachedPools, livePools, stores } = context;
  const live = new Map<string, QuotaPool | undefined>();
  const pools: Pools = { ...cachedPools, get: (name) => (live.has(name) ? live : cachedPools).get(name) };
  const next = (): Step | undefined =>
    nextStep(turn.object, pools, clock.now(), stores.claims.entry(turn.key)?.digest.keepsSpec ?? true);

  for (let steps = 0; steps < MAX_STEPS; steps++) {
    // The shard key of a claim follows its pool, so its own write can move it.
    turn.assertOwned();
    const step = next();
    if (!step) break;
    const namespace = stores.namespaces.entry(turn.object.metadata.namespace)?.digest;
    if (isEarly(turn.object, pools, namespace)) return { requeueAfterMs: EARLY_RECHECK_MS };
    const named = [turn.object, ...(step.do === 'write' ? [step.claim] : [])].flatMap(poolsNamedBy);
    const unread = [...new Set(named)].filter((name) => !live.has(name));
    if (unread.length > 0) {
      await Promise.all(unread.map(async (name) => live.set(name, await livePools.read(name))));
      continue;
    }
    await (step.do === 'write' ? turn.write(step.claim) : report(turn, step.status, pools));
    if (step.isFence) live.clear();
  }

  const { metadata, status } = turn.object;
  const ruling = status?.pool && stores.rulings.of(status.pool.name).get(metadata.uid);
  if (ruling?.version !== metadata.resourceVersion) return;
  const conditions = withVerdicts(status?.conditions, ruling.verdicts, clock.now()).filter(isKept);
  await report(turn, { ...status, conditions }, pools);
  // A claim that is no longer in use may now move.
  if (next()) return { requeueAfterMs: 0 };
}

async function report(turn: Turn<QuotaClaim>, status: QuotaClaimStatus, pools: Pools): Promise<void> {
  const before = turn.object.status;
  await turn.writeStatus(status);
  for (const event of eventsFor(before, status, pools.get)) turn.post(event);
}

/** The events that one change of a claim's status calls for (Q41, Q58). */
function eventsFor(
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
