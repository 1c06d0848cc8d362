import type { Handle, HandleStatus, Provider, State } from '../../protocols/api/resources.js';
import type { Turn } from '../kernel/turn.js';
import type { BrakeMemory } from '../replica/brake.js';
import type { Requester } from '../rules/provider/definition.js';

export interface EntryMemory {
  /** What the handle's status was last computed from. */
  state?: State;
  hasExisted?: boolean;
  /** A create got no clear answer. */
  mayExist?: boolean;
  /** A live read found nothing, and the watch has shown nothing since. */
  isAbsent?: boolean;
  /** What still differed from the definition after the last update, and so would after another. */
  futileUpdate?: string;
  /** While the handle terminates: nothing is left to do for this entry. */
  isRemoved?: boolean;
}

/** What a reconcile that found nothing to do had read. */
export interface Rest {
  /** The cached objects, which are replaced when they change. */
  readonly inputs: readonly unknown[];
  /** By name, as they were looked up. */
  readonly providers: ReadonlyMap<string, Provider | undefined>;
  readonly requester: Requester | undefined;
}

export interface HandleMemory extends BrakeMemory {
  entries: EntryMemory[];
  /** A new member's first status, while it is kept back. `until` is on the monotonic clock. */
  unwritten?: { readonly status: HandleStatus; readonly until: number };
  /** Set while the last reconcile found nothing to do. */
  rest?: Rest;
  /** The handle's deletion is known not to be that of its CRD. */
  isDeletionMeant?: boolean;
  /** Until then, its claim's absence is known to come from an ordinary delete. */
  claimVanishedUntil?: number;
  /** Why a bind failed, while that is known to be this handle's own fault. */
  bindFault?: string;
  /** A requester read after this mark is fresh enough for the first provisioning (P36). */
  requesterMark?: number;
}

export type HandleTurn = Turn<Handle, HandleMemory>;
