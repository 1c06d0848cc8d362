// Puts the actors of Poolboy's API on a kernel.
import { addClaims } from '../actors/claim/actor.js';
import { addHandles } from '../actors/handle/actor.js';
import { Installation, type Settings } from '../actors/replica/replica.js';
import type { Kernel } from '../actors/kernel/kernel.js';
import { ManagedObjects } from '../actors/replica/managed-objects.js';
import { keepResourceWatches } from '../actors/managed/resource-watches.js';
import { addPools } from '../actors/pool/actor.js';
import { addScalings } from '../actors/pool/scaling-actor.js';
import { addProviders } from '../actors/provider/actor.js';
import { Supervisor } from '../actors/supervisor/actor.js';

/** Call it before the kernel starts. */
export function addWarmPools(kernel: Kernel, settings: Settings): Installation {
  const installation = new Installation(kernel, settings);
  const objects = new ManagedObjects(installation);
  new Supervisor(installation);
  addClaims(installation);
  addHandles(installation, objects);
  addPools(installation);
  addScalings(installation);
  addProviders(installation);
  keepResourceWatches(installation, objects.needs);
  return installation;
}
