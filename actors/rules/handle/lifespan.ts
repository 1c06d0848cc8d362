// When a handle ends (H3 to H5, H10, C30, C31).
import type { Claim, Handle, LifespanSettings, Provider } from '../../../protocols/api/resources.js';
import { instantOf, wholeSeconds } from '../../../protocols/api/time.js';
import { canonicalDuration } from '../../../protocols/templates/durations.js';
import type { Context } from '../provider/context.js';
import { handleDuration, providerDuration, type Duration, type LifespanSetting } from '../provider/lifespan.js';

export type Durations = Partial<Record<LifespanSetting, Duration>>;

export interface Limit {
  readonly at: number;
  readonly setting: 'maximum' | 'relativeMaximum';
  readonly duration: Duration;
}

const SETTINGS = ['default', 'maximum', 'relativeMaximum'] as const;

/** A handle's settings, rendered for this claim. */
export function durationsOf(
  context: Context,
  handle: Handle,
  claim: Claim,
  settings: readonly LifespanSetting[] = SETTINGS,
): Durations {
  return Object.fromEntries(settings.map((setting) => [setting, handleDuration(context, handle, setting, claim)]));
}

/** For a handle made for a claim: each setting from whichever provider gives the shortest (H3). */
export function inheritedLifespan(
  context: Context,
  providers: readonly Provider[],
  claim: Claim,
): { stored: LifespanSettings; durations: Durations } {
  const stored: LifespanSettings = {};
  const durations: Durations = {};
  for (const setting of SETTINGS) {
    for (const provider of providers) {
      const duration = providerDuration(context, provider, setting, claim);
      if (!duration || duration.ms >= (durations[setting]?.ms ?? Infinity)) continue;
      durations[setting] = duration;
      stored[setting] = setting === 'default' ? canonicalDuration(duration.ms) : provider.spec.lifespan?.[setting];
    }
  }
  return { stored, durations };
}

/** The earlier of `maximum` after `since` and `relativeMaximum` after `now` (C31). */
export function limitOf({ maximum, relativeMaximum }: Durations, since: number, now: number): Limit | undefined {
  const fixed: Limit | undefined = maximum && {
    at: wholeSeconds(since + maximum.ms),
    setting: 'maximum',
    duration: maximum,
  };
  if (!relativeMaximum) return fixed;
  const at = wholeSeconds(now + relativeMaximum.ms);
  return fixed && fixed.at <= at ? fixed : { at, setting: 'relativeMaximum', duration: relativeMaximum };
}

/** What a claim that asks for no end gets. A `relativeMaximum` does not shorten it, since that limit moves on. */
export function cappedDefaultMs(length: Duration, maximum: Duration | undefined): number {
  return Math.min(length.ms, maximum?.ms ?? Infinity);
}

export function requestedEnd(claim: Claim): number | undefined {
  const requested = instantOf(claim.spec.lifespan?.end);
  return requested === undefined ? undefined : wholeSeconds(requested);
}

/** That time, or the start of the claim's lifespan if that is still to come, as for a seat that is booked (B5). */
export function notBeforeStart({ status }: Claim, time: number): number {
  return Math.max(time, instantOf(status?.lifespan?.start) ?? time);
}

/** The end that binding at `at` gives, cut back to the limit. Without a request, the first of `fallbacks` counts. */
export function firstEnd(
  claim: Claim,
  durations: Durations,
  at: number,
  fallbacks: readonly LifespanSetting[],
): number | undefined {
  const length = fallbacks.map((setting) => durations[setting]).find(Boolean);
  const start = notBeforeStart(claim, at);
  const wanted = requestedEnd(claim) ?? (length && start + length.ms);
  return wanted === undefined ? undefined : Math.min(wanted, limitOf(durations, start, start)?.at ?? Infinity);
}
