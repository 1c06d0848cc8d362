import { nextTurn, type Clock, type Timer } from '../runtime/clock.js';

interface Pending {
  readonly at: number;
  readonly serial: number;
  callback: (() => void) | undefined;
}

const MAX_TURNS_AT_ONE_INSTANT = 200_000;

/**
 * A clock that moves only when told to. Between two timers it lets all promises and mailboxes run dry,
 * so code that does no real I/O behaves the same on every run. Run one at a time in a process.
 */
export class ManualClock implements Clock {
  readonly #epoch: number;
  readonly #heap: Pending[] = [];
  #elapsed = 0;
  #serial = 0;

  constructor(start: Date | string | number = '2031-04-09T09:00:00Z') {
    this.#epoch = new Date(start).getTime();
  }

  now(): number {
    return this.#epoch + Math.floor(this.#elapsed);
  }

  monotonic(): number {
    return this.#elapsed;
  }

  after(ms: number, callback: () => void): Timer {
    const pending: Pending = { at: this.#elapsed + Math.max(0, ms), serial: this.#serial++, callback };
    this.#push(pending);
    return { cancel: () => void (pending.callback = undefined) };
  }

  /** How many timers are waiting. */
  get timers(): number {
    return this.#heap.filter(({ callback }) => callback).length;
  }

  /** Runs everything that can run without time passing. */
  settle(): Promise<void> {
    return this.advance(0);
  }

  /** Moves time on, firing each timer at its own instant. */
  async advance(ms: number): Promise<void> {
    const end = this.#elapsed + ms;
    let turns = 0;
    for (;;) {
      do {
        if (++turns > MAX_TURNS_AT_ONE_INSTANT) throw new Error('Something keeps running although no time passes');
        await nextTurn();
      } while (process.getActiveResourcesInfo().includes('Immediate'));
      const next = this.#popDue(end);
      if (!next) break;
      if (next.at > this.#elapsed) [this.#elapsed, turns] = [next.at, 0];
      next.callback?.();
    }
    this.#elapsed = end;
  }

  #popDue(end: number): Pending | undefined {
    while (this.#heap[0] && this.#heap[0].at <= end) {
      const next = this.#pop();
      if (next.callback) return next;
    }
    return undefined;
  }

  #push(pending: Pending): void {
    const heap = this.#heap;
    let index = heap.length;
    while (index > 0 && precedes(pending, heap[(index - 1) >> 1]!)) {
      heap[index] = heap[(index - 1) >> 1]!;
      index = (index - 1) >> 1;
    }
    heap[index] = pending;
  }

  #pop(): Pending {
    const heap = this.#heap;
    const [first, last] = [heap[0]!, heap.pop()!];
    let index = 0;
    for (let child = 1; child < heap.length; child = 2 * index + 1) {
      if (child + 1 < heap.length && precedes(heap[child + 1]!, heap[child]!)) child++;
      if (!precedes(heap[child]!, last)) break;
      heap[index] = heap[child]!;
      index = child;
    }
    if (heap.length > 0) heap[index] = last;
    return first;
  }
}

const precedes = (a: Pending, b: Pending): boolean => a.at < b.at || (a.at === b.at && a.serial < b.serial);
