// Creating, editing and deleting so that a lost answer, or another object of the same name, does no harm.
import { diff } from '../../protocols/json/diff.js';
import { equal, type Json } from '../../protocols/json/value.js';
import { ApiError, isAlreadyExists, isConflict, isNotFound } from '../../protocols/kubernetes/errors.js';
import { isTerminating, referenceTo, type Draft, type KubernetesObject } from '../../protocols/kubernetes/object.js';
import { ClaimError } from './errors.js';
import { follow } from './follow.js';
import type { WaitOptions } from './options.js';
import { waiting } from './progress.js';
import { requestAnnotation, type Session } from './session.js';

export interface Obtained<T> {
  readonly object: T;
  /** False if the object was there already. */
  readonly isCreated: boolean;
}

const MOST_CONFLICTS = 20;

export const titleOf = ({ kind, metadata }: KubernetesObject): string =>
  `${kind === 'ResourceClaimSet' ? 'Set' : 'Claim'} ${metadata.name}`;

export const gone = (object: KubernetesObject): ClaimError =>
  new ClaimError('Deleted', `${titleOf(object)} has ended or been deleted`);

/** Creates the object, or finds its namesake. A namesake that is being deleted is waited out. */
export async function obtain<T extends KubernetesObject>(
  session: Session,
  draft: Draft<T>,
  options: WaitOptions,
): Promise<Obtained<T>> {
  const { api, names, warn } = session;
  const key = requestAnnotation(names);
  for (;;) {
    options.signal?.throwIfAborted();
    try {
      // It goes without the signal: whoever calls it off has to learn whether there is something to release.
      return { object: await api.create<T>(draft, { onWarning: warn }), isCreated: true };
    } catch (error) {
      const mayExist = isAlreadyExists(error) || (error instanceof ApiError && error.mayHaveApplied);
      if (!mayExist) throw error;
      const found = await api.get<T>(referenceTo(draft as unknown as T));
      if (!found && !isAlreadyExists(error)) throw error;
      if (!found) continue;
      const isCreated = found.metadata.annotations?.[key] === draft.metadata.annotations?.[key];
      if (isCreated || !isTerminating(found)) return { object: found, isCreated };
      options.onProgress?.(waiting('Terminating', 'An earlier one of that name is still being deleted'));
      await untilGone(session, found, options);
    }
  }
}

/** A live read of this very object. */
export async function reread<T extends KubernetesObject>({ api }: Session, known: T, signal?: AbortSignal): Promise<T> {
  const found = await api.get<T>(referenceTo(known), { signal });
  if (found?.metadata.uid !== known.metadata.uid || isTerminating(found)) throw gone(known);
  return found;
}

/** Changes a copy of the spec, and stores it. The change is made once, however often the write is sent. */
export async function editSpec<T extends KubernetesObject & { spec: object }>(
  session: Session,
  known: T,
  change: (spec: T['spec'], object: T) => void,
  signal?: AbortSignal,
): Promise<T> {
  let unanswered: Json | undefined;
  for (let conflicts = 0; ; conflicts++) {
    const object = await reread(session, known, signal);
    if (equal(object.spec as Json, unanswered)) return object;
    const spec = structuredClone(object.spec);
    change(spec, object);
    const changes = diff({ spec: object.spec as Json }, { spec: spec as Json });
    if (changes.length === 0) return object;
    const guard = { op: 'replace', path: '/metadata/resourceVersion', value: object.metadata.resourceVersion } as const;
    try {
      return await session.api.patch<T>(referenceTo(object), [guard, ...changes], { signal, onWarning: session.warn });
    } catch (error) {
      if (isNotFound(error)) throw gone(known);
      if (!isConflict(error) || conflicts >= MOST_CONFLICTS) throw error;
      if ((error as ApiError).mayHaveApplied) unanswered = spec as Json;
    }
  }
}

/** Deletes by uid, so never a later object of the same name. Gives the object if it lingers. */
export function remove<T extends KubernetesObject>(
  { api }: Session,
  object: T,
  { signal, wait }: ReleaseOptions,
): Promise<T | undefined> {
  const propagationPolicy = wait ? 'Foreground' : 'Background';
  return api.delete<T>(referenceTo(object), { uid: object.metadata.uid, propagationPolicy, signal }).catch((error) => {
    if (!isConflict(error)) throw error;
    return undefined;
  });
}

export interface ReleaseOptions {
  readonly signal?: AbortSignal;
  /** Whether to wait until the environment's objects have gone too. */
  readonly wait?: boolean;
}

export async function untilGone(session: Session, object: KubernetesObject, options: WaitOptions): Promise<void> {
  const versions = follow(session, object, options);
  while (!(await versions.next()).done);
}
