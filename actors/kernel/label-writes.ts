// Lets the shard label ride on writes that happen anyway. No write fails for it: one that is refused goes again without.
import { isOutrightRefusal, isNotFound } from '../../protocols/kubernetes/errors.js';
import type { Kind } from '../../protocols/kubernetes/object.js';
import type { Runtime } from '../../protocols/runtime/runtime.js';

/** How long no label is offered in a namespace that has refused one. */
export const REFUSAL_MEMORY_MS = 3_600_000;

export class LabelWrites {
  readonly #runtime: Runtime;
  readonly #kind: Kind;
  readonly #refusedUntil = new Map<string | undefined, number>();

  constructor(runtime: Runtime, kind: Kind) {
    this.#runtime = runtime;
    this.#kind = kind;
  }

  isRefusedIn(namespace: string | undefined): boolean {
    if (this.#runtime.clock.monotonic() < (this.#refusedUntil.get(namespace) ?? -Infinity)) return true;
    this.#refusedUntil.delete(namespace);
    return false;
  }

  noteRefusal(namespace: string | undefined): void {
    const { clock, log } = this.#runtime;
    if (!this.isRefusedIn(namespace))
      log.info(
        { kind: this.#kind.kind, namespace },
        'The shard label is refused, so every replica follows these objects',
      );
    this.#refusedUntil.set(namespace, clock.monotonic() + REFUSAL_MEMORY_MS);
  }

  /** Sends a write with the label that is wanted, or else with the one that the object had. */
  async send<R>(
    namespace: string | undefined,
    { had, wanted }: { had: string | undefined; wanted: string | undefined },
    write: (label: string | undefined) => Promise<R>,
  ): Promise<R> {
    if (wanted === had || this.isRefusedIn(namespace)) return write(had);
    try {
      return await write(wanted);
    } catch (error) {
      if (!isOutrightRefusal(error) || isNotFound(error)) throw error;
      const answer = await write(had);
      this.noteRefusal(namespace);
      return answer;
    }
  }
}
