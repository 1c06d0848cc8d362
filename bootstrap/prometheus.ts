import { collectDefaultMetrics, Counter, Gauge, Histogram, Registry } from 'prom-client';
import type * as runtime from '../protocols/runtime/metrics.js';

type Reader = () => Iterable<readonly [Record<string, string>, number]>;

const SECONDS = [0.001, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10];
export class PrometheusMetrics implements runtime.Metrics {
  readonly #registry = new Registry();
  readonly #readers = new Map<string, Reader[]>();

  get contentType(): string {
    return this.#registry.contentType;
  }

  /** Adds the process's CPU, memory and event-loop lag. */
  withProcessMetrics(): this {
    collectDefaultMetrics({ register: this.#registry, eventLoopMonitoringPrecision: 100 });
    return this;
  }

  counter<L extends string>(series: runtime.Series<L>): runtime.Counter<L> {
    const known = this.#registry.getSingleMetric(series.name) as Counter | undefined;
    return known ?? new Counter(this.#declare(series));
  }

  histogram<L extends string>(
    series: runtime.Series<L> & { readonly buckets?: readonly number[] },
  ): runtime.Histogram<L> {
    const known = this.#registry.getSingleMetric(series.name) as Histogram | undefined;
    return known ?? new Histogram({ ...this.#declare(series), buckets: [...(series.buckets ?? SECONDS)] });
  }

  gauge<L extends string>(series: runtime.Series<L>, read: Reader): void {
    const known = this.#readers.get(series.name);
    if (known) return void known.push(read);
    const readers = [read];
    this.#readers.set(series.name, readers);
    new Gauge({
      ...this.#declare(series),
      collect() {
        this.reset();
        for (const reader of readers) for (const [labels, value] of reader()) this.set(labels, value);
      },
    });
  }

  collectedCounter<L extends string>(
    series: runtime.Series<L>,
    read: () => Promise<[runtime.Labels<L>, number][]>,
  ): void {
    new Counter({
      ...this.#declare(series),
      async collect() {
        const totals = await read();
        this.reset();
        for (const [labels, value] of totals) this.inc(labels, value);
      },
    });
  }

  /** Every series, in the text format. */
  scrape(): Promise<string> {
    return this.#registry.metrics();
  }

  #declare({ name, help, labels }: runtime.Series<string>): {
    name: string;
    help: string;
    labelNames: string[];
    registers: Registry[];
  } {
    return { name, help, labelNames: [...labels], registers: [this.#registry] };
  }
}
