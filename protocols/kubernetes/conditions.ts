import { cutMiddle } from '../runtime/text.js';
import { toTimestamp, type Condition } from './object.js';

/** A condition that is about to be set. */
export type Verdict<R extends string = string> = Omit<Condition<R>, 'lastTransitionTime'>;

const MAX_MESSAGE_BYTES = 2048;

export function conditionOf<R extends string>(
  conditions: readonly Condition<R>[] | undefined,
  type: string,
): Condition<R> | undefined {
  return conditions?.find((condition) => condition.type === type);
}

/** Sets standard conditions and keeps those of other types. `lastTransitionTime` moves only with `status`. */
export function withConditions<R extends string>(
  conditions: readonly Condition<R>[] | undefined,
  verdicts: readonly Verdict<R>[],
  now: number,
): Condition<R>[] {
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
