import type { ManagedObjects } from '../replica/managed-objects.js';
import type { Installation } from '../replica/replica.js';
import type { Requesters } from '../replica/requesters.js';

/** What the turns of a handle work with. */
export interface HandleServices {
  readonly installation: Installation;
  readonly objects: ManagedObjects;
  readonly requesters: Requesters;
}
