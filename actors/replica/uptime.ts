// The clock that leases run on. It counts only time in which a claim could have been renewed, and this replica would
// have seen that. A watch stays open while etcd is down or the server hangs, so it takes a read each second to know.
import type { Names } from '../../protocols/api/names.js';
import { sleep } from '../../protocols/runtime/clock.js';
import type { Kernel } from '../kernel/kernel.js';
import type { Uptime } from '../rules/claim/lease.js';

const PROBE_EVERY_MS = 1000;
/** The first user is most likely a claim that is binding, and its writes go first. */
const FIRST_PROBE_AFTER_MS = 100;
/** Between two answers. A longer gap is an interruption, be it of the API server, the network or this process. */
const LONGEST_GAP_MS = 2500;

export class UptimeClock {
  readonly #users = new Set<unknown>();
  readonly #stopping = new AbortController();
  #isProbing = false;
  #totalMs = 0;
  #sinceInterruptionMs = 0;
  /** On the monotonic clock. Undefined during an interruption. */
  #answeredAt?: number;

  constructor(
    private readonly kernel: Kernel,
    private readonly names: Names,
    private readonly isWatching: () => boolean,
  ) {
    kernel.add({ stop: () => this.#stopping.abort() });
  }

  /** The clock runs from a user's first reading until the last user is released. */
  read(user: unknown): Uptime {
    this.#users.add(user);
    if (!this.#isProbing) void this.#probe();
    const gap = this.#gapMs();
    const sinceInterruptionMs = gap === undefined ? 0 : this.#sinceInterruptionMs;
    return { totalMs: this.#totalMs, sinceInterruptionMs, unconfirmedMs: gap ?? 0 };
  }

  release(user: unknown): void {
    this.#users.delete(user);
  }

  /** Since the last answer, unless there has been an interruption. */
  #gapMs(): number | undefined {
    const gap = this.kernel.runtime.clock.monotonic() - (this.#answeredAt ?? -Infinity);
    return gap <= LONGEST_GAP_MS && this.isWatching() ? gap : undefined;
  }

  async #probe(): Promise<void> {
    const { api, runtime } = this.kernel;
    const { signal } = this.#stopping;
    // That there is no such claim is an answer from etcd like any other.
    const absent = this.names.reference('claim', 'lease-probe');
    this.#isProbing = true;
    await sleep(runtime.clock, FIRST_PROBE_AFTER_MS, signal);
    while (this.#users.size > 0 && !signal.aborted) {
      const isAnswered = await api.get(absent, { signal, priority: 'urgent' }).then(
        () => this.isWatching(),
        () => false,
      );
      const gap = isAnswered ? this.#gapMs() : undefined;
      this.#totalMs += gap ?? 0;
      this.#sinceInterruptionMs = gap === undefined ? 0 : this.#sinceInterruptionMs + gap;
      this.#answeredAt = isAnswered ? runtime.clock.monotonic() : undefined;
      await sleep(runtime.clock, PROBE_EVERY_MS, signal);
    }
    this.#answeredAt = undefined;
    this.#isProbing = false;
  }
}
