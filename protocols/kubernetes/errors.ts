export interface StatusCause {
  readonly reason?: string;
  readonly field?: string;
  readonly message?: string;
}

export interface StatusDetails {
  readonly kind?: string;
  readonly name?: string;
  readonly causes?: readonly StatusCause[];
  /** The least time to wait before asking again (R70). */
  readonly retryAfterSeconds?: number;
}

/** A request that failed. `code` is the HTTP status, or 0 if no answer came. */
export class ApiError extends Error {
  override readonly name = 'ApiError';

  constructor(
    message: string,
    readonly code: number,
    /** The server's `Status.reason`, or `KindNotServed` (with 404) when discovery does not know the kind. */
    readonly reason: string,
    readonly details: StatusDetails = {},
    /** Whether this attempt, or an earlier one of the same call, may have been applied all the same (R71). */
    readonly mayHaveApplied = false,
  ) {
    super(message);
  }
}

const hasReason =
  (reason: string) =>
  (error: unknown): boolean =>
    error instanceof ApiError && error.reason === reason;

/** A version or precondition was stale: read again and decide again (R69). */
export const isConflict = hasReason('Conflict');
export const isAlreadyExists = hasReason('AlreadyExists');
export const isNotFound = hasReason('NotFound');
export const isForbidden = hasReason('Forbidden');
/** The caller's signal aborted, or the client was closed. */
export const isAborted = hasReason('Aborted');
export const isKindNotServed = hasReason('KindNotServed');
/** The object is too large to store, whichever status code the server chose for saying so. */
export const isTooLarge = hasReason('RequestEntityTooLarge');

export const aborted = (why = 'The request was called off'): ApiError => new ApiError(why, 0, 'Aborted');
export const conflict = (why: string): ApiError => new ApiError(why, 409, 'Conflict');

/** The work rests on a view that no longer holds. That is no fault of its object, so nothing reports it there. */
export const isStale = (error: unknown): boolean => isConflict(error) || isAborted(error);

export function isNamespaceTerminating(error: unknown): boolean {
  return (
    error instanceof ApiError && (error.details.causes ?? []).some(({ reason }) => reason === 'NamespaceTerminating')
  );
}

export function isOutrightRefusal(error: unknown): boolean {
  return error instanceof ApiError && !error.mayHaveApplied && [400, 403, 404, 405, 413, 415, 422].includes(error.code);
}

/** For a read of something that is as absent when its CRD has gone as when it was deleted. */
export function absentIfNotServed(error: unknown): undefined {
  if (!isKindNotServed(error)) throw error;
}

const WEBHOOK = /(?:failed calling|admission) webhook ("[^"]*")|conversion webhook for \S+ Kind=\w+/;

/** The webhook that a 5xx is due to, such as `admission webhook "policy.example.com"`. The server itself is well. */
export function webhookOf(error: unknown): string | undefined {
  const found = error instanceof ApiError && error.code >= 500 && WEBHOOK.exec(error.message);
  return found ? (found[1] ? `admission webhook ${found[1]}` : found[0]) : undefined;
}

export const isWebhookFailure = (error: unknown): boolean => webhookOf(error) !== undefined;
