// The leftovers that the design accepts, each as narrowly as it can be told. docs/simulation.md says why.
import type { Change } from '../../../protocols/testing/api/server.js';
import type { Stage } from '../scenario.js';
import { annotationOf, BACKED_UP, FIRST_UID, KEYS, KINDS, lifeOf, THING, View } from './catalogue.js';
import type { Checker } from './checker.js';

/** A replica that learnt that a handle has gone. */
interface Witness {
  readonly replica: string;
  readonly at: number;
  readonly sawItTerminate: boolean;
}

export class Limits {
  readonly #stage: Stage;
  readonly #checker: Checker;
  /** By the handle's uid. */
  readonly #witnesses = new Map<string, Witness[]>();
  /** By the object's uid. */
  readonly #creations = new Map<string, { replica?: string; at: number }>();
  /** Objects that were created when their handle was terminating or gone. */
  readonly #late = new Set<string>();
  /** Objects that a restored handle did not know of when it went. */
  readonly #forgotten = new Set<string>();

  constructor(stage: Stage, checker: Checker) {
    this.#stage = stage;
    this.#checker = checker;
  }

  observe({ type, object, client }: Change): void {
    const { server, clock } = this.#stage;
    if (type === 'ADDED' && object.kind === THING.kind) {
      this.#creations.set(object.metadata.uid, { replica: client, at: clock.monotonic() });
      const handle = this.#checker.handles.get(annotationOf(object, KEYS.handleName)!);
      if (client && handle?.hasEnded) this.#late.add(lifeOf(object));
    }
    if (type !== 'DELETED' || object.kind !== KINDS.handle.kind) return;
    if (annotationOf(object, BACKED_UP) || !annotationOf(object, FIRST_UID)) return;
    const recorded = ((object as any).status?.resources ?? []).map(({ reference }: any) => reference?.name);
    for (const thing of new View(server).thingsOf(object))
      if (!recorded.includes(thing.metadata.name)) this.#forgotten.add(lifeOf(thing));
  }

  /** @param handle the last version that the replica had */
  sawGo(replica: string, { metadata }: any): void {
    const witness = { replica, at: this.#stage.clock.monotonic(), sawItTerminate: Boolean(metadata.deletionTimestamp) };
    this.#witnesses.set(metadata.uid, [...(this.#witnesses.get(metadata.uid) ?? []), witness]);
  }

  /** A loser that has provisioned may hold someone's work. */
  mayStayUnpaired(handle: any): boolean {
    return this.#checker.handles.get(handle.metadata.name)?.hasProvisioned === true;
  }

  mayBeLeftOver(thing: any): boolean {
    // A handle that is restored without its status, and ends before it has found its objects again, cannot know them.
    if (this.#forgotten.has(lifeOf(thing))) return true;
    // Only a replica's memory can tell a late create from an object that was restored, or left on purpose.
    const creation = this.#creations.get(thing.metadata.uid)!;
    const canTell = ({ replica, at, sawItTerminate }: Witness): boolean =>
      this.#stage.replicas().includes(replica) && (sawItTerminate || at < creation.at || replica === creation.replica);
    return this.#late.has(lifeOf(thing)) && !this.#witnesses.get(annotationOf(thing, KEYS.handleUid)!)?.some(canTell);
  }
}
