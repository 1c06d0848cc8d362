// Cuts what a worker sees into seconds.
import type { Clock } from '../../protocols/runtime/clock.js';
import { Latencies } from './latencies.js';
import { noCounts, type Counts, type Slice } from './plan.js';

interface OpenSlice {
  readonly counts: Counts;
  readonly bound: Latencies;
  readonly ready: Latencies;
  readonly lag: Latencies;
  readonly problems: Set<string>;
  readonly lost: string[];
}

const MAX_PROBLEMS = 5;
const MAX_LOST = 200;
const MAX_PROBLEM_LENGTH = 400;

const emptySlice = (): OpenSlice => ({
  counts: noCounts(),
  bound: new Latencies(),
  ready: new Latencies(),
  lag: new Latencies(),
  problems: new Set(),
  lost: [],
});

export class Recorder {
  readonly #clock: Clock;
  readonly #startedAt: number;
  readonly #closed: Slice[] = [];
  #open = emptySlice();
  #isFinished = false;

  constructor(clock: Clock) {
    this.#clock = clock;
    this.#startedAt = clock.monotonic();
  }

  get elapsedMs(): number {
    return this.#clock.monotonic() - this.#startedAt;
  }

  /** The seconds that are over. */
  get slices(): readonly Slice[] {
    this.#current();
    return this.#closed;
  }

  count(what: keyof Counts): void {
    this.#current().counts[what]++;
  }

  /** Records the time since an arrival was due. */
  time(what: 'bound' | 'ready' | 'lag', dueMs: number): void {
    this.#current()[what].record(this.elapsedMs - dueMs);
  }

  problem(text: string): void {
    const { problems } = this.#current();
    if (problems.size < MAX_PROBLEMS) problems.add(text.slice(0, MAX_PROBLEM_LENGTH));
  }

  lost(key: string): void {
    const { lost } = this.#current();
    if (lost.length < MAX_LOST) lost.push(key);
  }

  /** Closes the second that has begun. Nothing later is recorded. */
  finish(): void {
    if (this.#isFinished) return;
    this.#current();
    this.#close();
    this.#isFinished = true;
  }

  #current(): OpenSlice {
    while (!this.#isFinished && this.elapsedMs >= 1000 * (this.#closed.length + 1)) this.#close();
    return this.#open;
  }

  #close(): void {
    const { counts, bound, ready, lag, problems, lost } = this.#open;
    const waits = { bound: bound.encode(), ready: ready.encode(), lag: lag.encode() };
    this.#closed.push({ ...counts, ...waits, problems: [...problems], lost });
    this.#open = emptySlice();
  }
}
