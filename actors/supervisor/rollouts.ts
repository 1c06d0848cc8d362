// Which handles are about to be replaced. The supervisor works that out from its own caches, as their pool does.
import type { Handle } from '../../protocols/api/resources.js';
import { equal } from '../../protocols/json/value.js';
import type { Replica } from '../replica/replica.js';
import { Build } from '../rules/pool/build.js';
import { isRolling } from '../rules/pool/limits.js';

export class Rollouts {
  readonly #replica: Replica;
  /** By pool. */
  readonly #builds = new Map<string, Build>();

  /** @param changed is told of each pool whose members may now be judged differently */
  constructor(replica: Replica, changed: (pool: string) => void) {
    const { pools, providers } = (this.#replica = replica);
    pools.subscribe(({ before, after }) => {
      const [was, is] = [before?.object, after?.object];
      if (![was, is].some((pool) => pool && isRolling(pool.spec)) || equal(was?.spec, is?.spec)) return;
      const { name } = (is ?? was)!.metadata;
      this.#builds.delete(name);
      changed(name);
    });
    providers.subscribe(({ before, after }) => {
      if (equal(before?.object.spec, after?.object.spec)) return;
      for (const [name, build] of this.#builds) {
        if (Build.current(replica.context(), pools.get(replica.key(name))!, build) !== build) changed(name);
      }
    });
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
