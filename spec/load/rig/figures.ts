// What benchmarks are given, and the arithmetic of what they give back.
import { isObject } from '../../../protocols/json/value.js';

export interface Settings {
  readonly quick: boolean;
  /** In place of the benchmark's own. */
  readonly size?: number;
  readonly seconds?: number;
  readonly replicas?: number;
  readonly part?: string;
}

export type Figures = Record<string, unknown>;

export const round = (value: number, digits = 2): number => Number(value.toFixed(digits));
export const sum = (values: readonly number[]): number => values.reduce((total, value) => total + value, 0);
export const times = <T>(count: number, make: (index: number) => T): T[] =>
  Array.from({ length: count }, (_, index) => make(index));
export const secondsBetween = (from: number, to = performance.now()): number => round((to - from) / 1000);
export const mebibytes = (bytes: number): number => round(bytes / 2 ** 20, 1);

/** By nearest rank. */
export function quantile(values: readonly number[], fraction: number): number {
  return [...values].sort((a, b) => a - b)[Math.max(0, Math.ceil(fraction * values.length) - 1)]!;
}

export const median = (values: readonly number[]): number => quantile(values, 0.5);

/** The median of each figure over several runs. What is not a number comes from the first run that has it. */
export function mediansOf(runs: readonly Figures[]): Figures {
  const keys = new Set(runs.flatMap((run) => Object.keys(run)));
  return Object.fromEntries(
    [...keys].map((key) => {
      const values = runs.map((run) => run[key]).filter((value) => value !== undefined);
      if (values.every((value) => typeof value === 'number')) return [key, median(values)];
      return [key, values.every(isObject) ? mediansOf(values) : values[0]];
    }),
  );
}

export const spread = (values: readonly number[]) => ({
  p50: round(median(values)),
  p99: round(quantile(values, 0.99)),
});

export const replicaCounts = ({ replicas }: Settings): number[] => (replicas ? [replicas] : [1, 3]);

/** The figures for each number of replicas, as `on1` and `on3`. */
export async function forReplicaCounts(settings: Settings, measure: (replicas: number) => Promise<Figures>) {
  const figures: Figures = {};
  for (const replicas of replicaCounts(settings)) figures[`on${replicas}`] = await measure(replicas);
  return figures;
}

export function note(text: string): void {
  console.error(`  ${(performance.now() / 1000).toFixed(0).padStart(4)} s  ${text}`);
}

/** Runs the work for each index, with that many at once. */
export async function inParallel(count: number, width: number, work: (index: number) => Promise<unknown>) {
  let next = 0;
  await Promise.all(
    times(width, async () => {
      while (next < count) await work(next++);
    }),
  );
}
