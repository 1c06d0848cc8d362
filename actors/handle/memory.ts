import type { Handle, State } from '../../protocols/api/resources.js';
import type { BindRequest } from '../../protocols/messages/handle.js';
import type { Turn } from '../kernel/turn.js';
import type { ProviderUser } from '../replica/replica.js';
import type { Requester } from '../rules/provider/definition.js';

export interface EntryMemory {
  /** What the handle's status was last computed from. */
  state?: State;
  hasExisted?: boolean;
  /** A create got no clear answer. */
  mayExist?: boolean;
  /** A live read found nothing, and the watch has shown nothing since. */
  isAbsent?: boolean;
  /** An update that the server accepts without the object coming to look like it, and the version it was sent to. */
  futileUpdate?: string;
}

/** A bind that has been worked out ahead. */
export interface Prepared {
  readonly handle: Handle;
  readonly request: BindRequest;
  readonly bound: Handle;
}

/** What a reconcile that found nothing to do had read. */
export interface Rest {
  /** The cached objects, which are replaced when they change. */
  readonly inputs: readonly unknown[];
  readonly requester: Requester | undefined;
}

export interface HandleMemory extends ProviderUser {
  entries: EntryMemory[];
  /** Dropped by the next reconcile, since whatever else it rests on wakes one when it changes. */
  prepared?: Prepared;
  /** Set while the last reconcile found nothing to do. */
  rest?: Rest;
  /** A requester read after this mark is fresh enough for the first provisioning (P36). */
  requesterMark?: number;
}

export type HandleTurn = Turn<Handle, HandleMemory>;
