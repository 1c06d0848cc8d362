// Failures, worded and shaped as the real API server's are.
import { ApiError, type StatusCause } from '../../kubernetes/errors.js';
import type { Metadata } from '../../kubernetes/object.js';
import { qualifiedName } from '../../kubernetes/paths.js';
import { reasonOf } from '../../kubernetes/replies.js';
import type { HttpResponse } from '../../kubernetes/transport.js';
import type { Served } from './kinds.js';

export const refusal = (code: number, message: string): ApiError => new ApiError(message, code, reasonOf(code));

export const unknownPath = (): ApiError => refusal(404, 'the server could not find the requested resource');

export function notFound(served: Pick<Served, 'plural' | 'apiVersion'>, name: string): ApiError {
  return new ApiError(`${qualifiedName(served)} "${name}" not found`, 404, 'NotFound', { name, kind: served.plural });
}

/** The real server takes any object with a `generateName` for one that it named itself. */
export function alreadyExists(served: Served, { name, generateName }: Metadata): ApiError {
  const details = { name, kind: served.plural, ...(generateName && { retryAfterSeconds: 1 }) };
  const why = generateName ? ', the server was not able to generate a unique name for the object' : '';
  return new ApiError(`${qualifiedName(served)} "${name}" already exists${why}`, 409, 'AlreadyExists', details);
}

export function conflict(
  served: Served,
  name: string,
  why = 'the object has been modified; please apply your changes to the latest version and try again',
): ApiError {
  const message = `Operation cannot be fulfilled on ${qualifiedName(served)} "${name}": ${why}`;
  return new ApiError(message, 409, 'Conflict', { name, kind: served.plural });
}

export function forbidden(served: Served, name: string, why: string, causes?: StatusCause[]): ApiError {
  const details = { name, kind: served.plural, causes };
  return new ApiError(`${qualifiedName(served)} "${name}" is forbidden: ${why}`, 403, 'Forbidden', details);
}

export function invalid({ kind }: Served, name: string, causes: StatusCause[]): ApiError {
  const list = causes.map(({ field, message }) => `${field}: ${message}`).join(', ');
  return new ApiError(`${kind} "${name}" is invalid: ${list}`, 422, 'Invalid', { name, kind, causes });
}

export function cause(field: string, message: string, reason = 'FieldValueInvalid'): StatusCause {
  return { reason, field, message };
}

export function responseOf({ message, reason, details, code }: ApiError): HttpResponse {
  const status = { kind: 'Status', apiVersion: 'v1', metadata: {}, status: 'Failure', message, reason, details, code };
  return { code, body: JSON.stringify(status), retryAfterSeconds: details.retryAfterSeconds };
}
