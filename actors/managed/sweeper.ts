// No precondition can stop a frozen replica's late create. So each replica remembers the handles that it saw
// deleted, and removes an object that is created for one of them afterwards. Any other object without a handle may
// have been restored ahead of it, or left on purpose: that is reported, and never deleted.
import type { State } from '../../protocols/api/resources.js';
import { instantOf, wholeSeconds } from '../../protocols/api/time.js';
import { isOutrightRefusal } from '../../protocols/kubernetes/errors.js';
import {
  isTerminating,
  keyOf,
  nameOf,
  referenceTo,
  type Metadata,
  type ObjectReference,
} from '../../protocols/kubernetes/object.js';
import { claimShardKey } from '../../protocols/messages/shard-keys.js';
import type { Timer } from '../../protocols/runtime/clock.js';
import { messageOf } from '../../protocols/runtime/log.js';
import type { Counter } from '../../protocols/runtime/metrics.js';
import type { Mailbox } from '../kernel/mailbox.js';
import { watch } from '../kernel/watch.js';
import { SWEEP_MEMORY_MS } from '../replica/managed-objects.js';
import { parseReferenceKey, referenceKey } from '../replica/reference-keys.js';
import type { Replica } from '../replica/replica.js';
import type { Definition } from '../rules/provider/definition.js';

export const SWEEP_DELAY_MS = 30_000;
/** The API server gives up on a request after a minute, so a create that was on its way has landed by then. */
export const LAST_LOOK_MS = 60_000;
/** How far this replica's clock may be ahead of the API server's. */
const SKEW_MS = 60_000;
const CALL = { priority: 'background' } as const;

/** When this replica sent each create, by the object's kind and name. */
type Creates = ReadonlyMap<string, number>;

const createKey = ({ kind, metadata }: Definition | State): string => `${kind}/${metadata.name}`;

interface Deletion {
  /** An object that was created at this time or later is late. */
  readonly since: number;
  /** An earlier time for each object that this replica created without knowing whether the handle was still there. */
  readonly suspects: Creates;
  /** The uids of objects that were there when the handle went without cleaning up, as after losing its finalizer. */
  readonly spared: readonly string[];
  /** On the monotonic clock. */
  readonly until: number;
  readonly shardKey: string;
  /** Its objects, until a last look at them is planned. */
  references?: readonly ObjectReference[];
}

/** What the caches showed of a reference, at the moment when its handle went. */
interface Seen {
  readonly reference: ObjectReference;
  readonly state?: State;
}

type Message =
  | { readonly type: 'creating'; readonly definition: Definition; readonly at: number }
  /** A write of ours, or its move to another share, has shown that the handle is alive. */
  | { readonly type: 'handle-written'; readonly uid: string }
  | {
      readonly type: 'handle-deleted';
      readonly metadata: Metadata;
      readonly shardKey: string;
      readonly seen: readonly Seen[];
      readonly at: number;
    }
  | { readonly type: 'ownership-changed' }
  | { readonly type: 'appeared'; readonly state: State }
  /** `late` is an object that stays late even if its handle is forgotten before the sweep succeeds. */
  | { readonly type: 'sweep'; readonly reference: ObjectReference; readonly late?: State };

export function addSweeper(replica: Replica): void {
  const { kernel, handles, objects, share } = replica;
  const sweeper = new Sweeper(replica, (message) => mailbox.send(message));
  const mailbox: Mailbox<Message> = kernel.actor<Message>({
    watches: [
      watch(objects.creations, (definition) => ({ type: 'creating', definition, at: replica.now })),
      watch(objects.changes, ({ before, after }) => !before && after && { type: 'appeared', state: after.object }),
      // An object without a label was here before its shard was.
      watch(share.grown, () =>
        objects
          .stores()
          .flatMap((store) =>
            [...store.entries()]
              .filter(
                ({ key, label }) => label === undefined && !objects.isReferenced({ ...store.kind, ...nameOf(key) }),
              )
              .map(({ object }) => ({ type: 'appeared', state: object }) as const),
          ),
      ),
      watch(handles, ({ before, after, author, hasLeft }) => {
        if (hasLeft) return { type: 'handle-written', uid: before!.uid };
        if (after) return author !== undefined && { type: 'handle-written', uid: after.uid };
        // Watches of different kinds have no order, so the late object may have been seen already.
        const seen = before!.digest.references
          .map(parseReferenceKey)
          .map((reference) => ({ reference, state: objects.peek(reference) }));
        return {
          type: 'handle-deleted',
          metadata: before!.object.metadata,
          shardKey: before!.digest.shardKey,
          seen,
          at: replica.now,
        };
      }),
      watch(kernel.ownership, () => ({ type: 'ownership-changed' })),
    ],
    receive: (message) => sweeper.receive(message),
    stopped: () => sweeper.stop(),
  });
}

class Sweeper {
  readonly #replica: Replica;
  readonly #sendSelf: (message: Message) => void;
  /** By uid, in the order in which they are forgotten. */
  readonly #deleted = new Map<string, Deletion>();
  /** By the handle's uid: this replica's creates, if no write has shown the handle to be alive since. */
  readonly #unconfirmed = new Map<string, Creates>();
  /** By reference. */
  readonly #timers = new Map<string, Timer>();
  readonly #orphans: Counter<'action'>;
  #isStopped = false;

  constructor(replica: Replica, sendSelf: (message: Message) => void) {
    this.#replica = replica;
    this.#sendSelf = sendSelf;
    this.#orphans = replica.kernel.runtime.metrics.counter({
      name: 'poolkeeper_orphaned_objects_total',
      help: 'Managed objects found without a handle, which were either swept or only reported',
      labels: ['action'],
    });
  }

  receive(message: Message): Promise<void> | void {
    switch (message.type) {
      case 'creating': {
        const uid = this.#handleUidOf(message.definition.metadata);
        const earlier = this.#unconfirmed.get(uid) ?? [];
        if (!this.#deleted.has(uid))
          this.#unconfirmed.set(uid, new Map([[createKey(message.definition), message.at], ...earlier]));
        return;
      }
      case 'handle-written':
        return void this.#unconfirmed.delete(message.uid);
      case 'handle-deleted':
        return this.#handleDeleted(message.metadata, message.shardKey, message.seen, message.at);
      case 'ownership-changed':
        return this.#deleted.forEach((deletion) => this.#planLastLook(deletion));
      case 'appeared': {
        const { state } = message;
        return this.#isOrphan(state) && (this.#isLate(state) || this.#wouldSeeHandleOf(state))
          ? this.#schedule(referenceTo(state), this.#isLate(state) ? state : undefined)
          : undefined;
      }
      case 'sweep':
        return this.#sweep(message.reference, message.late).catch((error) => {
          const { log } = this.#replica.kernel.runtime;
          log.warn({ object: message.reference }, `Could not sweep a leftover object: ${messageOf(error)}`);
          if (!isOutrightRefusal(error)) this.#schedule(message.reference, message.late);
        });
    }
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
    return isOurs && annotations[names.keys.kept] === undefined && handles.entry(this.#replica.key(name)) === undefined;
  }

  /** An object without a shard label reaches every replica, and its bound handle only one. */
  #wouldSeeHandleOf({ metadata: { annotations = {} } }: State): boolean {
    const { names, share, kernel } = this.#replica;
    const [name, namespace] = [annotations[names.keys.claimName], annotations[names.keys.claimNamespace]];
    if (name === undefined) return true;
    const shardKey = claimShardKey(keyOf({ name, namespace }));
    return share.holds(shardKey) || kernel.group.owns(shardKey);
  }

  #handleDeleted(metadata: Metadata, shardKey: string, seen: readonly Seen[], now: number): void {
    const { kernel, objects } = this.#replica;
    const time = kernel.runtime.clock.monotonic();
    for (const [uid, { until }] of this.#deleted) {
      if (until > time) break;
      this.#deleted.delete(uid);
    }
    // A replica whose watch is behind may never see the handle terminate, and that is the one that creates late.
    const creates = metadata.finalizers?.length ? this.#unconfirmed.get(metadata.uid) : undefined;
    this.#unconfirmed.delete(metadata.uid);
    const since = instantOf(metadata.deletionTimestamp);
    const suspects = new Map(
      [...(creates ?? [])].filter(([, at]) => since === undefined && at > now - SWEEP_MEMORY_MS),
    );
    const spared = seen.flatMap(({ state }) =>
      since === undefined && state && !suspects.has(createKey(state)) ? state.metadata.uid : [],
    );
    // If nothing tells when the handle went, only what is made from now on is late: the objects' watch may be behind.
    const until = time + SWEEP_MEMORY_MS;
    const references = seen.map(({ reference }) => reference);
    const deletion = { since: since ?? wholeSeconds(now), suspects, spared, until, shardKey, references };
    this.#deleted.set(metadata.uid, deletion);
    this.#planLastLook(deletion);
    if (since === undefined && suspects.size === 0) return;
    for (const { reference, state } of seen) {
      if (!objects.isWatched(reference) || (this.#isOrphan(state) && this.#isLate(state)))
        this.#schedule(reference, state && this.#isLate(state) ? state : undefined);
    }
  }

  /** A late create goes to the shard's owner, and a new one does not know that the handle was ever there. */
  #planLastLook(deletion: Deletion): void {
    const { share, kernel } = this.#replica;
    if (!share.isDivided || !deletion.shardKey.startsWith(claimShardKey('')) || kernel.group.owns(deletion.shardKey))
      return;
    for (const reference of deletion.references ?? []) this.#schedule(reference, undefined, LAST_LOOK_MS);
    deletion.references = undefined;
  }

  #isLate(state: State): boolean {
    const { metadata } = state;
    const deleted = this.#deleted.get(this.#handleUidOf(metadata));
    const sent = deleted?.suspects.get(createKey(state)) ?? Infinity;
    return (
      deleted !== undefined &&
      deleted.until > this.#replica.kernel.runtime.clock.monotonic() &&
      Date.parse(metadata.creationTimestamp) >= Math.min(deleted.since, sent - SKEW_MS) &&
      !deleted.spared.includes(metadata.uid)
    );
  }

  #schedule(reference: ObjectReference, late?: State, afterMs = SWEEP_DELAY_MS): void {
    const { clock } = this.#replica.kernel.runtime;
    const key = referenceKey(reference);
    if (this.#isStopped) return;
    this.#timers.get(key)?.cancel();
    this.#timers.set(
      key,
      clock.after(afterMs, () => this.#sendSelf({ type: 'sweep', reference, late })),
    );
  }

  async #sweep(reference: ObjectReference, late: State | undefined): Promise<void> {
    const { names, handles, kernel, objects, share } = this.#replica;
    this.#timers.delete(referenceKey(reference));
    if (objects.isReferenced(reference)) return;
    const isInSight = objects.isWatched(reference) && !share.isDivided;
    const seen = isInSight ? objects.peek(reference) : await objects.read(reference, CALL);
    if (!this.#isOrphan(seen)) return;
    const name = seen.metadata.annotations![names.keys.handleName]!;
    const isLate = seen.metadata.uid === late?.metadata.uid || this.#isLate(seen);
    if ((isLate || share.isDivided) && (await handles.read({ name, namespace: names.namespace }, CALL))) return;
    if (isLate) {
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

  stop(): void {
    this.#isStopped = true;
    for (const timer of this.#timers.values()) timer.cancel();
  }
}
