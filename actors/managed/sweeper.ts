// No precondition can stop a frozen replica's late create. So every replica remembers the handles that it saw
// deleted, and removes an object that is created for one of them afterwards. Any other object without a handle may
// have been restored ahead of it, or left on purpose: that is reported, and never deleted.
import type { Handle, State } from '../../protocols/api/resources.js';
import { instantOf } from '../../protocols/api/time.js';
import { isOutrightRefusal } from '../../protocols/kubernetes/errors.js';
import { isTerminating, referenceTo, type ObjectReference } from '../../protocols/kubernetes/object.js';
import type { Timer } from '../../protocols/runtime/clock.js';
import { messageOf } from '../../protocols/runtime/log.js';
import type { Counter } from '../../protocols/runtime/metrics.js';
import type { ManagedObjects } from '../replica/managed-objects.js';
import { parseReferenceKey, referenceKey } from '../replica/reference-keys.js';
import type { Replica } from '../replica/replica.js';
import type { Definition } from '../rules/provider/definition.js';

export const SWEEP_MEMORY_MS = 600_000;
export const SWEEP_DELAY_MS = 30_000;
/** How far this replica's clock may be ahead of the API server's. */
const SKEW_MS = 60_000;
const CALL = { priority: 'background' } as const;

interface Deletion {
  /** An object that was created at this time or later is late. */
  readonly since: number;
  /** The uids of objects that were there when the handle went without cleaning up, as after losing its finalizer. */
  readonly spared: readonly string[];
  /** On the monotonic clock. */
  readonly until: number;
}

export class Sweeper {
  readonly #replica: Replica;
  readonly #objects: ManagedObjects;
  /** By uid, in the order in which they are forgotten. */
  readonly #deleted = new Map<string, Deletion>();
  /** By the handle's uid: when this replica sent a create, if no write has shown the handle to be alive since. */
  readonly #unconfirmed = new Map<string, number>();
  /** By reference. */
  readonly #timers = new Map<string, Timer>();
  readonly #orphans: Counter<'action'>;
  #isStopped = false;

  constructor(replica: Replica, objects: ManagedObjects) {
    const { kernel, handles } = (this.#replica = replica);
    this.#objects = objects;
    this.#orphans = kernel.runtime.metrics.counter({
      name: 'poolkeeper_orphaned_objects_total',
      help: 'Managed objects found without a handle, which were either swept or only reported',
      labels: ['action'],
    });
    handles.subscribe(({ before, after, author }) => {
      if (before && !after) this.#handleDeleted(before.object, before.digest.references);
      if (!after || author) this.#unconfirmed.delete((after ?? before)!.uid);
    });
    kernel.add({ stop: () => this.#stop() });
  }

  /** This replica is about to create that object. */
  creating({ metadata }: Definition): void {
    const uid = this.#handleUidOf(metadata);
    if (!this.#deleted.has(uid) && !this.#unconfirmed.has(uid)) this.#unconfirmed.set(uid, this.#replica.now);
  }

  appeared(state: State): void {
    if (this.#isOrphan(state)) this.#schedule(referenceTo(state), this.#isLate(state) ? state : undefined);
  }

  #handleUidOf(metadata: object): string {
    const { annotations } = metadata as State['metadata'];
    return annotations?.[this.#replica.names.keys.handleUid] ?? '';
  }

  #isOrphan(state: State | undefined): state is State {
    if (!state || isTerminating(state)) return false;
    const { names, handles } = this.#replica;
    const { annotations = {} } = state.metadata;
    const name = annotations[names.keys.handleName];
    const isOurs = name !== undefined && annotations[names.keys.handleNamespace] === names.namespace;
    return isOurs && handles.entry(this.#replica.key(name)) === undefined;
  }

  #handleDeleted({ metadata }: Handle, references: readonly string[]): void {
    const { now, kernel } = this.#replica;
    const time = kernel.runtime.clock.monotonic();
    for (const [uid, { until }] of this.#deleted) {
      if (until > time) break;
      this.#deleted.delete(uid);
    }
    // A replica whose watch is behind may never see the handle terminate, and that is the one that creates late.
    const created = this.#unconfirmed.get(metadata.uid) ?? -Infinity;
    const suspect = metadata.finalizers?.length && created > now - SWEEP_MEMORY_MS ? created - SKEW_MS : undefined;
    const since = instantOf(metadata.deletionTimestamp) ?? suspect;
    // Watches of different kinds have no order, so the late object may have been seen already.
    const seen = references.map(parseReferenceKey).map((one) => ({ one, state: this.#objects.peek(one) }));
    const spared = since === undefined ? seen.flatMap(({ state }) => state?.metadata.uid ?? []) : [];
    this.#deleted.set(metadata.uid, { since: since ?? now - SWEEP_MEMORY_MS, spared, until: time + SWEEP_MEMORY_MS });
    if (since === undefined) return;
    for (const { one, state } of seen) {
      if (!this.#objects.isWatched(one) || (this.#isOrphan(state) && this.#isLate(state))) this.#schedule(one);
    }
  }

  #isLate({ metadata }: State): boolean {
    const deleted = this.#deleted.get(this.#handleUidOf(metadata));
    return (
      deleted !== undefined &&
      deleted.until > this.#replica.kernel.runtime.clock.monotonic() &&
      Date.parse(metadata.creationTimestamp) >= deleted.since &&
      !deleted.spared.includes(metadata.uid)
    );
  }

  /** @param late an object that stays late even if its handle is forgotten before the look succeeds */
  #schedule(reference: ObjectReference, late?: State): void {
    const { clock, log } = this.#replica.kernel.runtime;
    const key = referenceKey(reference);
    if (this.#isStopped) return;
    const look = (): void => {
      this.#timers.delete(key);
      this.#sweep(reference, late).catch((error) => {
        log.warn({ object: reference }, `Could not sweep a leftover object: ${messageOf(error)}`);
        if (!isOutrightRefusal(error)) this.#schedule(reference, late);
      });
    };
    this.#timers.get(key)?.cancel();
    this.#timers.set(key, clock.after(SWEEP_DELAY_MS, look));
  }

  async #sweep(reference: ObjectReference, late: State | undefined): Promise<void> {
    const { names, handles, kernel } = this.#replica;
    const objects = this.#objects;
    if (objects.isReferenced(reference)) return;
    const seen = objects.isWatched(reference) ? objects.peek(reference) : await objects.read(reference, CALL);
    if (!this.#isOrphan(seen)) return;
    const name = seen.metadata.annotations![names.keys.handleName]!;
    const isLate = seen.metadata.uid === late?.metadata.uid || this.#isLate(seen);
    if (isLate) {
      if (await handles.read({ name, namespace: names.namespace }, CALL)) return;
      const live = await objects.read(reference, CALL);
      // Another handle may have adopted it since (P41).
      if (!this.#isOrphan(live) || live.metadata.annotations?.[names.keys.handleName] !== name) return;
      if (live.metadata.uid !== seen.metadata.uid) return this.#schedule(reference);
      await objects.delete(live, { ...CALL, resourceVersion: live.metadata.resourceVersion });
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
