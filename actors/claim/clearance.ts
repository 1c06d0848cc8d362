// The access rules on an unbound claim's way to a handle (C45 to C48). Reserve only after the last write to the claim
// before its commit, since any write voids a reservation.
import type { Claim, Handle, Pool } from '../../protocols/api/resources.js';
import type { MatchRequest, Offer } from '../../protocols/messages/supervisor.js';
import type { Replica } from '../replica/replica.js';
import { guardsAmong, type Guard, type Terms } from '../rules/access/terms.js';
import { matchRequestOf } from '../rules/claim/request.js';
import { recordedClaimUid } from '../rules/handle/pairing.js';
import { Problem, problemOf, type Wait } from '../rules/problems.js';
import type { Context } from '../rules/provider/context.js';
import { governingProviders } from '../rules/provider/entries.js';
import type { ClaimTurn } from './memory.js';

/** A claim that is over its limit has nothing wrong with it, so it gets no warning. */
export function holdOf(error: unknown, subject?: string): Problem | Wait {
  const problem = problemOf(error, subject);
  return problem.reason === 'LimitReached' ? { reason: problem.reason, message: problem.message } : problem;
}

const poolNamed = (replica: Replica, name: string | undefined): Pool | undefined =>
  name ? replica.pools.get(replica.key(name)) : undefined;

/** For what the claim itself names, so that nobody is asked to approve a claim that would then be refused. */
export async function requireAccess(replica: Replica, turn: ClaimTurn, context: Context, claim: Claim): Promise<void> {
  const pool = poolNamed(replica, claim.metadata.annotations?.[replica.names.keys.poolName]);
  const providers = governingProviders(context, claim);
  const listed = providers.map(({ metadata }) => metadata.name);
  await replica.access.termsFor(turn, claim.metadata.namespace!, guardsAmong([...providers, pool]), listed);
}

/** A handle that was bound before a crash needs room for its commit. One that was restored, or Poolboy bound, has had it. */
export async function reserveToResume(
  replica: Replica,
  turn: ClaimTurn,
  context: Context,
  claim: Claim,
  handle: Handle,
): Promise<void> {
  const { metadata } = claim;
  if (recordedClaimUid(replica.names, handle) !== metadata.uid) return;
  const { resourcePool } = handle.spec;
  const { guarded = [] } = matchRequestOf(context, claim);
  const pools = [resourcePool?.name, metadata.annotations?.[replica.names.keys.poolName]];
  const guards = guardsAmong([...guarded.map(context.provider), ...pools.map((name) => poolNamed(replica, name))]);
  const { limits } = await replica.access.termsFor(turn, metadata.namespace!, guards);
  await replica.access.limits.reserve(turn, turn.object, limits);
}

/** What one reconcile has been granted. */
export class Clearance {
  #reserved?: Promise<void>;
  #saving?: Promise<unknown>;

  private constructor(
    private readonly replica: Replica,
    private readonly turn: ClaimTurn,
    private readonly guards: readonly Guard[],
    private readonly terms: Terms,
    private readonly closedPools: string[],
  ) {}

  /** Throws AccessDenied, or LimitReached if the caches show that already. */
  static async of(replica: Replica, turn: ClaimTurn, context: Context, request: MatchRequest): Promise<Clearance> {
    const { access } = replica;
    const namespace = turn.object.metadata.namespace!;
    const guards = guardsAmong([...(request.guarded ?? []).map(context.provider), poolNamed(replica, request.pool)]);
    const terms = await access.termsFor(turn, namespace, guards);
    access.limits.check(turn.object, terms.limits);
    const closed = request.pool ? [] : await access.closedPools(turn, namespace);
    return new Clearance(replica, turn, guards, terms, closed);
  }

  /** The request, without the pools that refuse the claim or have turned out to be full. */
  narrow(request: MatchRequest): MatchRequest {
    return this.closedPools.length > 0 ? { ...request, closedPools: [...this.closedPools] } : request;
  }

  /** Names a write to the claim that is under way, for which a reservation has to wait. */
  awaits(saving: Promise<unknown>): void {
    this.#saving = saving;
  }

  /**
   * Under a limit a claim reserves first, or a burst would tie up the warm handles for claims that get no room. One that
   * may have to wait for a handle reserves only once it is offered one.
   */
  beforeMatching<T>({ waits }: MatchRequest, match: () => Promise<T>): Promise<T> {
    return this.terms.limits.length === 0 || waits ? match() : this.reserve().then(match);
  }

  /** Throws LimitReached, or gives the terms for a handle from no pool. */
  async reserve(): Promise<Terms> {
    await (this.#reserved ??= this.#reserveUnder(this.terms));
    return this.terms;
  }

  /** The same for a warm handle. Undefined if only its pool refuses or has no room, which is then closed. */
  async reserveFor(offer: Offer): Promise<Terms | undefined> {
    const { replica, turn } = this;
    const terms = await this.reserve();
    const [pool] = guardsAmong([replica.access.hasGuardedPools ? await this.#poolOf(offer) : undefined]);
    if (!pool || this.guards.some(({ metadata }) => metadata.uid === pool.metadata.uid)) return terms;
    try {
      const joint = await replica.access.termsFor(turn, turn.object.metadata.namespace!, [...this.guards, pool]);
      await this.#reserveUnder(joint);
      return joint;
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      this.closedPools.push(pool.metadata.name);
      return undefined;
    }
  }

  async #reserveUnder({ limits }: Terms): Promise<void> {
    if (limits.length === 0) return;
    await this.#saving;
    await this.replica.access.limits.reserve(this.turn, this.turn.object, limits);
  }

  async #poolOf({ name, uid }: Offer): Promise<Pool | undefined> {
    const { handles, names } = this.replica;
    const known = handles.entry(this.replica.key(name));
    if (known?.uid === uid) return poolNamed(this.replica, known.digest.pool);
    const live = await handles.read({ name, namespace: names.namespace }, this.turn.call);
    return poolNamed(this.replica, live?.spec.resourcePool?.name);
  }
}
