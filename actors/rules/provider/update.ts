// What may change in a managed object that exists already (P38 to P40).
import type { Names } from '../../../protocols/api/names.js';
import type { Provider, State } from '../../../protocols/api/resources.js';
import { diff, type PatchOperation } from '../../../protocols/json/diff.js';
import { escapeSegment, valueAt } from '../../../protocols/json/pointer.js';
import type { JsonObject } from '../../../protocols/json/value.js';
import { cached } from './context.js';
import type { Definition } from './definition.js';
import { fieldOf, ProviderError } from './errors.js';
import { fill } from './merge.js';
import { Allowance, compilePath, PatternTimeout } from './patterns.js';

export const ALL_OPERATIONS: readonly string[] = ['add', 'remove', 'replace'];

const ANNOTATIONS = '/metadata/annotations';
const NEVER_PATCHED =
  /^\/metadata\/(name|namespace|uid|resourceVersion|generation|creationTimestamp|managedFields|selfLink|deletion[^/]*)(\/|$)/;

const filtersOf = cached((provider: Provider) =>
  (provider.spec.updateFilters ?? []).map(({ pathMatch, allowedOps = ALL_OPERATIONS }, index) => ({
    pattern: compilePath(provider, `spec.updateFilters[${index}].pathMatch`, pathMatch),
    allowedOps,
  })),
);

const annotationPaths = cached(({ domain, keys }: Names) => ({
  ours: `${ANNOTATIONS}/${escapeSegment(`${domain}/resource-`)}`,
  initialised: `${ANNOTATIONS}/${escapeSegment(keys.claimInitTimestamp)}`,
}));

/** The JSON Patch to send; empty if there is nothing to do. */
export function updateOperations(
  names: Names,
  provider: Provider,
  existing: State,
  definition: Definition,
): PatchOperation[] {
  const before = fill(existing, { metadata: { annotations: {} } });
  const isPermitted = permissionsOf(names, provider);
  const operations = withoutGaps(before, diff(before, definition).filter(isPermitted));
  const needsMap = before !== existing && operations.some(({ path }) => `${path}/`.startsWith(`${ANNOTATIONS}/`));
  return needsMap ? [{ op: 'add', path: ANNOTATIONS, value: {} }, ...operations] : operations;
}

/** Says of each operation in one diff whether the provider's filters let it through (P39, P40). */
export function permissionsOf(names: Names, provider: Provider): (operation: PatchOperation) => boolean {
  const { ours, initialised } = annotationPaths(names);
  const allowance = new Allowance();
  return ({ op, path }) => {
    if (NEVER_PATCHED.test(path)) return false;
    // A managed object may itself be a claim, whose own reconcile would put this annotation back for ever.
    if (op === 'remove' && path === initialised) return false;
    try {
      const filter = filtersOf(provider).find(({ pattern }) => pattern.test(path, allowance));
      return filter ? filter.allowedOps.includes(op) : path.startsWith(ours);
    } catch (error) {
      if (!(error instanceof PatternTimeout)) throw error;
      throw new ProviderError('InvalidProvider', `${fieldOf(provider, 'spec.updateFilters')}: ${error.message}`);
    }
  };
}

/** Once a filter has dropped one new item of a list, those after it have no index to go to. */
function withoutGaps(before: JsonObject, operations: PatchOperation[]): PatchOperation[] {
  const lengths = new Map<string, number>();
  return operations.filter(({ op, path }) => {
    if (op !== 'add') return true;
    const parent = path.slice(0, path.lastIndexOf('/'));
    const list = valueAt(before, parent);
    if (!Array.isArray(list)) return true;
    const length = lengths.get(parent) ?? list.length;
    if (path !== `${parent}/${length}`) return false;
    lengths.set(parent, length + 1);
    return true;
  });
}
