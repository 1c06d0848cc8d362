import type { QueuePosition, QueueTerms } from '../api/queue.js';
import type { Entry } from '../api/resources.js';
import type { MessageType } from './message.js';
import { boolean, entry, listOf, number, optional, shape, text } from './shape.js';

export interface MatchRequest {
  /** The claim, as `namespace/name`. */
  readonly claim: string;
  readonly uid: string;
  readonly createdAt: number;
  /** `generated` names the parts of a template that came from chance, and so are no difference. */
  readonly entries: readonly (Entry & { generated?: string[] })[];
  /** Consider only this pool's handles. */
  readonly pool?: string;
  /** In place of `pool`, which is then one of them: consider these pools' handles, best first. */
  readonly pools?: readonly string[];
  /** The providers with approval or access rules that the claim reaches, and has been admitted to. */
  readonly guarded?: readonly string[];
  /** Pools that refuse the claim's namespace, or have no room for it. */
  readonly closedPools?: readonly string[];
  /** No handle will be made for the claim, so keep it in the queue for the next one that suits. */
  readonly waits: boolean;
  /** What decides its turn in that queue. */
  readonly terms?: QueueTerms;
  /** Goes into the terms. */
  readonly admittedAt?: number;
  /** The handle last offered, which would not be bound. */
  readonly refused?: string;
  /** Handles that failed to bind to this claim. They are not offered, nor are those that say they cannot be bound. */
  readonly passOver?: readonly string[];
}

export interface Offer {
  readonly name: string;
  readonly uid: string;
  /** The shard key to send Bind to. */
  readonly home: string;
}

export interface Miss {
  readonly reason: string;
  readonly message: string;
}

export type MatchReply =
  { readonly offer: Offer } | { readonly offer?: undefined; readonly miss: Miss; readonly place?: QueuePosition };

/** From a claim. Answered with a handle that is now reserved for it, or why there is none. Asking twice is safe. */
export const Match: MessageType<MatchRequest, MatchReply> = {
  name: 'supervisor.match',
  version: 1,
  accepts: shape<MatchRequest>({
    claim: text,
    uid: text,
    createdAt: number,
    entries: listOf(entry),
    pool: optional(text),
    pools: optional(listOf(text)),
    guarded: optional(listOf(text)),
    closedPools: optional(listOf(text)),
    waits: boolean,
    terms: optional(shape<QueueTerms>({ since: text, pools: optional(listOf(text)), priority: optional(number) })),
    refused: optional(text),
    passOver: optional(listOf(text)),
  }),
};

/** From a claim that no longer wants its reservation or its place in the queue. Not answered: both lapse anyway. */
export const Withdraw: MessageType<{ readonly uid: string }> = {
  name: 'supervisor.withdraw',
  version: 1,
  accepts: shape<{ uid: string }>({ uid: text }),
};
