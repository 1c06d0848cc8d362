// Decides, from a body and the records on it, what the cause is and which change handlers it calls for (R11, R12).
import type { Json, JsonObject } from '../../../protocols/json/value.js';
import { hasFinalizer } from '../../../protocols/kubernetes/metadata.js';
import { isTerminating, type KubernetesObject } from '../../../protocols/kubernetes/object.js';
import type { Cause } from '../definition/context.js';
import type { ChangeHandler, Definition } from '../definition/definition.js';
import { differences, essenceOf, fingerprintOf, type Difference } from '../object/essence.js';
import { fieldAt, withField } from '../object/fields.js';
import { isMatch, passes } from '../object/filters.js';
import { parseJson, type Progress } from '../object/records.js';

/** One handler's part in a cause. */
export interface Job<T extends KubernetesObject, Memo> {
  readonly handler: ChangeHandler<T, Memo>;
  readonly before: Json | undefined;
  readonly after: Json | undefined;
  readonly diff: readonly Difference[];
}

export interface Plan<T extends KubernetesObject, Memo> {
  readonly cause: Cause;
  readonly essence: JsonObject;
  readonly base: JsonObject | undefined;
  /** Whether the diff base is to advance once the jobs are done. */
  readonly advances: boolean;
  /** Those that have not finished, in declared order. */
  readonly jobs: readonly Job<T, Memo>[];
  /** The stored progress that still counts. */
  readonly progress: ReadonlyMap<string, Progress>;
}

/** What this process knows of the object's resume handlers; undefined when they are not called for. */
export type Resumed = ReadonlySet<string> | undefined;

export function planOf<T extends KubernetesObject, Memo>(
  definition: Definition<T, Memo>,
  body: T,
  resumed: Resumed,
): Plan<T, Memo> {
  const { records, rules } = definition;
  const matching = definition.changeHandlers.filter(({ options }) => passes(body, options));
  const essence = essenceOf(body, rules);
  const isTracked = definition.keepsDiffBase && matching.some(({ on }) => on !== 'delete');
  const stored = definition.keepsDiffBase ? records.diffBase(body) : undefined;
  const base = stored && essenceOf(stored, rules);
  const all = records.progress(body);
  const differs = differences(base, essence).length > 0;

  const causeOf = (): Cause => {
    if (isTerminating(body)) return hasFinalizer(body, definition.finalizer) ? 'delete' : 'free';
    if (isTracked && !base) return 'create';
    // An edit that is undone halfway leaves no diff, but has to be undone by the handlers that saw it (R18).
    if (isTracked && (differs || [...all.values()].some(({ purpose }) => purpose === 'update'))) return 'update';
    return resumed ? 'resume' : 'no-op';
  };
  const cause = causeOf();
  const joins = ({ id, on, options }: ChangeHandler<T, Memo>): boolean => {
    if (on !== 'resume') return on === cause;
    if (!resumed || resumed.has(id)) return false;
    return cause === 'resume' || cause === 'update' || (cause === 'delete' && options.duringDeletion === true);
  };

  // A new cause supersedes the progress of an unfinished one (R25).
  const progress = new Map([...all].filter(([, { purpose }]) => purpose === cause || purpose === 'resume'));
  const jobs = matching.filter(joins).flatMap((handler) => {
    let record = progress.get(handler.id);
    if (record?.purpose !== handler.on) record = undefined;
    if (record && isFinished(record)) {
      if (handler.on === 'delete') return [];
      // kopf does not say what a handler saw, so it counts as having seen what is there now.
      if (handler.on !== 'resume' && record.saw === undefined)
        progress.set(handler.id, (record = { ...record, ...sightOf(handler, base, essence) }));
      if (handler.on !== 'resume' && record.saw === fingerprintOf(essence)) return [];
    }
    const seen = cause === 'create' ? undefined : withChanges(base, record?.ahead);
    const [before, after] = [fieldAt(seen, handler.field ?? []), fieldAt(essence, handler.field ?? [])];
    const diff = base || cause === 'create' ? differences(before, after) : [];
    const { from, to } = handler.options;
    const isCalledFor = handler.on !== 'update' || (diff.length > 0 && isMatch(before, from) && isMatch(after, to));
    return isCalledFor ? [{ handler, before, after, diff }] : [];
  });
  return { cause, essence, base, advances: differs && (cause === 'create' || cause === 'update'), jobs, progress };
}

export function isFinished({ success, failure }: Progress): boolean {
  return success || failure;
}

/** What a handler's progress records of the essence that it has finished on. */
export function sightOf(
  { on }: { readonly on: string },
  base: JsonObject | undefined,
  essence: JsonObject,
): Pick<Progress, 'saw' | 'ahead'> {
  if (on !== 'create' && on !== 'update') return {};
  const changes = on === 'update' ? differences(base, essence).map(({ path, after }) => [path, after]) : undefined;
  return { saw: fingerprintOf(essence), ahead: changes && JSON.stringify(changes) };
}

function withChanges(base: JsonObject | undefined, ahead: string | undefined): JsonObject | undefined {
  const changes = ahead === undefined ? [] : parseJson(ahead);
  if (!Array.isArray(changes)) return base;
  return changes.reduce<JsonObject | undefined>((essence, change) => {
    const [path, value] = Array.isArray(change) ? change : [];
    const isPath = Array.isArray(path) && path.length > 0 && path.every((key) => typeof key === 'string');
    return isPath ? withField(essence, path, value ?? undefined) : essence;
  }, base);
}
