// Puts the actors of Poolboy's API on a kernel.
import { addClaims } from '../actors/claim/actor.js';
import { addHandles } from '../actors/handle/actor.js';
import type { Kernel } from '../actors/kernel/kernel.js';
import { keepResourceWatches } from '../actors/managed/resource-watches.js';
import { addPools } from '../actors/pool/actor.js';
import { addScalings } from '../actors/pool/scaling-actor.js';
import { addProviders } from '../actors/provider/actor.js';
import { ManagedObjects } from '../actors/replica/managed-objects.js';
import { Replica, type Settings } from '../actors/replica/replica.js';
import { Supervisor } from '../actors/supervisor/actor.js';

/** Call it before the kernel starts. */
export function addWarmPools(kernel: Kernel, settings: Settings): Replica {
  const replica = new Replica(kernel, settings);
  const objects = new ManagedObjects(replica);
  new Supervisor(replica);
  addClaims(replica);
  addHandles(replica, objects);
  addPools(replica);
  addScalings(replica);
  addProviders(replica);
  keepResourceWatches(replica, objects.scopes);
  return replica;
}
