// The API server's time, read from the Date header of its answers and carried forward on the monotonic clock.
// A node whose own clock is a day ahead would otherwise end every lifespan a day early.
//
// Guarantee: after the first answer, it is never more than two seconds ahead of the server that it follows.
// Caveat: a process that only ever hears one of several API servers follows that one, right or wrong.
import type { Clock, Timer } from '../runtime/clock.js';
import type { Runtime } from '../runtime/runtime.js';

/** What answers that agree with each other say of the server's time, less the monotonic clock's. */
interface Reading {
  least: number;
  most: number;
  /** Since when every answer has contradicted it. */
  doubtedSince?: number;
}

/** The header counts whole seconds. */
const RESOLUTION_MS = 1000;
/** Proxies reuse the header's text for up to a second, and no two servers agree exactly. */
const TOLERANCE_MS = 1000;
/** Long enough for the watches of an installation at rest to be renewed, and so to reach the other servers. */
const FORGET_AFTER_MS = 300_000;
const REPORT_ABOVE_MS = 5000;
/** Two clocks cannot be read at one instant. */
const READING_ERROR_MS = 20;

/** The runtime with a clock that a KubernetesClient on it keeps set. Until the first answer it shows local time. */
export function withServerTime(runtime: Runtime): Runtime {
  return { ...runtime, clock: new ServerClock(runtime) };
}

export class ServerClock implements Clock {
  readonly #local: Clock;
  readonly #log: Runtime['log'];
  /** More than one if API servers disagree, or their clock has been set. */
  #readings: Reading[] = [];
  #offset: number | undefined;
  #isReported = false;

  constructor({ clock, log, metrics }: Runtime) {
    this.#local = clock;
    this.#log = log;
    const help = "How far this machine's clock is ahead of an API server's, or behind it if negative.";
    metrics.gauge({ name: 'poolkeeper_clock_skew_seconds', help, labels: [] }, () => [[{}, this.#skewMs() / 1000]]);
  }

  now(): number {
    const local = this.#local.now();
    if (this.#offset === undefined) return local;
    const carried = this.monotonic() + this.#offset;
    return Math.abs(local - carried) < READING_ERROR_MS ? local : Math.floor(carried);
  }

  monotonic(): number {
    return this.#local.monotonic();
  }

  after(ms: number, callback: () => void): Timer {
    return this.#local.after(ms, callback);
  }

  /** The server wrote `date` at some moment between `sentAt` and now, so a slow answer says little, but nothing false. */
  observe(date: number, sentAt: number): void {
    const now = this.monotonic();
    const [least, most] = [date - now, date + RESOLUTION_MS - sentAt];
    const clamp = (offset: number): number => Math.min(Math.max(offset, least), most);
    const confirmed = this.#readings.find(
      (reading) => reading.least <= most + TOLERANCE_MS && least <= reading.most + TOLERANCE_MS,
    );
    this.#readings = [
      confirmed ? { least: clamp(confirmed.least), most: clamp(confirmed.most) } : { least, most },
      ...this.#readings.filter((other) => other !== confirmed && now - (other.doubtedSince ??= now) < FORGET_AFTER_MS),
    ];
    this.#offset = chooseOffset(this.#readings, this.#localOffset());
    this.#report();
  }

  #localOffset(): number {
    return this.#local.now() - this.monotonic();
  }

  /** To the server that is farthest off. What the answers leave open does not count. */
  #skewMs(): number {
    const local = this.#localOffset();
    return this.#readings
      .map(({ least, most }) => Math.round(local - Math.min(Math.max(local, least), most)))
      .reduce((worst, skew) => (Math.abs(skew) > Math.abs(worst) ? skew : worst), 0);
  }

  #report(): void {
    const skewMs = this.#skewMs();
    const isSkewed = Math.abs(skewMs) > (this.#isReported ? TOLERANCE_MS : REPORT_ABOVE_MS);
    if (isSkewed === this.#isReported) return;
    this.#isReported = isSkewed;
    if (!isSkewed) return this.#log.info({}, "This machine's clock agrees with the API server's again");
    const skewSeconds = Math.round(skewMs / 1000);
    const gap = `${Math.abs(skewSeconds)} s ${skewMs > 0 ? 'ahead of' : 'behind'}`;
    this.#log.warn(
      { skewSeconds },
      this.#readings.length > 1
        ? `The API server's answers disagree about the time, and this machine's clock is ${gap} some of them`
        : `This machine's clock is ${gap} the API server's; going by the server's`,
    );
  }
}

/**
 * A local clock that some server confirms is kept: it is finer than the header, and outvotes a server that is off.
 * Otherwise the earliest time wins, since what ends late can still be mended.
 */
function chooseOffset(readings: readonly Reading[], local: number): number {
  const confirms = ({ least, most }: Reading): boolean =>
    local >= least - TOLERANCE_MS && local <= Math.min(most, least + RESOLUTION_MS) + TOLERANCE_MS;
  return readings.some(confirms) ? local : Math.min(...readings.map(({ least }) => least));
}
