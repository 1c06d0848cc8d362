import { ApiError, isWebhookFailure } from '../../protocols/kubernetes/errors.js';
import { isHandlerFailure, Refusal } from '../../protocols/messages/message.js';
import { messageOf } from '../../protocols/runtime/log.js';

const MAX_CAUSES = 8;

/** A failure that a retry cannot mend, for code that is too deep inside a reconcile to return it. */
export class TerminalError extends Error {
  override readonly name = 'TerminalError';
  readonly canRetry = false;

  constructor(
    readonly reason: string,
    message: string,
  ) {
    super(message);
  }
}

/** A CamelCase word for an event or a condition. */
export function reasonOf(error: unknown): string {
  if (isHandlerFailure(error)) return reasonOf(error.cause);
  if (error instanceof Refusal) return 'ReplicaUnreachable';
  const reason = (error as { reason?: unknown } | undefined)?.reason;
  return typeof reason === 'string' && /^[A-Z][A-Za-z]*$/.test(reason) ? reason : 'Failed';
}

/** Whether the cure is something that no watch reports: a grant, a CRD, a namespace, a webhook (R26). */
export function awaitsTheUnwatched(error: unknown): boolean {
  return causesOf(error).some(
    (cause) => isWebhookFailure(cause) || (cause instanceof ApiError && [401, 403, 404].includes(cause.code)),
  );
}

export function isRefusal(error: unknown): boolean {
  return causesOf(error).some((cause) => cause instanceof Refusal);
}

/** Whether it is a bug, and so worth a stack trace. */
export function isCrash(error: unknown): boolean {
  return causesOf(error).some((cause) => [TypeError, RangeError, ReferenceError].some((type) => cause instanceof type));
}

/** An error as it may be logged: its other fields may hold a request, a body or credentials (R44). */
export function loggable(error: unknown): Error {
  const stacks = causesOf(error).map((cause) => (cause instanceof Error ? cause.stack : String(cause)));
  return Object.assign(new Error(messageOf(error)), { stack: stacks.join('\nCaused by: ') });
}

/** The error and what caused it. Causes can form a ring. */
function causesOf(error: unknown, left = MAX_CAUSES): unknown[] {
  const hasCause = left > 0 && error instanceof Error && error.cause !== undefined;
  return [error, ...(hasCause ? causesOf(error.cause, left - 1) : [])];
}
