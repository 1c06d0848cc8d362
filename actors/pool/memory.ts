import type { Pool } from '../../protocols/api/resources.js';
import type { Turn } from '../kernel/turn.js';
import type { CachedHandle } from '../replica/digests.js';
import type { Build } from '../rules/pool/build.js';
import type { Member } from '../rules/pool/plan.js';
import type { Bookkeeping, StatusPace } from '../rules/pool/status.js';
import type { Timetable } from '../rules/pool/target.js';

/** For `autoscale`: a claim has arrived, or a handle has become ready. */
export type DemandSample = { readonly at: number; readonly isHit: boolean } | { readonly tookMs: number };

export interface CachedMember extends Member {
  readonly cached: CachedHandle;
}

export interface PoolMemory {
  /** Since the last reconcile. */
  samples: DemandSample[];
  /** With `autoscale`: when each handle was first seen, until it is ready, whether bound by then or not. */
  building: Map<string, number>;
  bookkeeping?: Bookkeeping;
  build?: Build;
  /** Each version of each member, as judged by `build`. */
  judged?: WeakMap<CachedHandle, CachedMember>;
  timetable?: Timetable;
  /** A live list has shown that the cache lacks none of the members that an earlier owner made. */
  hasCheckedMembers?: boolean;
  /** With `maxTotal`: the cache holds every handle that was made up to this `status.creating.serial`. */
  serial?: number;
  /** Drawn for new members, and each kept until its create has a clear answer. */
  unsettledNames?: string[];
  hasFailedToCreate?: boolean;
  statusPace?: StatusPace;
  /** On the monotonic clock. */
  discardDueAt?: number;
}

export type PoolTurn = Turn<Pool, PoolMemory>;
