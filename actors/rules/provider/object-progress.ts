// How far one of a provider's `spec.objects` has come, and whether those that name it may go ahead (P64, P66).
import type { Handle, State } from '../../../protocols/api/resources.js';
import { put, type JsonObject } from '../../../protocols/json/value.js';
import { isTerminating } from '../../../protocols/kubernetes/object.js';
import type { Context } from './context.js';
import { droppedEntries } from './dropped.js';
import { templateErrorOf } from './errors.js';
import { progressOf, type Progress } from './kstatus.js';
import { isObjectProvider, valuesOf, type ObjectProvider } from './objects.js';
import { holds, providerScope } from './scope.js';

/** Throws a ProviderError if a condition cannot be evaluated. */
export function objectProgress(
  context: Context,
  { owner, object, field }: ObjectProvider,
  { handle, index }: { handle: Handle; index: number },
  state: State,
): Progress {
  const usual = progressOf(state);
  if (!object.readyWhen && !object.failedWhen) return usual;
  const variables = { ...valuesOf(handle.spec.resources![index]!), ...state, objects: { [object.name]: state } };
  const scope = providerScope(context, owner, variables, handle);
  /** A new object has no status, so a missing field is no fault. */
  const check = (key: 'readyWhen' | 'failedWhen'): boolean | string => {
    try {
      return holds(scope, `${field}.${key}`, object[key]!);
    } catch (error) {
      const cause = templateErrorOf(error);
      if (cause?.missing !== undefined) return cause.reason;
      throw error;
    }
  };

  if (object.failedWhen && check('failedWhen') === true) return { is: 'failed', why: 'meets its failedWhen' };
  const fallback: Progress = usual.is === 'failed' && object.failedWhen ? { ...usual, is: 'pending' } : usual;
  if (!object.readyWhen) return fallback;
  const observed = (state.status as JsonObject | undefined)?.observedGeneration;
  const isBehind = typeof observed === 'number' && observed < (state.metadata.generation ?? 0);
  const verdict = check('readyWhen');
  if (isBehind || (verdict !== true && fallback.is === 'failed')) return fallback;
  if (verdict === true) return { is: 'ready' };
  return { is: 'pending', why: `does not meet its readyWhen yet${verdict ? `: ${verdict}` : ''}` };
}

export interface Needed {
  /** Those that exist, by name. */
  readonly objects: JsonObject;
  /** The names of those that are missing or not ready. */
  readonly awaited: string[];
}

/** @param indexes the entries of the objects, by name */
export function neededObjects(
  context: Context,
  handle: Handle,
  states: readonly (State | undefined)[],
  indexes: Iterable<[string, number]>,
): Needed {
  const needed: Needed = { objects: {}, awaited: [] };
  const { removed, kept } = droppedEntries(context.names, handle);
  for (const [name, index] of indexes) {
    if (removed.includes(index)) continue;
    const state = states[index];
    if (state) put(needed.objects, name, state);
    if (!kept.includes(index) && !(state && mayBeUsed(context, handle, index, state))) needed.awaited.push(name);
  }
  return needed;
}

function mayBeUsed(context: Context, handle: Handle, index: number, state: State): boolean {
  const provider = context.provider(handle.spec.resources![index]!.provider.name);
  if (!isObjectProvider(provider) || isTerminating(state)) return false;
  // Most volumes are bound only once a Pod uses them.
  if (state.kind === 'PersistentVolumeClaim' && !provider.object.readyWhen) return true;
  return objectProgress(context, provider, { handle, index }, state).is === 'ready';
}
