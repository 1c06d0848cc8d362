// A ShardedCluster with a stand-in for the kernel, which works on what it owns and takes a while to stop.
import { ShardedGroup, type ShardedGroupOptions } from '../../../actors/sharding/sharded-group.js';
import { SHARD_COUNT, shardOf } from '../../../actors/sharding/shards.js';
import type { MessageType } from '../../../protocols/messages/message.js';
import { sleep } from '../../../protocols/runtime/clock.js';

/** One shard key in each shard, by shard. */
export const SHARD_KEYS: string[] = [];
for (let serial = 0, found = 0; found < SHARD_COUNT; serial++) {
  const shardKey = `tenant/claim-${serial}`;
  if (SHARD_KEYS[shardOf(shardKey)]) continue;
  SHARD_KEYS[shardOf(shardKey)] = shardKey;
  found++;
}

/** Answered with the identity of the shard key's owner. */
export const WHO: MessageType<object, string> = {
  name: 'who',
  version: 1,
  accepts: (body): body is object => typeof body === 'object',
};

export class Replica {
  readonly group: ShardedGroup;
  readonly identity: string;
  /** The shard keys for which work may be in flight. */
  working = new Set<string>();
  /** Homes that were started here while another replica of the group was working on them. */
  overlaps = 0;
  changes = 0;
  drainMs = 0;

  constructor(options: ShardedGroupOptions, group: () => Iterable<Replica>) {
    this.identity = options.identity;
    this.group = new ShardedGroup(options);
    this.group.serve(WHO, () => options.identity);
    this.group.subscribe({
      ownershipChanged: async () => {
        this.changes++;
        const owned = new Set(this.owned);
        const others = [...group()].filter((other) => other !== this);
        for (const shardKey of owned) {
          if (!this.working.has(shardKey) && others.some(({ working }) => working.has(shardKey))) this.overlaps++;
          this.working.add(shardKey);
        }
        const lost = [...this.working].filter((shardKey) => !owned.has(shardKey));
        if (lost.length > 0 && this.drainMs > 0) await sleep(options.runtime.clock, this.drainMs);
        for (const shardKey of lost) if (!this.group.owns(shardKey)) this.working.delete(shardKey);
      },
    });
  }

  get owned(): string[] {
    return SHARD_KEYS.filter((shardKey) => this.group.owns(shardKey));
  }
}

/** Whether every shard key has exactly one owner among them. */
export function isCovered(replicas: readonly Replica[]): boolean {
  return SHARD_KEYS.every((shardKey) => replicas.filter(({ group }) => group.owns(shardKey)).length === 1);
}

/** Covered, and each has a share. */
export function isSpread(replicas: readonly Replica[]): boolean {
  return isCovered(replicas) && replicas.every(({ owned }) => owned.length > 0);
}
