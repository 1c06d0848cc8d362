import { toTimestamp, type Condition } from './object.js';
import { cutMiddle } from '../runtime/text.js';

export type Verdict = Omit<Condition, 'lastTransitionTime'>;

const MAX_MESSAGE_BYTES = 2048;

export function conditionOf(conditions: readonly Condition[] | undefined, type: string): Condition | undefined {
  return conditions?.find((condition) => condition.type === type);
}

/** Sets standard conditions and keeps those of other types. `lastTransitionTime` moves only with `status`. */
export function withConditions(
  conditions: readonly Condition[] | undefined,
  verdicts: readonly Verdict[],
  now: number,
): Condition[] {
  const next = [...(conditions ?? [])];
  for (const verdict of verdicts) {
    const index = next.findIndex(({ type }) => type === verdict.type);
    const old = next[index];
    next[old ? index : next.length] = {
      ...verdict,
      message: cutMiddle(verdict.message, MAX_MESSAGE_BYTES),
      lastTransitionTime: old?.status === verdict.status ? old.lastTransitionTime : toTimestamp(now),
    };
  }
  return next;
}
