// What an actor may do while it has its object to itself: one reconcile, or one message.
import { diff } from '../../protocols/json/diff.js';
import { canonical, equal, normalise, type Json } from '../../protocols/json/value.js';
import type { CallOptions } from '../../protocols/kubernetes/api.js';
import { aborted, ApiError, conflict } from '../../protocols/kubernetes/errors.js';
import { CLEARED, isManagedByUsAlone } from '../../protocols/kubernetes/managed-fields.js';
import { isTerminating, referenceTo, type KubernetesObject } from '../../protocols/kubernetes/object.js';
import { PriorityBoost, type Lane } from '../../protocols/runtime/limiter.js';
import type { Logger } from '../../protocols/runtime/log.js';
import type { Runtime } from '../../protocols/runtime/runtime.js';
import type { EventRecorder, ObjectEvent, Reporter } from './events.js';
import { guarded, patchBetween, shorterThan, untracking, type Patch } from './patch.js';
import type { Authored, Store } from './store.js';
import type { Part, UpdateOrPatch } from './update-or-patch.js';

/** What a turn borrows from its controller. */
export interface TurnHost<T extends KubernetesObject> {
  readonly runtime: Runtime;
  readonly store: Pick<Store<T, unknown>, 'patch' | 'replace'>;
  readonly replacing: UpdateOrPatch;
  readonly events: EventRecorder;
  readonly reporter?: Reporter;
  forLog?(message: string, object: T): string;
  hasStatusSubresource(): Promise<boolean>;
}

/** Ways to make a write cheaper for the API server. */
export interface WriteManner {
  /** Sends the whole object as an update, if there is a grant for that. */
  readonly replacing?: boolean;
  /**
   * Clears `managedFields` if nobody else is in them, which makes every later write cheaper too. Only for objects that
   * the operator itself creates.
   */
  readonly untracking?: boolean;
  /** Leaves the shard label off a patch, for an object that every replica is about to need. */
  readonly unlabelled?: boolean;
}

/** What outlasts a turn. */
export interface TurnOwner<Memory> {
  readonly key: string;
  readonly memory: Memory;
  readonly isOwned: boolean;
  /** What the last reconcile depended on. */
  topics: string[];
  /** The warnings of the last reconcile, which are not repeated while they last (O27). */
  warned?: ReadonlySet<string>;
  /** Patches that the server accepted without storing them (R33). */
  futile?: { main?: string; status?: string };
}

export class Turn<T extends KubernetesObject, Memory = undefined> {
  /** The body that decisions rest on. It moves only with this turn's own writes. */
  object: T;
  /** When the next reconcile is due, on the monotonic clock. */
  wakesAt = Infinity;
  warnings?: Set<string>;
  wantsReconcile = false;
  isAtRest?: () => boolean;
  /** Turned on when a message waits behind this turn, so that its requests do not keep it waiting. */
  readonly boost = new PriorityBoost();
  readonly #host: TurnHost<T>;
  readonly #owner: TurnOwner<Memory>;
  readonly #lane: Lane;
  #isGone = false;
  #abort?: AbortController;
  #log?: Logger;

  constructor(host: TurnHost<T>, owner: TurnOwner<Memory>, object: T, lane: Lane) {
    this.#host = host;
    this.#owner = owner;
    this.object = object;
    this.#lane = lane;
  }

  /** Kept between turns, and lost on restart and handover: correctness never depends on it (R5). */
  get memory(): Memory {
    return this.#owner.memory;
  }

  get log(): Logger {
    const { object } = this;
    return (this.#log ??= this.#host.runtime.log.child({
      object: { ...referenceTo(object), uid: object.metadata.uid },
    }));
  }

  /** Aborts when the turn has outstayed a handover or shutdown. */
  get signal(): AbortSignal {
    return (this.#abort ??= new AbortController()).signal;
  }

  /** Pass these to every request, so that it queues in this turn's lane. */
  get call(): CallOptions {
    return { ...this.#lane, boost: this.boost, signal: this.signal };
  }

  /** The same, for a write to something that the actor `owns`, which then does not wake it. */
  get ownCall(): CallOptions & Authored {
    return { ...this.call, author: this.#owner };
  }

  get key(): string {
    return this.#owner.key;
  }

  get isOwned(): boolean {
    return this.#owner.isOwned;
  }

  /** Call it before a request that no precondition can guard, such as a create. It fails as that request would. */
  assertOwned(): void {
    if (!this.isOwned) throw aborted('The object has moved to another replica');
  }

  abort(): void {
    (this.#abort ??= new AbortController()).abort();
  }

  /** Writes what differs outside `status`, guarded by the version. A conflict ends the turn and starts a new reconcile. */
  write(next: T, manner?: WriteManner): Promise<void> {
    return next === this.object ? Promise.resolve() : this.#send('main', mainOf, mainOf(next), manner);
  }

  /** Writes `status` along with the rest, in one request. Only for a kind without a status subresource. */
  writeWhole(next: T): Promise<void> {
    return this.#send('main', unversioned, unversioned(next));
  }

  hasStatusSubresource(): Promise<boolean> {
    return this.#host.hasStatusSubresource();
  }

  /** Replaces `status`, in the same way. Spread the old status into it to keep fields that are someone else's. */
  writeStatus(status: T['status'], manner?: Pick<WriteManner, 'replacing'>): Promise<void> {
    return this.#send('status', (body) => ({ status: body.status }), { status }, manner);
  }

  /** From a message's turn: asks for a reconcile after it. */
  requeue(): void {
    this.wantsReconcile = true;
  }

  /** Until the next reconcile, a watch that names that topic wakes the actor. Call it before reading what it stands for. */
  dependOn(topic: string): void {
    if (!this.#owner.topics.includes(topic)) this.#owner.topics.push(topic);
  }

  /** Asks for a reconcile at that wall time. The earliest request wins (R36). */
  wakeAt(instant: number | undefined): void {
    if (instant !== undefined) this.wakeIn(instant - this.#host.runtime.clock.now());
  }

  wakeIn(ms: number): void {
    this.wakesAt = Math.min(this.wakesAt, this.#host.runtime.clock.monotonic() + ms);
  }

  /**
   * Says that another reconcile would do nothing for as long as the check holds, so that the check can stand in for
   * periodic ones. It must be quick, and must not keep the turn in memory. A warning or a failure cancels it.
   */
  restWhile(check: () => boolean): void {
    this.isAtRest = check;
  }

  /** Logs and posts a Warning event, unless the last reconcile gave the same warning. */
  warn(reason: string, message: string, identity = `${reason} ${message}`): void {
    const isRepeat = this.warnings?.has(identity) || this.#owner.warned?.has(identity);
    (this.warnings ??= new Set()).add(identity);
    if (isRepeat) return;
    this.log.warn({ reason }, this.#host.forLog?.(message, this.object) ?? message);
    this.post({ type: 'Warning', reason, message });
  }

  post(event: ObjectEvent, about: KubernetesObject = this.object): void {
    // An event may queue for long, and must not keep a large body in memory.
    const { name, namespace, uid, resourceVersion, creationTimestamp } = about.metadata;
    const metadata = { name, namespace, uid, resourceVersion, creationTimestamp };
    this.#host.events.post({ apiVersion: about.apiVersion, kind: about.kind, metadata }, event, this.#host.reporter);
  }

  async #send(part: Part, pick: (body: T) => object, wanted: object, manner: WriteManner = {}): Promise<void> {
    const [owner, { store, replacing }, before] = [this.#owner, this.#host, this.object];
    const difference = (): Patch => patchBetween(pick(before), wanted)!;
    if (equal(pick(before), wanted) || (owner.futile?.[part] && owner.futile[part] === canonical(difference()))) return;
    if (this.#isGone) throw conflict('The object has gone');
    const subresource = part === 'status' && (await this.#host.hasStatusSubresource()) ? 'status' : undefined;
    const options = { ...this.ownCall, subresource, unlabelled: manner.unlabelled } as const;
    const { resourceVersion, generation } = before.metadata;
    const untracks = manner.untracking === true && isManagedByUsAlone(before);
    const send = (change: Patch): Promise<T | undefined> =>
      store.patch(before, guarded(untracks ? untracking(change) : change, resourceVersion), options);
    const patch = (): Promise<T | undefined> => {
      const change = difference();
      const shorter = shorterThan(change, pick(before), wanted);
      if (!shorter) return send(change);
      // The server follows the paths before it compares versions, so a conflict can pass for an invalid patch.
      return send(shorter).catch((error: unknown) => {
        if (error instanceof ApiError && error.code === 422) return send(change);
        throw error;
      });
    };
    let answer: T | undefined;
    if (manner.replacing) {
      const next = (part === 'main' ? { ...wanted, status: before.status } : { ...before, ...wanted }) as T;
      next.metadata = { ...next.metadata, resourceVersion, generation, ...(untracks && { managedFields: CLEARED }) };
      answer = await replacing.orPatching(part, next, () => store.replace(before, next, options), patch);
    } else answer = await patch();
    if (!answer) {
      this.#isGone = true;
      // Removing the last finalizer is meant to end the object. Any other write has lost a race with its deletion.
      if (isTerminating(before) && part === 'main' && !(wanted as T).metadata.finalizers?.length) return;
      throw conflict('The object has gone');
    }
    this.object = answer;

    const residue = patchBetween(pick(answer), wanted);
    if (residue || owner.futile) {
      const futile = residue && canonical(residue);
      if (futile && futile !== owner.futile?.[part]) {
        const fields = diff(normalise(pick(answer)) as Json, normalise(wanted) as Json).map(({ path }) => path);
        this.log.warn(
          { part, fields },
          'The API server did not store a write as it was sent. Does the schema lack a field?',
        );
      }
      owner.futile = { ...owner.futile, [part]: futile };
    }
  }
}

/** Without the fields that the server moves by itself. */
export function unversioned(body: KubernetesObject): object {
  return { ...body, metadata: { ...body.metadata, resourceVersion: undefined, generation: undefined } };
}

/** What a write to the main resource can change (R78). */
export function mainOf(body: KubernetesObject): object {
  return { ...unversioned(body), status: undefined };
}
