export type Labels<L extends string> = Record<L, string>;

export interface Series<L extends string> {
  readonly name: string;
  readonly help: string;
  readonly labels: readonly L[];
}

export interface Counter<L extends string> {
  inc(labels: Labels<L>, by?: number): void;
}

export interface Histogram<L extends string> {
  observe(labels: Labels<L>, value: number): void;
}

/** Where measurements go. Declaring a name twice gives the same series, so each component declares its own. */
export interface Metrics {
  counter<L extends string>(series: Series<L>): Counter<L>;
  histogram<L extends string>(series: Series<L> & { readonly buckets?: readonly number[] }): Histogram<L>;
  /** A gauge is read at scrape time, so a series vanishes with the thing it describes. */
  gauge<L extends string>(series: Series<L>, read: () => Iterable<readonly [Labels<L>, number]>): void;
  /** A counter whose totals are kept elsewhere, and fetched at scrape time. Absent where nothing scrapes. */
  collectedCounter?<L extends string>(series: Series<L>, read: () => Promise<[Labels<L>, number][]>): void;
}

export const noMetrics: Metrics = {
  counter: () => ({ inc: () => undefined }),
  histogram: () => ({ observe: () => undefined }),
  gauge: () => undefined,
};
