import type { Handle, State } from '../../protocols/api/resources.js';
import { keyOf } from '../../protocols/kubernetes/object.js';
import type { Installation } from '../installation/installation.js';
import type { ManagedObjects } from '../managed/objects.js';
import type { HandleTurn } from './memory.js';
import { annotatedHandle, isAnnotatedFor } from './references.js';
import type { Requesters } from './requesters.js';

/** What the turns of a handle work with. */
export interface HandleServices {
  readonly installation: Installation;
  readonly objects: ManagedObjects;
  readonly requesters: Requesters;
}

/** The name of the other handle that an object belongs to, if that handle still exists (P41). */
export async function otherOwner(
  { installation }: HandleServices,
  turn: HandleTurn,
  state: State,
): Promise<string | undefined> {
  const { names, handles, kernel } = installation;
  const named = annotatedHandle(names, state);
  if (!named || isAnnotatedFor(names, state, turn.object)) return undefined;
  const exists =
    handles.entry(keyOf(named)) ?? (await kernel.api.get<Handle>({ ...names.kinds.handle, ...named }, turn.call));
  return exists && named.name;
}
