// A problem is a failure put in words that a claim's readers may see. The API server's own messages can quote
// the values it refused, and those may be vars or secrets, so they go no further than the operator's namespace.
import { knownReason, type Reason } from '../../protocols/api/reasons.js';
import { withConditions, type Verdict } from '../../protocols/kubernetes/conditions.js';
import {
  ApiError,
  isKindNotServed,
  isNotFound,
  isStale,
  isTooLarge,
  webhookOf,
} from '../../protocols/kubernetes/errors.js';
import type { Condition } from '../../protocols/kubernetes/object.js';
import { isHandlerFailure, Refusal } from '../../protocols/messages/message.js';
import { messageOf } from '../../protocols/runtime/log.js';
import { ProviderError } from './provider/errors.js';

export class Problem extends Error {
  override readonly name = 'Problem';

  constructor(
    readonly reason: Reason,
    message: string,
    /** Whether trying again may help, as opposed to waiting for someone to change something. */
    readonly canRetry = false,
    cause?: unknown,
  ) {
    super(message, { cause });
  }

  /** The message with the API server's own words, for administrators. */
  get detail(): string {
    return this.cause instanceof ApiError ? `${this.message} (${this.cause.message})` : this.message;
  }
}

/** Puts an error in words. A stale view is no problem of the object's, so that error is thrown on. */
export function problemOf(error: unknown, subject?: string): Problem {
  if (isHandlerFailure(error)) return problemOf(error.cause, subject);
  if (isStale(error)) throw error;
  if (error instanceof Problem) return error;
  if (error instanceof ProviderError) return new Problem(error.reason, error.message, false, error);
  const [reason, cause] = error instanceof ApiError ? explain(error) : unexpected(error);
  return new Problem(reason, subject ? `${subject}: ${cause}` : cause, true, error);
}

/** The text of a failure for an object in the operator's namespace, where the API server's own words may be shown. */
export const detailOf = (error: unknown): string => (error instanceof Problem ? error.detail : messageOf(error));

/** Runs a pure rule, and notes a fault in configuration instead of throwing it. */
export function attempt<T>(problems: Problem[], rule: () => T): T | undefined {
  try {
    return rule();
  } catch (error) {
    problems.push(problemOf(error));
    return undefined;
  }
}

/** The result of a reconcile that had those problems. It is retried if that may mend any of them. */
export function resultOf(problems: readonly Problem[]): { failure?: Problem } {
  return { failure: problems.find(({ canRetry }) => canRetry) ?? problems[0] };
}

/** Sets the verdicts, and a `Degraded` condition that is there only while something is wrong. */
export function conditionsWith(
  conditions: readonly Condition<Reason>[] | undefined,
  verdicts: readonly Verdict<Reason>[],
  problems: readonly Wait[],
  now: number,
): Condition<Reason>[] {
  if (!problems[0])
    return withConditions(
      conditions?.filter(({ type }) => type !== 'Degraded'),
      verdicts,
      now,
    );
  const message = [...new Set(problems.map((problem) => problem.message))].join('; ');
  const degraded: Verdict<Reason> = { type: 'Degraded', status: 'True', reason: problems[0].reason, message };
  return withConditions(conditions, [...verdicts, degraded], now);
}

function explain(error: ApiError): [reason: Reason, cause: string] {
  const { code, details } = error;
  if (isKindNotServed(error)) return ['KindNotServed', error.message];
  if (isNotFound(error) && details.kind === 'namespaces')
    return ['NamespaceNotFound', `namespace "${details.name}" not found`];
  if (isTooLarge(error)) return ['TooLarge', 'it is too large to store'];
  const fields = [...new Set((details.causes ?? []).flatMap(({ field }) => field ?? []))];
  if (code === 422)
    return ['Invalid', `the API server refused it as invalid${fields[0] ? ` at ${fields.join(', ')}` : ''}`];
  if (code === 403) {
    const grant = /cannot (\w+) resource "[^"]*" in API group "[^"]*"( in the namespace "[^"]*")?/.exec(error.message);
    if (grant) return ['Forbidden', `forbidden: the operator ${grant[0]}, so it needs an RBAC grant`];
    const cause = details.causes?.[0]?.reason === 'NamespaceTerminating' ? 'its namespace is terminating' : undefined;
    return ['Forbidden', cause ?? 'forbidden by a policy or quota of the cluster, or a missing RBAC grant'];
  }
  const webhook = webhookOf(error);
  if (webhook) return ['ApiUnavailable', `the ${webhook} failed`];
  if (code === 0 || code === 429 || code >= 500) return ['ApiUnavailable', 'the API server did not answer, or failed'];
  return [knownReason(error.reason), `the API server refused the request (${code} ${error.reason})`];
}

function unexpected(error: unknown): [reason: Reason, cause: string] {
  if (error instanceof Refusal) return ['ReplicaUnreachable', error.message];
  return ['Failed', "an unexpected error, which is in the operator's log"];
}

/** Why an object is not where it should be. A Problem is one too; on its own it means that nothing is wrong. */
export interface Wait {
  readonly reason: Reason;
  readonly message: string;
}
