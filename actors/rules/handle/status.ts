// A handle's status, from what became of its entries (H19, H26 to H30).
import type { Reason } from '../../../protocols/api/reasons.js';
import type { EntryStatus, Handle, HandleStatus, State, WaitingFor } from '../../../protocols/api/resources.js';
import { conditionOf, type Verdict } from '../../../protocols/kubernetes/conditions.js';
import { isTerminating, type ObjectReference } from '../../../protocols/kubernetes/object.js';
import { attempt, conditionsWith, problemOf, type Problem, type Wait } from '../problems.js';
import type { Context } from '../provider/context.js';
import { isDropped } from '../provider/dropped.js';
import { assess, summarise, type Assessment } from '../provider/health.js';
import { hasStaleVerdict, valuesHashOf } from './arrival.js';
import { keptObjects, withLeftovers } from './leftovers.js';

export interface EntryOutcome {
  readonly reference?: ObjectReference;
  readonly waitingFor?: WaitingFor;
  readonly state?: State;
  /** The object could not be read. */
  readonly isUnknown: boolean;
  readonly hasExisted: boolean;
  /** The object has been brought to its definition in this reconcile. */
  readonly isCurrent?: boolean;
  /** Why a missing object is not created for now. */
  readonly withheld?: Wait;
}

/** Checks and summaries that fail are added to `problems`. */
export function statusOf(
  context: Context,
  handle: Handle,
  outcomes: readonly EntryOutcome[],
  problems: Problem[],
  order?: readonly number[],
): HandleStatus {
  const old = handle.status ?? {};
  const hasBegun =
    outcomes.some(({ hasExisted }) => hasExisted) || old.ready !== undefined || old.summary !== undefined;
  let isUnchecked = false;
  const whys = new Map<string | undefined, string>();
  const entries = outcomes.map(({ reference, waitingFor, state, isUnknown, isCurrent }, index): EntryStatus => {
    const { name, provider: named } = handle.spec.resources![index]!;
    const wantedHash = valuesHashOf(handle.spec.resources![index]!);
    if (isDropped(context.names, handle, index)) return { name, reference, valuesHash: wantedHash };
    const provider = context.provider(named.name);
    // With nothing to judge by, the last verdict stands.
    const keepsVerdict = !hasBegun || isUnknown || !provider;
    const verdict: Assessment = keepsVerdict
      ? { ...old.resources?.[index], problems: [] }
      : assess(context, provider, handle, state, index);
    problems.push(...verdict.problems.map((error) => problemOf(error)));
    isUnchecked ||= verdict.ready === undefined && (!provider || Boolean(provider.spec.readinessCheck));
    const valuesHash = wantedHash && (isCurrent ? wantedHash : old.resources?.[index]?.valuesHash);
    const hasValues = valuesHash === wantedHash;
    if (verdict.why || !hasValues) whys.set(name, verdict.why ?? 'has not been given its values yet');
    return { name, reference, waitingFor, healthy: verdict.healthy, ready: hasValues && verdict.ready, valuesHash };
  });
  const states = outcomes.map(({ state }) => state);
  const canSummarise = hasBegun && !outcomes.some(({ isUnknown }) => isUnknown);
  const faults: Problem[] = [];
  const summary = canSummarise ? attempt(faults, () => summarise(context, handle, states, order)) : undefined;
  const counts = (_: unknown, index: number): boolean => !isDropped(context.names, handle, index);
  const wanted = entries.filter(counts);
  const ready = combine(wanted.map(({ ready }) => ready));
  // Until every readinessCheck passes, nothing promises that the fields which the summary reads are there (P44).
  const pending = !ready && faults[0]?.reason === 'TemplateError' ? faults.pop() : undefined;
  problems.push(...faults);
  const verdict = readiness(wanted, outcomes.filter(counts), { isUnchecked, whys }, problems[0]);
  // No check will ever say that such a handle is done, so this is the only place where a misspelt field shows.
  const note = pending && verdict.reason === 'Provisioned' ? `. The summary is not there yet: ${pending.message}` : '';
  const resources = [...entries, ...(old.resources ?? []).slice(entries.length)];
  return {
    ...old,
    resources: resources.length > 0 ? resources : undefined,
    healthy: combine(wanted.map(({ healthy }) => healthy)),
    ready,
    summary: summary ?? old.summary,
    revisions: handle.metadata.annotations?.[context.names.keys.revisions],
    conditions: conditionsWith(
      withLeftovers(old.conditions, [keptObjects(context.names, handle, outcomes)], context.now),
      [{ ...verdict, message: verdict.message + note }],
      problems,
      context.now,
    ),
  };
}

/** False if any is false, true if there are some and all are true, and otherwise unknown (H28, H29). */
function combine(values: readonly (boolean | undefined)[]): boolean | undefined {
  if (values.includes(false)) return false;
  return values.length > 0 && !values.includes(undefined) ? true : undefined;
}

/** Nothing in it depends on the claim, so binding a ready handle causes no status write. */
function readiness(
  entries: readonly EntryStatus[],
  outcomes: readonly EntryOutcome[],
  { isUnchecked, whys }: { isUnchecked: boolean; whys: ReadonlyMap<string | undefined, string> },
  problem: Problem | undefined,
): Verdict<Reason> {
  const verdict = (status: 'True' | 'False', reason: Reason, message: string): Verdict<Reason> => ({
    type: 'Ready',
    status,
    reason,
    message,
  });
  const label = (index: number): string => entries[index]!.name ?? `entry ${index}`;
  const exists = (index: number): boolean =>
    Boolean(outcomes[index]!.state) || (outcomes[index]!.isUnknown && outcomes[index]!.hasExisted);
  const unready = entries.flatMap((entry, index) => (entry.ready === false || !exists(index) ? index : []));
  const find = (test: (entry: EntryStatus) => boolean): number | undefined =>
    unready.find((index) => test(entries[index]!));

  if (combine(entries.map(({ ready }) => ready))) return verdict('True', 'Ready', 'Every resource is ready');
  if (entries.length > 0 && unready.length === 0 && !isUnchecked) {
    return verdict('True', 'Provisioned', 'Every resource exists; not all of their providers have a readinessCheck');
  }
  if (problem) return verdict('False', problem.reason, problem.message);
  if (entries.length === 0) return verdict('False', 'NoResources', 'The handle has no resources');
  const terminating = outcomes.findIndex(({ state }) => state && isTerminating(state));
  if (terminating >= 0)
    return verdict(
      'False',
      'Terminating',
      `${label(terminating)} is being deleted, and is made again once it has gone`,
    );
  const withheld = outcomes.find(({ state, withheld }) => withheld && !state)?.withheld;
  if (withheld) return verdict('False', withheld.reason, withheld.message);
  const unhealthy = find(({ healthy }) => healthy === false);
  const why = (index: number): string | undefined => whys.get(entries[index]!.name);
  if (unhealthy !== undefined && why(unhealthy))
    return verdict('False', 'ObjectFailed', `${label(unhealthy)} has failed: it ${why(unhealthy)}`);
  if (unhealthy !== undefined) return verdict('False', 'Unhealthy', `${label(unhealthy)} fails its healthCheck`);
  const busy = find(({ waitingFor }) => !waitingFor);
  if (busy !== undefined) {
    return verdict(
      'False',
      'Provisioning',
      `${label(busy)} ${exists(busy) ? (why(busy) ?? 'does not pass its readinessCheck yet') : 'does not exist yet'}`,
    );
  }
  const unclaimed = find(({ waitingFor }) => waitingFor === 'ResourceClaim');
  if (unclaimed !== undefined)
    return verdict('False', 'WaitingForClaim', `${label(unclaimed)} is made once the handle is bound`);
  return verdict('False', 'WaitingForLinkedResource', `${label(unready[0] ?? 0)} waits for a linked resource`);
}

/** Poolboy's `status.ready` needs a readinessCheck on every part. Without one, a part is ready once it exists (H35). */
function isProvisioned({ status }: Handle): boolean {
  return status?.ready === true || conditionOf(status?.conditions, 'Ready')?.status === 'True';
}

/** What "ready" means for an unbound handle: the parts that are made only for a claim are not waited for. */
export function isUsable(handle: Handle): boolean {
  return isProvisioned(handle) || conditionOf(handle.status?.conditions, 'Ready')?.reason === 'WaitingForClaim';
}

/** A status is out of date if binding has appended entries that it does not cover, or brought other values. */
export function isCovered(handle: Handle): boolean {
  const { spec, status } = handle;
  return (status?.resources?.length ?? 0) >= (spec.resources?.length ?? 0) && !hasStaleVerdict(handle);
}

/** What "ready" means for a bound handle and its claim. */
export function isReady(handle: Handle): boolean {
  return isProvisioned(handle) && isCovered(handle);
}

/** Nothing is wrong, and an object has yet to pass its readinessCheck. */
export function isOnlyProvisioning({ conditions }: HandleStatus): boolean {
  return conditionOf(conditions, 'Ready')?.reason === 'Provisioning' && !conditionOf(conditions, 'Degraded');
}
