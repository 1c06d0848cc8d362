// The patch that a provider's `updateFilters` let through to an object that exists already (P38 to P40).
import type { Names } from '../../../protocols/api/names.js';
import type { Provider, State } from '../../../protocols/api/resources.js';
import type { PatchOperation } from '../../../protocols/json/diff.js';
import { valueAt } from '../../../protocols/json/pointer.js';
import type { JsonObject } from '../../../protocols/json/value.js';
import type { Definition } from '../provider/definition.js';
import { fill } from '../provider/merge.js';
import { compare, type Comparison } from './compare.js';
import { isKnownDefault } from './defaulted.js';
import { ANNOTATIONS, permissionsOf } from './permissions.js';
import { asStored, isSecret } from './secrets.js';

/** Maps in which the API server defaults nothing. */
const NEVER_DEFAULTED = /^\/(metadata\/annotations|data|binaryData)(\/|$)/;

/**
 * No operations means nothing to do. If the result `needsDryRun`, send its operations as one, and call this again with
 * the answer as `tried`: what the server put back there is then left alone.
 */
export function filteredUpdate(
  names: Names,
  provider: Provider,
  state: State,
  definition: Definition,
  tried?: State,
): Comparison & { readonly needsDryRun: boolean } {
  const wanted = asStored(definition);
  // The server leaves out an empty map, and filters name the keys in it.
  const maps = isSecret(wanted) && wanted.data ? [ANNOTATIONS, '/data'] : [ANNOTATIONS];
  const stored = fill(state, { metadata: { annotations: {} }, ...(maps.length > 1 && { data: {} }) });
  const restored = tried && surplusOf(tried, wanted);
  const { operations, changes, dropped } = compare(stored, wanted, {
    permits: permissionsOf(names, provider, definition),
    isDefaulted: (field) => isKnownDefault(definition, field) || restored?.has(field) === true,
  });
  const missing = maps.filter(
    (map) => valueAt(state, map) === undefined && operations.some(({ path }) => path.startsWith(`${map}/`)),
  );
  return {
    operations: [...missing.map((path): PatchOperation => ({ op: 'add', path, value: {} })), ...operations],
    changes,
    dropped,
    needsDryRun: !tried && changes.some(({ op, path }) => op === 'remove' && !NEVER_DEFAULTED.test(path)),
  };
}

/** The fields that an object has and its definition lacks. */
function surplusOf(state: State, wanted: JsonObject): Set<string> {
  const fields = new Set<string>();
  compare(state, wanted, { permits: () => true, isDefaulted: (field) => Boolean(fields.add(field)) });
  return fields;
}
