// What the steps of one reconcile share.
import type { Scaling } from '../../protocols/api/resources.js';
import { SetCount } from '../../protocols/messages/pool.js';
import { poolShardKey } from '../../protocols/messages/shard-keys.js';
import type { Replica } from '../replica/replica.js';
import { retryTimeOf } from '../rules/pool/backoff.js';
import type { PoolState } from '../rules/pool/plan.js';
import type { Bookkeeping } from '../rules/pool/status.js';
import type { Wait } from '../rules/problems.js';
import type { PoolInventory } from './inventory.js';
import type { CachedMember, PoolTurn } from './memory.js';

/** Between batches the pool writes its status and lets other pools have a turn. Each change wakes it for the next. */
export const BATCH = 25;

export class PoolContext {
  minimum = 0;
  pause?: Wait;
  #members?: CachedMember[];

  constructor(
    readonly replica: Replica,
    readonly inventory: PoolInventory,
    readonly turn: PoolTurn,
  ) {}

  get bookkeeping(): Bookkeeping {
    const { assumedBuild, autoscale, healthFailures, readinessTimeouts, replacementsDue } =
      this.turn.object.status ?? {};
    return (this.turn.memory.bookkeeping ??= {
      assumedBuild,
      autoscale,
      healthFailures,
      readinessTimeouts,
      replacementsDue,
    });
  }

  /** Until then the pool backs off. */
  get retryAt(): number {
    return retryTimeOf(this.bookkeeping.healthFailures, this.bookkeeping.readinessTimeouts);
  }

  /** Kept until `recount`, so that a reconcile that changes nothing walks the index once. */
  get members(): CachedMember[] {
    return (this.#members ??= this.inventory.members(this.turn));
  }

  get state(): PoolState<CachedMember> {
    const { object } = this.turn;
    const { replacementsDue = 0 } = this.bookkeeping;
    return {
      spec: object.spec,
      minimum: this.minimum,
      members: this.members,
      total: this.inventory.total(object),
      waiting: this.inventory.waiting(object),
      orders: object.spec.maxTotal === undefined ? 0 : this.inventory.claims.orders(object.metadata.name),
      replacementsDue,
      isBackingOff: this.retryAt > this.replica.now,
    };
  }

  /** Call it after any request: the caches have moved on meanwhile. */
  recount(): void {
    this.#members = undefined;
  }

  async setCount({ metadata: { name, uid } }: Scaling, count: number): Promise<void> {
    const shardKey = poolShardKey(this.turn.object.metadata.name);
    await this.replica.kernel.group.ask(SetCount, shardKey, { name, uid, count }).finally(() => this.recount());
  }
}
