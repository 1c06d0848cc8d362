// Applies the brake (rules/brake.ts) for claims and handles alike. Each replica counts alone. It sees the lone halves of
// other shares too, since their owners give them a shard label that is no shard's.
import type { Names } from '../../protocols/api/names.js';
import type { Claim, Handle } from '../../protocols/api/resources.js';
import type { CallOptions } from '../../protocols/kubernetes/api.js';
import { absentIfNotServed } from '../../protocols/kubernetes/errors.js';
import { nameOf, type Kind, type KubernetesObject } from '../../protocols/kubernetes/object.js';
import type { Cached } from '../kernel/cached.js';
import type { Result } from '../kernel/controller-options.js';
import type { Kernel } from '../kernel/kernel.js';
import { shardNamed } from '../kernel/shard-label.js';
import type { StoreIndex } from '../kernel/store-index.js';
import type { Store } from '../kernel/store.js';
import type { Turn } from '../kernel/turn.js';
import { brakeMarkOf, isEngaged, STRAY_GRACE_MS, withBrakeMark, type BrakeMark } from '../rules/brake.js';
import { namesClaim } from '../rules/handle/pairing.js';
import type { CachedHandle, ClaimDigest, HandleDigest } from './digests.js';
import type { Share } from './share.js';

/** The shard label of a claim or handle that lacks its other half. */
export const ALONE = 'alone';

export interface Halves {
  readonly names: Names;
  readonly claims: Store<Claim, ClaimDigest>;
  readonly handles: Store<Handle, HandleDigest>;
  readonly handlesByClaim: StoreIndex<Handle, HandleDigest>;
}

interface Parts extends Halves {
  readonly kernel: Kernel;
  readonly share: Share;
}

/** By the caches, which can tell only for the shards that they hold. */
export function isHandleAlone({ claims }: Halves, { digest: { claim, isTerminating, brake } }: CachedHandle): boolean {
  return claim !== undefined && !isTerminating && (brake === 'held' || !claims.entry(claim));
}

export function isClaimAlone({ handlesByClaim }: Halves, { key, digest }: Cached<Claim, ClaimDigest>): boolean {
  return (digest.handle !== undefined || digest.awaitsRestore) && handlesByClaim.count(key) === 0;
}

type Half = CachedHandle | Cached<Claim, ClaimDigest>;

export interface BrakeMemory {
  /** Since when the other half has been missing, on the monotonic clock. */
  missingSince?: number;
}

export interface Absence {
  /** The kind of the half that is missing. */
  readonly of: Kind;
  /** It is held even if it is the only one, since it came from a backup. */
  readonly isRestored?: boolean;
  readonly graceMs?: number;
}

/** Counting walks the stores, and an engaged brake is asked about by all that it holds. */
const RECOUNT_MS = 1000;
/** Of other shares' halves without a label. An older release marks none, and most are merely ahead of their labelling. */
const MOST_UNMARKED = 20;

export class Brake {
  readonly #parts: Parts;
  #engagedUntil = -Infinity;

  constructor(parts: Parts) {
    const { kernel, claims, handles } = (this.#parts = parts);
    const help = 'Claims and handles that the brake holds because their other half is missing';
    kernel.runtime.metrics.gauge({ name: 'poolkeeper_brake_held', help, labels: ['kind'] }, () =>
      [claims, handles].map((store) => {
        const held = [...store.entries()].filter(
          ({ digest }) => digest.brake === 'held' && kernel.group.owns(digest.shardKey),
        );
        return [{ kind: store.kind.kind }, held.length] as const;
      }),
    );
  }

  /** What is to become of an object whose other half a live read has not found. It marks one that is to be held. */
  async judge<T extends KubernetesObject>(
    turn: Turn<T, BrakeMemory>,
    absence: Absence,
  ): Promise<'go' | 'held' | Result> {
    const { kernel, names } = this.#parts;
    const { clock } = kernel.runtime;
    const mark = brakeMarkOf(names, turn.object);
    if (mark) return mark === 'held' ? mark : 'go';
    const { of, isRestored, graceMs = STRAY_GRACE_MS } = absence;
    const left = (turn.memory.missingSince ??= clock.monotonic()) + graceMs - clock.monotonic();
    if (!isRestored && !(await this.#isEngaged(turn.call)) && !(await kernel.api.isGoing(of, turn.call)))
      return left > 0 ? { requeueAfterMs: left } : 'go';
    await turn.write(withBrakeMark(names, turn.object, 'held'));
    return 'held';
  }

  async #isEngaged(call: CallOptions): Promise<boolean> {
    const { kernel, share } = this.#parts;
    const time = kernel.runtime.clock.monotonic();
    if (time < this.#engagedUntil) return true;
    const marks: (BrakeMark | undefined)[] = [];
    for (const half of this.#loneHalves()) {
      if (half.digest.brake === 'released' || (share.isDivided && !(await this.#isStillAlone(half, call)))) continue;
      marks.push(half.digest.brake);
      if (!isEngaged(marks)) continue;
      this.#engagedUntil = time + RECOUNT_MS;
      return true;
    }
    return false;
  }

  *#loneHalves(): Iterable<Half> {
    const parts = this.#parts;
    const { names, claims, handles, share } = parts;
    let unmarked = 0;
    const counts = (half: Half): boolean => {
      const { label, digest } = half;
      const isKnown = share.holds(digest.shardKey) || label === ALONE || digest.brake === 'held';
      return (
        (isKnown || (shardNamed(label) === undefined && unmarked++ < MOST_UNMARKED)) && !names.isIgnored(half.object)
      );
    };
    for (const handle of handles.entries()) if (isHandleAlone(parts, handle) && counts(handle)) yield handle;
    for (const claim of claims.entries()) if (isClaimAlone(parts, claim) && counts(claim)) yield claim;
  }

  /** A tenant can edit a label, so the other half may only be out of this replica's sight. */
  async #isStillAlone({ object, digest }: Half, call: CallOptions): Promise<boolean> {
    const { kernel, names } = this.#parts;
    if ('references' in digest) {
      const claim = { ...names.kinds.claim, ...nameOf(digest.claim!) };
      return digest.brake === 'held' || !(await kernel.api.get(claim, call).catch(absentIfNotServed));
    }
    if (digest.handle === undefined) return true;
    const handle = await kernel.api
      .get<Handle>(names.reference('handle', digest.handle), call)
      .catch(absentIfNotServed);
    return !handle || !namesClaim(handle, object as Claim);
  }
}
