// A claim whose start lies in the future is checked at once, while there is time to mend it (C2).
import type { Claim } from '../../../protocols/api/resources.js';
import { toTimestamp } from '../../../protocols/kubernetes/object.js';
import type { Wait } from '../problems.js';
import type { Context } from '../provider/context.js';
import { initialise, runStages, validate, type Outcome } from './admission.js';
import { withStatus } from './conditions.js';
import { requireOffered } from './offered.js';
import { periodProblem } from './period.js';

const isAccepted = ({ status }: Claim): boolean => status?.provider?.parameterValues !== undefined;

/** Without the provider that was recorded along with earlier errors, which could otherwise not be changed. */
export function withoutChoice(claim: Claim): Claim {
  return isAccepted(claim) ? claim : withStatus(claim, { provider: undefined });
}

/**
 * Judges the claim as it would be judged at its start, and keeps only the errors: accepted values could not be changed,
 * and defaults are drawn when it starts. `assigned` is the claim with its providers.
 */
export function checkBooking(context: Context, claim: Claim, assigned: Claim, start: number): Required<Outcome> {
  const atStart = { ...context, now: start };
  const trial = runStages(assigned, requireOffered(atStart), initialise(atStart), validate(atStart, undefined));
  const { provider } = trial.claim.status ?? {};
  const notStarted: Wait = { reason: 'NotStarted', message: `The lifespan starts at ${toTimestamp(start)}` };
  return {
    claim: provider?.validationErrors || isAccepted(claim) ? withStatus(claim, { provider }) : claim,
    hold: periodProblem(claim) ?? trial.hold ?? notStarted,
  };
}
