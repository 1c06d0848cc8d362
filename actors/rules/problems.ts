// A problem is a failure put in words that a claim's readers may see. The API server's own messages can quote
// the values it refused, and those may be vars or secrets, so they go no further than the operator's namespace.
import { withConditions, type Verdict } from '../../protocols/kubernetes/conditions.js';
import { ApiError, isConflict, isKindNotServed, isNotFound, isTooLarge } from '../../protocols/kubernetes/errors.js';
import type { Condition } from '../../protocols/kubernetes/object.js';
import { Refusal } from '../../protocols/messages/message.js';
import { messageOf } from '../../protocols/runtime/log.js';
import { reasonOf, TerminalError, TurnEnded } from '../kernel/errors.js';
import { ProviderError } from './provider/errors.js';

export class Problem extends Error {
  override readonly name = 'Problem';

  constructor(
    readonly reason: string,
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

/** Puts an error in words. Conflicts and the end of a turn are not problems, and are thrown on. */
export function problemOf(error: unknown, subject?: string): Problem {
  if (error instanceof TurnEnded || isConflict(error)) throw error;
  if (error instanceof Problem) return error;
  if (error instanceof ProviderError) return new Problem(error.reason, error.message, false, error);
  const [reason, cause] = error instanceof ApiError ? explain(error) : [reasonOf(error), unexpected(error)];
  return new Problem(reason, subject ? `${subject}: ${cause}` : cause, true, error);
}

/** Runs a pure rule, and notes a fault in configuration instead of throwing it. */
export function attempt<T>(problems: Problem[], rule: () => T): T | undefined {
  try {
    return rule();
  } catch (error) {
    problems.push(problemOf(error));
    return undefined;
  }
}

/** Ends a reconcile that had problems in the way that the worst of them calls for. */
export function failOn(problems: readonly Problem[]): void {
  const retryable = problems.find(({ canRetry }) => canRetry);
  if (retryable) throw retryable;
  if (problems[0]) throw new TerminalError(problems[0].reason, problems[0].message);
}

/** Sets the verdicts, and a `Degraded` condition that is there only while something is wrong. */
export function conditionsWith(
  conditions: readonly Condition[] | undefined,
  verdicts: readonly Verdict[],
  problems: readonly { reason: string; message: string }[],
  now: number,
): Condition[] {
  if (!problems[0])
    return withConditions(
      conditions?.filter(({ type }) => type !== 'Degraded'),
      verdicts,
      now,
    );
  const message = [...new Set(problems.map((problem) => problem.message))].join('; ');
  const degraded: Verdict = { type: 'Degraded', status: 'True', reason: problems[0].reason, message };
  return withConditions(conditions, [...verdicts, degraded], now);
}

function explain(error: ApiError): [reason: string, cause: string] {
  const { code, details } = error;
  if (isKindNotServed(error)) return ['KindNotServed', `${error.message}; is its CRD installed?`];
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
  if (code === 0 || code === 429 || code >= 500) return ['ApiUnavailable', 'the API server did not answer, or failed'];
  return [reasonOf(error), `the API server refused the request (${code} ${error.reason})`];
}

function unexpected(error: unknown): string {
  return error instanceof Refusal ? messageOf(error) : "an unexpected error, which is in the operator's log";
}

/** Why a claim stands still although nothing is wrong with it. */
export interface Wait {
  readonly reason: string;
  readonly message: string;
}
