// Reads what the API server sends: objects, and the many shapes of failure.
import { isObject, type JsonObject } from '../json/value.js';
import { ApiError, type StatusDetails } from './errors.js';
import { describeStranger } from './hints.js';
import { dropManagedFields } from './managed-fields.js';
import type { Kind, KubernetesObject } from './object.js';
import { TransportError, type HttpResponse } from './transport.js';

export type Verb = 'get' | 'list' | 'watch' | 'create' | 'update' | 'patch' | 'delete';

/** What a request is about, for messages and metrics. */
export interface Subject {
  readonly verb: Verb;
  /** With its group and subresource: `widgets.example.com/status`. */
  readonly resource: string;
  readonly namespace?: string;
}

const REASONS: Readonly<Record<number, string>> = {
  400: 'BadRequest',
  401: 'Unauthorized',
  403: 'Forbidden',
  404: 'NotFound',
  405: 'MethodNotAllowed',
  409: 'Conflict',
  410: 'Expired',
  413: 'RequestEntityTooLarge',
  415: 'UnsupportedMediaType',
  422: 'Invalid',
  429: 'TooManyRequests',
  500: 'InternalError',
  503: 'ServiceUnavailable',
  504: 'Timeout',
};
/** The API server's one 404 that is not JSON. */
const UNKNOWN_GROUP = '404 page not found';
const TOO_LARGE = /etcdserver: request is too large|(send|received) message larger than max/;
/** The server blames itself for an apply that does not fit the kind's schema. */
const UNFIT_FOR_SCHEMA = /^failed to create typed patch object/;

export const reasonOf = (code: number): string => REASONS[code] ?? 'Unknown';

function cannot({ verb, resource, namespace }: Subject): string {
  return `Cannot ${verb} ${resource}${namespace ? ` in namespace ${namespace}` : ''}`;
}

export function refusalOf(
  subject: Subject,
  { code, body, retryAfterSeconds }: HttpResponse,
  origin?: string,
): ApiError {
  const parsed = parse(body);
  const status = isObject(parsed) ? parsed : {};
  const raw = `HTTP ${code} ${body.slice(0, 200).trim()}`.trim();
  const isStranger = origin !== undefined && !isObject(parsed) && code <= 404 && body.trim() !== UNKNOWN_GROUP;
  const said = typeof status.message === 'string' ? status.message : isStranger ? describeStranger(raw, origin) : raw;
  // Another server's 404 does not show that a kind or an object is absent, so it counts as no answer.
  if (isStranger && code === 404) return new ApiError(`${cannot(subject)}: ${said}`, 0, 'NoAnswer');
  const details: StatusDetails = {
    ...(isObject(status.details) && status.details),
    ...(retryAfterSeconds !== undefined && { retryAfterSeconds }),
  };
  if (code === 413 || (code === 500 && TOO_LARGE.test(said))) {
    return new ApiError(`${cannot(subject)}: the object is too large (${said})`, code, reasonOf(413), details);
  }
  if (code === 500 && UNFIT_FOR_SCHEMA.test(said)) {
    const causes = [...said.matchAll(/\s\.(\S+): (field not declared in schema|expected|duplicate)/g)].map(
      ([, field, message]) => ({ field, message }),
    );
    return new ApiError(said, 422, reasonOf(422), { causes });
  }
  const reason = typeof status.reason === 'string' && status.reason ? status.reason : reasonOf(code);
  const namesItsObject = code === 409 || code === 422 || (code === 404 && details.name !== undefined);
  const message = namesItsObject ? said : `${cannot(subject)}: ${said}`;
  return new ApiError(message, code, reason, details, code >= 500 && isWrite(subject));
}

export function silenceOf(subject: Subject, cause: TransportError): ApiError {
  const { message, fate } = cause;
  const reason = { stale: 'StaleConnection', oversized: 'AnswerTooLarge', unsent: 'NoAnswer', unknown: 'NoAnswer' }[
    fate
  ];
  const error = new ApiError(`${cannot(subject)}: ${message}`, 0, reason, {}, fate !== 'unsent' && isWrite(subject));
  return Object.assign(error, { cause });
}

/** No connection could be made, or a load balancer has no server to turn to. */
export function isServerDown({ code, cause }: ApiError): boolean {
  return code === 502 || (cause instanceof TransportError && cause.fate === 'unsent');
}

/** A success that cannot be read, such as a proxy's login page, counts as no answer. */
export function garbled(subject: Subject, origin?: string): ApiError {
  const said = describeStranger('the answer is not Kubernetes JSON', origin);
  return new ApiError(`${cannot(subject)}: ${said}`, 0, 'NoAnswer', {}, isWrite(subject));
}

const isWrite = ({ verb }: Subject): boolean => verb !== 'get' && verb !== 'list' && verb !== 'watch';

/** A 404 that names no object is about the path itself, and proves nothing about any object. */
export function isPathUnknown(error: unknown): error is ApiError {
  return error instanceof ApiError && error.code === 404 && error.reason === 'NotFound' && !error.details.name;
}

export function parse(text: string, read: (text: string) => unknown = JSON.parse): unknown {
  try {
    return read(text);
  } catch {
    return undefined;
  }
}

/** Fills in the type, which items of built-in lists lack (R62), and drops `managedFields`. */
export function received<T extends KubernetesObject>(value: unknown, kind: Kind, subject: Subject): T {
  if (!isObject(value) || !isObject(value.metadata)) throw garbled(subject);
  value.apiVersion ??= kind.apiVersion;
  value.kind ??= kind.kind;
  dropManagedFields(value as { metadata: JsonObject });
  return value as unknown as T;
}
