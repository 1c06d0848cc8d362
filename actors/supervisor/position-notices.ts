// Chooses the waiting claims that are to record their position anew (C63). Each move of a queue pays for a few notices
// and checks, so neither the writes nor the work grow with its length, and a queue that stands still costs nothing.
import { isFarOff } from '../rules/queue/positions.js';

export const NOTICE_PERIOD_MS = 500;
const NOTICES_PER_MOVE = 16;
const MAX_SAVED_NOTICES = 100;
const NOTICES_PER_PERIOD = 5;
const CHECKS_PER_PERIOD = 100;

interface Shown {
  readonly claim: string;
  readonly position?: number;
  /** The set that it waits in. */
  in?: Set<Shown>;
}

export class PositionNotices {
  readonly #shown = new Map<string, Shown>();
  /** By the count of moves at which they are to be checked. A claim at 400 cannot be far off after one. */
  readonly #later = new Map<number, Set<Shown>>();
  /** By the logarithm of their position, so that the front of a queue comes first. */
  readonly #due: Set<Shown>[] = [];
  #moves = 0;
  #saved = 0;

  get hasWork(): boolean {
    return this.#saved > 0 && this.#due.some((claims) => claims.size > 0);
  }

  /** A claim that waits has recorded that position. */
  put(claim: string, position: number | undefined): void {
    this.delete(claim);
    const shown = { claim, position };
    this.#shown.set(claim, shown);
    this.#makeDue(shown);
  }

  delete(claim: string): void {
    const shown = this.#shown.get(claim);
    shown?.in?.delete(shown);
    this.#shown.delete(claim);
  }

  /** A claim has joined a queue or left one, or a namespace has given up a handle. */
  moved(): void {
    this.#saved = Math.min(MAX_SAVED_NOTICES, this.#saved + NOTICES_PER_MOVE);
    for (const shown of this.#later.get(++this.#moves) ?? []) this.#makeDue(shown);
    this.#later.delete(this.#moves);
  }

  /** The claims to tell in this period. One that does not answer is checked again like any other. */
  take(positionOf: (claim: string) => number | undefined): string[] {
    const told: string[] = [];
    let checks = 0;
    for (const claims of this.#due) {
      for (const shown of claims ?? []) {
        if (this.#saved === 0 || told.length === NOTICES_PER_PERIOD || checks++ === CHECKS_PER_PERIOD) return told;
        const actual = positionOf(shown.claim);
        const at = this.#moves + Math.max(1, (actual ?? 0) >> 3);
        this.#later.set(at, moveTo(this.#later.get(at) ?? new Set(), shown));
        if (actual === undefined || !isFarOff(shown.position, actual)) continue;
        told.push(shown.claim);
        this.#saved--;
      }
    }
    return told;
  }

  #makeDue(shown: Shown): void {
    moveTo((this.#due[32 - Math.clz32(shown.position ?? 0)] ??= new Set()), shown);
  }
}

function moveTo(claims: Set<Shown>, shown: Shown): Set<Shown> {
  shown.in?.delete(shown);
  return (shown.in = claims.add(shown));
}
