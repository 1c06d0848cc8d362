// A pool that does not exist stops no claim, so it is neither `Ready`'s reason nor `Degraded`. It has a condition of its
// own, which a tenant can read without any right to pools (C26).
import { conditionOf, withConditions } from '../kubernetes/conditions.js';
import type { Condition } from '../kubernetes/object.js';
import type { Reason } from './reasons.js';

const TYPE = 'PoolsFound';

/** What a claim or a set says of the pools that it names and that are not there. */
export function missingPoolsOf({ status }: { status?: { conditions?: Condition<Reason>[] } }): string | undefined {
  return conditionOf(status?.conditions, TYPE)?.message;
}

export function conditionsWithMissingPools(
  conditions: readonly Condition<Reason>[] | undefined,
  message: string | undefined,
  now: number,
): Condition<Reason>[] | undefined {
  if (message === undefined) return conditions?.filter(({ type }) => type !== TYPE);
  return withConditions(conditions, [{ type: TYPE, status: 'False', reason: 'PoolNotFound', message }], now);
}
