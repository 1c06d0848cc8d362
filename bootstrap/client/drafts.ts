// The objects that a request becomes. Whatever is wrong with the request is found here, before anything is sent.
import { MAX_SEATS, MAX_SET_NAME_LENGTH, type ClaimSet } from '../../protocols/api/claim-set.js';
import type { Claim } from '../../protocols/api/resources.js';
import type { JsonObject } from '../../protocols/json/value.js';
import { toTimestamp, type Draft, type DraftMetadata } from '../../protocols/kubernetes/object.js';
import type { ClaimOptions, RequestOptions, SetOptions } from './options.js';
import { clientLabel, requestAnnotation, type Session } from './session.js';
import { durationText, millisecondsOf, timeOf } from './times.js';

const NAME = /^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$/;
/** A claim's name goes into labels. */
const MAX_CLAIM_NAME_LENGTH = 63;
const SUFFIX_BYTES = 4;

export interface Request<Options> {
  readonly provider: string;
  readonly namespace: string;
  readonly values: JsonObject;
  /** The user's name, if the API server gave it. */
  readonly claimant?: string;
  readonly options: Options;
}

export function checkName(what: string, name: string, maxLength = 253): string {
  if (typeof name === 'string' && name.length <= maxLength && NAME.test(name)) return name;
  const rule = `at most ${maxLength} lower-case letters, digits, dashes and dots, with a letter or digit at each end`;
  throw new RangeError(`${JSON.stringify(name)} cannot be the name of a ${what}, which has ${rule}`);
}

export function claimDraft(session: Session, request: Request<ClaimOptions>): Draft<Claim> {
  const { names, runtime } = session;
  const { lease, lifespan } = request.options;
  const metadata = metadataOf(session, request, 'claim', MAX_CLAIM_NAME_LENGTH);
  const spec = {
    ...specOf(request),
    ...(lifespan !== undefined && {
      lifespan: { end: toTimestamp(runtime.clock.now() + millisecondsOf('The lifespan', lifespan)) },
    }),
    ...(lease !== undefined && lease !== false && { lease: { duration: durationText('The lease', lease)! } }),
  };
  return { ...names.kinds.claim, metadata, spec };
}

export function setDraft(session: Session, request: Request<SetOptions>): Draft<ClaimSet> {
  const { count, lifespan, allOrNothing, leadTime, labels, annotations, ...times } = request.options;
  if (!Number.isInteger(count) || count < 1 || count > MAX_SEATS)
    throw new RangeError(`The count must be a whole number from 1 to ${MAX_SEATS}, not ${count}`);
  if (lifespan !== undefined && times.end !== undefined) throw new RangeError('Give an end or a lifespan, not both');
  const now = session.runtime.clock.now();
  const start = times.start === undefined ? undefined : timeOf('The start', times.start);
  let end = times.end === undefined ? undefined : timeOf('The end', times.end);
  if (lifespan !== undefined) end = (start ?? now) + millisecondsOf('The lifespan', lifespan);
  if (end !== undefined && end <= Math.max(now, start ?? now))
    throw new RangeError(`The end, ${toTimestamp(end)}, ${end <= now ? 'has passed' : 'is not after the start'}`);
  return {
    ...session.names.kinds.claimSet,
    metadata: metadataOf(session, request, 'set', MAX_SET_NAME_LENGTH),
    spec: {
      count,
      template: { ...((labels ?? annotations) && { metadata: { labels, annotations } }), spec: specOf(request) },
      start: start === undefined ? undefined : toTimestamp(start),
      end: end === undefined ? undefined : toTimestamp(end),
      leadTime: durationText('The lead time', leadTime),
      allOrNothing,
    },
  };
}

function specOf({ provider, values, options: { pools, waitTimeout } }: Request<RequestOptions>): Claim['spec'] {
  return {
    provider: { name: provider, ...(Object.keys(values).length > 0 && { parameterValues: values }) },
    pools: pools?.length ? pools.map((pool) => checkName('pool', pool)) : undefined,
    waitTimeout: durationText('The wait timeout', waitTimeout),
  };
}

/** The name is drawn here and not by the server, so that a create whose answer was lost can be sent again. */
function metadataOf(session: Session, request: Request<RequestOptions>, what: string, most: number): DraftMetadata {
  const { names, runtime, id } = session;
  const { provider, namespace, claimant, options } = request;
  const stem = checkName('provider', provider).slice(0, most - 2 * SUFFIX_BYTES - 1);
  const name = options.name ?? `${stem.replace(/[.-]+$/, '')}-${runtime.random.hex(SUFFIX_BYTES)}`;
  return {
    name: checkName(what, name, most),
    namespace: checkName('namespace', namespace, 63),
    labels: { ...options.labels, [clientLabel(names)]: id },
    annotations: {
      ...options.annotations,
      ...(claimant && { [names.keys.claimant]: claimant }),
      [requestAnnotation(names)]: runtime.random.hex(8),
    },
  };
}
