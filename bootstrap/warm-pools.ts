// Puts the actors of Poolboy's API on a kernel.
import { addClaims } from '../actors/claim/actor.js';
import { addHandles } from '../actors/handle/actor.js';
import type { Kernel } from '../actors/kernel/kernel.js';
import { addLabeller } from '../actors/labeller/actor.js';
import { addResourceWatches } from '../actors/managed/resource-watches.js';
import { addSweeper } from '../actors/managed/sweeper.js';
import { addPools } from '../actors/pool/actor.js';
import { addScalings } from '../actors/pool/scaling-actor.js';
import { addProviders } from '../actors/provider/actor.js';
import { Replica, type Settings } from '../actors/replica/replica.js';
import { addClaimSets } from '../actors/set/actor.js';
import { addSupervisor } from '../actors/supervisor/actor.js';
import { addEventDelivery } from '../actors/usage/actor.js';
import { addMeter } from '../actors/usage/meter.js';

/** Call it before the kernel starts. */
export function addWarmPools(kernel: Kernel, settings: Settings): Replica {
  const replica = new Replica(kernel, settings);
  addSupervisor(replica);
  addClaims(replica);
  addClaimSets(replica);
  addHandles(replica);
  addPools(replica);
  addScalings(replica);
  addProviders(replica);
  addResourceWatches(replica);
  addSweeper(replica);
  addLabeller(replica);
  addMeter(replica);
  addEventDelivery(replica);
  return replica;
}
