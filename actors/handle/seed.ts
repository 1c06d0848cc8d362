// Random values in a handle's templates come from a secret seed on the handle, so that no later pass, restart or
// replica rotates a password. The seed is stored on first use, before anything drawn from it is.
import type { Handle } from '../../protocols/api/resources.js';
import type { Installation, ProviderUser } from '../replica/replica.js';
import { withMetadata } from '../../protocols/kubernetes/metadata.js';
import type { Context } from '../rules/provider/context.js';

export interface Seeded {
  readonly context: Context;
  /** The handle, with the seed if a template has drawn from it. */
  keepSeed(handle: Handle): Handle;
  /** Whether a template has read the clock. */
  isTimed(): boolean;
}

export function seeded(installation: Installation, handle: Handle, user: ProviderUser): Seeded {
  const key = installation.names.keys.randomSeed;
  const seed = handle.metadata.annotations?.[key] || installation.kernel.runtime.random.hex(16);
  let [isUsed, isTimed] = [false, false];
  return {
    context: {
      ...installation.context(user),
      seed,
      onRandom: () => void (isUsed = true),
      onClock: () => void (isTimed = true),
    },
    isTimed: () => isTimed,
    keepSeed: (next) => (isUsed ? withMetadata(next, { annotations: { [key]: seed } }) : next),
  };
}
