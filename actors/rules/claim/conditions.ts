// A claim's conditions say where it stands and why, so that nobody needs the operator's log.
import type { Reason } from '../../../protocols/api/reasons.js';
import type { Claim, ClaimStatus, Handle } from '../../../protocols/api/resources.js';
import { conditionOf, type Verdict } from '../../../protocols/kubernetes/conditions.js';
import { isBehindClaim } from '../handle/arrival.js';
import { leftoversOf, withLeftovers } from '../handle/leftovers.js';
import { isCovered } from '../handle/status.js';
import { conditionsWith, type Wait } from '../problems.js';
import { conditionsWithFailed } from './failed.js';

/** For a claim without a handle, or no longer with one. */
export function withUnboundConditions(claim: Claim, { reason, message }: Wait, now: number): Claim {
  const verdict = { status: 'False', reason, message } as const;
  return withVerdicts(
    claim,
    [
      { type: 'Bound', ...verdict },
      { type: 'Ready', ...verdict },
    ],
    [],
    now,
  );
}

/** `reported` is the handle as last mirrored. Until there is one, readiness and the handle's trouble stay as they are. */
export function withBoundConditions(
  claim: Claim,
  reported: Handle | undefined,
  problems: readonly Wait[],
  now: number,
  { retained, withheld }: { retained?: Wait; withheld?: Wait } = {},
): Claim {
  const message = `Bound to ResourceHandle ${claim.status?.resourceHandle?.name}`;
  const bound: Verdict<Reason> = { type: 'Bound', status: 'True', reason: 'Bound', message };
  const trouble = troubleOf(reported);
  const noted = reported
    ? withStatus(claim, {
        conditions: withLeftovers(claim.status?.conditions, [retained, leftoversOf(reported)], now),
        ...(isBehindClaim(reported, claim) && { ready: false }),
      })
    : claim;
  const ready: Verdict<Reason> = withheld
    ? { type: 'Ready', status: 'False', reason: withheld.reason, message: withheld.message }
    : readinessOf(claim, reported);
  return withVerdicts(noted, [bound, ready], [...problems, ...(trouble ? [trouble] : [])], now);
}

export interface Published {
  readonly claim: Claim;
  /** Why the claim is not ready yet, though its handle is. */
  readonly withheld?: Wait;
}

export function withhold(claim: Claim, withheld: Wait): Published {
  return { claim: withStatus(claim, { ready: claim.status?.ready && false }), withheld };
}

export function troubleOf(handle: Handle | undefined): Wait | undefined {
  return conditionOf(handle?.status?.conditions, 'Degraded');
}

export function readinessOf(claim: Claim, reported: Handle | undefined): Verdict<Reason> {
  const isBehind = reported && isBehindClaim(reported, claim);
  const source = reported
    ? isCovered(reported) && !isBehind && conditionOf(reported.status?.conditions, 'Ready')
    : conditionOf(claim.status?.conditions, 'Bound')?.status === 'True' &&
      conditionOf(claim.status?.conditions, 'Ready');
  if (source) return { type: 'Ready', status: source.status, reason: source.reason, message: source.message };
  if (claim.status?.ready && !isBehind)
    return { type: 'Ready', status: 'True', reason: 'Ready', message: 'Every resource is ready' };
  return { type: 'Ready', status: 'False', reason: 'Provisioning', message: 'The resources are being provisioned' };
}

function withVerdicts(
  claim: Claim,
  verdicts: readonly Verdict<Reason>[],
  problems: readonly Wait[],
  now: number,
): Claim {
  const observed = verdicts.map((verdict) => ({ ...verdict, observedGeneration: claim.metadata.generation }));
  const judged = withStatus(claim, { conditions: conditionsWith(claim.status?.conditions, observed, problems, now) });
  return withStatus(judged, { conditions: conditionsWithFailed(judged, now) });
}

export function withStatus(claim: Claim, changes: ClaimStatus): Claim {
  return { ...claim, status: { ...claim.status, ...changes } };
}
