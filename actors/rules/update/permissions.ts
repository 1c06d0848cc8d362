// Which changes a provider lets through to an object that exists already (P39, P40, P52).
import type { Names } from '../../../protocols/api/names.js';
import type { Provider } from '../../../protocols/api/resources.js';
import { escapeSegment } from '../../../protocols/json/pointer.js';
import type { JsonObject } from '../../../protocols/json/value.js';
import { cached } from '../provider/context.js';
import { fieldOf, ProviderError } from '../provider/errors.js';
import { Allowance, compilePath, PatternTimeout } from '../provider/patterns.js';
import { isSecret, spellingsOf } from './secrets.js';

export const ALL_OPERATIONS: readonly string[] = ['add', 'remove', 'replace'];
export const ANNOTATIONS = '/metadata/annotations';

const NEVER_PATCHED =
  /^\/metadata\/(name|namespace|uid|resourceVersion|generation|creationTimestamp|managedFields|selfLink|deletion[^/]*)(\/|$)/;

export type Permissions = (change: { readonly op: string; readonly path: string }) => boolean;

export function usesApply({ spec }: Provider): boolean {
  return spec.updatePolicy === 'Apply';
}

export function isNeverPatched(path: string): boolean {
  return NEVER_PATCHED.test(path);
}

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

/** For the changes of one comparison with that definition, which share an allowance of time. */
export function permissionsOf(names: Names, provider: Provider, definition: JsonObject): Permissions {
  if (usesApply(provider)) return ({ path }) => !isNeverPatched(path);
  const { ours, initialised } = annotationPaths(names);
  const allowance = new Allowance();
  const hasData = isSecret(definition) && Boolean(definition.data ?? definition.stringData);
  const allowedAt = (paths: readonly string[]): readonly string[] | undefined => {
    try {
      return filtersOf(provider).find(({ pattern }) => paths.some((path) => pattern.test(path, allowance)))?.allowedOps;
    } catch (error) {
      if (!(error instanceof PatternTimeout)) throw error;
      throw new ProviderError('InvalidProvider', `${fieldOf(provider, 'spec.updateFilters')}: ${error.message}`);
    }
  };
  return ({ op, path }) => {
    if (isNeverPatched(path)) return false;
    // A managed object may itself be a claim, whose own reconcile would put this annotation back for ever.
    if (op === 'remove' && path === initialised) return false;
    const spellings = hasData ? spellingsOf(path) : undefined;
    const allowed = allowedAt(spellings ?? [path]);
    if (allowed) return allowed.includes(op);
    if (!spellings) return path.startsWith(ours);
    // Adding a whole `stringData` sets every key in it, and removes none.
    const isSet = op === 'add' || (op === 'replace' && definition.stringData !== undefined);
    return isSet && (allowedAt(spellingsOf('/data')!)?.includes('add') ?? false);
  };
}
