// How much idle time a warm-hit rate costs with a fixed size, with schedules and with autoscale. All time is virtual,
// so the figures are the same on every machine. It writes docs/autoscale.svg.
import { writeFileSync } from 'node:fs';
import { TUNING, type Tuning } from '../../actors/rules/pool/autoscale.js';
import type { Pool } from '../../protocols/api/resources.js';
import { equal } from '../../protocols/json/value.js';
import { plot, type Point } from './autoscale/plot.js';
import { replay, replayOnOperator, Tally } from './autoscale/replay.js';
import { MINUTE, PROVISION_MS, STANDARD, weekOf, type Load, type Week } from './autoscale/week.js';

type Policy = (week: Week) => Pool['spec'];

const GOAL = 0.95;
const range = (from: number, to: number) => Array.from({ length: to - from + 1 }, (_, index) => from + index);
const TUNING_SEEDS = range(1, 4);
const REPORT_SEEDS = range(101, 120);
const TARGETS = [0.7, 0.8, 0.85, 0.9, 0.93, 0.95, 0.96, 0.97, 0.98, 0.99, 0.995, 0.999];

const GRID: Tuning[] = [0.25, 0.35, 0.5].flatMap((recentSpan) =>
  [0.5, 0.75].flatMap((slack) => [3, 6].map((holdSpan) => ({ ...TUNING, recentSpan, slack, holdSpan }))),
);

const OTHER_LOADS: Record<string, Load> = {
  'no workshops': { ...STANDARD, workshopClaims: 0 },
  'workshops within 5 minutes': { ...STANDARD, workshopMs: 5 * MINUTE },
  'workshops of 60': { ...STANDARD, workshopClaims: 60 },
  'a third of the claims': { ...STANDARD, officeRate: 10 / 3, workshopClaims: 10 },
  'five times the claims': { ...STANDARD, officeRate: 50, workshopClaims: 150 },
};

const fixed = (minAvailable: number) => () => ({ minAvailable });
const autoscaled = (targetHitRate: number) => () => ({ autoscale: { maxAvailable: 200, targetHitRate } });

/** Each window opens one provisioning time early. */
const scheduled =
  (size: number, knowsWorkshops: boolean): Policy =>
  ({ workshops }) => ({
    minAvailable: 2,
    deleteSurplus: true,
    schedules: [
      { cron: '0 8 * * 1-5', duration: '9h30m', minAvailable: size },
      ...(knowsWorkshops ? workshops : []).map((at) => {
        const opens = new Date(at - PROVISION_MS);
        const cron = `${opens.getUTCMinutes()} ${opens.getUTCHours()} * * ${opens.getUTCDay()}`;
        return { cron, duration: '50m', minAvailable: size + STANDARD.workshopClaims };
      }),
    ],
  });

const claimsPerWeek = (weeks: readonly Week[]) =>
  Math.round(weeks.reduce((sum, { claims }) => sum + claims.length, 0) / weeks.length);

function pointOf({ hits, claims, idleHours, discarded }: Tally, weeks = 1) {
  const perWeek = (value: number) => Math.round(value / weeks);
  return { hitRate: Number((hits / claims).toFixed(4)), idleHours: perWeek(idleHours), discarded: perWeek(discarded) };
}

function measure(policy: Policy, weeks: readonly Week[], tuning = TUNING) {
  const tally = new Tally();
  for (const week of weeks) replay(policy(week), week, tuning, tally);
  return pointOf(tally, weeks.length);
}

/** Between the two neighbouring settings that straddle the goal, which a bisection finds. */
function idleAtGoal(count: number, pointAt: (index: number) => Point): number {
  let [low, high] = [0, count - 1];
  let [below, above]: (Point | undefined)[] = [];
  while (high - low > 1) {
    const middle = (low + high) >> 1;
    const point = pointAt(middle);
    if (point.hitRate < GOAL) [low, below] = [middle, point];
    else [high, above] = [middle, point];
  }
  [below, above] = [below ?? pointAt(low), above ?? pointAt(high)];
  if (above.hitRate < GOAL) return Infinity;
  const share = below.hitRate >= GOAL ? 0 : (GOAL - below.hitRate) / (above.hitRate - below.hitRate);
  return Math.round(below.idleHours + share * (above.idleHours - below.idleHours));
}

const idleOfAutoscale = (weeks: readonly Week[], tuning = TUNING) =>
  idleAtGoal(TARGETS.length, (index) => measure(autoscaled(TARGETS[index]!), weeks, tuning));

function compare(weeks: readonly Week[]) {
  const [ofFixed, ofAutoscale] = [idleAtGoal(129, (size) => measure(fixed(size), weeks)), idleOfAutoscale(weeks)];
  return { fixed: ofFixed, autoscale: ofAutoscale, percentLessIdle: Math.round(100 * (1 - ofAutoscale / ofFixed)) };
}

/**
 * The least idle time at the goal, among settings that come within a point of it when it is their target, and that
 * delete at most one unclaimed handle for two claims. Without that limit the best setting is one that flaps.
 */
function tune(): Tuning | undefined {
  const weeks = TUNING_SEEDS.map((seed) => weekOf(seed));
  const isSound = (tuning: Tuning): boolean => {
    const { hitRate, discarded } = measure(autoscaled(GOAL), weeks, tuning);
    return Math.abs(hitRate - GOAL) <= 0.01 && discarded <= claimsPerWeek(weeks) / 2;
  };
  return GRID.filter(isSound)
    .map((tuning) => ({ tuning, idle: idleOfAutoscale(weeks, tuning) }))
    .sort((a, b) => a.idle - b.idle)[0]?.tuning;
}

export async function run(): Promise<Record<string, unknown>> {
  const weeks = REPORT_SEEDS.map((seed) => weekOf(seed));
  const curve = (policies: Policy[]) => policies.map((policy) => measure(policy, weeks));
  const curves = {
    'Fixed size': curve(range(3, 24).map(fixed)),
    'Schedule for office hours': curve(
      [4, 5, 6, 7, 8, 10, 12, 14, 16, 20, 24, 28].map((size) => scheduled(size, false)),
    ),
    'Schedules that know the workshops': curve(range(4, 12).map((size) => scheduled(size, true))),
    Autoscale: curve(TARGETS.map(autoscaled)),
  };
  writeFileSync(new URL('../../docs/autoscale.svg', import.meta.url), plot(curves, GOAL));
  const best = tune();
  const spec = autoscaled(GOAL)();
  return {
    claimsPerWeek: claimsPerWeek(weeks),
    tuning: { best, isInUse: equal(best, TUNING) },
    idleHoursAt95: Object.fromEntries(
      Object.entries(curves).map(([name, points]) => [name, idleAtGoal(points.length, (index) => points[index]!)]),
    ),
    percentLessIdle: compare(weeks).percentLessIdle,
    byTargetHitRate: Object.fromEntries(TARGETS.map((target, index) => [target, curves.Autoscale[index]])),
    otherLoads: Object.fromEntries(
      Object.entries(OTHER_LOADS).map(([name, load]) => {
        const others = REPORT_SEEDS.slice(0, 8).map((seed) => weekOf(seed, load));
        return [name, { ...compare(others), hitRateAtTarget95: measure(autoscaled(GOAL), others).hitRate }];
      }),
    ),
    oneWeekBothWays: {
      decisions: pointOf(replay(spec, weeks[0]!)),
      operator: pointOf(await replayOnOperator(spec, weeks[0]!)),
    },
  };
}
