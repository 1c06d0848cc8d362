import { messageOf } from '../../../protocols/runtime/log.js';
import { TurnEnded } from '../../kernel/errors.js';

const MAX_LISTED = 3;

/** What went wrong with single claims, namespaces and quotas in a pass that carried on without them (Q28). */
export class Failures {
  readonly #texts = new Set<string>();
  #ended?: TurnEnded;

  add(subject: string, error: unknown): void {
    if (error instanceof TurnEnded) this.#ended = error;
    else this.#texts.add(`${subject}: ${messageOf(error)}`);
  }

  /** The text is sorted, so that the same failures do not cause a second write. */
  throwIfAny(): void {
    if (this.#ended) throw this.#ended;
    if (this.#texts.size === 0) return;
    const more = this.#texts.size > MAX_LISTED ? [`and ${this.#texts.size - MAX_LISTED} more`] : [];
    throw new Error([...[...this.#texts].sort().slice(0, MAX_LISTED), ...more].join('; '));
  }
}
