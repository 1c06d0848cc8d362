// What an edit does to one object that exists. An object differs from its definition in many ways that no edit caused,
// so the same comparison is made for the definition from before the edit, and what both have is left out.
import type { Names } from '../../../protocols/api/names.js';
import type { State } from '../../../protocols/api/resources.js';
import type { PatchOperation } from '../../../protocols/json/diff.js';
import { escapeSegment, valueAt } from '../../../protocols/json/pointer.js';
import { canonical, equal, isObject } from '../../../protocols/json/value.js';
import type { Definition } from '../provider/definition.js';
import { appliedBody, unapplied, wasApplied } from '../update/applied.js';
import { compare, type Change } from '../update/compare.js';
import { filteredUpdate } from '../update/filtered.js';
import { ANNOTATIONS, isNeverPatched, usesApply } from '../update/permissions.js';
import { asStored } from '../update/secrets.js';
import type { Wanted } from './projection.js';

export interface Update {
  readonly changes: readonly Change[];
  /** What the edit changes in the definition, and the filters keep from the object. */
  readonly dropped: readonly Change[];
  /** The operator would first send these as a dry run. Ask again with the answer as `tried`. */
  readonly dryRun?: PatchOperation[];
}

export interface Earlier {
  readonly wanted?: Wanted;
  /** The operator has written what it could, so whatever still differs is the API server's own doing. */
  readonly isSettled: boolean;
}

export function updateOf(names: Names, state: State, wanted: Wanted, earlier: Earlier, tried?: State): Update {
  if (usesApply(wanted.provider)) return { changes: appliedChanges(names, state, wanted, earlier), dropped: [] };
  const next = filteredUpdate(names, wanted.provider, state, wanted.definition, tried);
  const last = earlier.wanted && filteredUpdate(names, earlier.wanted.provider, state, earlier.wanted.definition);
  const isFutile = earlier.isSettled && last && !usesApply(earlier.wanted.provider);
  const changes = isFutile ? besides(next.changes, last.changes) : next.changes;
  return {
    changes,
    dropped: last
      ? besides(next.dropped, [...last.dropped, ...last.changes]).flatMap((one) => oursIn(one, last.dropped))
      : next.dropped.filter(({ op }) => op !== 'remove'),
    dryRun: next.needsDryRun && changes.some(({ op }) => op === 'remove') ? next.operations : undefined,
  };
}

/** The object afterwards, for the entries that link to it, as a JSON Patch. */
export function operationsOf(names: Names, state: State, { provider, definition }: Wanted): PatchOperation[] {
  if (!usesApply(provider)) return filteredUpdate(names, provider, state, definition).operations;
  const permits = ({ op, path }: Change): boolean => op !== 'remove' && !isNeverPatched(path);
  return compare(state, asStored(definition), { permits, isDefaulted: () => false }).operations;
}

/**
 * The body to try in a dry run, if the object may last have been applied from a definition that is no longer known, as
 * after a pause. Only the server can then tell what it would remove. An object without the hash is such a one too: a
 * spell under update filters takes the hash away, but not the server's record of what was applied.
 */
export function unforeseeableApply(
  names: Names,
  state: State,
  wanted: Wanted,
  earlier: Earlier,
): Definition | undefined {
  if (!usesApply(wanted.provider)) return undefined;
  const hashOf = ({ metadata }: Definition | State) => metadata.annotations?.[names.keys.applied];
  const body = appliedBody(names, wanted.definition);
  const known = [body, earlier.wanted && appliedBody(names, earlier.wanted.definition)];
  return known.some((one) => one && hashOf(one) === hashOf(state)) ? undefined : body;
}

/** The update, with the removals that the answer to that dry run shows. */
export function withRemovals(update: Update, state: State, tried: State): Update {
  const { changes } = compare(state, tried, { permits: ({ op }) => op === 'remove', isDefaulted: () => false });
  return { ...update, changes: [...update.changes.filter(({ op }) => op !== 'remove'), ...changes] };
}

/** The server removes what the last apply had and this one lacks. */
function appliedChanges(names: Names, state: State, { definition }: Wanted, earlier: Earlier): Change[] {
  const body = appliedBody(names, definition);
  const last = earlier.wanted && appliedBody(names, earlier.wanted.definition);
  const isSettled = last && earlier.isSettled && usesApply(earlier.wanted.provider);
  const set = besides(unapplied(state, body), isSettled ? unapplied(state, last) : []);
  if (set.length === 0) return [];
  const surplusOver = (wanted: typeof body): Change[] =>
    compare(state, wanted, { permits: ({ op }) => op !== 'remove', isDefaulted: () => false }).dropped;
  const others = last && wasApplied(names, state) ? surplusOver(last) : undefined;
  const removed = others ? besides(surplusOver(body), others).flatMap((one) => oursIn(one, others)) : [];
  // The hash changes with every apply, so it is worth showing only where it is all that does.
  const hash = `${ANNOTATIONS}/${escapeSegment(names.keys.applied)}`;
  const changes = [...set.filter(({ path }) => path !== hash), ...removed];
  return changes.length > 0 ? changes : set;
}

/** The removal of a map, narrowed to the fields in it that others did not set. */
function oursIn(change: Change, others: readonly Change[]): Change[] {
  const { op, path, from } = change;
  if (op !== 'remove' || !isObject(from) || /\/\d+$/.test(path)) return [change];
  if (!others.some((other) => other.op === 'remove' && other.path.startsWith(`${path}/`))) return [change];
  return Object.keys(from).flatMap((key) => {
    const segment = `/${escapeSegment(key)}`;
    const inner = { op, path: path + segment, from: valueAt(from, segment) };
    return others.some((other) => equal(other, inner)) ? [] : oursIn(inner, others);
  });
}

/** Items are told by their values, since their indexes shift as a list in the definition grows or shrinks. */
function besides(changes: readonly Change[], others: readonly Change[]): Change[] {
  const keyOf = ({ op, path, from, to }: Change): string =>
    canonical([op, path.replace(/\/\d+(?=\/|$)/g, '/'), from, to]);
  const counts = new Map<string, number>();
  for (const key of others.map(keyOf)) counts.set(key, (counts.get(key) ?? 0) + 1);
  return changes.filter((change) => {
    const key = keyOf(change);
    return counts.set(key, (counts.get(key) ?? 0) - 1).get(key)! < 0;
  });
}
