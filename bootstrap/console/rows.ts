// Claims and sets as the page shows them.
import { isOutline, outlineOf, withinLimit } from '../../actors/rules/claim/size.js';
import { asOf, stateOfClaim, type ClaimVerdict } from '../../actors/rules/claim/state.js';
import { holdsSecret, maskedMessage } from '../../actors/rules/explain/masking.js';
import { conditionOf } from '../../protocols/kubernetes/conditions.js';
import type { ClaimSet } from '../../protocols/api/claim-set.js';
import type { Names } from '../../protocols/api/names.js';
import type { QueuePosition } from '../../protocols/api/queue.js';
import type { Claim, ClaimEntryStatus } from '../../protocols/api/resources.js';
import { instantOf } from '../../protocols/api/time.js';
import { nestsDeeperThan, type Json } from '../../protocols/json/value.js';
import { isTerminating, type KubernetesObject } from '../../protocols/kubernetes/object.js';
import { progressOfSet } from '../client/index.js';
import type { ClaimDetail, ClaimRow, Fact, Identity, PublishedParameter, SetRow } from './wire.js';

/** Well above what a schema accepts, and well below what would overflow the stack. */
const MAX_DEPTH = 200;

/** Of a claim that is too large or too deep only an outline is kept, so that no tenant can break another user's page. */
export const abridged = (names: Names, claim: Claim): Claim =>
  nestsDeeperThan(claim, MAX_DEPTH) ? outlineOf(names, claim, 'values') : withinLimit(names, claim);

const identityOf = ({ metadata: { namespace = '', name, uid } }: KubernetesObject): Identity => ({
  namespace,
  name,
  uid,
});

export const providerOf = ({ spec, status }: Claim): string | undefined =>
  (spec.provider ?? status?.resources?.[0]?.provider ?? spec.resources?.[0]?.provider)?.name;

const factsOf = (values: object = {}): Fact[] =>
  Object.entries(values).flatMap(([name, value]): Fact[] =>
    value === undefined ? [] : [[name, typeof value === 'string' ? value : JSON.stringify(value)]],
  );

function secretsAmong(values: object, parameters: readonly PublishedParameter[]): string[] {
  const isPassword = (name: string): boolean =>
    parameters.some((parameter) => parameter.name === name && parameter.schema?.format === 'password');
  return Object.entries(values).flatMap(([name, value]) =>
    value !== undefined && (isPassword(name) || holdsSecret(name, value as Json)) ? [name] : [],
  );
}

/** Before its start a claim is not marked as pending, but the operator has recorded what it asks for (C8). */
export const awaitsApproval = ({ status = {} }: Claim): boolean =>
  status.approval
    ? status.approval.state === 'pending'
    : Boolean(status.kopf?.approvalRequest) && conditionOf(status.conditions, 'Ready')?.reason === 'NotStarted';

/** The conditions tell of an approval only from the start on, which is too late to ask for one or to book elsewhere. */
function withApproval(verdict: ClaimVerdict, claim: Claim): ClaimVerdict {
  if (verdict.reason !== 'NotStarted') return verdict;
  const { state, message = '' } = claim.status?.approval ?? {};
  if (state === 'rejected')
    return {
      ...verdict,
      state: 'failing',
      reason: 'ApprovalRejected',
      message: `The claim was rejected. ${message}`.trim(),
    };
  return awaitsApproval(claim) ? { ...verdict, reason: 'NotApprovedYet' } : verdict;
}

export function claimRow(
  names: Names,
  claim: Claim,
  now: number,
  exact?: QueuePosition,
  parameters: (provider?: string) => readonly PublishedParameter[] = () => [],
): ClaimRow {
  const { metadata, spec, status = {} } = claim;
  const { state, reason, message } = withApproval(asOf(stateOfClaim(names, claim), now), claim);
  const { position, length } = exact ?? ((!status.resourceHandle && status.queue) || {});
  // Nobody is asked to approve what cannot be shown.
  const isPending = awaitsApproval(claim) && !isTerminating(claim) && !isOutline(claim);
  const terms = { 'Starts at': spec.lifespan?.start, 'Ends at': spec.lifespan?.end, Resources: spec.resources };
  return {
    ...identityOf(claim),
    version: metadata.resourceVersion,
    provider: providerOf(claim),
    set: metadata.labels?.[names.keys.claimSet],
    claimant: status.claimant?.name,
    state,
    reason,
    message: maskedMessage(message, spec),
    createdAt: Date.parse(metadata.creationTimestamp),
    endsAt: status.resourceHandle && !status.resourceHandle.detached ? instantOf(status.lifespan?.end) : undefined,
    queue: position && length ? { position, length } : undefined,
    request: isPending
      ? {
          generation: metadata.generation ?? 0,
          facts: [...factsOf(valuesOf(claim)), ...factsOf(terms)],
          secrets: [...secretsAmong(valuesOf(claim), parameters(spec.provider?.name)), ...secretsAmong(terms, [])],
        }
      : undefined,
  };
}

const valuesOf = ({ spec, status }: Claim): ClaimDetail['values'] => ({
  ...status?.provider?.parameterValues,
  ...spec.provider?.parameterValues,
});

export function claimDetail(claim: Claim, parameters: readonly PublishedParameter[], mayReveal: boolean): ClaimDetail {
  const { status = {} } = claim;
  const values = valuesOf(claim);
  return {
    pool: status.resourcePool?.name,
    isBound: status.resourceHandle !== undefined,
    costPerHour: status.costPerHour,
    maximum: status.lifespan?.maximum,
    relativeMaximum: status.lifespan?.relativeMaximum,
    values,
    secretValues: secretsAmong(values, parameters),
    parameters,
    outputs: status.outputs ?? {},
    secretOutputs: status.secretOutputNames ?? [],
    mayReveal,
    summary: factsOf(status.summary),
    parts: status.resourceHandle ? (status.resources ?? []).map(partOf) : [],
  };
}

function partOf({ name, provider, reference, state, ready, healthy }: ClaimEntryStatus): ClaimDetail['parts'][number] {
  return {
    name: reference ? `${reference.kind} ${reference.name}` : (name ?? provider?.name ?? ''),
    state: healthy === false ? 'failing' : !state ? 'waiting' : ready === false ? 'provisioning' : 'ready',
  };
}

export function setRow(set: ClaimSet): SetRow {
  const { state, message } = progressOfSet(set);
  return {
    ...identityOf(set),
    provider: set.spec.template.spec.provider?.name,
    count: set.spec.count,
    ready: set.status?.ready ?? 0,
    state: isTerminating(set) ? 'deleting' : state === 'failed' ? 'failing' : state,
    message,
    startsAt: instantOf(set.spec.start),
    endsAt: instantOf(set.spec.end),
  };
}
