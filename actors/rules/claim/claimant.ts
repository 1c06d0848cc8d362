// Whether to believe the annotation that says who made a claim (C78). Its author wrote it, so it is worth something
// only if the admission policy that compares it with the author's name was in force at the time.
import type { Names } from '../../../protocols/api/names.js';
import type { Claimant } from '../../../protocols/api/resources.js';
import type { KubernetesObject } from '../../../protocols/kubernetes/object.js';

export interface Policy extends KubernetesObject {
  spec: { failurePolicy?: string };
}

export interface PolicyBinding extends KubernetesObject {
  spec: { policyName?: string; validationActions?: string[]; matchResources?: unknown };
}

/** Of the policy and of its binding. */
export const claimantPolicyName = ({ domain }: Names): string => `claimant.${domain}`;

/** An API server takes up a new policy within about a second, and creation times are cut to whole seconds. */
const TAKES_EFFECT_MS = 3000;

/** @param object a claim or a set that has the annotation */
export function claimantOf(
  names: Names,
  { metadata }: KubernetesObject,
  policy: Policy | undefined,
  binding: PolicyBinding | undefined,
): Claimant {
  const name = claimantPolicyName(names);
  const doubt = (why: string): Claimant => ({
    message: `The annotation ${names.keys.claimant} is not believed: ValidatingAdmissionPolicy ${name} ${why}`,
  });
  if (!policy || !binding) return doubt('or its binding is missing, or the operator may not read them');
  const { policyName, validationActions, matchResources } = binding.spec;
  if (
    policyName !== name ||
    !validationActions?.includes('Deny') ||
    matchResources ||
    policy.spec.failurePolicy === 'Ignore'
  )
    return doubt('has been changed so that it does not always deny');
  const installed = Math.max(...[policy, binding].map((one) => Date.parse(one.metadata.creationTimestamp)));
  if (!(Date.parse(metadata.creationTimestamp) >= installed + TAKES_EFFECT_MS)) return doubt('was not in force yet');
  return { name: metadata.annotations![names.keys.claimant]! };
}
