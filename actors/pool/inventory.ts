// What the caches say of a pool: its handles, its scalings, and the claims that wait for it.
import type { ClaimSet } from '../../protocols/api/claim-set.js';
import type { Handle, Pool } from '../../protocols/api/resources.js';
import { keyOf } from '../../protocols/kubernetes/object.js';
import { StoreIndex } from '../kernel/store-index.js';
import type { Replica } from '../replica/replica.js';
import { isUsable } from '../rules/handle/status.js';
import type { ScalingProgress } from '../rules/pool/plan.js';
import { healthOf } from '../rules/provider/views.js';
import { poolsKeepingPlaces } from '../rules/set/places.js';
import type { CachedMember, PoolTurn } from './memory.js';
import { WaitingClaims } from './waiting-claims.js';

export class PoolInventory {
  readonly #replica: Replica;
  readonly #setsKeepingPlaces: StoreIndex<ClaimSet, undefined>;
  readonly claims: WaitingClaims;

  constructor(replica: Replica) {
    this.#replica = replica;
    this.#setsKeepingPlaces = new StoreIndex(replica.claimSets, ({ object }) =>
      poolsKeepingPlaces(replica.names, object),
    );
    this.claims = new WaitingClaims(replica);
  }

  members({ object, memory }: PoolTurn): CachedMember[] {
    const { names, membersByPool } = this.#replica;
    const judged = (memory.judged ??= new WeakMap());
    return membersByPool.find(object.metadata.name).map((cached) => {
      let member = judged.get(cached);
      if (member) return member;
      const handle = cached.object;
      member = {
        ...cached.digest.member!,
        cached,
        name: handle.metadata.name,
        createdAt: cached.createdAt,
        scaling: handle.metadata.labels?.[names.keys.scalingName],
        isOutdated: memory.build?.isOutdated(handle, memory.bookkeeping?.assumedBuild) ?? false,
      };
      judged.set(cached, member);
      return member;
    });
  }

  /** Its handles, and the places that it keeps for seats. */
  total({ metadata }: Pool): number {
    const kept = this.#setsKeepingPlaces
      .find(metadata.name)
      .reduce((sum, { object }) => sum + object.status!.vacated!, 0);
    return this.#replica.handlesByPool.count(metadata.name) + kept;
  }

  /** Whether a handle that the pool created between those times is ready and healthy, be it bound or not. */
  hasSound({ metadata }: Pool, from: number, to: number): boolean {
    return this.#replica.handlesByPool
      .find(metadata.name)
      .filter(({ createdAt, digest }) => from <= createdAt && createdAt <= to && !digest.isTerminating)
      .some(({ object }) => isUsable(object) && healthOf(object) !== false);
  }

  waiting({ metadata, spec }: Pool): number {
    return spec.maxTotal === undefined ? 0 : this.claims.count(metadata.name);
  }

  /** A crash can fall between making a handle and counting it, so a count is at least the handles that exist. */
  scalings({ metadata }: Pool): ScalingProgress[] {
    const { scalings, handlesByScaling, names } = this.#replica;
    return [...scalings.entries()]
      .filter(({ object }) => object.spec.resourcePool.name === metadata.name && !names.isIgnored(object))
      .map(({ object, uid }) => {
        const existing = handlesByScaling.find(uid).filter(({ digest }) => !digest.isTerminating).length;
        return { scaling: object, count: Math.max(object.status?.count ?? 0, existing) };
      });
  }

  /** The watch may not have shown what the pool's previous owner made last (PL8). A cap counts bound handles too. */
  async verify(turn: PoolTurn): Promise<void> {
    const { names, handles, kernel } = this.#replica;
    const { metadata, spec } = turn.object;
    const unbound = spec.maxTotal === undefined ? `,!${names.keys.claimName}` : '';
    const scope = { namespace: names.namespace, labelSelector: `${names.keys.poolName}=${metadata.name}${unbound}` };
    for (const handle of await kernel.api.list<Handle>(names.kinds.handle, scope, turn.call)) {
      if (!handles.entry(keyOf(handle.metadata))) await handles.read(handle.metadata, turn.call);
    }
    turn.memory.hasCheckedMembers = true;
  }
}
