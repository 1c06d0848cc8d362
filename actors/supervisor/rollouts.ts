// Which handles are about to be replaced. The supervisor works that out from its own caches, as their pool does.
import type { Handle } from '../../protocols/api/resources.js';
import type { Replica } from '../replica/replica.js';
import { Build } from '../rules/pool/build.js';
import { isRolling } from '../rules/pool/limits.js';

export class Rollouts {
  readonly #replica: Replica;
  /** By pool. */
  readonly #builds = new Map<string, Build>();

  constructor(replica: Replica) {
    this.#replica = replica;
  }

  /** Forgets that pool's build, or else those that a provider's change has outdated, and names the pools. */
  forget(pool: string | undefined): string[] {
    const replica = this.#replica;
    const isOutdated = ([name, build]: [string, Build]): boolean => {
      const current = replica.pools.get(replica.key(name));
      return !current || Build.current(replica.context(), current, build) !== build;
    };
    const names = pool === undefined ? [...this.#builds].filter(isOutdated).map(([name]) => name) : [pool];
    for (const name of names) this.#builds.delete(name);
    return names;
  }

  isSuperseded(handle: Handle): boolean {
    const replica = this.#replica;
    const { resourceClaim, resourcePool } = handle.spec;
    const pool = resourcePool && !resourceClaim ? replica.pools.get(replica.key(resourcePool.name)) : undefined;
    if (!pool || !isRolling(pool.spec)) return false;
    const build = Build.current(replica.context(), pool, this.#builds.get(pool.metadata.name));
    this.#builds.set(pool.metadata.name, build);
    return build.isOutdated(handle, pool.status?.assumedBuild);
  }
}
