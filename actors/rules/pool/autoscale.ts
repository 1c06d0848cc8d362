// Sizes a pool from its claims. Each claim starts a replacement, so a claim finds a ready handle exactly when fewer
// claims than the pool's size came within one time to ready before it. The size is therefore a quantile of that number.
// The whole state is the pool's `status.autoscale`, and it changes only with a claim, a ready handle or a new size.
import type { Autoscale, AutoscaleStatus } from '../../../protocols/api/resources.js';
import { instantOf, wholeSeconds } from '../../../protocols/api/time.js';
import { toTimestamp } from '../../../protocols/kubernetes/object.js';

export interface Tuning {
  /** How fast the recent count fades, in times to ready. It follows a burst. */
  readonly recentSpan: number;
  /** How fast the sustained count fades, likewise. It bridges a lull. */
  readonly sustainedSpan: number;
  /** A size stays as long as more than this share of it is needed. */
  readonly slack: number;
  /** How long a smaller size must have been enough before it is taken, in times to ready. */
  readonly holdSpan: number;
  /** What one miss adds to the margin. */
  readonly gain: number;
}

/** The best of the grid in spec/load/autoscale.ts, on its tuning seeds. */
export const TUNING: Tuning = { recentSpan: 0.25, sustainedSpan: 6, slack: 0.75, holdSpan: 6, gain: 0.01 };

export const DEFAULT_HIT_RATE = 0.95;
export const UNUSED: AutoscaleStatus = { size: 0, message: 'No claim has arrived yet' };

const ASSUMED_SECONDS_TO_READY = 300;
/** Spans are counted in at least this, or a pool that fills in seconds would change its size as often. */
const MIN_SPAN_MS = 600_000;
const IDLE_MS = 86_400_000;
const MAX_MARGIN = 4;
/** Added to the sustained count, since a rate is not known to be nil just because nothing came. */
const PRIOR = 0.5;

/** A miss raises the margin and a hit lowers it, in the ratio at which the two cancel out at the target. */
export function withClaim(
  state: AutoscaleStatus,
  { maxAvailable, targetHitRate = DEFAULT_HIT_RATE }: Autoscale,
  { at, isHit }: { at: number; isHit: boolean },
  tuning = TUNING,
): AutoscaleStatus {
  // The stored time has whole seconds, and the rest of one must not fade the counts twice.
  const [recent, sustained] = countsOf(state, wholeSeconds(at), tuning);
  // At the ceiling no margin would have helped.
  const step = isHit ? targetHitRate - 1 : state.size < maxAvailable ? targetHitRate : 0;
  return {
    ...state,
    arrivals: { at: toTimestamp(at), recent: rounded(recent.count + 1), sustained: rounded(sustained.count + 1) },
    margin: rounded(Math.min(MAX_MARGIN, Math.max(0, (state.margin ?? 0) + tuning.gain * step))),
  };
}

/** A moving average, which one stuck handle cannot carry off. */
export function withReadyHandle(state: AutoscaleStatus, tookMs: number): AutoscaleStatus {
  const sample = Math.max(1, tookMs / 1000);
  const { secondsToReady: known = sample } = state;
  return { ...state, secondsToReady: Math.round(0.75 * known + 0.25 * Math.min(sample, 4 * known)) };
}

/** Grows at once. Shrinks only after a much smaller size has been enough for a while, so that it does not flap. */
export function resized(state: AutoscaleStatus, settings: Autoscale, now: number, tuning = TUNING): AutoscaleStatus {
  const wanted = wantedSize(state, settings, now, tuning);
  const isClose = wanted.size <= state.size && wanted.size > tuning.slack * state.size;
  if (wanted.size === state.size || (isClose && state.size <= settings.maxAvailable))
    return { ...state, surplusSince: undefined };
  const since = instantOf(state.surplusSince) ?? now;
  const isHeld = now - since < tuning.holdSpan * spanOf(state) && state.size <= settings.maxAvailable;
  if (wanted.size < state.size && isHeld) return { ...state, surplusSince: toTimestamp(since) };
  return { ...state, ...wanted, surplusSince: undefined };
}

function wantedSize(
  state: AutoscaleStatus,
  { maxAvailable, targetHitRate = DEFAULT_HIT_RATE }: Autoscale,
  now: number,
  tuning: Tuning,
): Pick<AutoscaleStatus, 'size' | 'message'> {
  if (now - (instantOf(state.arrivals?.at) ?? -Infinity) >= IDLE_MS)
    return { size: 0, message: 'No claim has arrived for a day' };
  const { secondsToReady = ASSUMED_SECONDS_TO_READY, margin = 0 } = state;
  const [recent, sustained] = countsOf(state, now, tuning);
  const sizeBy = (count: number, { spanMs }: Count): number =>
    sizeFor(count, ((1 + margin) * secondsToReady * 1000) / spanMs, targetHitRate, maxAvailable + 1);
  // One claim alone is no burst.
  const size = Math.max(sizeBy(Math.max(0, recent.count - 1), recent), sizeBy(sustained.count + PRIOR, sustained));
  const perHour = Math.max(...[recent, sustained].map(({ count, spanMs }) => (count * 3_600_000) / spanMs));
  const time = secondsToReady < 120 ? `${secondsToReady} s` : `${Math.round(secondsToReady / 60)} min`;
  const causes = [
    `about ${Number(perHour.toPrecision(2))} claims an hour`,
    `${state.secondsToReady === undefined ? 'an assumed ' : ''}${time} to ready`,
    ...(margin >= 0.01 ? [`a margin of ${Math.round(margin * 100)}% for misses`] : []),
  ].join(', ');
  const need = size > maxAvailable ? `more than autoscale.maxAvailable (${maxAvailable})` : String(size);
  return {
    size: Math.min(size, maxAvailable),
    message: `A hit rate of ${rounded(targetHitRate * 100)}% needs ${need}, given ${causes}`,
  };
}

/**
 * The smallest size, up to `limit`, that more claims than that share stay below. The rate is only an estimate, which
 * makes their number negative binomial. Logarithms keep the first terms from vanishing in a large pool.
 */
function sizeFor(count: number, scale: number, share: number, limit: number): number {
  let logTerm = -count * Math.log1p(scale);
  let size = 0;
  for (let below = 0; below < share && size < limit; size++) {
    below += Math.exp(logTerm);
    logTerm += Math.log(((count + size) / (size + 1)) * (scale / (1 + scale)));
  }
  return size;
}

type Count = { count: number; spanMs: number };

function countsOf(state: AutoscaleStatus, now: number, { recentSpan, sustainedSpan }: Tuning): [Count, Count] {
  const age = Math.max(0, now - (instantOf(state.arrivals?.at) ?? now));
  const faded = (count = 0, spanMs: number): Count => ({ count: count * Math.exp(-age / spanMs), spanMs });
  return [
    faded(state.arrivals?.recent, recentSpan * spanOf(state)),
    faded(state.arrivals?.sustained, sustainedSpan * spanOf(state)),
  ];
}

function spanOf({ secondsToReady = ASSUMED_SECONDS_TO_READY }: AutoscaleStatus): number {
  return Math.max(MIN_SPAN_MS, secondsToReady * 1000);
}

const rounded = (value: number): number => Math.round(value * 1e6) / 1e6;
