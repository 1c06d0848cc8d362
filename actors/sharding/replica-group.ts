// What the kernel needs from sharding. An object's *home* is a string; objects with one home share a replica.
// Owning a home only avoids wasted work: safety rests on guarded writes alone.
import type { MessageType } from '../../protocols/messages/message.js';

export interface OwnershipListener {
  /**
   * `owns` has changed for some homes. Start on those gained, and resolve when nothing is in flight for those lost:
   * their next owner waits for that, up to a deadline.
   */
  ownershipChanged(): Promise<void>;
  /**
   * Some homes have a new owner, here or elsewhere, which remembers nothing that the old one was told; or their owner
   * is within reach again and may have missed messages. Either way, it is the time to repeat what was refused.
   */
  placementChanged?(): void;
}

export interface AskOptions {
  readonly timeoutMs?: number;
}

export interface Cluster {
  /** False for every home until `join`, while paused, and from the start of `leave`. */
  owns(home: string): boolean;
  /** Returns a function that ends the subscription. */
  subscribe(listener: OwnershipListener): () => void;

  /** Answers one type of message for the homes owned here. Throw a Refusal to refuse. */
  serve<Body, Reply>(
    type: MessageType<Body, Reply>,
    handler: (body: Body, home: string) => Reply | Promise<Reply>,
  ): void;
  /**
   * Sends to the owner of a home, once. It rejects with a Refusal only, and does so at once when the home
   * changes hands meanwhile. For a home owned here, body and reply are passed as they are, not copied,
   * and no bus is needed.
   */
  ask<Body, Reply>(type: MessageType<Body, Reply>, home: string, body: Body, options?: AskOptions): Promise<Reply>;
  /** Sends without waiting. The message may be lost. */
  tell<Body>(type: MessageType<Body, unknown>, home: string, body: Body): void;

  /** Announces this replica; call it when caches are loaded. It does not wait for the bus to be reachable. */
  join(): void;
  /** Drains, then withdraws. */
  leave(): Promise<void>;
}
