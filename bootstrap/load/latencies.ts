// A histogram of waits that can be sent and merged. Percentiles of several workers cannot be averaged.
import hdr from 'hdr-histogram-js';

export interface Percentiles {
  readonly p50: number;
  readonly p90: number;
  readonly p99: number;
  readonly max: number;
}

/** Keeps microseconds, to within 1%. */
export class Latencies {
  readonly #histogram = hdr.build({ numberOfSignificantValueDigits: 2, bitBucketSize: 32 });

  record(ms: number): void {
    this.#histogram.recordValue(Math.max(1, Math.round(1000 * ms)));
  }

  /** Empty text if nothing is recorded. */
  encode(): string {
    return this.#histogram.totalCount > 0 ? hdr.encodeIntoCompressedBase64(this.#histogram) : '';
  }

  merge(encoded: string): void {
    if (encoded) this.#histogram.add(hdr.decodeFromCompressedBase64(encoded));
  }

  /** In milliseconds. */
  percentiles(): Percentiles | undefined {
    if (this.#histogram.totalCount === 0) return undefined;
    const at = (percent: number): number =>
      Number((this.#histogram.getValueAtPercentile(percent) / 1000).toPrecision(3));
    return { p50: at(50), p90: at(90), p99: at(99), max: at(100) };
  }
}
