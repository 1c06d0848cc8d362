// Follows the claims that show that they wait: it keeps their places with the matcher (C61), and tells those whose
// recorded position is far off (C63).
import type { Claim } from '../../protocols/api/resources.js';
import { Moved } from '../../protocols/messages/claim.js';
import { claimShardKey } from '../../protocols/messages/shard-keys.js';
import type { Timer } from '../../protocols/runtime/clock.js';
import type { Cached } from '../kernel/cached.js';
import type { ClaimDigest } from '../replica/digests.js';
import type { Replica } from '../replica/replica.js';
import type { Matcher } from './matcher.js';
import { NOTICE_PERIOD_MS, PositionNotices } from './position-notices.js';

/** One version of a claim, without its body. */
export type ClaimView = Pick<Cached<Claim, ClaimDigest>, 'key' | 'uid' | 'digest'>;

export class QueueWatch {
  readonly #replica: Replica;
  readonly #matcher: Matcher;
  readonly #onDue: () => void;
  readonly #notices = new PositionNotices();
  #timer?: Timer;

  /** @param onDue has `notify` called in a turn of the supervisor */
  constructor(replica: Replica, matcher: Matcher, onDue: () => void) {
    [this.#replica, this.#matcher, this.#onDue] = [replica, matcher, onDue];
  }

  observe(before: ClaimView | undefined, after: ClaimView | undefined): void {
    const [was, is] = [before?.digest.ticket, after?.digest.ticket];
    // On Poolboy's CRDs a claim cannot show that it waits, but it can show that it no longer needs to.
    if (before && (!after?.digest.wantsHandle || (was?.awaitsHandle && !is?.awaitsHandle)))
      this.#matcher.dismiss(before.uid);
    if (is?.awaitsHandle && !was?.awaitsHandle) this.#matcher.expect(is);
    if (is) this.#notices.put(is.claim, after!.digest.position);
    else if (was) this.#notices.delete(was.claim);
    if (!was !== !is) this.#moved();
  }

  /** That claim's handle has gone. If the claim had not committed to it, it is in the queue again. */
  released(claim: string): void {
    const ticket = this.#replica.claims.entry(claim)?.digest.ticket;
    if (ticket?.awaitsHandle) this.#matcher.expect(ticket);
    this.#matcher.reconsider();
    this.#moved();
  }

  notify(): void {
    this.#timer = undefined;
    for (const claim of this.#notices.take((key) => this.#positionOf(key)))
      this.#replica.kernel.group.tell(Moved, claimShardKey(claim), { claim });
    this.#schedule();
  }

  stop(): void {
    this.#timer?.cancel();
  }

  #moved(): void {
    this.#notices.moved();
    this.#schedule();
  }

  #schedule(): void {
    if (!this.#timer && this.#notices.hasWork)
      this.#timer = this.#replica.kernel.runtime.clock.after(NOTICE_PERIOD_MS, this.#onDue);
  }

  #positionOf(key: string): number | undefined {
    const ticket = this.#replica.claims.entry(key)?.digest.ticket;
    if (ticket?.awaitsHandle) return this.#matcher.positionOf(ticket.uid)?.position;
    return ticket?.terms.limits && this.#replica.access.limits.positionOf(ticket).position;
  }
}
