// The declarative steps of a cycle: defaults, validation, dependents, status (R49 to R57).
import { equal } from '../../../protocols/json/value.js';
import { ApiError, isNamespaceTerminating, isStale } from '../../../protocols/kubernetes/errors.js';
import type { KubernetesObject } from '../../../protocols/kubernetes/object.js';
import { messageOf } from '../../../protocols/runtime/log.js';
import { TerminalError } from '../../kernel/errors.js';
import type { Cycle } from '../cycle.js';
import type { Assessment, Declaration, Found, LookUp } from '../definition/declaration.js';
import { PermanentError, TemporaryError } from '../definition/outcome.js';
import { commit } from '../object/commit.js';
import { isSameKind } from '../object/kinds.js';
import { edited, ObjectPatch } from '../object/object-patch.js';
import { DependentObject } from './dependents.js';
import type { Interests } from './interests.js';
import { readSummary, summarise, writeSummary, type Findings } from './summary.js';

const UNWATCHED_POLL_MS = 30_000;

/** Whether the cycle is over, because defaults were written or could not be. */
export async function applyDefaults<T extends KubernetesObject, Memo>(
  cycle: Cycle<T, Memo>,
  declaration: Declaration<T, Memo>,
): Promise<boolean> {
  const { defaults } = declaration;
  const { turn, body } = cycle;
  if (!defaults) return false;
  try {
    const once = edited(body, defaults);
    if (equal(once, body)) return false;
    if (!equal(once, edited(once, defaults)))
      throw new PermanentError('the defaults change the object each time they are applied');
    const patch = new ObjectPatch<T>();
    patch.edit(defaults);
    await commit(cycle, patch);
  } catch (error) {
    fail(cycle, declaration, error);
    return true;
  }
  // Defaults that the schema prunes change nothing, and must not hold up the rest.
  if (turn.object.metadata.resourceVersion === body.metadata.resourceVersion) return false;
  turn.wakeIn(0);
  return true;
}

export async function isValid<T extends KubernetesObject, Memo>(
  cycle: Cycle<T, Memo>,
  declaration: Declaration<T, Memo>,
): Promise<boolean> {
  try {
    const faults = [(await declaration.validate?.(cycle.context)) ?? []].flat();
    if (faults.length === 0) return true;
    report(cycle, declaration, { verdict: { reason: 'Failed', message: `validation error(s): ${faults.join(', ')}` } });
  } catch (error) {
    fail(cycle, declaration, error);
  }
  return false;
}

export async function reconcileDependents<T extends KubernetesObject, Memo>(
  cycle: Cycle<T, Memo>,
  declaration: Declaration<T, Memo>,
  interests: Interests,
): Promise<void> {
  let all: DependentObject[] = [];
  let assessed: Findings['assessed'];
  const context = { ...cycle.context, lookUp: ((which) => lookUp(all, which)) as LookUp['lookUp'] };
  try {
    const declared = (await declaration.dependents?.(context)) ?? [];
    all = declared.map((dependent) => new DependentObject(dependent, context.api, cycle.turn));
    const handled = await handle(cycle, all, interests);
    assessed = handled.assessed;
    if (handled.error) throw handled.error;
    const fields = await declaration.status?.(context);
    if (fields) cycle.patch.status(fields);
    report(cycle, declaration, { assessed });
  } catch (error) {
    fail(cycle, declaration, error, assessed);
  }
}

/** After the first error the rest are only looked at, so that their conditions stay true (R52, R55). */
async function handle<T extends KubernetesObject, Memo>(
  cycle: Cycle<T, Memo>,
  all: readonly DependentObject[],
  interests: Interests,
): Promise<{ assessed: [Found, Assessment][]; error?: Error }> {
  const { turn, body } = cycle;
  const unlocated = new Map<DependentObject, unknown>();
  for (const one of all) await one.locate().catch((error: unknown) => unlocated.set(one, error));
  const watched = all.filter((one) => one.declared.watched && !unlocated.has(one));
  interests.replace(body.metadata.uid, turn.key, watched).forEach((lease, index) => (watched[index]!.lease = lease));

  const assessed: [Found, Assessment][] = [];
  let first: Error | undefined;
  for (const one of all) {
    const { checked } = one.declared;
    if (first && !checked) continue;
    try {
      if (unlocated.has(one)) throw unlocated.get(one);
      await one.find();
      if (!first) await one.createOrUpdate();
      const assessment = one.assess();
      if (checked) assessed.push([one, assessment]);
      if (!one.lease && assessment.type !== 'Ready') cycle.requeue(undefined, UNWATCHED_POLL_MS);
    } catch (error) {
      if (isStale(error)) throw error;
      if (checked) assessed.push([one, { type: 'Failed', message: messageOf(error) }]);
      first ??= reworded(error, `failed to create or update '${one.name}' ${one.kind}: ${messageOf(error)}`);
    }
  }
  return { assessed, error: first };
}

function lookUp(all: readonly DependentObject[], which: Parameters<LookUp['lookUp']>[0]): Found {
  const matches = all.filter(typeof which === 'function' ? which : (one) => isSameKind(one, which));
  if (matches.length === 1) return matches[0]!;
  const what = typeof which === 'function' ? 'pass the test' : `are of the kind ${which.kind}`;
  throw new Error(`expected one dependent, but ${matches.length} ${what}`);
}

/** The same sort of error, since its sort decides when it is retried. */
function reworded(error: unknown, message: string): Error {
  // Nothing can be created in a namespace that is going, and the owner is about to go with it (R75).
  if (error instanceof TerminalError || isNamespaceTerminating(error)) return new PermanentError(message);
  if (error instanceof TemporaryError) return new TemporaryError(message, { delayMs: error.delayMs });
  if (error instanceof ApiError) return new ApiError(message, error.code, error.reason, error.details);
  return new Error(message, { cause: error });
}

/** Shows the error in status, and hands it to the core once that is written. */
function fail<T extends KubernetesObject, Memo>(
  cycle: Cycle<T, Memo>,
  declaration: Declaration<T, Memo>,
  error: unknown,
  assessed?: Findings['assessed'],
): void {
  if (!isStale(error)) {
    const verdict = declaration.onError?.(error) ?? { reason: 'Failed', message: messageOf(error) };
    report(cycle, declaration, { assessed, verdict });
  }
  cycle.afterwards.push(() => {
    if (!(error instanceof TemporaryError)) throw error;
    cycle.turn.wakeIn(error.delayMs);
  });
}

function report<T extends KubernetesObject, Memo>(
  cycle: Cycle<T, Memo>,
  { summary: { read, write } = { read: readSummary, write: writeSummary } }: Declaration<T, Memo>,
  findings: Findings,
): void {
  const now = cycle.clock.now();
  const before = read(cycle.body) ?? {};
  const { reason, message } = summarise(before, findings, now);
  cycle.patch.edit((draft) => write(draft, summarise(read(draft) ?? {}, findings, now)));
  if (reason === before.reason && message === before.message) return;
  const { log } = cycle.context;
  cycle.afterwards.push(() => log.info({}, `Status is ${reason}${message ? `: ${message}` : ''}`));
}
