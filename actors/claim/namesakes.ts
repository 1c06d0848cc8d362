// A finalizer does not stop a delete that the API server has already begun, so a claim can vanish in mid-bind and
// be made again under its name. The new claim gives the handle of the old one a moment to land and delete itself,
// so that one name is not on two handles. This is tidiness: the uid on the handle is what keeps them apart.
import { keyOf } from '../../protocols/kubernetes/object.js';
import type { Result } from '../kernel/controller-options.js';
import type { Replica } from '../replica/replica.js';
import { mayResume } from '../rules/handle/pairing.js';
import type { ClaimTurn } from './memory.js';

const PATIENCE_MS = 3000;
const POLL_MS = 25;

export class Namesakes {
  readonly #replica: Replica;
  /** The keys of unbound claims whose reconcile is running. */
  readonly #binding = new Set<string>();

  constructor(replica: Replica) {
    this.#replica = replica;
  }

  /** Runs an unbound claim's reconcile, or puts it off. */
  async inOrder(turn: ClaimTurn, reconcile: () => Promise<Result | void>): Promise<Result | void> {
    const { names, handlesByClaim, now } = this.#replica;
    const key = keyOf(turn.object.metadata);
    const hasPredecessor =
      this.#binding.has(key) ||
      handlesByClaim
        .find(key)
        .some(({ digest, object }) => !digest.isTerminating && !mayResume(names, turn.object, object));
    if (hasPredecessor && Math.abs(now - turn.memory.seenAt) < PATIENCE_MS) return { requeueAfterMs: POLL_MS };
    this.#binding.add(key);
    try {
      return await reconcile();
    } finally {
      this.#binding.delete(key);
    }
  }
}
