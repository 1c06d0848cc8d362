// Counts the claims that wait for capped pools. It follows each change, so that a reconcile does not walk a long queue.
import type { Pool } from '../../protocols/api/resources.js';
import { conditionOf } from '../../protocols/kubernetes/conditions.js';
import { isTerminating } from '../../protocols/kubernetes/object.js';
import type { Replica } from '../replica/replica.js';
import { recordedClaimUid } from '../rules/handle/pairing.js';
import { ordersFor } from '../rules/queue/orders.js';
import { namespaceOf } from '../rules/queue/ticket.js';

/** Claims that wait for the same pools. Those under a pool's `maxClaims` are told apart by namespace too. */
interface Tally {
  readonly key: string;
  readonly pools: readonly string[];
  readonly limited?: { readonly namespace: string; readonly maxClaims: readonly (number | undefined)[] };
  count: number;
}

export class WaitingClaims {
  readonly #replica: Replica;
  readonly #tallies = new Map<string, Tally>();
  readonly #byClaim = new Map<string, Tally>();

  constructor(replica: Replica) {
    this.#replica = replica;
    replica.claims.subscribe(({ key }) => this.#recount(key));
    replica.handles.subscribe(({ before, after }) => this.#recount(after?.digest.claim ?? before?.digest.claim));
  }

  count(pool: string): number {
    return this.#talliesOf(pool).reduce((sum, { count }) => sum + count, 0);
  }

  /** How many of them this pool is to serve. It leaves out those that a pool before it has room for. */
  orders(pool: string): number {
    const rivals = new Set(this.#talliesOf(pool).flatMap(({ pools }) => pools));
    const orders = [...this.#tallies.values()]
      .filter(({ pools }) => pools.some((name) => rivals.has(name)))
      .map((tally) => ({ ...tally, allows: (name: string) => this.#allowance(tally, name) }));
    return ordersFor(pool, orders, (name) => (name === pool ? Infinity : this.#roomOf(name)));
  }

  /** The pools that claims fall back on when this one has no room. */
  fallbacksOf(pool: string): string[] {
    return this.#talliesOf(pool).flatMap(({ pools }) => pools.slice(pools.indexOf(pool) + 1));
  }

  #talliesOf(pool: string): Tally[] {
    return [...this.#tallies.values()].filter(({ pools }) => pools.includes(pool));
  }

  #allowance({ pools, limited }: Tally, pool: string): number {
    const maxClaims = limited?.maxClaims[pools.indexOf(pool)];
    return maxClaims === undefined ? Infinity : maxClaims - this.#replica.access.holdings(limited!.namespace, pool);
  }

  #roomOf(name: string): number {
    const { pools, handlesByPool, membersByPool } = this.#replica;
    const pool = pools.get(this.#replica.key(name));
    if (!pool || !this.#isBuilding(pool)) return 0;
    const sound = membersByPool.find(name).filter(({ digest }) => digest.member!.healthy !== false).length;
    return sound + Math.max(0, (pool.spec.maxTotal ?? 0) - handlesByPool.count(name));
  }

  #isBuilding(pool: Pool): boolean {
    const isDegraded = conditionOf(pool.status?.conditions, 'Degraded')?.status === 'True';
    return !pool.spec.paused && !isDegraded && !isTerminating(pool) && !this.#replica.names.isIgnored(pool);
  }

  #recount(claim: string | undefined): void {
    if (claim === undefined) return;
    const old = this.#byClaim.get(claim);
    if (old && --old.count === 0) this.#tallies.delete(old.key);
    this.#byClaim.delete(claim);
    const { names, claims, handlesByClaim } = this.#replica;
    const ticket = claims.entry(claim)?.digest.ticket;
    const { pools, poolTerms } = ticket?.terms ?? {};
    if (!ticket?.hasOrdered || !pools) return;
    // A claim whose handle is bound waits no longer, though its status may not say so yet.
    const isServed = handlesByClaim
      .find(claim)
      .some(({ digest, object }) => !digest.isTerminating && recordedClaimUid(names, object) === ticket.uid);
    if (isServed) return;
    const maxClaims = pools.map((pool) => poolTerms?.[pool]?.maxClaims);
    const limited = maxClaims.some((one) => one !== undefined)
      ? { namespace: namespaceOf(ticket), maxClaims }
      : undefined;
    const key = JSON.stringify([pools, limited]);
    const tally = this.#tallies.get(key) ?? { key, pools, limited, count: 0 };
    tally.count++;
    this.#tallies.set(key, tally);
    this.#byClaim.set(claim, tally);
  }
}
