// A claim's admission, through the stages that its own reconcile runs.
import type { Claim, Handle, Provider } from '../../../protocols/api/resources.js';
import { instantOf } from '../../../protocols/api/time.js';
import { guardsAmong, termsOf } from '../access/terms.js';
import { assignProviders, initialise, runStages, validate, type Outcome } from '../claim/admission.js';
import { approveAdditions } from '../claim/approval.js';
import { requireOffered } from '../claim/offered.js';
import { matchRequestOf } from '../claim/request.js';
import { sizeProblem } from '../claim/size.js';
import type { Labels } from '../label-selector.js';
import type { Context } from '../provider/context.js';

export function admitBound(context: Context, every: () => Provider[], claim: Claim, handle: Handle): Outcome {
  return runStages(
    claim,
    (claim) => ({ claim, hold: sizeProblem(claim) }),
    assignProviders(context, every),
    approveAdditions(context, claim, handle),
    requireOffered(context, handle),
    initialise(context, { handle }),
    validate(context, handle),
  );
}

/** As it will be judged once it has started and is approved. `labels` are those of its namespace. */
export function admitUnbound(live: Context, every: () => Provider[], claim: Claim, labels?: Labels): Outcome {
  const context = { ...live, now: Math.max(live.now, instantOf(claim.spec.lifespan?.start) ?? 0) };
  return runStages(
    claim,
    (claim) => ({ claim, hold: sizeProblem(claim) }),
    assignProviders(context, every),
    requireOffered(context),
    initialise(context),
    validate(context, undefined),
    (claim) => {
      const { guarded = [] } = matchRequestOf(context, claim);
      termsOf(guardsAmong(guarded.map(context.provider)), claim.metadata.namespace!, labels);
      return { claim };
    },
  );
}
