// The outcome of a run, as the JSON file holds it, and in words.
import type { Verdict } from './audit.js';
import type { Percentiles } from './latencies.js';
import type { Counts } from './plan.js';
import type { Scenario } from './scenario.js';
import type { PoolLevel, Saturation, Second } from './timeline.js';

export interface Result {
  readonly run: string;
  readonly outcome: 'passed' | 'failed' | 'interrupted';
  readonly startedAt: string;
  readonly target: { readonly kind: 'cluster' | 'bus'; readonly description: string };
  readonly scenario: Scenario;
  readonly workers: readonly string[];
  readonly claims: Counts & { readonly warm: number; readonly cold: number };
  readonly boundMs?: Percentiles;
  readonly readyMs?: Percentiles;
  /** How late the workers sent their claims. It is part of the waits above. */
  readonly lagMs?: Percentiles;
  readonly saturation?: Saturation;
  /** On the bus target, the share of the run in which each thread was busy. */
  readonly busy?: Readonly<Record<string, number>>;
  readonly invariants: readonly Verdict[];
  readonly problems: readonly string[];
  readonly poolAtStart?: PoolLevel;
  readonly timeline: readonly Second[];
}

export function duration(ms: number | undefined): string {
  if (ms === undefined) return '-';
  return ms < 999.5 ? `${Number(ms.toPrecision(3))} ms` : `${Number((ms / 1000).toPrecision(3))} s`;
}

export const percent = (share: number): string => `${Math.floor(100 * share + 1e-9)}%`;

/** The waits for what the scenario counts as served. */
export function waitOf(of: Pick<Second, 'boundMs' | 'readyMs'>, { until }: Scenario): Percentiles | undefined {
  return until === 'bound' ? of.boundMs : of.readyMs;
}

/**
 * A percentile of the waits until `state`, in words. A claim that timed out is recorded with its wait so far, which is
 * no time to anything.
 */
export function waitText(
  ms: number | undefined,
  state: Scenario['until'],
  timedOut: number,
  scenario: Scenario,
): string {
  const isLimited = timedOut > 0 && (state === 'bound' || scenario.until === 'ready');
  // The histograms are exact to 1%.
  return isLimited && ms !== undefined && ms >= 990 * scenario.timeoutSeconds ? 'timeout' : duration(ms);
}

/** The median, p90, p99 and longest of a run's waits until `state`, in words. */
export function waitTexts({ boundMs, readyMs, claims, scenario }: Result, state: Scenario['until']): string[] {
  const wait = state === 'bound' ? boundMs : readyMs;
  return [wait?.p50, wait?.p90, wait?.p99, wait?.max].map((ms) => waitText(ms, state, claims.timedOut, scenario));
}

/** What a reader could otherwise mistake. */
export function remarksOn(result: Result): string[] {
  const { scenario, saturation, lagMs, outcome } = result;
  const remarks = [];
  if (saturation) {
    const { second, servedPerSecond } = saturation;
    remarks.push(`Saturated in second ${second}, having served up to ${servedPerSecond} claims a second.`);
  } else if (scenario.shape === 'ramp' && outcome === 'passed') remarks.push('Not saturated: try a higher --rate.');
  if (lagMs && lagMs.p99 > Math.max(50, (waitOf(result, scenario)?.p99 ?? 0) / 4))
    remarks.push(
      `The workers sent claims late (p99 ${duration(lagMs.p99)}), which adds to the waits: use more workers.`,
    );
  return remarks;
}
