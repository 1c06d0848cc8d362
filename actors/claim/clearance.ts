// The access rules on an unbound claim's way to a handle (C45 to C48). Reserve only after the last write to the claim
// before its commit, since any write voids a reservation.
import type { QueueStatus, QueueTerms } from '../../protocols/api/queue.js';
import type { Claim, Handle, Pool } from '../../protocols/api/resources.js';
import type { MatchRequest, Offer } from '../../protocols/messages/supervisor.js';
import type { Replica } from '../replica/replica.js';
import { guardsAmong, LimitReached, type ClaimLimit, type Guard, type Terms } from '../rules/access/terms.js';
import { choosePools, namingOf, poolsNamedBy } from '../rules/claim/pools.js';
import { matchRequestOf } from '../rules/claim/request.js';
import { recordedClaimUid } from '../rules/handle/pairing.js';
import { isCapped } from '../rules/pool/limits.js';
import { whyPoolUnfit } from '../rules/pool/member.js';
import { Problem, problemOf, type Wait } from '../rules/problems.js';
import type { Context } from '../rules/provider/context.js';
import { governingProviders } from '../rules/provider/entries.js';
import { queueStatusOf } from '../rules/queue/positions.js';
import type { Ticket } from '../rules/queue/ticket.js';
import type { ClaimTurn } from './memory.js';
import { openPools, poolNamed, sinceOf, turnTermsOf } from './turn-terms.js';

/** Why a claim stands still, and its place if that is in a queue. */
export type Hold = Problem | (Wait & { readonly queue?: QueueStatus });

/** A claim that is over its limit has nothing wrong with it, so it gets no warning. */
export function holdOf(error: unknown, subject?: string): Problem | Wait {
  const problem = problemOf(error, subject);
  return problem.reason === 'LimitReached' ? { reason: problem.reason, message: problem.message } : problem;
}

/** For what the claim itself names, so that nobody is asked to approve a claim that would then be refused. */
export async function requireAccess(replica: Replica, turn: ClaimTurn, context: Context, claim: Claim): Promise<void> {
  const named = poolsNamedBy(replica.names, claim);
  const [pool] = named.length > 1 ? await openPools(replica, turn, named) : [poolNamed(replica, named[0])];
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
  const providers = guardsAmong(guarded.map(context.provider));
  const named = poolsNamedBy(replica.names, claim);
  const pools =
    resourcePool || named.length < 2
      ? [poolNamed(replica, resourcePool?.name ?? named[0])]
      : (await openPools(replica, turn, named)).filter((pool) => !isCapped(pool));
  await underFirstWithRoom(pools, async (pool) => {
    const { limits } = await replica.access.termsFor(turn, metadata.namespace!, guardsAmong([...providers, pool]));
    await replica.access.limits.reserve(turn, turn.object, limits);
  });
}

/** Reserves under the first of those pools that has room, or under none if there are none. */
async function underFirstWithRoom<T>(
  pools: readonly (Pool | undefined)[],
  reserve: (pool: Pool | undefined) => Promise<T>,
): Promise<T> {
  const refusals: LimitReached[] = [];
  for (const pool of pools.length > 0 ? pools : [undefined]) {
    try {
      return await reserve(pool);
    } catch (error) {
      if (!(error instanceof LimitReached)) throw error;
      refusals.push(error);
    }
  }
  throw new LimitReached(
    refusals.flatMap(({ limits }) => limits),
    refusals[0]!.namespace,
  );
}

const bySubject = (limits: readonly ClaimLimit[]): Record<string, number> | undefined =>
  limits.length > 0 ? Object.fromEntries(limits.map(({ subject, maxClaims }) => [subject, maxClaims])) : undefined;

/** What one reconcile has been granted. */
export class Clearance {
  /** With only those of the claim's pools that it may use. */
  request: MatchRequest;
  #reserved?: Promise<void>;
  #saving?: Promise<unknown>;
  /** Of a list of pools, those under whose rules a handle may be built. */
  #builders: readonly Pool[] = [];
  /** The limits of the pools that would be builders but for them. */
  #full: ClaimLimit[] = [];
  #turnTerms?: QueueTerms;

  private constructor(
    private readonly replica: Replica,
    private readonly turn: ClaimTurn,
    private readonly context: Context,
    private readonly guards: readonly Guard[],
    private readonly terms: Terms,
    private readonly closedPools: string[],
    request: MatchRequest,
  ) {
    this.request = request;
  }

  /** Throws AccessDenied. The rules of a list of pools apply to each handle by where it comes from. */
  static async of(replica: Replica, turn: ClaimTurn, context: Context, request: MatchRequest): Promise<Clearance> {
    const { access } = replica;
    const namespace = turn.object.metadata.namespace!;
    const only = request.pools ? undefined : poolNamed(replica, request.pool);
    const guards = guardsAmong([...(request.guarded ?? []).map(context.provider), only]);
    const terms = await access.termsFor(turn, namespace, guards);
    const closed = request.pool ? [] : await access.closedPools(turn, namespace);
    const clearance = new Clearance(replica, turn, context, guards, terms, closed, request);
    if (request.pools) await clearance.#choosePools(request.pools);
    return clearance;
  }

  /** Throws LimitReached if the caches show that there is no room, or that it is another claim's turn (C62). */
  async requireTurn({ waits }: { waits: boolean }): Promise<void> {
    const { replica, turn, context, request } = this;
    if (waits)
      this.#turnTerms = { ...(await turnTermsOf(replica, turn, context, request)), limits: bySubject(this.#full) };
    const { search } = turn.memory;
    // One that waits for a handle, or is binding one, has had its turn.
    if (search?.offer ?? search?.name ?? replica.claims.entry(turn.key)?.digest.ticket?.awaitsHandle)
      replica.access.limits.check(turn.object, this.terms.limits);
    else if (this.terms.limits.length > 0)
      replica.access.limits.checkTurn(turn.object, this.#ticket(), this.terms.limits);
    if (this.#full.length > 0 && !request.pool) throw new LimitReached(this.#full, turn.object.metadata.namespace!);
  }

  /** The request, without the pools that refuse the claim or have turned out to be full. */
  narrow(request: MatchRequest): MatchRequest {
    return {
      ...request,
      ...(this.#turnTerms && { waits: true, terms: this.#turnTerms }),
      ...(this.closedPools.length > 0 && { closedPools: [...this.closedPools] }),
    };
  }

  /** A claim that is over a limit takes its place in the line for it. */
  holdOf(error: unknown, subject?: string): Hold {
    const hold = holdOf(error, subject);
    if (!(error instanceof LimitReached)) return hold;
    const ticket = this.#ticket(error.limits);
    const place = this.replica.access.limits.positionOf(ticket);
    return { ...hold, queue: queueStatusOf(this.turn.object.status?.queue, ticket.terms, place, this.replica.now) };
  }

  /** Names a write to the claim that is under way, for which a reservation has to wait. */
  awaits(saving: Promise<unknown>): void {
    this.#saving = saving;
  }

  /**
   * Under a limit a claim reserves first, or a burst would tie up the warm handles for claims that get no room. One that
   * may have to wait for a handle skips this, and reserves only once it is offered one.
   */
  beforeMatching<T>(match: () => Promise<T>): Promise<T> {
    return this.terms.limits.length === 0 ? match() : this.reserve().then(match);
  }

  /** Throws LimitReached, or gives the terms that hold wherever the handle comes from. */
  async reserve(): Promise<Terms> {
    await (this.#reserved ??= this.#reserveUnder(this.terms));
    return this.terms;
  }

  /** The same for a handle that is built for the claim. */
  async reserveToBuild(): Promise<Terms> {
    const terms = await this.reserve();
    return underFirstWithRoom(this.#builders, async (pool) => (pool?.spec.access ? this.#reserveWith(pool) : terms));
  }

  /** The same for a warm handle. Undefined if only its pool refuses or has no room, which is then closed. */
  async reserveFor(offer: Offer): Promise<Terms | undefined> {
    const { replica } = this;
    const terms = await this.reserve();
    const [pool] = guardsAmong([replica.access.hasGuardedPools ? await this.#poolOf(offer) : undefined]);
    if (!pool || this.guards.some(({ metadata }) => metadata.uid === pool.metadata.uid)) return terms;
    try {
      return await this.#reserveWith(pool);
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      this.closedPools.push(pool.metadata.name);
      return undefined;
    }
  }

  async #choosePools(named: readonly string[]): Promise<void> {
    const { replica, turn, context, request } = this;
    const open = await openPools(replica, turn, named);
    const refusals = new Map<Pool, readonly ClaimLimit[]>();
    for (const pool of open.filter((one) => !request.waits && !isCapped(one))) {
      const { limits } = await replica.access.termsFor(turn, turn.object.metadata.namespace!, guardsAmong([pool]));
      try {
        replica.access.limits.checkTurn(turn.object, this.#ticket(), limits);
      } catch (error) {
        if (!(error instanceof LimitReached)) throw error;
        refusals.set(pool, error.limits);
      }
    }
    const { usable, home, builders, full } = choosePools(open, {
      waits: request.waits,
      hasRoom: (pool) => !refusals.has(pool),
      fits: (pool) => whyPoolUnfit(context, pool, request.entries) === undefined,
    });
    [this.#builders, this.#full] = [builders, full.flatMap((pool) => refusals.get(pool)!)];
    // While none exists, the one that the claim was waiting for still holds it back for a time.
    const awaited = named.find((name) => name === turn.object.status?.cappedPool?.name) ?? named[0];
    const pools = open.length > 0 ? namingOf(usable.map(({ metadata }) => metadata.name)).pools : undefined;
    this.request = { ...request, pool: open.length > 0 ? home?.metadata.name : awaited, pools };
  }

  #ticket(limits: readonly ClaimLimit[] = []): Ticket {
    const { claim, uid, createdAt } = this.request;
    const { provider, pools } = this.#turnTerms ?? {};
    return { claim, uid, createdAt, terms: { since: sinceOf(this.turn), provider, pools, limits: bySubject(limits) } };
  }

  async #reserveWith(pool: Guard): Promise<Terms> {
    const { replica, turn } = this;
    const joint = await replica.access.termsFor(turn, turn.object.metadata.namespace!, [...this.guards, pool]);
    await this.#reserveUnder(joint);
    return joint;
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
