import { ApiError, isAborted } from '../../../protocols/kubernetes/errors.js';
import { messageOf } from '../../../protocols/runtime/log.js';

const MAX_LISTED = 3;

/** A conflict on the pool itself, after which nothing that the reconcile has worked out holds. */
export class PoolChanged extends ApiError {}

/** What went wrong with single claims, namespaces and quotas in a reconcile that carried on without them (Q28). */
export class Failures {
  readonly #errors = new Map<string, unknown>();
  #ended?: unknown;

  add(subject: string, error: unknown): void {
    if (isAborted(error) || error instanceof PoolChanged) this.#ended = error;
    else this.#errors.set(`${subject}: ${messageOf(error)}`, error);
  }

  /** The text is sorted, so that the same failures do not cause a second write. */
  throwIfAny(): void {
    if (this.#ended) throw this.#ended;
    const texts = [...this.#errors.keys()].sort();
    if (texts.length === 0) return;
    const more = texts.length > MAX_LISTED ? [`and ${texts.length - MAX_LISTED} more`] : [];
    throw new Error([...texts.slice(0, MAX_LISTED), ...more].join('; '), { cause: this.#errors.get(texts[0]!) });
  }
}
