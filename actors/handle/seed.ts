// Random values in a handle's templates come from a secret seed on the handle, so that no later reconcile, restart or
// replica rotates a password. The seed is stored on first use, before anything drawn from it is.
import type { Handle } from '../../protocols/api/resources.js';
import { withMetadata } from '../../protocols/kubernetes/metadata.js';
import type { ProviderUser, Replica } from '../replica/replica.js';
import type { Context } from '../rules/provider/context.js';

export interface Seeded {
  readonly context: Context;
  /** The handle, with the seed if a template has drawn from it. */
  keepSeed(handle: Handle): Handle;
  /** Whether a template has read the clock. */
  isTimed(): boolean;
}

export function seeded(replica: Replica, handle: Handle, user: ProviderUser): Seeded {
  const key = replica.names.keys.randomSeed;
  const seed = handle.metadata.annotations?.[key] || replica.kernel.runtime.random.hex(16);
  let [isUsed, isTimed] = [false, false];
  return {
    context: {
      ...replica.context(user),
      seed,
      onRandom: () => void (isUsed = true),
      onClock: () => void (isTimed = true),
    },
    isTimed: () => isTimed,
    keepSeed: (next) => (isUsed ? withMetadata(next, { annotations: { [key]: seed } }) : next),
  };
}
