// The claims that a set makes, and how an edit of the set reaches them (B1, B8).
import { createHash } from 'node:crypto';
import { seatName, type ClaimSet } from '../../../protocols/api/claim-set.js';
import type { Names } from '../../../protocols/api/names.js';
import type { Claim } from '../../../protocols/api/resources.js';
import { instantOf, wholeSeconds } from '../../../protocols/api/time.js';
import { excessOf, type Size } from '../../../protocols/json/size.js';
import { canonical, nestsDeeperThan } from '../../../protocols/json/value.js';
import { withMetadata } from '../../../protocols/kubernetes/metadata.js';
import { shorten } from '../../../protocols/runtime/text.js';
import { cached } from '../provider/context.js';
import { lifespanMs } from '../provider/lifespan.js';

/** It is stored once for each seat. */
const TEMPLATE_LIMIT: Size = { values: 2000, bytes: 32 * 1024 };
const MAX_TEMPLATE_DEPTH = 50;

/** The API server checks no field of the template, and drops those that a claim does not have from each seat. */
const CLAIM_FIELDS = Object.keys({
  provider: true,
  resources: true,
  lifespan: true,
  lease: true,
  outputSecretName: true,
  autoDelete: true,
  autoDetach: true,
  pools: true,
  waitTimeout: true,
  disableCreation: true,
} satisfies Record<keyof Claim['spec'], true>);
const PROVIDER_FIELDS = ['name', 'parameterValues'];

export interface SetFault {
  /** A JSON Pointer into the set. */
  readonly field: string;
  readonly message: string;
}

/** What is wrong with a set, whatever its providers say. */
export function faultsOfSet(names: Names, { spec: { template, leadTime, start, end } }: ClaimSet): SetFault[] {
  const fault = (field: string, message: string): SetFault => ({
    field: `/spec/${field.replaceAll('.', '/')}`,
    message: `spec.${field} ${message}`,
  });
  if (nestsDeeperThan(template, MAX_TEMPLATE_DEPTH) || excessOf([template], TEMPLATE_LIMIT))
    return [fault('template', `may hold 32 KiB and 2,000 values, nested ${MAX_TEMPLATE_DEPTH} deep`)];
  const { labels, annotations } = template.metadata ?? {};
  const reserved = Object.keys({ ...labels, ...annotations }).find(
    (key) => key.startsWith(`${names.domain}/`) && key !== names.keys.poolName,
  );
  const spec: Record<string, unknown> = template.spec;
  const isNamed = (one: unknown): boolean => typeof (one as { name?: unknown } | null)?.name === 'string';
  const isEntry = (one: unknown): boolean => typeof one === 'object' && one !== null;
  const isListOf = (list: unknown, test: (one: unknown) => boolean): boolean =>
    list === undefined || (Array.isArray(list) && list.every(test));
  const unknown = (place: string, one: unknown, known: readonly string[]): SetFault[] =>
    Object.keys(isEntry(one) ? (one as object) : {})
      .filter((key) => !known.includes(key))
      .slice(0, 3)
      .map((key) => fault(place, `has the field ${shorten(key, 63)}, which is none of ${known.join(', ')}`));
  return [
    ...unknown('template.spec', spec, CLAIM_FIELDS),
    ...unknown('template.spec.provider', spec.provider, PROVIDER_FIELDS),
    spec.provider !== undefined && !isNamed(spec.provider) && fault('template.spec.provider', 'needs a name'),
    !isListOf(spec.resources, isEntry) && fault('template.spec.resources', 'must be a list of entries'),
    !isListOf(spec.pools, (one) => typeof one === 'string') && fault('template.spec.pools', 'must be a list of names'),
    spec.lifespan !== undefined && fault('template.spec.lifespan', 'is not used: give the set a start and an end'),
    spec.outputSecretName !== undefined &&
      fault('template.spec.outputSecretName', 'would name one Secret for all seats: leave it out'),
    reserved !== undefined && fault('template.metadata', `has the key ${reserved}, which is the operator's`),
    lifespanMs(leadTime ?? '') === undefined && fault('leadTime', 'must be a duration, such as 30m'),
    wholeSeconds(instantOf(end) ?? Infinity) <= (instantOf(start) ?? -Infinity) &&
      fault('end', 'is not after spec.start'),
  ].filter((one) => one !== false);
}

const hashOf = cached(({ spec: { template, start } }: ClaimSet) =>
  createHash('sha256').update(canonical({ template, start })).digest('base64url').slice(0, 16),
);

/** Templates see it as a claim, so it is typed as one, though it has no uid yet. */
export function seatDraft(names: Names, set: ClaimSet, index: number): Claim {
  const { name, namespace, uid, creationTimestamp } = set.metadata;
  const { template, start, end } = set.spec;
  const draft = {
    ...names.kinds.claim,
    metadata: {
      ...template.metadata,
      name: seatName(name, index),
      namespace,
      creationTimestamp,
      ownerReferences: [{ ...names.kinds.claimSet, name, uid, controller: true }],
    },
    spec: { ...template.spec, lifespan: (start ?? end) ? { start, end } : undefined },
  } as Claim;
  return withMetadata(draft, {
    labels: { [names.keys.claimSet]: name },
    annotations: { [names.keys.seatTemplate]: markOf(hashOf(set), end) },
  });
}

/** A seat records the end that it was given, so that one which someone has extended by itself is left so. */
const markOf = (hash: string, end: string | undefined): string => (end ? `${hash} ${end}` : hash);

export function isOutdated(names: Names, set: ClaimSet, seat: Claim): boolean {
  const [hash, end] = seat.metadata.annotations?.[names.keys.seatTemplate]?.split(' ') ?? [];
  return end !== set.spec.end || (!seat.status?.resourceHandle && hash !== hashOf(set));
}

/** A bound seat follows only the end. */
export function updatedSeat(names: Names, set: ClaimSet, seat: Claim, index: number): Claim {
  const { seatTemplate, poolName } = names.keys;
  if (seat.status?.resourceHandle) {
    const { end } = set.spec;
    const [hash = ''] = seat.metadata.annotations?.[seatTemplate]?.split(' ') ?? [];
    const marked = withMetadata(seat, { annotations: { [seatTemplate]: markOf(hash, end) } });
    return { ...marked, spec: { ...seat.spec, lifespan: { ...seat.spec.lifespan, end } } };
  }
  const { metadata, spec } = seatDraft(names, set, index);
  // Without the mark of its first initialisation, the new spec gets its defaults too.
  const dropped = { [poolName]: undefined, [names.keys.claimInitTimestamp]: undefined };
  const annotations = { ...dropped, ...metadata.annotations };
  return { ...withMetadata(seat, { labels: metadata.labels, annotations }), spec };
}
