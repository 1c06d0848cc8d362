// Random values in a handle's templates come from a secret seed on the handle, so that no later reconcile, restart or
// replica rotates a password. The seed is stored on first use, before anything drawn from it is.
import type { Handle, Provider } from '../../protocols/api/resources.js';
import { withMetadata } from '../../protocols/kubernetes/metadata.js';
import type { Replica } from '../replica/replica.js';
import type { Context } from '../rules/provider/context.js';
import type { HandleTurn } from './memory.js';

export interface Seeded {
  readonly context: Context;
  /** The handle, with the seed if a template has drawn from it. */
  keepSeed(handle: Handle): Handle;
  /** The providers that were looked up. One reconcile sees one version of each. */
  readonly providers: ReadonlyMap<string, Provider | undefined>;
  /** Whether a template has read the clock. */
  isTimed(): boolean;
}

export function seeded(replica: Replica, turn: HandleTurn): Seeded {
  const key = replica.names.keys.randomSeed;
  const seed = turn.object.metadata.annotations?.[key] || replica.kernel.runtime.random.hex(16);
  const context = replica.context(turn);
  const providers = new Map<string, Provider | undefined>();
  let [isUsed, isTimed] = [false, false];
  return {
    context: {
      ...context,
      provider: (name) => (providers.has(name) ? providers : providers.set(name, context.provider(name))).get(name),
      seed,
      onRandom: () => void (isUsed = true),
      onClock: () => void (isTimed = true),
    },
    providers,
    isTimed: () => isTimed,
    keepSeed: (next) => (isUsed ? withMetadata(next, { annotations: { [key]: seed } }) : next),
  };
}
