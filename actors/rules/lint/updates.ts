// Mistakes in how a provider updates its objects.
import type { Provider } from '../../../protocols/api/resources.js';
import { attempt } from '../problems.js';
import { Allowance, pathPattern } from '../provider/patterns.js';
import { ALL_OPERATIONS, usesApply } from '../update/permissions.js';
import { warning, type Finding } from './finding.js';

/** No definition sets these, so a filter that covers one covers what others set. */
const FOREIGN = ['/spec', '/spec/template/spec', '/metadata', '/metadata/labels', '/metadata/annotations'].map(
  (parent) => `${parent}/zzSetByAnother`,
);

export function* checkUpdates(provider: Provider): Iterable<Finding> {
  const { updateFilters = [] } = provider.spec;
  if (usesApply(provider)) {
    if (updateFilters.length > 0)
      yield warning(
        'Unused',
        '/spec/updateFilters',
        'play no part with updatePolicy: Apply, which updates every field',
      );
    return;
  }
  let open = FOREIGN;
  for (const [index, { pathMatch, allowedOps = ALL_OPERATIONS }] of updateFilters.entries()) {
    const covered = attempt([], () => open.filter((path) => pathPattern(pathMatch).test(path, new Allowance()))) ?? [];
    open = open.filter((path) => !covered.includes(path));
    if (covered.length === 0 || !allowedOps.includes('remove')) continue;
    yield warning(
      'BroadFilter',
      `/spec/updateFilters/${index}/pathMatch`,
      'also removes the fields that controllers and people set; use updatePolicy: Apply, or allowedOps: [add, replace]',
    );
  }
}
