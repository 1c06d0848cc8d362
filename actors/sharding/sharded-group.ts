// The ReplicaGroup that the kernel runs on. Membership says which shards this replica may own; this holds them, tells
// the listeners, and lets go of a shard only when they have drained it.
import type { Bus } from '../../protocols/bus/bus.js';
import type { MessageType } from '../../protocols/messages/message.js';
import { settlesWithin } from '../../protocols/runtime/clock.js';
import { messageOf } from '../../protocols/runtime/log.js';
import type { Runtime } from '../../protocols/runtime/runtime.js';
import { describeMembers, type GroupDescription } from './describe.js';
import type { Election } from './election.js';
import { MAX_TROUBLE_LENGTH, type Holdings } from './member.js';
import { Membership } from './membership.js';
import { HERE, Messenger, type Owner } from './messenger.js';
import type { Placement } from './placement.js';
import type { AskOptions, OwnershipListener, ReplicaGroup } from './replica-group.js';
import {
  ALL_SHARDS,
  hasShard,
  NO_SHARDS,
  SHARD_COUNT,
  shardOf,
  shardSet,
  shardsIn,
  union,
  type Shards,
} from './shards.js';
import { StandAside } from './stand-aside.js';
import { timingFrom, type Timing } from './timing.js';

export interface ShardedGroupOptions {
  readonly runtime: Runtime;
  /** Without one the replica is standalone: it owns everything and arms no timers. The caller closes it after `leave`. */
  readonly bus?: Bus | undefined;
  /** In place of a bus: the replica owns everything while it leads, and nothing otherwise. */
  readonly election?: Election | undefined;
  /** The name of this replica, such as its Pod's. */
  readonly identity: string;
  /** Only the live members of the highest priority get shards (R59). The default is 0. */
  readonly priority?: number | undefined;
  readonly timing?: Partial<Timing> | undefined;
  /** Give up all shards when cut off from the bus, before others may take them (R60). By default they are kept. */
  readonly stopWhenCutOff?: boolean | undefined;
  /** The bound on requests in flight to other replicas, and on those from them. The default is 10,000. */
  readonly maxInFlight?: number | undefined;
}

interface Drain {
  readonly shards: Shards;
  done?: Promise<void>;
}

const MAX_IDENTITY_LENGTH = 253;
const NO_ROUTES: Placement = [];

export class ShardedGroup implements ReplicaGroup {
  mendsLabels?: true;
  readonly #options: ShardedGroupOptions;
  readonly #priority: number;
  readonly #timing: Timing;
  readonly #messenger: Messenger;
  readonly #listeners = new Set<OwnershipListener>();
  readonly #drains = new Set<Drain>();
  readonly #standAside = new StandAside();
  #membership: Membership | undefined;
  #trouble: string | undefined;
  #inBurst: true | undefined;
  #isBurstElsewhere = false;
  #phase: 'new' | 'joined' | 'leaving' | 'left' = 'new';
  #left: Promise<void> | undefined;
  #owned = NO_SHARDS;
  #paused = NO_SHARDS;
  #routes = NO_ROUTES;
  #reunions = 0;
  #owners: readonly Owner[] = [];

  constructor(options: ShardedGroupOptions) {
    const { runtime, bus, identity, priority = 0, maxInFlight = 10_000 } = options;
    if (identity.length < 1 || identity.length > MAX_IDENTITY_LENGTH)
      throw new RangeError(`The identity must have 1 to ${MAX_IDENTITY_LENGTH} characters, not ${identity.length}`);
    if (!Number.isFinite(priority)) throw new RangeError(`The priority must be a finite number, not ${priority}`);
    if (!(maxInFlight >= 1)) throw new RangeError(`maxInFlight must be at least 1, not ${maxInFlight}`);
    this.#options = options;
    this.#priority = priority;
    this.#timing = timingFrom(options.timing);
    this.#messenger = new Messenger({ runtime, bus, maxInFlight, ownerOf: (shard) => this.#ownerOf(shard) });

    const gauge = (name: string, help: string, read: () => number): void =>
      runtime.metrics.gauge({ name, help, labels: [] }, () => [[{}, read()]]);
    gauge('poolkeeper_shards_owned', 'Shards that this replica owns, of 256.', () => shardsIn(this.#owned).length);
    gauge('poolkeeper_members', 'Live members that this replica knows of.', () => this.describe().members.length);
    if (bus) gauge('poolkeeper_bus_connected', 'Whether the bus answers.', () => Number(this.#isConnected()));
  }

  owns(shardKey: string): boolean {
    if (!this.#membership && this.#owned === ALL_SHARDS) return this.#leads;
    return this.#ownerOf(shardOf(shardKey)) === HERE;
  }

  get shards(): Shards | undefined {
    return this.#options.bus && this.#owned;
  }

  get unmendedShards(): Shards {
    const others = new Set<Owner>(this.#membership?.peers.flatMap((peer) => (peer.mendsLabels ? [] : peer.address)));
    return shardSet(this.#owners.flatMap((owner, shard) => (others.has(owner) ? shard : [])));
  }

  get hasPeers(): boolean | undefined {
    const { bus, election } = this.#options;
    // A standby does not announce itself, so there may always be one.
    return election ? true : bus && Boolean(this.#membership?.peers.length);
  }

  setTrouble(why: string | undefined): void {
    const isNews = (why === undefined) !== (this.#trouble === undefined);
    this.#trouble = why?.slice(0, MAX_TROUBLE_LENGTH);
    if (isNews && this.#membership) this.#step();
  }

  setBurst(isOn: boolean): void {
    this.#inBurst = isOn || undefined;
    if (this.#membership) this.#step();
  }

  subscribe(listener: OwnershipListener): () => void {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  }

  serve<Body, Reply>(
    type: MessageType<Body, Reply>,
    handler: (body: Body, shardKey: string) => Reply | Promise<Reply>,
  ): void {
    this.#messenger.serve(type, handler);
  }

  ask<Body, Reply>(type: MessageType<Body, Reply>, shardKey: string, body: Body, options?: AskOptions): Promise<Reply> {
    return this.#messenger.ask(type, shardKey, body, options?.timeoutMs ?? this.#timing.askMs);
  }

  tell<Body>(type: MessageType<Body, unknown>, shardKey: string, body: Body): void {
    this.#messenger.tell(type, shardKey, body);
  }

  async prepare(): Promise<void> {
    const { election } = this.#options;
    election?.start({
      reluctance: () => this.#trouble ?? (this.#paused === ALL_SHARDS ? 'It is paused' : undefined),
      changed: () => this.#step(),
    });
    await election?.decided;
  }

  join(): void {
    if (this.#phase !== 'new') return;
    this.#phase = 'joined';
    const { runtime, bus, identity, stopWhenCutOff = false } = this.#options;
    if (bus) {
      this.#membership = new Membership({
        ...{ runtime, bus, identity, stopWhenCutOff, priority: this.#priority, timing: this.#timing },
        changed: () => this.#step(),
        unreadable: () => this.#messenger.countRefusal('malformed'),
      });
    }
    this.#step();
  }

  leave(): Promise<void> {
    return (this.#left ??= this.#leave());
  }

  /**
   * Gives up those shards (see `shardOf`), or all, to any member that wants them (R58).
   * Resolves when nothing is in flight for them here.
   */
  async pause(shards?: Iterable<number>): Promise<void> {
    this.#paused |= shards ? shardSet(shards) : ALL_SHARDS;
    this.#step();
    await this.#drained();
  }

  resume(shards?: Iterable<number>): void {
    this.#paused &= ~(shards ? shardSet(shards) : ALL_SHARDS);
    this.#membership?.newTerm();
    this.#step();
  }

  describe(): GroupDescription {
    const { bus, identity } = this.#options;
    const holdings = this.#holdings();
    const alone = { ...holdings, identity, priority: this.#priority, settled: this.#phase !== 'new' };
    const members = this.#membership ? [this.#membership.self(holdings), ...this.#membership.peers] : [alone];
    return {
      bus: !bus ? 'none' : this.#isConnected() ? 'connected' : 'disconnected',
      members: describeMembers(members),
    };
  }

  async #leave(): Promise<void> {
    const wasJoined = this.#phase === 'joined';
    this.#phase = wasJoined ? 'leaving' : 'left';
    this.#step();
    await this.#drained();
    this.#phase = 'left';
    const membership = this.#membership;
    this.#membership = undefined;
    this.#owners = [];
    this.#messenger.ownersChanged();
    await membership?.withdraw();
    await this.#options.election?.resign();
  }

  async #drained(): Promise<void> {
    await Promise.all([...this.#drains].flatMap(({ done }) => done ?? []));
  }

  get #leads(): boolean {
    return this.#options.election?.isLeader ?? true;
  }

  #isConnected(): boolean {
    return this.#membership?.connected ?? this.#options.bus?.connected ?? false;
  }

  #ownerOf(shard: number): Owner {
    const owner = this.#owners[shard];
    if (owner !== HERE || !this.#membership) return owner;
    return this.#options.runtime.clock.monotonic() < this.#membership.validUntil ? HERE : undefined;
  }

  #holdings(): Holdings {
    const draining = union([...this.#drains].map(({ shards }) => shards));
    const leaving = this.#phase === 'leaving' || this.#phase === 'left';
    const paused = this.#standAside.isOn ? ALL_SHARDS : this.#paused;
    const notices = { trouble: this.#trouble, mendsLabels: this.mendsLabels, inBurst: this.#inBurst };
    return { owned: this.#owned, draining, paused, leaving, ...notices };
  }

  #considerStandingAside(membership: Membership): void {
    const { clock, log } = this.#options.runtime;
    const wasOn = this.#standAside.isOn;
    this.#standAside.update(this.#trouble !== undefined, membership.peers, membership.connected, clock.monotonic());
    if (this.#standAside.isOn === wasOn) return;
    if (!wasOn) return log.warn({}, `This replica cannot work, and leaves its shards to the others. ${this.#trouble}`);
    log.info({}, 'This replica takes its share back');
    membership.newTerm();
  }

  /** Listeners are called last, when all state is in order, because they may call back in. */
  #step(): void {
    if (this.#phase === 'new' || this.#phase === 'left') return;
    this.#settleShards();
    // Out of reach, the last word of the others would stand for ever.
    const isOn = this.#isConnected() && Boolean(this.#membership?.peers.some(({ inBurst }) => inBurst));
    if (isOn === this.#isBurstElsewhere) return;
    this.#isBurstElsewhere = isOn;
    void this.#tellListeners((listener) => listener.burstChanged?.(isOn));
  }

  #settleShards(): void {
    const before = this.#owned;
    if (this.#membership) this.#considerStandingAside(this.#membership);
    const alone = this.#phase === 'joined' && this.#leads ? ALL_SHARDS & ~this.#paused : NO_SHARDS;
    this.#owned = this.#membership?.decide(this.#holdings()) ?? alone;
    const drain: Drain = { shards: before & ~this.#owned };
    if (drain.shards !== NO_SHARDS) this.#drains.add(drain);
    this.#membership?.publish(this.#holdings());

    const routes = this.#membership?.routes ?? NO_ROUTES;
    const reunions = this.#membership?.reunions ?? 0;
    const isReunion = reunions !== this.#reunions;
    if (this.#owned === before && routes === this.#routes && !isReunion) return;
    this.#reunions = reunions;
    const previous = this.#owners;
    this.#routes = routes;
    this.#owners = Array.from({ length: SHARD_COUNT }, (_, shard) =>
      hasShard(this.#owned, shard) ? HERE : routes[shard],
    );
    const hasNewOwners = this.#owners.some((owner, shard) => owner !== undefined && owner !== previous[shard]);
    this.#messenger.ownersChanged();
    if (this.#owned !== before) drain.done = this.#announceChange(drain);
    if (hasNewOwners || isReunion) void this.#tellListeners((listener) => listener.placementChanged?.());
  }

  async #announceChange(drain: Drain): Promise<void> {
    const { log, clock } = this.#options.runtime;
    const membership = this.#membership;
    if (membership) log.info({ shards: shardsIn(this.#owned).length }, 'The shards of this replica changed');
    const told = this.#tellListeners((listener) => listener.ownershipChanged());
    if (drain.shards === NO_SHARDS) return;
    if (!membership) await told;
    else if (!(await settlesWithin(clock, this.#timing.handoverMs, told)))
      log.warn({ shards: shardsIn(drain.shards).length }, 'Letting go of shards that still have work in flight');
    this.#drains.delete(drain);
    this.#step();
  }

  async #tellListeners(tell: (listener: OwnershipListener) => Promise<void> | void): Promise<void> {
    await Promise.all(
      [...this.#listeners].map(async (listener) => {
        try {
          await tell(listener);
        } catch (error) {
          this.#options.runtime.log.error({ error: messageOf(error) }, 'A listener failed on a change of shards');
        }
      }),
    );
  }
}
