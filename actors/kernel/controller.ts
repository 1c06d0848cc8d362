// Gives each object of one kind that this replica owns an actor, and wakes it when the object changes.
// A wake-up names an object and says nothing of the event, so recovery is the ordinary path.
import { equal } from '../../protocols/json/value.js';
import type { KubernetesApi } from '../../protocols/kubernetes/api.js';
import type { KubernetesObject } from '../../protocols/kubernetes/object.js';
import { Refusal, type LocalMessage, type MessageType } from '../../protocols/messages/message.js';
import { inSlices } from '../../protocols/runtime/clock.js';
import { Limiter } from '../../protocols/runtime/limiter.js';
import type { Runtime } from '../../protocols/runtime/runtime.js';
import type { ReplicaGroup } from '../sharding/replica-group.js';
import { Beats } from './beats.js';
import type { Cached } from './cached.js';
import { ConflictBackoff } from './conflict-backoff.js';
import type { ControllerOptions } from './controller-options.js';
import type { EventRecorder } from './events.js';
import type { ActorSystem } from './mailbox.js';
import { ObjectActor, type ActorHost } from './object-actor.js';
import type { Change } from './store.js';
import { mainOf } from './turn.js';
import { UpdateOrPatch } from './update-or-patch.js';
import type { Wake } from './watch.js';

export interface ControllerServices {
  readonly api: KubernetesApi;
  readonly group: ReplicaGroup;
  readonly runtime: Runtime;
  readonly system: ActorSystem;
  readonly events: EventRecorder;
  /** How long a running turn may go on after its object has moved, or shutdown has begun. */
  readonly graceMs: number;
}

export class Controller<T extends KubernetesObject, Digest = undefined, Memory = undefined> {
  readonly name: string;
  readonly #services: ControllerServices;
  readonly #host: ActorHost<T, Digest, Memory>;
  /** By uid (R3). */
  readonly #actors = new Map<string, ObjectActor<T, Digest, Memory>>();
  readonly #retiring = new Map<string, Promise<void>>();
  #state: 'loading' | 'running' | 'stopped' = 'loading';
  /** How many rebalances are still starting actors. */
  #gaining = 0;

  constructor(services: ControllerServices, options: ControllerOptions<T, Digest, Memory>) {
    const { api, group, runtime } = services;
    const { for: store, shardKey = ({ key }) => key, concurrency = 128 } = options;
    this.name = options.name ?? `${store.kind.kind.toLowerCase()}-controller`;
    this.#services = services;
    const reconciles = runtime.metrics.counter({
      name: 'poolkeeper_passes_total',
      help: 'Reconciles of objects, by outcome',
      labels: ['controller', 'outcome'],
    });
    this.#host = {
      ...services,
      store,
      options,
      reporter: options.reporter,
      forLog: options.forLog,
      replacing: new UpdateOrPatch(runtime.log),
      limiter:
        options.limiter ??
        new Limiter(concurrency, Math.ceil(concurrency / 32), options.priority ? concurrency >> 2 : 0),
      beats: options.intervalMs ? new Beats(runtime.clock, options.intervalMs) : undefined,
      priorityOf: (cached) => options.priority?.(cached) ?? 'normal',
      owns: (cached) => group.owns(shardKey(cached)),
      hasStatusSubresource: async () => (await api.resolve(store.kind)).subresources.includes('status'),
      reconcileEnded: (outcome) => reconciles.inc({ controller: this.name, outcome }),
    };
    this.#exportGauges();
    store.subscribe((change) => this.#changed(change));
    for (const start of options.owns ?? []) start((key, author) => author !== this.#actorOf(key) && this.wake(key));
    for (const start of options.watches ?? []) start((wake) => this.wake(wake));
    for (const { type, to, shortcut } of options.receives ?? []) {
      if (to)
        group.serve(
          type as MessageType<unknown, unknown>,
          (body) => shortcut?.(body) ?? this.ask(type, to(body), body),
        );
    }
    void Promise.all([store, ...(options.needs ?? [])].map(({ loaded }) => loaded)).then(() => {
      if (this.#state === 'loading') this.#state = 'running';
      return this.rebalance();
    });
  }

  /** Asks for a reconcile of those that are this replica's. It ends a backoff (R26). */
  wake(wake: Wake<T, Digest>): void {
    if (typeof wake === 'string') return this.#actorOf(wake)?.wake();
    if ('type' in wake) return this.#actorOf(wake.key)?.tell(wake);
    if ('key' in wake) {
      const actor = this.#actorOf(wake.key);
      return wake.afterMs ? actor?.wakeAfter(wake.afterMs, wake.priority) : actor?.wake(wake.priority);
    }
    for (const actor of this.#actors.values()) {
      if ('topic' in wake ? actor.topics.includes(wake.topic) : wake.where(actor.cached)) actor.wake();
    }
  }

  /** Puts a message in the mailbox of the object's actor. Rejects with a Refusal if there is none here. */
  async ask<Body, Reply>(type: LocalMessage<Body, Reply>, key: string, body: Body): Promise<Reply> {
    const actor = this.#actorOf(key);
    if (!actor) throw new Refusal('not-here', `${key} has no actor here`);
    return actor.ask({ type, body }) as Promise<Reply>;
  }

  /**
   * Starts actors for objects gained, and resolves when those of objects lost have drained. Many take seconds to start,
   * so the urgent ones go first, and then the oldest.
   */
  async rebalance(): Promise<void> {
    const lost = [...this.#actors.values()].filter((actor) => this.#state === 'stopped' || !actor.isOwned);
    const retired = inSlices(lost, (actor) => this.#retire(actor));
    const gained = [...this.#host.store.entries()].filter((cached) => this.#isWanted(cached));
    const urgent = new Set(gained.filter((cached) => this.#host.priorityOf(cached) === 'urgent'));
    gained.sort((a, b) => Number(urgent.has(b)) - Number(urgent.has(a)) || a.createdAt - b.createdAt);
    this.#gaining++;
    void inSlices(gained, ({ key }) => this.#spawnIfWanted(key)).finally(() => this.#gaining--);
    await retired;
    await Promise.all(this.#retiring.values());
  }

  /** Ends the backoff of actors whose message found no owner, now that there may be one. */
  placementChanged(): void {
    for (const actor of this.#actors.values()) if (actor.wasRefused) actor.wake();
  }

  stop(): Promise<void> {
    this.#state = 'stopped';
    return this.rebalance();
  }

  #actorOf(key: string): ObjectActor<T, Digest, Memory> | undefined {
    // An object that someone asks for does not wait for its slice.
    if (this.#gaining > 0) this.#spawnIfWanted(key);
    return this.#actors.get(this.#host.store.entry(key)?.uid ?? '');
  }

  #isWanted(cached: Cached<T, Digest>): boolean {
    const { uid } = cached;
    if (this.#state !== 'running' || this.#actors.has(uid) || this.#retiring.has(uid)) return false;
    return this.#host.owns(cached) && this.#host.options.mayStart?.(cached) !== false;
  }

  #changed({ before, after, author }: Change<T, Digest>): void {
    const actor = this.#actors.get((after ?? before)!.uid);
    if (!actor) return after && this.#isWanted(after) ? this.#spawn(after) : undefined;
    if (!after) return actor.finish(() => this.#retire(actor));
    actor.cached = after;
    actor.revive();
    if (!actor.isOwned) return this.#retire(actor);
    if (author === actor) return actor.conflictBackoff?.overwrote(before?.object.status);
    if (!before || !differsOnlyInStatus(before.object, after.object)) return actor.wake();
    if (actor.isBackingOff) return;
    const pauseMs = (actor.conflictBackoff ??= new ConflictBackoff()).pauseAfter(
      after.object.status,
      this.#services.runtime,
    );
    if (pauseMs > 0) actor.wakeAfter(pauseMs, 'normal');
    else actor.wake();
  }

  #spawnIfWanted(key: string): void {
    const cached = this.#host.store.entry(key);
    if (cached && this.#isWanted(cached)) this.#spawn(cached);
  }

  #spawn(cached: Cached<T, Digest>): void {
    const actor = new ObjectActor(this.#host, cached);
    this.#actors.set(cached.uid, actor);
    actor.wake();
  }

  /** An object that comes back meanwhile gets its new actor only when the old one has drained. */
  #retire(actor: ObjectActor<T, Digest, Memory>): void {
    const { uid, key } = actor.cached;
    if (this.#actors.get(uid) !== actor) return;
    this.#actors.delete(uid);
    const retiring = actor
      .retire(this.#services.graceMs)
      .catch((error) => this.#services.runtime.log.error({ err: error, key }, 'An actor did not end cleanly'))
      .then(() => {
        this.#retiring.delete(uid);
        this.#spawnIfWanted(key);
      });
    this.#retiring.set(uid, retiring);
    this.#host.options.releasing?.(actor.memory, actor.cached);
  }

  #exportGauges(): void {
    const gauge = (name: string, help: string, read: () => number): void =>
      this.#services.runtime.metrics.gauge({ name, help, labels: ['controller'] }, () => [
        [{ controller: this.name }, read()],
      ]);
    gauge('poolkeeper_actors', 'Objects that have an actor on this replica', () => this.#actors.size);
    gauge('poolkeeper_mailbox_depth', 'Reconciles and messages waiting or running', () =>
      [...this.#actors.values()].reduce((sum, { depth }) => sum + depth, 0),
    );
  }
}

function differsOnlyInStatus(before: KubernetesObject, after: KubernetesObject): boolean {
  return equal(mainOf(before), mainOf(after));
}
