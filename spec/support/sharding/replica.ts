// A ShardedCluster with a stand-in for the kernel, which works on what it owns and takes a while to stop.
import { ShardedCluster, type ShardedClusterOptions } from '../../../actors/sharding/sharded-group.js';
import { SHARD_COUNT, shardOf } from '../../../actors/sharding/shards.js';
import type { MessageType } from '../../../protocols/messages/message.js';
import { sleep } from '../../../protocols/runtime/clock.js';

/** One home in each shard, by shard. */
export const HOMES: string[] = [];
for (let serial = 0, found = 0; found < SHARD_COUNT; serial++) {
  const home = `tenant/claim-${serial}`;
  if (HOMES[shardOf(home)]) continue;
  HOMES[shardOf(home)] = home;
  found++;
}

/** Answered with the identity of the home's owner. */
export const WHO: MessageType<object, string> = {
  name: 'who',
  version: 1,
  accepts: (body): body is object => typeof body === 'object',
};

export class Replica {
  readonly cluster: ShardedCluster;
  readonly identity: string;
  /** The homes for which work may be in flight. */
  working = new Set<string>();
  /** Homes that were started here while another replica of the group was working on them. */
  overlaps = 0;
  changes = 0;
  drainMs = 0;

  constructor(options: ShardedClusterOptions, group: () => Iterable<Replica>) {
    this.identity = options.identity;
    this.cluster = new ShardedCluster(options);
    this.cluster.serve(WHO, () => options.identity);
    this.cluster.subscribe({
      ownershipChanged: async () => {
        this.changes++;
        const owned = new Set(this.owned);
        const others = [...group()].filter((other) => other !== this);
        for (const home of owned) {
          if (!this.working.has(home) && others.some(({ working }) => working.has(home))) this.overlaps++;
          this.working.add(home);
        }
        const lost = [...this.working].filter((home) => !owned.has(home));
        if (lost.length > 0 && this.drainMs > 0) await sleep(options.runtime.clock, this.drainMs);
        for (const home of lost) if (!this.cluster.owns(home)) this.working.delete(home);
      },
    });
  }

  get owned(): string[] {
    return HOMES.filter((home) => this.cluster.owns(home));
  }
}

/** Whether every home has exactly one owner among them. */
export function isCovered(replicas: readonly Replica[]): boolean {
  return HOMES.every((home) => replicas.filter(({ cluster }) => cluster.owns(home)).length === 1);
}

/** Covered, and each has a share. */
export function isSpread(replicas: readonly Replica[]): boolean {
  return isCovered(replicas) && replicas.every(({ owned }) => owned.length > 0);
}
