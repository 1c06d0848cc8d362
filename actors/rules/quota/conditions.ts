// Conditions as Capsule keeps them (Q5): unlike the kernel's, every rewrite renews `lastTransitionTime`.
import { conditionOf, type Verdict } from '../../../protocols/kubernetes/conditions.js';
import { toTimestamp, type Condition } from '../../../protocols/kubernetes/object.js';
import { cutMiddle } from '../../../protocols/runtime/text.js';

/** The most that the status schemas take. */
const MAX_MESSAGE_BYTES = 32_768;

export function verdict(type: string, holds: boolean, reason: string, message: string): Verdict {
  return { type, status: holds ? 'True' : 'False', reason, message: cutMiddle(message, MAX_MESSAGE_BYTES) };
}

export function readiness(problem: string | undefined): Verdict {
  return verdict(
    'Ready',
    problem === undefined,
    problem === undefined ? 'Succeeded' : 'Failed',
    problem ?? 'reconciled',
  );
}

export function says(condition: Verdict | undefined, wanted: Verdict): boolean {
  return (['type', 'status', 'reason', 'message', 'observedGeneration'] as const).every(
    (field) => condition?.[field] === wanted[field],
  );
}

/** The verdicts that the conditions do not say yet. */
export function unsaid(conditions: readonly Condition[] | undefined, verdicts: readonly Verdict[]): Verdict[] {
  return verdicts.filter((wanted) => !says(conditionOf(conditions, wanted.type), wanted));
}

export function stamped(wanted: Verdict, now: number): Condition {
  return { ...wanted, lastTransitionTime: toTimestamp(now) };
}

export function withVerdicts(
  conditions: readonly Condition[] | undefined,
  verdicts: readonly Verdict[],
  now: number,
): Condition[] {
  const next = [...(conditions ?? [])];
  for (const wanted of unsaid(conditions, verdicts)) {
    const index = next.findIndex(({ type }) => type === wanted.type);
    next[index < 0 ? next.length : index] = stamped(wanted, now);
  }
  return next;
}
