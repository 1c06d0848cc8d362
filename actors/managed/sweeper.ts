// No precondition can stop a frozen replica's late create. So every replica remembers the handles that it saw
// deleted, and removes an object that is created for one of them afterwards. Any other object without a handle may
// have been restored ahead of it, or left on purpose: that is reported, and never deleted.
import type { Handle, State } from '../../protocols/api/resources.js';
import { instantOf } from '../../protocols/api/time.js';
import { isTerminating, referenceTo } from '../../protocols/kubernetes/object.js';
import type { Timer } from '../../protocols/runtime/clock.js';
import { messageOf } from '../../protocols/runtime/log.js';
import type { Counter } from '../../protocols/runtime/metrics.js';
import type { Installation } from '../installation/installation.js';
import { parseReferenceKey } from './keys.js';
import type { ManagedObjects } from './objects.js';

export const SWEEP_MEMORY_MS = 600_000;
export const SWEEP_DELAY_MS = 30_000;

export class Sweeper {
  readonly #installation: Installation;
  readonly #objects: ManagedObjects;
  /** By uid, in the order in which they are forgotten. */
  readonly #deleted = new Map<string, { readonly since: number; readonly until: number }>();
  /** By the object's uid. */
  readonly #timers = new Map<string, Timer>();
  readonly #orphans: Counter<'action'>;
  #isStopped = false;

  constructor(installation: Installation, objects: ManagedObjects) {
    const { kernel, handles } = (this.#installation = installation);
    this.#objects = objects;
    this.#orphans = kernel.runtime.metrics.counter({
      name: 'poolkeeper_orphaned_objects_total',
      help: 'Managed objects found without a handle, which were either swept or only reported',
      labels: ['action'],
    });
    handles.subscribe(
      ({ before, after }) => before && !after && this.#handleDeleted(before.object, before.digest.references),
    );
    kernel.add({ stop: () => this.#stop() });
  }

  appeared(state: State): void {
    if (!isTerminating(state) && !this.#hasHandle(state)) this.#schedule(state);
  }

  #hasHandle(state: State): boolean {
    const { names, handles } = this.#installation;
    const { annotations = {} } = state.metadata;
    const name = annotations[names.keys.handleName];
    const isOurs = name !== undefined && annotations[names.keys.handleNamespace] === names.namespace;
    return !isOurs || handles.entry(this.#installation.key(name)) !== undefined;
  }

  #handleDeleted({ metadata }: Handle, references: readonly string[]): void {
    const time = this.#installation.kernel.runtime.clock.monotonic();
    for (const [uid, { until }] of this.#deleted) {
      if (until > time) break;
      this.#deleted.delete(uid);
    }
    const since = instantOf(metadata.deletionTimestamp);
    this.#deleted.set(metadata.uid, { since: since ?? -Infinity, until: time + SWEEP_MEMORY_MS });
    // Watches of different kinds have no order, so the late object may have been seen already.
    if (since === undefined) return;
    for (const state of references.map((key) => this.#objects.peek(parseReferenceKey(key)))) {
      if (state && !isTerminating(state) && this.#isLate(state)) this.#schedule(state);
    }
  }

  #isLate({ metadata }: State): boolean {
    const deleted = this.#deleted.get(metadata.annotations?.[this.#installation.names.keys.handleUid] ?? '');
    const { clock } = this.#installation.kernel.runtime;
    return (
      deleted !== undefined &&
      deleted.until > clock.monotonic() &&
      Date.parse(metadata.creationTimestamp) >= deleted.since
    );
  }

  #schedule(state: State, isLate = this.#isLate(state)): void {
    const { clock, log } = this.#installation.kernel.runtime;
    const { uid } = state.metadata;
    if (this.#isStopped || this.#timers.has(uid)) return;
    const look = (): void => {
      this.#timers.delete(uid);
      this.#sweep(state, isLate).catch((error) => {
        log.warn({ object: referenceTo(state) }, `Could not sweep a leftover object: ${messageOf(error)}`);
        this.#schedule(state, isLate);
      });
    };
    this.#timers.set(uid, clock.after(SWEEP_DELAY_MS, look));
  }

  async #sweep(seen: State, isLate: boolean): Promise<void> {
    const { names, handles, kernel } = this.#installation;
    const reference = referenceTo(seen);
    const isUnchanged = (state: State | undefined): state is State =>
      state?.metadata.uid === seen.metadata.uid && !isTerminating(state) && !this.#hasHandle(state);
    const cached = this.#objects.isWatched(reference) ? this.#objects.peek(reference) : seen;
    if (!isUnchanged(cached) || this.#objects.isReferenced(reference)) return;
    const name = seen.metadata.annotations![names.keys.handleName]!;
    if (isLate) {
      const call = { priority: 'background' } as const;
      if (await handles.read({ name, namespace: names.namespace }, call)) return;
      const live = await this.#objects.read(reference, call);
      // Another handle may have adopted it since (P41).
      if (!isUnchanged(live) || live.metadata.annotations?.[names.keys.handleName] !== name) return;
      await this.#objects.delete(live, { ...call, resourceVersion: live.metadata.resourceVersion });
    }
    this.#orphans.inc({ action: isLate ? 'swept' : 'reported' });
    const what = isLate ? 'Deleted an object that was created after its' : 'Leaving alone an object that lacks its';
    kernel.runtime.log.warn({ object: reference }, `${what} ResourceHandle ${name}${isLate ? ' had gone' : ''}`);
  }

  #stop(): void {
    this.#isStopped = true;
    for (const timer of this.#timers.values()) timer.cancel();
  }
}
