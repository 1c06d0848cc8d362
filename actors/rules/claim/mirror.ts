// What a claim shows of its handle (C23, C33 to C37).
import type { Claim, ClaimEntryStatus, ClaimStatus, Handle } from '../../../protocols/api/resources.js';
import { instantOf, wholeSeconds } from '../../../protocols/api/time.js';
import { conditionOf } from '../../../protocols/kubernetes/conditions.js';
import { toTimestamp } from '../../../protocols/kubernetes/object.js';
import type { Snapshot } from '../../../protocols/messages/claim.js';
import { singleUnitDuration } from '../../../protocols/templates/durations.js';
import { cappedDefaultMs, durationsOf, notBeforeStart, requestedEnd } from '../handle/lifespan.js';
import { isCovered, isReady } from '../handle/status.js';
import { attempt, type Problem } from '../problems.js';
import type { Context } from '../provider/context.js';
import { droppedEntries } from '../provider/dropped.js';
import { handleDuration, type Duration } from '../provider/lifespan.js';
import { isObjectProvider } from '../provider/objects.js';
import { isOnlyIdentity, visibleState } from '../provider/state.js';
import { costPerHourOf } from '../handle/price.js';
import { withStatus } from './conditions.js';

/** The claim's commitment to a handle that is bound to it (C23). */
export function committed(context: Context, claim: Claim, handle: Handle, at: number): Claim {
  return withStatus(claim, {
    cappedPool: undefined,
    resourceHandle: context.names.reference('handle', handle.metadata.name),
    lifespan: {
      start: toTimestamp(notBeforeStart(claim, at)),
      firstReady: isReady(handle) ? toTimestamp(at) : undefined,
    },
  });
}

/** The binding time of a handle that is taken again: where a default lifespan gives it away, else now (C24). */
export function resumedAt(context: Context, claim: Claim, handle: Handle): number {
  const now = wholeSeconds(context.now);
  const length = claim.spec.lifespan?.end
    ? undefined
    : attempt([], () => handleDuration(context, handle, 'default', claim));
  const start = (instantOf(handle.spec.lifespan?.end) ?? NaN) - (length?.ms ?? NaN);
  const earliest = instantOf(claim.metadata.annotations?.[context.names.keys.claimInitTimestamp]) ?? now;
  return start >= earliest && start <= now ? start : now;
}

/** The claim with its handle's readiness, summary and objects, which its readers cannot see otherwise (C33 to C35). */
export function mirrored(context: Context, claim: Claim, { handle, states }: Snapshot): Claim {
  const resources = [...(claim.status?.resources ?? [])];
  const { removed } = droppedEntries(context.names, handle);
  for (const [index, { name, provider: named }] of (handle.spec.resources ?? []).entries()) {
    const entry = handle.status?.resources?.[index];
    if (!entry) break;
    // What the claim wanted before binding may stand in another order than the entries of a handle that it resumes.
    const isOther = claim.spec.provider && resources[index]?.provider?.name !== named.name;
    const old = isOther || removed.includes(index) ? undefined : resources[index];
    const state = states[index];
    // Without the provider there is no telling what to redact, so the last state stays.
    const provider = context.provider(named.name);
    // An object keeps its copy of a Secret's data for a while after an edit has taken that out of its manifest (P68).
    const staysHidden = isObjectProvider(provider) && old?.state !== undefined && isOnlyIdentity(old.state);
    resources[index] = {
      name: old?.name ?? name,
      provider: named,
      reference: entry.reference,
      waitingFor: entry.waitingFor,
      healthy: entry.healthy,
      ready: entry.ready,
      state: state && provider ? visibleState(context.names, staysHidden ? undefined : provider, state) : old?.state,
      validationError: old?.validationError,
    } satisfies ClaimEntryStatus;
  }
  const { healthy, ready, summary } = handle.status ?? {};
  return withStatus(claim, {
    resources: resources.length > 0 ? resources : undefined,
    resourcePool: handle.spec.resourcePool && { name: handle.spec.resourcePool.name },
    costPerHour: costPerHourOf(context, handle),
    healthy,
    ready: ready && isCovered(handle),
    summary,
  });
}

/** The claim with its handle's end and limits. Limits that fail to render stay as they were (C36). */
export function withLifespanOf(context: Context, claim: Claim, handle: Handle, problems: Problem[]): Claim {
  const old: ClaimStatus['lifespan'] = claim.status?.lifespan ?? { start: toTimestamp(context.now) };
  const end = instantOf(handle.spec.lifespan?.end);
  const limits = attempt(problems, () => durationsOf(context, handle, claim, ['maximum', 'relativeMaximum']));
  return withStatus(claim, {
    lifespan: {
      ...old,
      end: end === undefined ? undefined : toTimestamp(end),
      ...(limits && { maximum: inOneUnit(limits.maximum), relativeMaximum: inOneUnit(limits.relativeMaximum) }),
    },
  });
}

/** Records first readiness, and gives the time spent on provisioning back by moving the requested end (C37). */
export function withFirstReadiness(
  context: Context,
  stored: Claim,
  claim: Claim,
  handle: Handle,
  isDeclared = false,
): Claim {
  const lifespan = claim.status?.lifespan;
  if (lifespan?.firstReady || !isReady(handle)) return claim;
  // Poolboy and earlier releases record nothing without a readinessCheck. Such a claim may have been ready for days.
  if (!handle.status?.ready && showsProvisioned(stored)) return claim;
  const now = wholeSeconds(context.now);
  const length = handleDuration(context, handle, 'default', claim);
  const ready = withStatus(claim, { lifespan: { ...lifespan, firstReady: toTimestamp(now) } });
  // Its spec is its manifest's, so it gets the time back through `endAfterProvisioning`.
  if (isDeclared) return ready;
  // A seat that is ready before its start has lost no time.
  if (notBeforeStart(claim, now) > now) return ready;
  const requested = requestedEnd(claim);
  if (!length || (requested !== undefined && requested !== (instantOf(lifespan?.start) ?? NaN) + length.ms))
    return ready;
  const maximum = attempt([], () => handleDuration(context, handle, 'maximum', claim));
  const end = toTimestamp(now + cappedDefaultMs(length, maximum));
  return { ...ready, spec: { ...claim.spec, lifespan: { ...claim.spec.lifespan, end } } };
}

function showsProvisioned({ status: { conditions, resources = [] } = {} }: Claim): boolean {
  if (conditionOf(conditions, 'Ready')?.status === 'True') return true;
  const isThere = ({ state, ready }: ClaimEntryStatus): boolean => state !== undefined && ready !== false;
  return resources.length > 0 && resources.every(isThere) && !conditionOf(conditions, 'Degraded');
}

/** The claim's schema allows only digits and one unit [D13]. */
function inOneUnit(duration: Duration | undefined): string | undefined {
  return duration && (/^\d+[smhd]$/.test(duration.text) ? duration.text : singleUnitDuration(duration.ms));
}

/** etcd takes 1.5 MiB. The rest is for `managedFields`, which the server adds. */
export const MAX_CLAIM_BYTES = 1280 * 1024;

/** Drops states, largest first, until the claim fits. */
export function fitInto(claim: Claim, limit: number): { fitted: Claim; dropped: number[]; bytes: number } {
  let bytes = sizeOf(claim);
  if (bytes <= limit) return { fitted: claim, dropped: [], bytes };
  const entries = claim.status?.resources ?? [];
  const states = entries.flatMap(({ state }, index) => (state ? { index, size: sizeOf(state) } : []));
  const dropped: number[] = [];
  for (const { index, size } of states.sort((a, b) => b.size - a.size)) {
    if (bytes <= limit) break;
    bytes -= size;
    dropped.push(index);
  }
  const resources = claim.status?.resources?.map((entry, index) =>
    dropped.includes(index) ? { ...entry, state: undefined } : entry,
  );
  return { fitted: withStatus(claim, { resources }), dropped: dropped.sort((a, b) => a - b), bytes };
}

const sizeOf = (value: object): number => Buffer.byteLength(JSON.stringify(value));
