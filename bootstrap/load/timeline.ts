// Merges the workers' seconds into one account of the run.
import { Latencies, type Percentiles } from './latencies.js';
import { COUNTS, noCounts, type Counts, type Slice } from './plan.js';

export interface PoolLevel {
  readonly available: number;
  readonly ready: number;
}

export interface Second extends Counts {
  /** The first is 1. */
  readonly second: number;
  /** Claims that were not served yet at its end. */
  readonly waiting: number;
  readonly boundMs?: Percentiles;
  readonly readyMs?: Percentiles;
  readonly pool?: PoolLevel;
}

export interface Saturation {
  /** The first of the seconds in which the target was behind. */
  readonly second: number;
  /** The most claims a second that it had served for three seconds running. */
  readonly servedPerSecond: number;
}

const WINDOW = 3;
const LEAST_BACKLOG = 10;
const MAX_PROBLEMS = 10;

export class Timeline {
  readonly seconds: Second[] = [];
  readonly totals = noCounts();
  readonly waits = { bound: new Latencies(), ready: new Latencies(), lag: new Latencies() };
  readonly problems = new Set<string>();

  /** Adds the next second, from the slices of all workers that have one. */
  add(slices: readonly Slice[], pool?: PoolLevel): Second {
    const [counts, bound, ready] = [noCounts(), new Latencies(), new Latencies()];
    for (const slice of slices) {
      for (const name of COUNTS) {
        counts[name] += slice[name];
        this.totals[name] += slice[name];
      }
      bound.merge(slice.bound);
      ready.merge(slice.ready);
      for (const name of ['bound', 'ready', 'lag'] as const) this.waits[name].merge(slice[name]);
      for (const problem of slice.problems) if (this.problems.size < MAX_PROBLEMS) this.problems.add(problem);
    }
    const { offered, served, timedOut, failed, abandoned } = this.totals;
    const second: Second = {
      second: this.seconds.length + 1,
      ...counts,
      waiting: offered - served - timedOut - failed - abandoned,
      boundMs: bound.percentiles(),
      readyMs: ready.percentiles(),
      pool,
    };
    this.seconds.push(second);
    return second;
  }

  /** Whether, for each of the last three seconds, more claims were waiting than arrive in `patienceSeconds`. */
  saturation(patienceSeconds: number): Saturation | undefined {
    const last = this.seconds.slice(-WINDOW);
    const isBehind = ({ waiting, offered }: Second): boolean =>
      waiting > Math.max(LEAST_BACKLOG, offered * patienceSeconds);
    if (last.length < WINDOW || !last.every(isBehind)) return undefined;
    const served = this.seconds.map((_, start) =>
      this.seconds.slice(start, start + WINDOW).reduce((total, second) => total + second.served, 0),
    );
    return { second: last[0]!.second, servedPerSecond: Math.round((10 * Math.max(...served)) / WINDOW) / 10 };
  }
}
