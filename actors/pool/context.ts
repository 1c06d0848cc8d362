// What the steps of one pass share.
import type { Scaling } from '../../protocols/api/resources.js';
import { SetCount } from '../../protocols/messages/pool.js';
import { poolHome } from '../../protocols/messages/shard-keys.js';
import type { Installation } from '../replica/replica.js';
import type { Situation } from '../rules/pool/plan.js';
import type { Learnt } from '../rules/pool/status.js';
import type { Census } from './inventory.js';
import type { CachedMember, PoolTurn } from './memory.js';

/** Between batches the pool writes its status and lets other pools have a turn. Each change wakes it for the next. */
export const BATCH = 25;

export class Round {
  minimum = 0;
  #members?: CachedMember[];

  constructor(
    readonly installation: Installation,
    readonly census: Census,
    readonly turn: PoolTurn,
  ) {}

  get learnt(): Learnt {
    const { assumedBuild, autoscale, readinessTimeouts, replacementsDue } = this.turn.object.status ?? {};
    return (this.turn.memory.learnt ??= { assumedBuild, autoscale, readinessTimeouts, replacementsDue });
  }

  /** Kept until `recount`, so that a pass that changes nothing walks the index once. */
  get members(): CachedMember[] {
    return (this.#members ??= this.census.members(this.turn));
  }

  get situation(): Situation<CachedMember> {
    const { object } = this.turn;
    const { readinessTimeouts, replacementsDue = 0 } = this.learnt;
    return {
      spec: object.spec,
      minimum: this.minimum,
      members: this.members,
      total: this.census.total(object),
      waiting: this.census.waiting(object),
      replacementsDue,
      isPaused: readinessTimeouts !== undefined && Date.parse(readinessTimeouts.retryAt) > this.installation.now,
    };
  }

  /** Call it after any request: the caches have moved on meanwhile. */
  recount(): void {
    this.#members = undefined;
  }

  async setCount({ metadata: { name, uid } }: Scaling, count: number): Promise<void> {
    const home = poolHome(this.turn.object.metadata.name);
    await this.installation.kernel.cluster.ask(SetCount, home, { name, uid, count }).finally(() => this.recount());
  }
}
