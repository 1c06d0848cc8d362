// The Failed condition tells a script to stop waiting (C75). It is advice: the claim is still served once it is mended.
import type { Reason } from '../../../protocols/api/reasons.js';
import type { Claim } from '../../../protocols/api/resources.js';
import { conditionOf, withConditions } from '../../../protocols/kubernetes/conditions.js';
import type { Condition } from '../../../protocols/kubernetes/object.js';

/** The claim itself is refused, or its provider says that it has failed. */
const AT_ONCE: readonly string[] = [
  'AccessDenied',
  'AmbiguousProvider',
  'ApprovalRejected',
  'HandleMismatch',
  'InvalidParameters',
  'InvalidSpec',
  'InvalidTemplate',
  'ObjectFailed',
  'PoolMismatch',
  'TooLarge',
  'WaitTimedOut',
];

/** Something else is missing or broken, and the same `kubectl apply` or the garbage collector may be about to mend it. */
const AFTER_A_MOMENT: readonly string[] = [
  'EtaDisabled',
  'InvalidAccess',
  'InvalidDuration',
  'InvalidProvider',
  'LinkCycle',
  'NoResources',
  'OutputSecretConflict',
  'ProviderNotFound',
  'RevisionNotFound',
  'TooManyEntries',
  'Unhealthy',
];

/** An object cannot be made. Another controller may yet bring what it lacks: a namespace, a CRD, a grant or a field. */
const AFTER_RETRIES: readonly string[] = [
  'AdoptionRefused',
  'BadRequest',
  'Forbidden',
  'Invalid',
  'InvalidDefinition',
  'KindNotServed',
  'NamespaceNotFound',
  'TemplateError',
];

const MOMENT_MS = 5000;
const RETRIES_MS = 30_000;

/** Why waiting will not make that claim ready, if that is so. */
export function failureOf({ status }: Claim): Condition<Reason> | undefined {
  const failed = conditionOf(status?.conditions, 'Failed');
  return failed?.status === 'True' ? failed : undefined;
}

/** When a claim whose Failed is Unknown will have failed. */
export function failsAt(claim: Claim): number | undefined {
  const failed = conditionOf(claim.status?.conditions, 'Failed');
  if (failed?.status !== 'Unknown') return undefined;
  // The time was cut to whole seconds.
  return Date.parse(failed.lastTransitionTime) + 1000 + (graceOf(claim, failed) ?? 0);
}

/** The claim's conditions, with Failed as its Ready calls for. While a cause may still pass, Failed is Unknown. */
export function conditionsWithFailed(claim: Claim, now: number): Condition<Reason>[] {
  const { conditions = [] } = claim.status ?? {};
  const others = conditions.filter(({ type }) => type !== 'Failed');
  const ready = conditionOf(conditions, 'Ready');
  const grace = ready?.status === 'False' ? graceOf(claim, ready) : undefined;
  if (!ready || grace === undefined) return others;
  const { reason, message, observedGeneration } = ready;
  const isSameCause = conditionOf(conditions, 'Failed')?.reason === reason;
  const isDue = grace === 0 || (isSameCause && (failsAt(claim) ?? now) <= now);
  const verdict = { type: 'Failed', status: isDue ? 'True' : 'Unknown', reason, message, observedGeneration } as const;
  return withConditions(isSameCause ? conditions : others, [verdict], now);
}

/** Undefined if waiting may help, however long it has been. */
function graceOf({ status }: Claim, { reason, message }: Condition): number | undefined {
  if (AT_ONCE.includes(reason)) return 0;
  if (AFTER_A_MOMENT.includes(reason)) return MOMENT_MS;
  if (!AFTER_RETRIES.includes(reason)) return undefined;
  if (!status?.resourceHandle) return MOMENT_MS;
  // A check that reads a field which its object does not have yet says no more than that it is not ready.
  // The handle's actor ran that check, and its stored message is all that reaches the claim.
  if (/, spec\.(readiness|health)Check: .* is undefined/.test(message)) return undefined;
  const isAnotherOnItsWay = status.resources?.some(
    ({ state, ready, healthy }) => state && ready === false && healthy !== false,
  );
  return isAnotherOnItsWay ? undefined : RETRIES_MS;
}
