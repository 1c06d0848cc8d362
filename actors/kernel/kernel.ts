// Holds one process's stores and controllers, and starts and stops them in a safe order (R61).
import type { KubernetesApi } from '../../protocols/kubernetes/api.js';
import type { KubernetesObject } from '../../protocols/kubernetes/object.js';
import { settlesWithin } from '../../protocols/runtime/clock.js';
import type { Runtime } from '../../protocols/runtime/runtime.js';
import type { ReplicaGroup } from '../sharding/replica-group.js';
import type { Activity } from './compressor.js';
import type { ControllerOptions } from './controller-options.js';
import { Controller, type ControllerServices } from './controller.js';
import { EventRecorder, type Reporter } from './events.js';
import { Health } from './health.js';
import { ActorSystem, type Mailbox } from './mailbox.js';
import { Store, type StoreOptions } from './store.js';
import { Feed, type Watch } from './watch.js';

export interface KernelOptions {
  readonly api: KubernetesApi;
  readonly group: ReplicaGroup;
  readonly runtime: Runtime;
  readonly reporter: Reporter;
  /** How long a running turn may go on after its object has moved, or shutdown has begun. */
  readonly graceMs?: number;
}

/** Something that is not a store or a controller, and shares their life. */
export interface Part {
  /** Runs once the stores have loaded. The replica announces itself when it resolves. */
  load?(): Promise<void>;
  /** Whether it is still reading what it could not read before the replica was announced. */
  isLoading?(): boolean;
  /** Runs once the controllers have drained. */
  stop?(): Promise<void> | void;
}

export interface ActorOptions<Message> {
  readonly watches: readonly Watch<Message>[];
  readonly receive: (message: Message) => void | Promise<void>;
  /** Runs after its last turn. */
  readonly stopped: () => void;
}

type AnyStore = Pick<Store<KubernetesObject>, 'start' | 'stop' | 'recompress' | 'loaded' | 'isAlive'>;
type AnyController = Pick<Controller<KubernetesObject>, 'rebalance' | 'placementChanged' | 'stop'>;

const EVENT_FLUSH_MS = 2000;

export class Kernel implements ControllerServices {
  readonly api: KubernetesApi;
  readonly group: ReplicaGroup;
  readonly runtime: Runtime;
  readonly system: ActorSystem;
  readonly events: EventRecorder;
  readonly reporter: Reporter;
  readonly graceMs: number;
  /** Some shards have a new owner, which remembers nothing that the old one was told. */
  readonly placement = new Feed<void>();
  /** This replica has gained or lost shards. */
  readonly ownership = new Feed<void>();
  readonly #stores = new Set<AnyStore>();
  readonly #required: AnyStore[] = [];
  readonly #controllers: AnyController[] = [];
  readonly #parts: Part[] = [];
  readonly #health: Health;
  readonly #activity: Activity = { changedAt: 0 };
  #state: 'new' | 'loading' | 'ready' | 'stopping' = 'new';
  #stopped?: Promise<void>;

  constructor({ api, group, runtime, reporter, graceMs = 5000 }: KernelOptions) {
    this.api = api;
    this.group = group;
    this.runtime = runtime;
    this.graceMs = graceMs;
    this.reporter = reporter;
    this.system = new ActorSystem(runtime.log);
    this.events = new EventRecorder(api, runtime, reporter);
    this.#health = new Health(api, group, runtime);
    group.subscribe({
      ownershipChanged: async () => {
        for (const store of this.#stores) store.recompress();
        const drained = Promise.all(this.#controllers.map((controller) => controller.rebalance()));
        this.ownership.publish();
        await drained;
      },
      placementChanged: () => {
        for (const controller of this.#controllers) controller.placementChanged();
        this.placement.publish();
      },
    });
  }

  /** @deprecated Another name for `group`. */
  get cluster(): ReplicaGroup {
    return this.group;
  }

  /** It has loaded, and can work. */
  get isReady(): boolean {
    return this.#state === 'ready' && this.#health.canWork && !this.#parts.some((part) => part.isLoading?.());
  }

  get isStopping(): boolean {
    return this.#state === 'stopping';
  }

  get isAlive(): boolean {
    return [...this.#stores].every(({ isAlive }) => isAlive);
  }

  /** A store that starts with the kernel. The kernel is not ready until it has loaded, unless it is optional. */
  store<T extends KubernetesObject, Digest = undefined>(
    options: StoreOptions<T, Digest> & { readonly optional?: boolean },
  ): Store<T, Digest> {
    const onTrouble: typeof options.onTrouble = (error) => {
      if (!options.optional) this.#health.watchTroubled(store, error);
      options.onTrouble?.(error);
    };
    const given = { onTrouble, rechecksRights: !options.optional, activity: this.#activity };
    const store = new Store(this.api, this.runtime, { ...options, ...given });
    this.#stores.add(store);
    if (!options.optional) this.#required.push(store);
    if (this.#state === 'loading' || this.#state === 'ready') store.start();
    return store;
  }

  /** Stops an optional store that nothing needs any more. */
  dropStore(store: AnyStore): void {
    store.stop();
    this.#stores.delete(store);
  }

  controller<T extends KubernetesObject, Digest = undefined, Memory = undefined>(
    options: ControllerOptions<T, Digest, Memory>,
  ): Controller<T, Digest, Memory> {
    const { api, group, runtime, system, events, graceMs } = this;
    const controller = new Controller({ api, group, runtime, system, events, graceMs }, options);
    this.#controllers.push(controller);
    return controller;
  }

  /** Starts the actors that had to wait for their stores. */
  rebalance(): void {
    for (const controller of this.#controllers) void controller.rebalance();
  }

  /** An actor that stands for no object. Its mailbox has no bound, since what a watch tells it must not be lost. */
  actor<Message>({ watches, receive, stopped }: ActorOptions<Message>): Mailbox<Message> {
    const mailbox = this.system.spawn(Infinity, receive);
    for (const start of watches) start((message) => mailbox.send(message));
    this.add({ stop: () => settlesWithin(this.runtime.clock, this.graceMs, mailbox.close()).then(stopped) });
    return mailbox;
  }

  add(part: Part): void {
    this.#parts.push(part);
  }

  /** Loads first and announces second. Resolves when ready; while a required kind cannot be listed, it waits. */
  async start(): Promise<void> {
    this.#state = 'loading';
    for (const store of this.#stores) store.start();
    await Promise.all(this.#required.map(({ loaded }) => loaded));
    if (this.#stopped) return;
    await Promise.all(this.#parts.map(async (part) => part.load?.()));
    if (this.#stopped) return;
    await this.group.prepare?.();
    if (this.#stopped) return;
    this.#state = 'ready';
    this.group.join();
    this.#health.start();
  }

  stop(): Promise<void> {
    return (this.#stopped ??= this.#stop());
  }

  async #stop(): Promise<void> {
    const { clock } = this.runtime;
    this.#state = 'stopping';
    this.#health.stop();
    const drained = Promise.all([this.group.leave(), ...this.#controllers.map((controller) => controller.stop())]);
    await settlesWithin(clock, 2 * this.graceMs, drained);
    await Promise.all(this.#parts.map(async (part) => part.stop?.()));
    for (const store of this.#stores) store.stop();
    await settlesWithin(clock, EVENT_FLUSH_MS, this.events.flush());
    this.system.stop();
  }
}
