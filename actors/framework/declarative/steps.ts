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
import { faultsOf } from '../object/schema.js';
import type { Applied } from './applied.js';
import { DependentObject } from './dependents.js';
import type { Interests } from './interests.js';
import { readSummary, readyIn, summarise, writeReady, writeSummary, type Findings } from './summary.js';

const UNWATCHED_POLL_MS = 30_000;

export class Steps<T extends KubernetesObject, Memo> {
  #setsReady = false;

  constructor(
    readonly cycle: Cycle<T, Memo>,
    readonly declaration: Declaration<T, Memo>,
    readonly interests: Interests,
    readonly applied: Applied,
  ) {}

  /** Whether the cycle is over, because defaults were written or could not be. */
  async applyDefaults(): Promise<boolean> {
    const { defaults } = this.declaration;
    const { turn, body } = this.cycle;
    if (!defaults) return false;
    try {
      const once = edited(body, defaults);
      if (equal(once, body)) return false;
      if (!equal(once, edited(once, defaults)))
        throw new PermanentError('the defaults change the object each time they are applied');
      const patch = new ObjectPatch<T>();
      patch.edit(defaults);
      await commit(this.cycle, patch);
    } catch (error) {
      await this.#fail(error);
      return true;
    }
    // Defaults that the schema prunes change nothing, and must not hold up the rest.
    if (turn.object.metadata.resourceVersion === body.metadata.resourceVersion) return false;
    turn.wakeIn(0);
    return true;
  }

  async isValid(): Promise<boolean> {
    try {
      const { context, definition, body } = this.cycle;
      const validate = async (): Promise<string[]> => [(await this.declaration.validate?.(context)) ?? []].flat();
      let faults = await faultsOf(definition.kind.resource?.spec, body);
      if (faults.length === 0) faults = await this.cycle.attend("The declaration's validate", validate);
      if (faults.length === 0) return true;
      await this.#report({ verdict: { reason: 'Failed', message: `validation error(s): ${faults.join(', ')}` } });
    } catch (error) {
      await this.#fail(error);
    }
    return false;
  }

  async reconcileDependents(): Promise<void> {
    let all: DependentObject[] = [];
    let assessed: Findings['assessed'];
    const context = { ...this.cycle.context, lookUp: ((which) => lookUp(all, which)) as LookUp['lookUp'] };
    try {
      const declared =
        (await this.cycle.attend("The declaration's dependents", () => this.declaration.dependents?.(context))) ?? [];
      all = declared.map((dependent) => new DependentObject(dependent, context.api, this.cycle.turn, this.applied));
      const handled = await this.#handle(all);
      assessed = handled.assessed;
      if (handled.error) throw handled.error;
      await this.applied.prune(this.cycle.turn, this.cycle.store, all);
      const fields = await this.cycle.attend("The declaration's status", () => this.declaration.status?.(context));
      if (fields) this.cycle.patch.status(fields);
      await this.#report({ assessed });
    } catch (error) {
      await this.#fail(error, assessed);
    }
  }

  /**
   * Call it when the cycle's patch has been written or refused. A CRD that describes only the conditions of dependents
   * drops or refuses the standard one, which must not cost the object the rest of its status. True if that is news.
   */
  findsReadyUnfit(refusal?: unknown): boolean {
    const { turn } = this.cycle;
    const isAboutConditions =
      refusal instanceof ApiError && refusal.code === 422 && /status\.conditions/.test(refusal.message);
    if (
      !this.#setsReady ||
      turn.memory.lacksReady ||
      readyIn(turn.object) ||
      (refusal !== undefined && !isAboutConditions)
    )
      return false;
    turn.log.warn({}, "The kind's schema has no room for a standard Ready condition in status.conditions");
    return (turn.memory.lacksReady = true);
  }

  /** After the first error the rest are only looked at, so that their conditions stay true (R52, R55). */
  async #handle(all: readonly DependentObject[]): Promise<{ assessed: [Found, Assessment][]; error?: Error }> {
    const { turn, body } = this.cycle;
    const unlocated = new Map<DependentObject, unknown>();
    for (const one of all) await one.locate().catch((error: unknown) => unlocated.set(one, error));
    const watched = all.filter((one) => one.declared.watched && !unlocated.has(one));
    const leases = this.interests.replace(body.metadata.uid, turn.key, watched);
    leases.forEach((lease, index) => (watched[index]!.lease = lease));

    const assessed: [Found, Assessment][] = [];
    let first: Error | undefined;
    for (const one of all) {
      const { checked } = one.declared;
      if (first && !checked) continue;
      try {
        if (unlocated.has(one)) throw unlocated.get(one);
        await one.find();
        if (!first) await this.cycle.attend(`The dependent ${one.kind} '${one.name}'`, () => one.createOrUpdate());
        const assessment = one.assess();
        if (checked) assessed.push([one, assessment]);
        if (!one.lease && assessment.type !== 'Ready') this.cycle.requeue(undefined, UNWATCHED_POLL_MS);
      } catch (error) {
        if (isStale(error)) throw error;
        if (checked) assessed.push([one, { type: 'Failed', message: messageOf(error) }]);
        first ??= reworded(error, `failed to create or update '${one.name}' ${one.kind}: ${messageOf(error)}`);
      }
    }
    return { assessed, error: first };
  }

  /** Shows the error in status, and hands it to the core once that is written. */
  async #fail(error: unknown, assessed?: Findings['assessed']): Promise<void> {
    if (!isStale(error)) {
      const verdict = this.declaration.onError?.(error) ?? { reason: 'Failed', message: messageOf(error) };
      await this.#report({ assessed, verdict });
    }
    this.cycle.afterwards.push(() => {
      if (!(error instanceof TemporaryError)) throw error;
      this.cycle.turn.wakeIn(error.delayMs);
    });
  }

  async #report(findings: Findings): Promise<void> {
    const { read, write } = this.declaration.summary ?? { read: readSummary, write: writeSummary };
    const now = this.cycle.clock.now();
    const before = read(this.cycle.body) ?? {};
    const { reason, message } = summarise(before, findings, now);
    const { turn, body } = this.cycle;
    // Without the subresource, writing status raises the generation, so none could ever be seen as observed.
    const observedGeneration = (await turn.hasStatusSubresource()) ? body.metadata.generation : undefined;
    this.#setsReady = !this.declaration.summary;
    this.cycle.patch.edit((draft) => {
      const old = read(draft) ?? {};
      const summary = summarise(old, findings, now);
      write(draft, summary);
      if (this.#setsReady && !turn.memory.lacksReady) writeReady(draft, old, summary, { observedGeneration, now });
    });
    if (reason === before.reason && message === before.message) return;
    const { log } = this.cycle.context;
    this.cycle.afterwards.push(() => log.info({}, `Status is ${reason}${message ? `: ${message}` : ''}`));
  }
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
