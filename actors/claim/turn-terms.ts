// Gathers what decides an unbound claim's turn, from the access rules that apply to it (C60), and which of the pools that
// it lists it may use (C65).
import type { QueueTerms } from '../../protocols/api/queue.js';
import type { Pool } from '../../protocols/api/resources.js';
import { isTerminating } from '../../protocols/kubernetes/object.js';
import type { MatchRequest } from '../../protocols/messages/supervisor.js';
import type { Replica } from '../replica/replica.js';
import { guardsAmong } from '../rules/access/terms.js';
import { buildsFor, poolTermsOf } from '../rules/claim/pools.js';
import type { Context } from '../rules/provider/context.js';
import { sinceOfArrival } from '../rules/queue/ticket.js';
import type { ClaimTurn } from './memory.js';

export const poolNamed = (replica: Replica, name: string | undefined): Pool | undefined =>
  name ? replica.pools.get(replica.key(name)) : undefined;

/** Of those pools, the ones that exist and admit the claim's namespace. If all that exist refuse it, the first says why. */
export async function openPools(replica: Replica, turn: ClaimTurn, named: readonly string[]): Promise<Pool[]> {
  const existing = named.flatMap((name) => poolNamed(replica, name) ?? []).filter((pool) => !isTerminating(pool));
  const closed = await replica.access.closedPools(turn, turn.object.metadata.namespace!);
  const open = existing.filter(({ metadata }) => !closed.includes(metadata.name));
  if (open.length === 0) await replica.access.termsFor(turn, turn.object.metadata.namespace!, existing.slice(0, 1));
  return open;
}

export function sinceOf({ object, memory }: ClaimTurn): string {
  return object.status?.queue?.since ?? sinceOfArrival(memory.arrival);
}

/** For a claim that has to take its turn for a handle. */
export async function turnTermsOf(
  replica: Replica,
  turn: ClaimTurn,
  context: Context,
  request: MatchRequest,
): Promise<QueueTerms> {
  const { access } = replica;
  const { metadata, spec } = turn.object;
  const provider = request.entries[0]!.provider.name;
  const pools = request.pools ?? (request.pool ? [request.pool] : undefined);
  const candidates = pools
    ? pools.flatMap((name) => poolNamed(replica, name) ?? [])
    : [...replica.pools.entries()]
        .map(({ object }) => object)
        .filter((pool) => buildsFor(pool, [spec.provider?.name, provider]))
        .sort((a, b) => (a.metadata.name < b.metadata.name ? -1 : 1));
  // Only these two, or a claim could list a further provider for the sake of its priority.
  const providers = guardsAmong([spec.provider && context.provider(spec.provider.name), context.provider(provider)]);
  const providerRules = await access.rulesFor(turn, metadata.namespace!, providers);
  const poolRules = await access.rulesFor(
    turn,
    metadata.namespace!,
    candidates.filter((pool) => pool.spec.access),
  );
  return {
    since: sinceOf(turn),
    provider,
    pools: pools && [...pools],
    pool: pools ? undefined : candidates.find((pool) => !pool.spec.access || poolRules.has(pool))?.metadata.name,
    priority: [...providerRules.values()].find(({ priority }) => priority !== undefined)?.priority,
    poolTerms: poolTermsOf([...poolRules].map(([pool, rule]) => [pool.metadata.name, rule])),
    admittedAt: request.admittedAt,
  };
}
