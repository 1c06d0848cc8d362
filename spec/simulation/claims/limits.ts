// The leftovers that the design accepts, each as narrowly as it can be told from outside. docs/simulation.md says why.
import type { Change } from '../../../protocols/kubernetes/memory/server.js';
import type { Stage } from '../scenario.js';
import { annotationOf, KEYS, KINDS } from './catalogue.js';
import type { Checker } from './checker.js';

export class Limits {
  readonly #stage: Stage;
  readonly #checker: Checker;
  /** By the name of a handle that has gone: the replicas that were running then. */
  readonly #witnesses = new Map<string, string[]>();

  constructor(stage: Stage, checker: Checker) {
    this.#stage = stage;
    this.#checker = checker;
  }

  observe({ type, object }: Change): void {
    if (type === 'DELETED' && object.kind === KINDS.handle.kind)
      this.#witnesses.set(object.metadata.name, this.#stage.replicas());
  }

  /** A loser that has provisioned may hold someone's work. */
  mayStayUnpaired(handle: any): boolean {
    return this.#checker.handles.get(handle.metadata.name)?.hasProvisioned === true;
  }

  mayBeLeftOver(thing: any): boolean {
    const witnesses = this.#witnesses.get(annotationOf(thing, KEYS.handleName)!) ?? [];
    return !this.#stage.replicas().some((name) => witnesses.includes(name));
  }
}
