// Where a claim stands, going by the claim alone. Poolboy's CRDs keep no conditions, so the older fields count too.
import type { Names } from '../../../protocols/api/names.js';
import type { Claim } from '../../../protocols/api/resources.js';
import { instantOf } from '../../../protocols/api/time.js';
import { conditionOf } from '../../../protocols/kubernetes/conditions.js';
import { isTerminating } from '../../../protocols/kubernetes/object.js';
import { brakeMarkOf, heldBecause } from '../brake.js';
import { periodProblem } from './period.js';

export type ClaimState =
  | 'ready'
  /** It has a handle, whose objects are on their way. */
  | 'provisioning'
  /** It has no handle, and nothing is wrong with it. */
  | 'waiting'
  /** Someone has to mend something. */
  | 'failing'
  | 'detached'
  | 'deleting'
  | 'ignored';

export interface ClaimVerdict {
  readonly state: ClaimState;
  readonly reason: string;
  readonly message: string;
  readonly since: string;
}

/** A running operator takes a claim up in well under a second. The rest is for a clock that is off. */
const PATIENCE_MS = 30_000;
const WAITS = [
  'NotStarted',
  'ApprovalPending',
  'WaitingForHandle',
  'WaitingForPool',
  'WaitingForSet',
  'HandleIgnored',
  'LimitReached',
  'WaitingForRestore',
  'Paused',
];
const STEPS = [
  'Provisioning',
  'WaitingForSet',
  'WaitingForLinkedResource',
  'WaitingForClaim',
  'WaitingForOutputs',
  'WaitingForRestore',
  'Paused',
];

export function stateOfClaim(names: Names, claim: Claim): ClaimVerdict {
  const { metadata, status = {} } = claim;
  const [ready, degraded] = ['Ready', 'Degraded'].map((type) => conditionOf(status.conditions, type));
  const began = ready?.lastTransitionTime ?? metadata.creationTimestamp;
  const is = (state: ClaimState, why: { reason: string; message: string }, since = began): ClaimVerdict => ({
    state,
    reason: why.reason,
    message: why.message,
    since,
  });

  if (names.isIgnored(claim))
    return is('ignored', { reason: 'Ignored', message: `It has the label ${names.keys.ignore}, so it is left alone` });
  if (isTerminating(claim)) {
    const message = `It is being deleted, and is held by ${metadata.finalizers?.join(', ') || 'no finalizer'}`;
    return is('deleting', { reason: 'Deleting', message }, metadata.deletionTimestamp);
  }
  if (status.resourceHandle?.detached)
    return is('detached', { reason: 'Detached', message: 'It has let go of its handle, and is kept as a record' });
  if (!ready && brakeMarkOf(names, claim) === 'held') return is('failing', heldBecause('Its handle is missing'));
  if (degraded?.status === 'True') return is('failing', degraded, degraded.lastTransitionTime);
  if (!ready) return is(...withoutConditions(names, claim));
  if (ready.status === 'True') return is('ready', ready);
  if (status.resourceHandle) return is(STEPS.includes(ready.reason) ? 'provisioning' : 'failing', ready);
  return is(WAITS.includes(ready.reason) ? 'waiting' : 'failing', ready);
}

/** A claim that no operator has seen is in order only for a moment. */
export function asOf<T extends ClaimVerdict>(verdict: T, now: number): T {
  if (verdict.reason !== 'NotSeen' || now - Date.parse(verdict.since) < PATIENCE_MS) return verdict;
  return { ...verdict, state: 'failing', message: `${verdict.message}. Is one running?` };
}

function withoutConditions(names: Names, claim: Claim): [ClaimState, { reason: string; message: string }] {
  const { metadata, spec, status = {} } = claim;
  const { approval, resourceHandle, resources = [] } = status;
  const invalidValues = status.provider?.validationErrors?.join(' ');
  const invalidTemplate = resources.find(({ validationError }) => validationError)?.validationError;
  if (invalidValues) return ['failing', { reason: 'InvalidParameters', message: invalidValues }];
  if (invalidTemplate) return ['failing', { reason: 'InvalidTemplate', message: invalidTemplate }];

  if (resourceHandle) {
    if (status.ready) return ['ready', { reason: 'Ready', message: 'Every resource is ready' }];
    if (status.healthy === false) return ['failing', { reason: 'Unhealthy', message: 'A healthCheck fails' }];
    if (resources.length > 0 && resources.every(({ state, ready }) => state && ready !== false))
      return ['ready', { reason: 'Provisioned', message: 'Every resource exists' }];
    return ['provisioning', { reason: 'Provisioning', message: 'The resources are being provisioned' }];
  }
  const endsFirst = periodProblem(claim);
  if (endsFirst) return ['failing', endsFirst];
  if (approval?.state === 'rejected')
    return ['failing', { reason: 'ApprovalRejected', message: approval.message ?? 'The claim was rejected.' }];
  if (approval?.state === 'pending')
    return ['waiting', { reason: 'ApprovalPending', message: approval.message ?? 'Approval pending.' }];
  if ((instantOf(spec.lifespan?.start) ?? 0) > Date.parse(metadata.creationTimestamp) && !status.resources)
    return ['waiting', { reason: 'NotStarted', message: `The lifespan starts at ${spec.lifespan?.start}` }];
  // A manifest may bring the finalizer itself, so that alone is no sign of an operator.
  if (claim.status && metadata.finalizers?.some((name) => name === names.finalizer || names.isFormerFinalizer(name)))
    return ['waiting', { reason: 'Unbound', message: 'It has no handle, and no condition that says why' }];
  return ['waiting', { reason: 'NotSeen', message: 'No operator has taken it up yet' }];
}
