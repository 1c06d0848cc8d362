// A bound claim's reconcile is a function of the claim, its handle, the handle's report and the providers. Once it has
// changed nothing, and no template has read the clock, it need not run again while those stay the same (O11).
import type { Claim, Handle, Provider } from '../../protocols/api/resources.js';
import type { Replica } from '../replica/replica.js';
import type { Context } from '../rules/provider/context.js';
import { revisionsUsedBy } from '../rules/rollout/pins.js';
import type { ClaimTurn } from './memory.js';

export interface Reading {
  /** For the reconcile to use. It notes what the templates read. */
  readonly context: Context;
  /** Call it when the reconcile has found nothing wrong. */
  restIfIdle(handle: Handle): void;
}

export function beginReading(replica: Replica, turn: ClaimTurn, live: Context): Reading {
  const before = turn.object;
  const providers = new Map<string, Provider | undefined>();
  let isTimed = false;
  return {
    context: {
      ...live,
      provider: (name) => (providers.has(name) ? providers : providers.set(name, live.provider(name))).get(name),
      onClock: () => void (isTimed = true),
    },
    restIfIdle: (handle) => {
      if (!isTimed && turn.object === before) turn.restWhile(areUnchanged(replica, before, handle, [...providers]));
    },
  };
}

/** A change of the claim, and a new report, reach the actor itself. */
function areUnchanged(
  replica: Replica,
  claim: Claim,
  handle: Handle,
  providers: [string, Provider | undefined][],
): () => boolean {
  const key = replica.key(handle.metadata.name);
  // A reconcile stores a revision again if someone has deleted it.
  const revisions = revisionsUsedBy(replica.names, handle).map((name) => replica.key(name));
  const hasSecret = claim.status?.outputSecretName !== undefined;
  return () =>
    replica.handles.get(key) === handle &&
    (!hasSecret || replica.outputSecrets.isWatched) &&
    providers.every(([name, known]) => replica.provider(name) === known) &&
    revisions.every((revision) => replica.revisions.store.entry(revision));
}
