// An approval covers what the approver saw (C7 to C9). While a claim waits, its status records a digest of what it
// asks for, which a tenant cannot write. An approval that does not fit the record is asked for again.
import { createHash } from 'node:crypto';
import type { Claim, Handle, Provider } from '../../../protocols/api/resources.js';
import { canonical } from '../../../protocols/json/value.js';
import { Problem, type Wait } from '../problems.js';
import type { Context } from '../provider/context.js';
import { governingProviders } from '../provider/entries.js';
import { requiresApproval } from '../provider/guards.js';
import { initialise, runStages, type Outcome, type Stage } from './admission.js';
import { withStatus } from './conditions.js';
import { keepsDefaultsInStatus } from './declared.js';

const CHANGED = 'The claim has changed since it was approved.';

/** For an unbound claim. `stored` is the claim as this reconcile found it. */
export function approve(context: Context, stored: Claim, isDeclared = false): Stage {
  return (claim) => {
    const asking = governingProviders(context, claim).find(requiresApproval);
    return decide(asking ? recorded(context, claim, stored, asking, isDeclared) : claim, asking);
  };
}

/** For a claim whose start is still to come. It is not pending yet, but can be approved ahead of time. */
export function recordAhead(context: Context, stored: Claim, assign: Stage, isDeclared = false): Stage {
  return (claim) => {
    const assigned = runStages(claim, assign);
    const asking = !assigned.hold && governingProviders(context, assigned.claim).find(requiresApproval);
    return {
      claim: asking
        ? recorded(context, claim.spec.provider ? claim : assigned.claim, stored, asking, isDeclared)
        : claim,
    };
  };
}

/** A bound claim counts as approved for what its handle has, but not for entries that it has listed since. */
export function approveAdditions(context: Context, stored: Claim, handle: Handle): Stage {
  return (claim) => {
    const added = claim.spec.provider ? [] : governingProviders(context, claim).slice(handle.spec.resources?.length);
    const asking = added.find(requiresApproval);
    if (!asking) return { claim };
    const wasSeen = (stored.status?.resources?.length ?? 0) >= claim.spec.resources!.length;
    const { claim: marked, hold } = decide(withRecord(claim, asking, wasSeen), asking);
    return { claim: marked, hold: hold && new Problem(hold.reason, hold.message) };
  };
}

/** Defaults go into a list-mode spec first, or writing them would count as a change. */
function recorded(context: Context, claim: Claim, stored: Claim, asking: Provider, isDeclared: boolean): Claim {
  const { metadata, spec, status = {} } = stored;
  const isWritten = spec.resources && !keepsDefaultsInStatus(context.names, stored);
  const ownEdits = isWritten && metadata.annotations?.[context.names.keys.claimInitTimestamp] ? 1 : 0;
  const isUnedited = (metadata.generation ?? 1) <= 1 + ownEdits;
  const wasSeen = Object.keys(status).some((field) => field !== 'approval');
  return withRecord(
    spec.provider ? claim : initialise(context, { isDeclared })(claim).claim,
    asking,
    isUnedited || wasSeen,
  );
}

/** @param standsUnrecorded whether an approval without a record is valid, as one from before an upgrade is */
function withRecord(claim: Claim, asking: Provider, standsUnrecorded: boolean): Claim {
  const { provider, resources } = claim.spec;
  const { generation = 1 } = claim.metadata;
  const { approval, kopf } = claim.status ?? {};
  const digest = createHash('sha256').update(canonical({ provider, resources })).digest('base64url');
  const record = kopf?.approvalRequest;
  // Two edits that no reconcile saw may have shown the approver something else in between.
  const stands = record
    ? record.digest === digest && (record.approved === true || generation <= record.generation + 1)
    : standsUnrecorded;
  const isApproved = approval?.state === 'approved';
  return withStatus(claim, {
    approval: isApproved && !stands ? { state: 'pending', message: `${CHANGED} ${pendingMessage(asking)}` } : approval,
    kopf: { ...kopf, approvalRequest: { digest, generation, approved: (isApproved && stands) || undefined } },
  });
}

const pendingMessage = (provider?: Provider): string => provider?.spec.approval?.pendingMessage || 'Approval pending.';

function decide(claim: Claim, asking: Provider | undefined): Outcome {
  const approval = claim.status?.approval ?? (asking && { state: 'pending', message: pendingMessage(asking) });
  if (!approval || approval.state === 'approved') return { claim };
  const hold: Wait =
    approval.state === 'rejected'
      ? { reason: 'ApprovalRejected', message: `The claim was rejected. ${approval.message ?? ''}`.trim() }
      : { reason: 'ApprovalPending', message: approval.message ?? pendingMessage() };
  return { claim: withStatus(claim, { approval }), hold };
}
