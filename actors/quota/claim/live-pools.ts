// A claim reads its pools live before it changes: an owner reference to a pool that has gone would have the claim
// collected, and leaving a pool on stale evidence would give away what it holds. A burst of claims shares the reads.
import type { QuotaPool } from '../../../protocols/quota/resources.js';
import { sleep, type Clock } from '../../../protocols/runtime/clock.js';

type Read = (name: string) => Promise<QuotaPool | undefined>;

/** A large ledger is slow to read, so the pause between two reads follows the time that the first took. */
const PAUSE_PER_READ_TIME = 4;
const MAX_PAUSE_MS = 250;

export class LivePools {
  readonly #clock: Clock;
  readonly #read: Read;
  /** Per pool: when the next read may start, and that read if anyone is waiting for it. */
  readonly #queues = new Map<string, { free: Promise<void>; next?: ReturnType<Read> }>();

  constructor(clock: Clock, read: Read) {
    this.#clock = clock;
    this.#read = read;
  }

  /** Answers with a read that starts no earlier than this call. */
  read(name: string): ReturnType<Read> {
    const queue = this.#queues.get(name);
    if (!queue) return this.#start(name);
    return (queue.next ??= queue.free.then(() => this.#start(name)));
  }

  #start(name: string): ReturnType<Read> {
    const startedAt = this.#clock.monotonic();
    const answer = this.#read(name);
    const pause = async (): Promise<void> => {
      await sleep(this.#clock, Math.min(MAX_PAUSE_MS, PAUSE_PER_READ_TIME * (this.#clock.monotonic() - startedAt)));
      if (!this.#queues.get(name)?.next) this.#queues.delete(name);
    };
    this.#queues.set(name, { free: answer.then(pause, pause) });
    return answer;
  }
}
