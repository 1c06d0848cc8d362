// What a pool's spec asks for.
import { amountsProblem } from '../../../protocols/quota/amounts.js';
import { nameProblem } from '../../../protocols/quota/names.js';
import type { QuotaPool } from '../../../protocols/quota/resources.js';

/** Why the pool cannot be evaluated (Q55). */
export function poolProblem({ metadata, spec }: QuotaPool): string | undefined {
  return (
    nameProblem(metadata.name) ??
    amountsProblem('spec.quota.hard', spec.quota.hard) ??
    amountsProblem('spec.defaults', spec.defaults)
  );
}

/** Q44. */
export function withZeroDefaults(pool: QuotaPool): QuotaPool {
  const { spec } = pool;
  const zeros = Object.keys(spec.quota.hard ?? {}).map((resource) => [resource, '0']);
  if (!spec.config?.defaultsZero || zeros.length === 0) return pool;
  return { ...pool, spec: { ...spec, defaults: { ...Object.fromEntries(zeros), ...spec.defaults } } };
}
