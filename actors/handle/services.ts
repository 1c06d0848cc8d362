import type { ManagedObjects } from '../replica/managed-objects.js';
import type { Replica } from '../replica/replica.js';
import type { Requesters } from '../replica/requesters.js';

/** What the turns of a handle work with. */
export interface HandleServices {
  readonly replica: Replica;
  readonly objects: ManagedObjects;
  readonly requesters: Requesters;
}
