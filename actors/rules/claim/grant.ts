// How much of a requested lifespan a bound claim gets (C30, C31).
import type { Claim, Handle } from '../../../protocols/api/resources.js';
import { instantOf } from '../../../protocols/api/time.js';
import { toTimestamp } from '../../../protocols/kubernetes/object.js';
import { limitOf, notBeforeStart, requestedEnd, type Durations } from '../handle/lifespan.js';
import { attempt } from '../problems.js';
import type { Context } from '../provider/context.js';
import { ProviderError } from '../provider/errors.js';
import { handleDuration, lifespanMs, type Duration } from '../provider/lifespan.js';
import { endAfterProvisioning } from './declared.js';

export interface Grant {
  /** Only if the handle's end is to change. */
  readonly end?: string;
  readonly isShorter?: boolean;
  /** When a limit that moves with the clock is next worth a write. */
  readonly slidesInMs?: number;
  /** Says what was asked, what was granted and by which limit. `identity` stays the same while the limit slides. */
  readonly cut?: { readonly message: string; readonly identity: string };
}

export function grantOf(context: Context, claim: Claim, handle: Handle, intervalMs: number): Grant {
  const requested = requestedEnd(claim) ?? attempt([], () => endAfterProvisioning(context, claim, handle));
  if (requested === undefined) return {};
  const { status, spec, metadata } = claim;
  const since = instantOf(status?.lifespan?.firstReady ?? status?.lifespan?.start ?? spec.lifespan?.start);
  const durations = limitsOf(context, claim, handle);
  const began = notBeforeStart(claim, since ?? Date.parse(metadata.creationTimestamp));
  const limit = limitOf(durations, began, notBeforeStart(claim, context.now));
  const current = instantOf(handle.spec.lifespan?.end) ?? Infinity;
  const changeTo = (end: number): Grant => (end === current ? {} : { end: toTimestamp(end), isShorter: end < current });
  if (!limit || requested <= limit.at) return changeTo(requested);

  // A sliding limit differs on every evaluation, so it is followed in steps (O12).
  const step = limit.setting === 'relativeMaximum' ? Math.min(0.8 * intervalMs, limit.duration.ms / 2) : undefined;
  const granted = step !== undefined && limit.at >= current && limit.at - current < step ? current : limit.at;
  const asked = `spec.lifespan.end asks for ${toTimestamp(requested)}`;
  const by = `the lifespan's ${limit.setting} of ${limit.duration.text}`;
  return {
    ...changeTo(granted),
    slidesInMs: step === undefined ? undefined : step + 1000,
    cut: { message: `${asked}, and ${toTimestamp(granted)} was granted because of ${by}`, identity: `${asked} ${by}` },
  };
}

/** A limit that cannot be rendered now, as when its provider is gone, is taken as the claim last showed it (C31). */
function limitsOf(context: Context, claim: Claim, handle: Handle): Durations {
  const limitFor = (setting: 'maximum' | 'relativeMaximum'): Duration | undefined => {
    try {
      return handleDuration(context, handle, setting, claim);
    } catch (error) {
      const text = claim.status?.lifespan?.[setting] ?? '';
      const ms = lifespanMs(text);
      if (!ms || !(error instanceof ProviderError)) throw error;
      return { text, ms };
    }
  };
  return { maximum: limitFor('maximum'), relativeMaximum: limitFor('relativeMaximum') };
}
