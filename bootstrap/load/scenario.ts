// What a run asks for, and when. Arrivals depend on the seed alone, never on how the target answers, so every worker
// derives the same list and a stall shows as latency.
import { seededRandom } from '../../protocols/runtime/random.js';

export const SHAPES = ['steady', 'burst', 'churn', 'ramp'] as const;

export interface Scenario {
  readonly shape: (typeof SHAPES)[number];
  readonly seed: number;
  /** Claims a second; for a ramp, at its end. */
  readonly rate: number;
  readonly seconds: number;
  /** Of a burst. */
  readonly count: number;
  /** How long a served claim is kept; for churn, on average. A burst keeps its claims to the end. */
  readonly holdSeconds: number;
  /** What a claim waits for before it counts as served. */
  readonly until: 'bound' | 'ready';
  readonly timeoutSeconds: number;
}

export interface Arrival {
  readonly atMs: number;
  readonly holdMs: number;
  /** It is deleted this long after it is made, unless it is served by then. */
  readonly abandonAfterMs?: number;
  /** It takes the name of a claim that has gone, if there is one. */
  readonly reusesName?: boolean;
}

export const MAX_CLAIMS = 200_000;
export const MAX_WORKERS = 64;

/** The least and the most of each number. */
export const RANGES = {
  seed: [0, 2 ** 31 - 1],
  rate: [0.01, 10_000],
  seconds: [1, 3600],
  count: [1, 20_000],
  holdSeconds: [0, 3600],
  timeoutSeconds: [1, 7200],
} as const;

const ABANDONED_SHARE = 0.2;
const ABANDON_WITHIN_MS = 500;
const REUSED_SHARE = 0.3;
const LONGEST_HOLD = 4;

/** Throws if the scenario is out of bounds, which one that came over NATS may be. */
export function arrivalsOf(scenario: Scenario): Arrival[] {
  check(scenario);
  const { shape, rate, seconds, count, holdSeconds } = scenario;
  if (shape === 'burst') return Array.from({ length: count }, () => ({ atMs: 0, holdMs: Infinity }));

  const { fraction } = seededRandom(scenario.seed);
  const exponential = (): number => -Math.log(1 - fraction());
  // A Poisson process of rate 1, stretched so that `expected` claims fall in the run.
  const expected = (rate * seconds) / (shape === 'ramp' ? 2 : 1);
  const arrivals: Arrival[] = [];
  for (let mark = exponential(); mark < expected; mark += exponential()) {
    if (arrivals.length === MAX_CLAIMS)
      throw new Error(`That would be about ${Math.round(expected)} claims, and a run makes at most ${MAX_CLAIMS}`);
    const atMs = 1000 * seconds * (shape === 'ramp' ? Math.sqrt(mark / expected) : mark / expected);
    if (shape !== 'churn') arrivals.push({ atMs, holdMs: 1000 * holdSeconds });
    else {
      arrivals.push({
        atMs,
        holdMs: 1000 * holdSeconds * Math.min(exponential(), LONGEST_HOLD),
        abandonAfterMs: fraction() < ABANDONED_SHARE ? ABANDON_WITHIN_MS * fraction() : undefined,
        reusesName: fraction() < REUSED_SHARE,
      });
    }
  }
  return arrivals;
}

/** By then every claim has been served and let go, or has timed out. */
export function longestSeconds({ shape, seconds, timeoutSeconds, holdSeconds }: Scenario): number {
  return timeoutSeconds + (shape === 'burst' ? 0 : seconds + holdSeconds * (shape === 'churn' ? LONGEST_HOLD : 1));
}

export function describeScenario({ shape, rate, seconds, count, holdSeconds }: Scenario): string {
  if (shape === 'burst') return `${count} claims at once`;
  const held = `held for ${shape === 'churn' ? 'about ' : ''}${holdSeconds} s`;
  return `${shape === 'ramp' ? '0 to ' : ''}${rate} claims a second for ${seconds} s, each ${held}`;
}

function check(scenario: Scenario): void {
  if (!SHAPES.includes(scenario.shape)) throw new Error(`The scenario must be one of ${SHAPES.join(', ')}`);
  for (const [name, [least, most]] of Object.entries(RANGES)) {
    const value = scenario[name as keyof typeof RANGES];
    if (!(typeof value === 'number' && value >= least && value <= most))
      throw new Error(`The scenario's ${name} must be from ${least} to ${most}`);
  }
}
