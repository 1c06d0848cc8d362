import type { Claim } from '../../protocols/api/resources.js';
import type { Snapshot } from '../../protocols/messages/claim.js';
import type { Offer } from '../../protocols/messages/supervisor.js';
import type { Turn } from '../kernel/turn.js';
import type { BrakeMemory } from '../replica/brake.js';
import type { Renewal } from '../rules/claim/lease.js';
import type { ClaimEvent, EndReason } from '../rules/usage/record.js';

/** What an unbound claim remembers of its search for a handle. */
export interface Search {
  /** The supervisor may hold a reservation, or a place in the queue. */
  hasAsked?: boolean;
  /** Sent Bind and not answered yet. It is asked again, since trying another could bind two. */
  offer?: Offer;
  /** Drawn for a new handle, and kept until the create has a clear answer. */
  name?: string;
  /** Since when other replicas have not answered, on the monotonic clock. */
  unansweredSince?: number;
  hasCountedMiss?: boolean;
}

export interface ClaimMemory extends BrakeMemory {
  readonly seenAt: number;
  /** The same in microseconds, and different for each claim of this replica. */
  readonly arrival: number;
  search?: Search;
  /** A live list has shown that no handle was restored along with this claim. */
  hasListedHandles?: boolean;
  /** It was restored, and the brake has let it go on without its handle. */
  isDoneWaiting?: boolean;
  /** The handle's last report. */
  report?: Snapshot;
  /** The last renewal of its lease that this replica has seen. */
  renewal?: Renewal;
  /** It was deleted in the foreground. */
  isForeground?: boolean;
  /** Lowered when the API server refuses a status as too large. */
  sizeLimit?: number;
  /** When the changes of state that it has shown will have been made up for, on the monotonic clock. */
  mirrorEvenAt?: number;
  /** The end that it has been warned of. */
  warnedOfEnd?: string;
  /** Why it deleted itself, where the claim and its handle would not show that. */
  endReason?: EndReason;
  /** Kept for another attempt at storing it, by when its handle has gone. */
  endEvent?: ClaimEvent;
  isEndRecorded?: boolean;
}

export type ClaimTurn = Turn<Claim, ClaimMemory>;
