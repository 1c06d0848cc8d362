// The status of a declarative resource: one condition per checked dependent, and what they add up to (R54 to R56).
import { equal, isObject } from '../../../protocols/json/value.js';
import { toTimestamp, type Condition, type KubernetesObject } from '../../../protocols/kubernetes/object.js';
import { cutMiddle } from '../../../protocols/runtime/text.js';
import type { Assessment, DependentCondition, Found, Summary } from '../definition/declaration.js';
import { fieldAt } from '../object/fields.js';
import { groupAndVersionOf } from '../object/kinds.js';

export interface Findings {
  /** Without any, the conditions stay as they are. */
  readonly assessed?: readonly (readonly [Found, Assessment])[];
  /** Takes the place of what the conditions add up to. */
  readonly verdict?: { readonly reason: string; readonly message: string };
}

const MAX_CONDITION_BYTES = 2048;
const MAX_MESSAGE_BYTES = 8192;

export function summarise(old: Summary, { assessed, verdict }: Findings, now: number): Summary {
  const before = old.conditions ?? [];
  const conditions = assessed?.map(([found, assessment]) => conditionOf(found, assessment, before, now)) ?? before;
  const gist = (list: DependentCondition[]): unknown =>
    list.map(({ dependentType, dependentName, type, message }) => [dependentType, dependentName, type, message]);
  const unready = conditions.filter(({ type }) => type !== 'Ready');
  const overall = unready.some(({ type }) => type === 'Failed') ? 'Failed' : unready.length > 0 ? 'Pending' : 'Ready';
  const messages = unready.map(({ message }) => message).filter(Boolean);
  return {
    reason: verdict?.reason ?? overall,
    message: cutMiddle(verdict?.message ?? messages.join(', '), MAX_MESSAGE_BYTES) || undefined,
    lastUpdate: equal(gist(before), gist(conditions)) ? old.lastUpdate : toTimestamp(now),
    conditions: conditions.length > 0 ? conditions : undefined,
  };
}

export function readSummary(body: KubernetesObject): Summary {
  const { reason, message, lastUpdate } = (isObject(body.status) ? body.status : {}) as Summary;
  return { reason, message, lastUpdate, conditions: conditionsIn(body).filter(isOurs) };
}

/** Conditions that are about no dependent are someone else's, and stay. */
export function writeSummary(draft: KubernetesObject, summary: Summary): void {
  const all = conditionsIn(draft);
  const isSame = equal(all.filter(isOurs), summary.conditions ?? []);
  const conditions = isSame ? all : [...all.filter((condition) => !isOurs(condition)), ...(summary.conditions ?? [])];
  const status = isObject(draft.status) ? draft.status : {};
  draft.status = { ...status, ...summary, conditions: conditions.length > 0 ? conditions : undefined };
}

/**
 * Sets the standard condition that `kubectl wait`, Argo CD and Flux read. It goes first, because some readers stop at
 * the first condition of a type, and that of a ready dependent has the same one.
 *
 * @param old the summary as it was stored, by which a `Ready` that the operator's own code keeps is told from ours
 */
export function writeReady(
  draft: KubernetesObject,
  old: Summary,
  { reason = 'Pending', message = '' }: Summary,
  { observedGeneration, now }: { readonly observedGeneration: number | undefined; readonly now: number },
): void {
  const all = conditionsIn(draft);
  const before = readyIn(draft);
  if (before && !['Ready', 'Pending', 'Failed', old.reason].includes(before.reason)) return;
  const status = reason === 'Ready' ? 'True' : 'False';
  // A schema that drops `status` must not make every cycle a transition.
  const isSame = before && (before.status ? before.status === status : before.reason === reason);
  const lastTransitionTime = isSame ? before.lastTransitionTime : toTimestamp(now);
  const ready: Condition = { type: 'Ready', status, reason, message, lastTransitionTime, observedGeneration };
  const conditions = before ? all.map((one) => (one === before ? ready : one)) : [ready, ...all];
  draft.status = { ...(draft.status as object), conditions };
}

export function readyIn(body: KubernetesObject): Condition | undefined {
  return conditionsIn(body).find((one) => isObject(one) && one.type === 'Ready' && !isOurs(one)) as
    Condition | undefined;
}

function conditionOf(
  found: Found,
  assessment: Assessment,
  before: DependentCondition[],
  now: number,
): DependentCondition {
  const { type } = assessment;
  const dependentType = { ...groupAndVersionOf(found), kind: found.kind };
  const message = cutMiddle(assessment.message ?? '', MAX_CONDITION_BYTES);
  const same = before.find(
    (old) =>
      equal(old.dependentType, dependentType) &&
      old.dependentName === found.name &&
      old.type === type &&
      old.message === message,
  );
  const attributes = Object.entries(assessment.attributes ?? {}).map(([name, value]) => ({ name, value }));
  return {
    ...{ dependentType, dependentName: found.name, type, reason: type, message },
    lastTransitionTime: same?.lastTransitionTime ?? toTimestamp(now),
    attributes: attributes.length > 0 ? attributes : undefined,
  };
}

function conditionsIn(body: KubernetesObject): unknown[] {
  const conditions = fieldAt(body, ['status', 'conditions']);
  return Array.isArray(conditions) ? conditions : [];
}

const isOurs = (condition: unknown): condition is DependentCondition =>
  isObject(condition) && condition.dependentType !== undefined;
