// Applies the brake (rules/brake.ts) for claims and handles alike. Every replica sees all of both, so each counts alone.
import type { Names } from '../../protocols/api/names.js';
import type { Claim, Handle } from '../../protocols/api/resources.js';
import type { Kind, KubernetesObject } from '../../protocols/kubernetes/object.js';
import type { Result } from '../kernel/controller-options.js';
import type { Kernel } from '../kernel/kernel.js';
import type { StoreIndex } from '../kernel/store-index.js';
import type { Store } from '../kernel/store.js';
import type { Turn } from '../kernel/turn.js';
import { brakeMarkOf, isEngaged, STRAY_GRACE_MS, withBrakeMark, type BrakeMark } from '../rules/brake.js';
import type { ClaimDigest, HandleDigest } from './digests.js';
interface Parts {
  readonly kernel: Kernel;
  readonly names: Names;
  readonly claims: Store<Claim, ClaimDigest>;
  readonly handles: Store<Handle, HandleDigest>;
  readonly handlesByClaim: StoreIndex<Handle, HandleDigest>;
}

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
    if (!isRestored && !this.#isEngaged() && !(await kernel.api.isGoing(of, turn.call)))
      return left > 0 ? { requeueAfterMs: left } : 'go';
    await turn.write(withBrakeMark(names, turn.object, 'held'));
    return 'held';
  }

  #isEngaged(): boolean {
    const time = this.#parts.kernel.runtime.clock.monotonic();
    if (time >= this.#engagedUntil && isEngaged(this.#marksOfHalves())) this.#engagedUntil = time + RECOUNT_MS;
    return time < this.#engagedUntil;
  }

  *#marksOfHalves(): Iterable<BrakeMark | undefined> {
    const { names, claims, handles, handlesByClaim } = this.#parts;
    for (const cached of handles.entries()) {
      const { claim, isTerminating, brake } = cached.digest;
      const isAlone = claim && (brake === 'held' || !claims.entry(claim));
      if (isAlone && !isTerminating && !names.isIgnored(cached.object)) yield brake;
    }
    for (const cached of claims.entries()) {
      const { handle, awaitsRestore, brake } = cached.digest;
      const isAlone = (handle !== undefined || awaitsRestore) && handlesByClaim.count(cached.key) === 0;
      if (isAlone && !names.isIgnored(cached.object)) yield brake;
    }
  }
}
