// Which namespaces a pool selects (Q6 to Q8).
import { own } from '../../../protocols/json/value.js';
import { isTerminating } from '../../../protocols/kubernetes/object.js';
import { isObjectName } from '../../../protocols/quota/names.js';
import type { LabelRequirement, LabelSelector, Namespace, QuotaPool } from '../../../protocols/quota/resources.js';

export interface NamespaceFacts {
  readonly labels?: Readonly<Record<string, string>>;
  readonly isActive: boolean;
}

export interface Selection {
  selects(namespace: NamespaceFacts | undefined): boolean;
  /** One line for each entry that was skipped as malformed. */
  readonly problems: readonly string[];
}

const LABEL_TEXT = /^[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$/;

export function factsOf(namespace: Namespace): NamespaceFacts {
  const isActive = !isTerminating(namespace) && namespace.status?.phase !== 'Terminating';
  return { labels: namespace.metadata.labels, isActive };
}

export function selectionOf(pool: QuotaPool): Selection {
  const usable: LabelRequirement[][] = [];
  const problems: string[] = [];
  for (const [index, selector] of (isTerminating(pool) ? [] : (pool.spec.selectors ?? [])).entries()) {
    const requirements = requirementsOf(selector);
    const problem = requirements.map(problemOf).find(Boolean);
    if (problem) problems.push(`spec.selectors[${index}] is skipped: ${problem}`);
    else if (requirements.length > 0) usable.push(requirements);
  }
  return {
    problems,
    selects: (namespace) =>
      namespace?.isActive === true && usable.some((all) => all.every((one) => holds(one, namespace.labels))),
  };
}

function requirementsOf({ matchLabels = {}, matchExpressions = [] }: LabelSelector): LabelRequirement[] {
  const labels = Object.entries(matchLabels).map(([key, value]) => ({ key, operator: 'In', values: [value] }));
  return [...labels, ...matchExpressions];
}

function problemOf({ key, operator, values = [] }: LabelRequirement): string | undefined {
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

function holds({ key, operator, values }: LabelRequirement, labels: NamespaceFacts['labels']): boolean {
  const value = own(labels, key);
  const isMatch = value !== undefined && (!values?.length || values.includes(value));
  return isMatch === (operator === 'In' || operator === 'Exists');
}
