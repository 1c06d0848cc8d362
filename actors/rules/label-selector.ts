// Kubernetes' label selectors, as quota pools and access rules apply them to namespaces.
import { own } from '../../protocols/json/value.js';
import type { LabelRequirement, LabelSelector } from '../../protocols/kubernetes/object.js';
import { isObjectName } from '../../protocols/quota/names.js';

export type Labels = Readonly<Record<string, string>>;

const LABEL_TEXT = /^[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$/;

export function requirementsOf({ matchLabels = {}, matchExpressions = [] }: LabelSelector): LabelRequirement[] {
  const labels = Object.entries(matchLabels).map(([key, value]) => ({ key, operator: 'In', values: [value] }));
  return [...labels, ...matchExpressions];
}

/** What is malformed in the requirements, if anything. */
export function faultOf(requirements: readonly LabelRequirement[]): string | undefined {
  return requirements.map(faultOfOne).find(Boolean);
}

export function areMet(requirements: readonly LabelRequirement[], labels: Labels | undefined): boolean {
  return requirements.every(({ key, operator, values }) => {
    const value = own(labels, key);
    const isMatch = value !== undefined && (!values?.length || values.includes(value));
    return isMatch === (operator === 'In' || operator === 'Exists');
  });
}

function faultOfOne({ key, operator, values = [] }: LabelRequirement): string | undefined {
  const slash = key.indexOf('/');
  if (!LABEL_TEXT.test(key.slice(slash + 1)) || (slash >= 0 && !isObjectName(key.slice(0, slash)))) {
    return `"${key}" is not a label key`;
  }
  if (operator === 'Exists' || operator === 'DoesNotExist') {
    return values.length > 0 ? `${operator} takes no values` : undefined;
  }
  if (operator !== 'In' && operator !== 'NotIn') return `"${operator}" is not an operator`;
  if (values.length === 0) return `${operator} needs values`;
  const bad = values.find((value) => value !== '' && !LABEL_TEXT.test(value));
  return bad && `"${bad}" is not a label value`;
}
