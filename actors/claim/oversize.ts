// The reconcile of a claim that is past the limit on size, of which the store has only an outline.
import type { Claim, Handle } from '../../protocols/api/resources.js';
import { equal } from '../../protocols/json/value.js';
import { isTerminating } from '../../protocols/kubernetes/object.js';
import type { Result } from '../kernel/controller-options.js';
import type { Replica } from '../replica/replica.js';
import { WholeClaims } from '../replica/whole-claims.js';
import { withUnboundConditions } from '../rules/claim/conditions.js';
import { sizeProblem } from '../rules/claim/size.js';
import { recordedClaimUid, wasRestored } from '../rules/handle/pairing.js';
import { hasServedClaim, recordedReferences } from '../rules/handle/references.js';
import type { ClaimTurn } from './memory.js';
import { earlierHandle, withdraw } from './search.js';

type Reconcile = (turn: ClaimTurn) => Promise<Result | void>;

export class OversizeClaims {
  readonly #replica: Replica;
  readonly #whole: WholeClaims;

  constructor(replica: Replica) {
    this.#replica = replica;
    this.#whole = new WholeClaims(replica.claims);
  }

  /** Refuses a claim that has nothing to lose. Any other gets the ordinary reconcile, on all of it. */
  async reconcile(turn: ClaimTurn, ordinary: Reconcile): Promise<Result | void> {
    const outline = turn.object;
    if (isBeyondRefusal(outline) || this.#replica.handlesByClaim.count(turn.key) > 0)
      return this.#onWhole(turn, () => this.#refuseUnlessServed(turn, ordinary));
    const { conditions, ...others } = outline.status ?? {};
    if (equal(conditions, this.#refused(outline).status?.conditions)) return this.#refuse(turn);
    // The answer to the write is the whole claim too.
    if (equal(others, {})) return this.#whole.inTurn(outline, () => this.#refuse(turn));
    return this.#onWhole(turn, () => this.#refuseUnlessServed(turn, ordinary));
  }

  #onWhole(turn: ClaimTurn, work: () => Promise<Result | void>): Promise<Result | void> {
    return this.#whole.read(turn.object, turn.ownCall, async (claim) => {
      turn.object = claim;
      if (!this.#replica.names.isIgnored(claim)) return work();
    });
  }

  async #refuseUnlessServed(turn: ClaimTurn, ordinary: Reconcile): Promise<Result | void> {
    if (isBeyondRefusal(turn.object) || !sizeProblem(turn.object)) return ordinary(turn);
    const earlier = await earlierHandle(this.#replica, turn);
    if (earlier && (await this.#mayHoldWork(turn, earlier))) return ordinary(turn);
    const result = await this.#refuse(turn);
    if (!earlier) return result;
    // Its bind was never committed. The version guards against a handle that has begun to provision since.
    const { metadata } = earlier;
    await this.#replica.handles.delete(metadata, { ...turn.call, resourceVersion: metadata.resourceVersion });
    return result;
  }

  async #mayHoldWork(turn: ClaimTurn, handle: Handle): Promise<boolean> {
    const { names, objects } = this.#replica;
    if (wasRestored(names, turn.object) || recordedClaimUid(names, handle) !== turn.object.metadata.uid) return true;
    for (const reference of recordedReferences(names, handle)) {
      if (reference && hasServedClaim(names, await objects.find(reference, turn.call))) return true;
    }
    return false;
  }

  async #refuse(turn: ClaimTurn): Promise<Result> {
    const claim = turn.object;
    withdraw(this.#replica, turn.memory, claim.metadata.uid);
    await turn.writeStatus(this.#refused(claim).status);
    return { failure: sizeProblem(claim) };
  }

  #refused(claim: Claim): Claim {
    return withUnboundConditions(claim, sizeProblem(claim)!, this.#replica.now);
  }
}

const isBeyondRefusal = (claim: Claim): boolean => isTerminating(claim) || claim.status?.resourceHandle !== undefined;
