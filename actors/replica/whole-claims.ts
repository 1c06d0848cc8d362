// The store has only an outline of a claim that is too large. A turn that needs all of it reads it live, and few such
// turns run at once, since each may hold tens of megabytes.
import type { Claim } from '../../protocols/api/resources.js';
import type { CallOptions } from '../../protocols/kubernetes/api.js';
import { conflict } from '../../protocols/kubernetes/errors.js';
import { keyOf, type ObjectReference } from '../../protocols/kubernetes/object.js';
import { Limiter } from '../../protocols/runtime/limiter.js';
import type { Authored, Store } from '../kernel/store.js';
import { isOutline } from '../rules/claim/size.js';
import type { ClaimDigest } from './digests.js';

const AT_ONCE = 2;

/** One for each kind of actor: a claim's turn may wait for its handle's, so they must not wait for the same slots. */
export class WholeClaims {
  readonly #limiter = new Limiter(AT_ONCE);

  constructor(private readonly claims: Store<Claim, ClaimDigest>) {}

  /** Runs work that reads the claim of that outline by itself. */
  inTurn<T>({ metadata }: Claim, work: () => Promise<T>): Promise<T> {
    return this.#limiter.run({ flow: metadata.namespace }, work);
  }

  /** The same for a claim that may be too large. For any other, the work runs at once. */
  ifNeeded<T>(reference: ObjectReference | undefined, work: () => Promise<T>): Promise<T> {
    const claim = reference && this.claims.get(keyOf(reference));
    return claim && isOutline(claim) ? this.inTurn(claim, work) : work();
  }

  /** Runs work on the claim as it is now. */
  read<T>(outline: Claim, call: CallOptions & Authored, work: (claim: Claim) => Promise<T>): Promise<T> {
    return this.inTurn(outline, async () => {
      const claim = await this.claims.read(outline.metadata, call);
      if (claim?.metadata.uid !== outline.metadata.uid) throw conflict('The claim has gone');
      return work(claim);
    });
  }
}
