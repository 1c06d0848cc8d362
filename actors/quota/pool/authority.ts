// A reconcile's proof that its ledger is the stored one. Quotas and claims are other objects than the pool, so the pool's
// version cannot guard a write to them. Instead a reconcile first observes such an object, then proves its ledger current,
// and then writes guarded by the version that it observed (Q28).
import { ApiError } from '../../../protocols/kubernetes/errors.js';
import { withMetadata } from '../../../protocols/kubernetes/metadata.js';
import { FENCE_ANNOTATION } from '../../../protocols/quota/names.js';
import type { QuotaPool } from '../../../protocols/quota/resources.js';
import type { Turn } from '../../kernel/turn.js';
import type { QuotaStores } from '../stores.js';

export class Authority {
  readonly #turn: Turn<QuotaPool, unknown>;
  readonly #pools: QuotaStores['pools'];
  /** The pool's version at the last observation. A turn moves it only by a guarded write of its own. */
  #version: string;
  #isConfirmed = false;

  constructor(turn: Turn<QuotaPool, unknown>, pools: QuotaStores['pools']) {
    this.#turn = turn;
    this.#pools = pools;
    this.#version = turn.object.metadata.resourceVersion;
  }

  /** Something was read, and earlier proof does not cover it. */
  observed(): void {
    this.#version = this.#turn.object.metadata.resourceVersion;
    this.#isConfirmed = false;
  }

  /** Fails with a conflict unless the pool is as this reconcile knows it. */
  async confirm(): Promise<void> {
    if (this.#isConfirmed || this.#hasWritten) return;
    const turn = this.#turn;
    const live = await this.#pools.read(turn.object.metadata, turn.call);
    this.#isConfirmed = live?.metadata.resourceVersion === this.#version;
    if (this.#isConfirmed) return;
    throw new PoolChanged('The pool has changed', 409, 'Conflict');
  }

  /** Confirms, and makes any ledger write fail that a frozen replica has prepared and not sent yet. */
  async seize(): Promise<void> {
    if (this.#hasWritten) return;
    await this.#turn.write(withMetadata(this.#turn.object, { annotations: { [FENCE_ANNOTATION]: this.#version } }));
  }

  get #hasWritten(): boolean {
    return this.#turn.object.metadata.resourceVersion !== this.#version;
  }
}

/** A conflict on the pool itself, after which nothing that the reconcile has worked out holds. */
export class PoolChanged extends ApiError {}
