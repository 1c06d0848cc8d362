// `spec.waitTimeout` (C64). It is counted from times that the claim itself holds, so no restart gives it longer.
import type { Claim } from '../../../protocols/api/resources.js';
import { instantOf } from '../../../protocols/api/time.js';
import { conditionOf } from '../../../protocols/kubernetes/conditions.js';
import { shorten } from '../../../protocols/runtime/text.js';
import { Problem, type Wait } from '../problems.js';
import { lifespanMs } from '../provider/lifespan.js';

/** The waits that it ends. A claim that is at fault goes on saying why. */
const WAITS = ['ApprovalPending', 'WaitingForHandle', 'WaitingForPool', 'WaitingForSet', 'LimitReached', 'Paused'];

/** A creation time is rounded down to the second, and a claim must not fail early. */
const ROUNDING_MS = 1000;

export function waitTimeoutProblem({ spec: { waitTimeout } }: Claim): Problem | undefined {
  if (waitTimeout === undefined || lifespanMs(waitTimeout) !== undefined) return undefined;
  return new Problem(
    'InvalidSpec',
    `spec.waitTimeout must be a duration, such as 30m, and is "${shorten(waitTimeout, 40)}"`,
  );
}

/** When the claim's patience ends, if it does. */
export function waitDeadlineOf({ metadata, spec }: Claim): number | undefined {
  const ms = spec.waitTimeout?.trim() ? lifespanMs(spec.waitTimeout) : undefined;
  if (ms === undefined) return undefined;
  const created = Date.parse(metadata.creationTimestamp) + (ms > 0 ? ROUNDING_MS : 0);
  return Math.max(created, instantOf(spec.lifespan?.start) ?? 0) + ms;
}

export interface TimedWait extends Wait {
  /** It is not allowed to try for a handle yet, and no lack of room is the cause. */
  readonly isUntimed?: boolean;
}

/** The failure that takes the place of that wait. So a claim always has one try at a handle. */
export function timedOut(claim: Claim, why: TimedWait, now: number): Problem | undefined {
  if (why.isUntimed || !WAITS.includes(why.reason) || (waitDeadlineOf(claim) ?? Infinity) > now) return undefined;
  const cause = `The claim got no handle within its waitTimeout of ${claim.spec.waitTimeout}`;
  return new Problem('WaitTimedOut', `${cause}. Its last state was ${why.reason}`);
}

/** A claim that has timed out stays so, whatever comes free, unless it is given longer. */
export function earlierTimeout(claim: Claim, now: number): Problem | undefined {
  const bound = conditionOf(claim.status?.conditions, 'Bound');
  const stands = bound?.reason === 'WaitTimedOut' && (waitDeadlineOf(claim) ?? Infinity) <= now;
  return stands ? new Problem('WaitTimedOut', bound.message ?? '') : undefined;
}
