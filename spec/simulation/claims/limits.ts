// The leftovers that the design accepts, each as narrowly as it can be told from outside. docs/simulation.md says why.
import type { Change } from '../../../protocols/kubernetes/memory/server.js';
import type { Stage } from '../scenario.js';
import { annotationOf, BACKED_UP, FIRST_UID, KEYS, KINDS, lifeOf, View } from './catalogue.js';
import type { Checker } from './checker.js';

export class Limits {
  readonly #stage: Stage;
  readonly #checker: Checker;
  /** By the name of a handle that has gone: the replicas that were running then, and the objects that it did not know of. */
  readonly #gone = new Map<string, { witnesses: string[]; forgotten: string[] }>();

  constructor(stage: Stage, checker: Checker) {
    this.#stage = stage;
    this.#checker = checker;
  }

  observe({ type, object }: Change): void {
    if (type !== 'DELETED' || object.kind !== KINDS.handle.kind || annotationOf(object, BACKED_UP)) return;
    const things = new View(this.#stage.server).thingsOf(object);
    const recorded = ((object as any).status?.resources ?? []).map(({ reference }: any) => reference?.name);
    const forgotten = things.filter(({ metadata }) => annotationOf(object, FIRST_UID) && !recorded.includes(metadata.name));
    this.#gone.set(object.metadata.name, {
      witnesses: this.#stage.replicas(),
      forgotten: forgotten.map(lifeOf),
    });
  }

  /** A loser that has provisioned may hold someone's work. */
  mayStayUnpaired(handle: any): boolean {
    return this.#checker.handles.get(handle.metadata.name)?.hasProvisioned === true;
  }

  mayBeLeftOver(thing: any): boolean {
    const gone = this.#gone.get(annotationOf(thing, KEYS.handleName)!);
    if (!gone) return false;
    // A handle that is restored without its status, and ends before it has found its objects again, cannot know them.
    if (gone.forgotten.includes(lifeOf(thing))) return true;
    // Only the memory of a replica that saw the handle go can tell a late create from a restored object.
    return !this.#stage.replicas().some((name) => gone.witnesses.includes(name));
  }
}
