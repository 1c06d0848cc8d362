// When a member that cannot work leaves its shards to the others. In an outage that hits all alike, members notice its
// start and its end some seconds apart. The two waits here outlast that, so that nothing moves.
import type { Member } from './member.js';
import { ALL_SHARDS } from './shards.js';

/** How long trouble lasts before it counts. */
export const LASTING_TROUBLE_MS = 4000;
/** How long some peer must have been free of it. */
const PEER_PROVEN_MS = 8000;

type Peer = Pick<Member, 'paused' | 'leaving' | 'trouble'>;

export class StandAside {
  #troubledSince: number | undefined;
  #relievableSince: number | undefined;
  isOn = false;

  /** @param isHeard whether what is known of the peers is current */
  update(isTroubled: boolean, peers: readonly Peer[], isHeard: boolean, now: number): void {
    const takers = peers.filter(({ paused, leaving }) => !leaving && paused !== ALL_SHARDS);
    const isRelievable = isHeard && takers.some(({ trouble }) => trouble === undefined);
    this.#troubledSince = isTroubled ? (this.#troubledSince ?? now) : undefined;
    this.#relievableSince = isRelievable ? (this.#relievableSince ?? now) : undefined;
    // Shards that have moved stay moved if their new owner gets into trouble too.
    if (this.isOn) this.isOn = isTroubled && takers.length > 0;
    else
      this.isOn =
        now - (this.#troubledSince ?? now) >= LASTING_TROUBLE_MS &&
        now - (this.#relievableSince ?? now) >= PEER_PROVEN_MS;
  }
}
