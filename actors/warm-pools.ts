// Puts the actors of Poolboy's API on a kernel.
import { addClaims } from './claim/actor.js';
import { addHandles } from './handle/actor.js';
import { Installation, type Settings } from './installation/installation.js';
import type { Kernel } from './kernel/kernel.js';
import { ManagedObjects } from './managed/objects.js';
import { keepResourceWatches } from './managed/resource-watches.js';
import { addPools } from './pool/actor.js';
import { addScalings } from './pool/scaling-actor.js';
import { addProviders } from './provider/actor.js';
import { Supervisor } from './supervisor/actor.js';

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
