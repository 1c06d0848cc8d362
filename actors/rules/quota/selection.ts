// Which namespaces a pool selects (Q6 to Q8).
import { isTerminating, type LabelRequirement } from '../../../protocols/kubernetes/object.js';
import type { Namespace, QuotaPool } from '../../../protocols/quota/resources.js';
import { areMet, faultOf, requirementsOf } from '../label-selector.js';

export interface NamespaceFacts {
  readonly labels?: Readonly<Record<string, string>>;
  readonly isActive: boolean;
}

export interface Selection {
  selects(namespace: NamespaceFacts | undefined): boolean;
  /** One line for each entry that was skipped as malformed. */
  readonly problems: readonly string[];
}

export function factsOf(namespace: Namespace): NamespaceFacts {
  const isActive = !isTerminating(namespace) && namespace.status?.phase !== 'Terminating';
  return { labels: namespace.metadata.labels, isActive };
}

export function selectionOf(pool: QuotaPool): Selection {
  const usable: LabelRequirement[][] = [];
  const problems: string[] = [];
  for (const [index, selector] of (isTerminating(pool) ? [] : (pool.spec.selectors ?? [])).entries()) {
    const requirements = requirementsOf(selector);
    const problem = faultOf(requirements);
    if (problem) problems.push(`spec.selectors[${index}] is skipped: ${problem}`);
    else if (requirements.length > 0) usable.push(requirements);
  }
  return {
    problems,
    selects: (namespace) => namespace?.isActive === true && usable.some((all) => areMet(all, namespace.labels)),
  };
}
