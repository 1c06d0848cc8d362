// A pool's status (Q39, Q40), in its two parts: the books, stored before any quota grows, and the outcome of the reconcile.
import { amountOf, sumAmounts, writeAmounts, type Amounts } from '../../../protocols/quota/amounts.js';
import { atLeastZero, formatQuantity, subtract, ZERO } from '../../../protocols/quota/quantity.js';
import type { QuotaPool, QuotaPoolStatus } from '../../../protocols/quota/resources.js';
import { readiness, verdict, withVerdicts } from '../conditions.js';
import type { Allocation } from './allocate.js';
import { sumsByNamespace, writeLedger } from './ledger.js';

const EXHAUSTED = verdict('Exhausted', true, 'PoolExhausted', 'Pool has exhaustions');
const NOT_EXHAUSTED = verdict('Exhausted', false, 'NoExhaustions', 'no exhaustions');

export function withBooks(
  pool: QuotaPool,
  hard: Amounts,
  namespaces: ReadonlySet<string>,
  { ledger, exhaustions }: Allocation,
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
  return {
    ...pool.status,
    namespaces: namespaces.size > 0 ? [...namespaces].sort() : undefined,
    namespaceCount: namespaces.size,
    claims: writeLedger(ledger),
    claimCount: ledger.size,
    allocation:
      used.size > 0
        ? { hard: writeAmounts(hard), used: writeAmounts(used), available: writeAmounts(available) }
        : undefined,
    exhaustions: shortfalls.length > 0 ? Object.fromEntries(shortfalls) : undefined,
    conditions: withVerdicts(pool.status?.conditions, [exhausted], now),
  };
}

export function withOutcome(pool: QuotaPool, problem: string | undefined, now: number): QuotaPoolStatus {
  return {
    ...pool.status,
    observedGeneration: pool.metadata.generation,
    conditions: withVerdicts(pool.status?.conditions, [readiness(problem)], now),
  };
}
