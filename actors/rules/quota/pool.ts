// What a pool's spec asks for, and its status in two parts: the ledger and totals, stored before any quota grows,
// and the outcome of the reconcile (Q39, Q40).
import type { Verdict } from '../../../protocols/kubernetes/conditions.js';
import { amountOf, amountsProblem, sumAmounts, writeAmounts, type Amounts } from '../../../protocols/quota/amounts.js';
import { nameProblem } from '../../../protocols/quota/names.js';
import { atLeastZero, formatQuantity, subtract, ZERO } from '../../../protocols/quota/quantity.js';
import type { QuotaPool, QuotaPoolStatus } from '../../../protocols/quota/resources.js';
import type { Allocation } from './allocate.js';
import { readiness, verdict, withVerdicts } from './conditions.js';
import { sumsByNamespace, writeLedger } from './ledger.js';

const MAX_OVERUSERS = 5;
const EXHAUSTED = verdict('Exhausted', true, 'PoolExhausted', 'Pool has exhaustions');
const NOT_EXHAUSTED = verdict('Exhausted', false, 'NoExhaustions', 'no exhaustions');

export function withAllocation(
  pool: QuotaPool,
  hard: Amounts,
  namespaces: ReadonlySet<string>,
  { ledger, exhaustions }: Allocation,
  overuse: ReadonlyMap<string, Amounts>,
  now: number,
): QuotaPoolStatus {
  const zeros = new Map([...hard.keys()].map((resource) => [resource, ZERO]));
  const claimed = sumAmounts([zeros, ...sumsByNamespace(ledger).values()]);
  const used = new Map([...claimed].filter(([resource, { nanos }]) => hard.has(resource) || nanos > 0n));
  const available = new Map([...hard].map(([key, limit]) => [key, atLeastZero(subtract(limit, amountOf(used, key)))]));
  const shortfalls = [...exhaustions].map(([resource, { available, requesting }]) => [
    resource,
    { available: formatQuantity(available), requesting: formatQuantity(requesting) },
  ]);
  const exhausted = {
    ...(exhaustions.size > 0 ? EXHAUSTED : NOT_EXHAUSTED),
    observedGeneration: pool.metadata.generation,
  };
  const overused = writeAmounts(sumAmounts(overuse.values()));
  const conditions = pool.status?.conditions?.filter(({ type }) => overused || type !== 'Overused');
  return {
    ...pool.status,
    namespaces: namespaces.size > 0 ? [...namespaces].sort() : undefined,
    namespaceCount: namespaces.size,
    claims: writeLedger(ledger),
    claimCount: ledger.size,
    allocation:
      used.size > 0
        ? { hard: writeAmounts(hard), used: writeAmounts(used), available: writeAmounts(available), overused }
        : undefined,
    exhaustions: shortfalls.length > 0 ? Object.fromEntries(shortfalls) : undefined,
    conditions: withVerdicts(conditions, overused ? [exhausted, overuseVerdict(overuse)] : [exhausted], now),
  };
}

/** It has the amounts too, since Capsule's CRD drops `allocation.overused`. */
function overuseVerdict(overuse: ReadonlyMap<string, Amounts>): Verdict {
  const parts = [...overuse].slice(0, MAX_OVERUSERS).map(([namespace, amounts]) => {
    const excess = [...amounts].map(([resource, quantity]) => `${resource}=${formatQuantity(quantity)}`);
    return `${excess.join(', ')} in ${namespace}`;
  });
  if (overuse.size > parts.length) parts.push(`and in ${overuse.size - parts.length} more namespaces`);
  return verdict('Overused', true, 'UsageAboveQuota', `workloads exceed their quota by ${parts.join('; ')}`);
}

export function withOutcome(pool: QuotaPool, problem: string | undefined, now: number): QuotaPoolStatus {
  return {
    ...pool.status,
    observedGeneration: pool.metadata.generation,
    conditions: withVerdicts(pool.status?.conditions, [readiness(problem)], now),
  };
}

/** Why the pool cannot be evaluated (Q55). */
export function poolProblem({ metadata, spec }: QuotaPool): string | undefined {
  return (
    nameProblem(metadata.name) ??
    amountsProblem('spec.quota.hard', spec.quota.hard) ??
    amountsProblem('spec.defaults', spec.defaults)
  );
}

/** Under `defaultsZero`, a default of zero for each resource of the budget that has none (Q44). */
export function withZeroDefaults(pool: QuotaPool): QuotaPool {
  const { spec } = pool;
  const zeros = Object.keys(spec.quota.hard ?? {}).map((resource) => [resource, '0']);
  if (!spec.config?.defaultsZero || zeros.length === 0) return pool;
  return { ...pool, spec: { ...spec, defaults: { ...Object.fromEntries(zeros), ...spec.defaults } } };
}
