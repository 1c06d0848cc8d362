// What the kernel needs from sharding. An object's *shard key* is a string; objects with one shard key share a replica.
// Owning a shard key only avoids wasted work: safety rests on guarded writes alone.
import type { MessageType } from '../../protocols/messages/message.js';
import type { Shards } from './shards.js';

export interface OwnershipListener {
  /**
   * `owns` has changed for some shard keys. Start on those gained, and resolve when nothing is in flight for those lost:
   * their next owner waits for that, up to a deadline.
   */
  ownershipChanged(): Promise<void>;
  /**
   * Some shard keys have a new owner, here or elsewhere, which remembers nothing that the old one was told; or their owner
   * is within reach again and may have missed messages. Either way, it is the time to repeat what was refused.
   */
  placementChanged?(): void;
  /** Whether any other replica has announced a burst. */
  burstChanged?(isOn: boolean): void;
}

export interface AskOptions {
  readonly timeoutMs?: number;
}

export interface ReplicaGroup {
  /** False for every shard key until `join`, while paused, and from the start of `leave`. */
  owns(shardKey: string): boolean;
  /** The shards that it owns. Undefined unless objects are divided among replicas. */
  readonly shards?: Shards | undefined;
  /** Announces, from `join` on, that this replica mends wrong shard labels. */
  mendsLabels?: true;
  /** The shards of members that do not, such as those of an earlier release. */
  readonly unmendedShards?: Shards;
  /** Returns a function that ends the subscription. */
  subscribe(listener: OwnershipListener): () => void;

  /** Answers one type of message for the shard keys owned here. Throw a Refusal to refuse. */
  serve<Body, Reply>(
    type: MessageType<Body, Reply>,
    handler: (body: Body, shardKey: string) => Reply | Promise<Reply>,
  ): void;
  /**
   * Sends to the owner of a shard key, once. It rejects with a Refusal only, and does so at once when the shard key
   * changes hands meanwhile. For a shard key owned here, body and reply are passed as they are, not copied,
   * and no bus is needed.
   */
  ask<Body, Reply>(type: MessageType<Body, Reply>, shardKey: string, body: Body, options?: AskOptions): Promise<Reply>;
  /** Sends without waiting. The message may be lost. */
  tell<Body>(type: MessageType<Body, unknown>, shardKey: string, body: Body): void;

  /** Whether another replica is alive. Undefined if there can be none. */
  readonly hasPeers?: boolean | undefined;
  /** Says why this replica cannot work, or that it can again. Meanwhile its shards go to replicas that can. */
  setTrouble?(why: string | undefined): void;
  /** Tells the other replicas that this one has a burst of urgent work, or that it is over. */
  setBurst?(isOn: boolean): void;

  /** Resolves when it is able to join. */
  prepare?(): Promise<void>;
  /** Announces this replica; call it when caches are loaded. It does not wait for the bus to be reachable. */
  join(): void;
  /** Drains, then withdraws. */
  leave(): Promise<void>;
}
