// What `status` says, as data. This is also its JSON output.
import { heldOf, type Held } from '../../../actors/rules/brake.js';
import { asOf, stateOfClaim, type ClaimState, type ClaimVerdict } from '../../../actors/rules/claim/state.js';
import type { SetSummary } from '../../../actors/rules/explain/claim-set.js';
import { maskedMessage } from '../../../actors/rules/explain/masking.js';
import { levelOf, type HandleSummary, type PoolLevel } from '../../../actors/rules/explain/pool-level.js';
import { placeOf, type QueuePlace } from '../../../actors/rules/explain/queue.js';
import type { HandleDeletion } from '../../../actors/rules/handle/deletion.js';
import { positionsAmong, queueEntryOf, type QueueEntry } from '../../../actors/rules/queue/positions.js';
import type { Names } from '../../../protocols/api/names.js';
import type { QueueStatus } from '../../../protocols/api/queue.js';
import type { Claim, Pool, Provider } from '../../../protocols/api/resources.js';
import { conditionOf } from '../../../protocols/kubernetes/conditions.js';
import { type QuotaPoolSummary } from './quota-pools.js';
import { troubleWith, type Replicas } from './replicas.js';

export interface ClaimSummary extends ClaimVerdict {
  readonly namespace: string;
  readonly name: string;
  readonly held?: Held;
  readonly queue?: QueuePlace;
}

/** With what is needed to work out positions, which is not shown. */
export interface KeptClaim extends ClaimSummary {
  readonly inQueue?: QueueEntry & { readonly recorded?: QueueStatus };
}

/** A list is absent if the user may not read it. */
export interface Holdings {
  readonly names: Names;
  /** Where the claims are from; absent for all namespaces. */
  readonly claimNamespace?: string;
  /** The kinds whose CRD is not installed. */
  readonly missingKinds?: readonly string[];
  readonly claims?: readonly KeptClaim[];
  readonly sets?: readonly SetSummary[];
  readonly handles?: readonly HandleSummary[];
  readonly pools?: readonly Pool[];
  readonly providers?: readonly Provider[];
  readonly quotaPools?: readonly QuotaPoolSummary[];
}

export interface Overview {
  readonly ok: boolean;
  readonly domain: string;
  readonly operatorNamespace: string;
  /** Null, here and below, for what the user may not list. */
  readonly pools: PoolLevel[] | null;
  readonly providers: { total: number; failing: { name: string; reason: string; message: string }[] } | null;
  readonly claims: {
    readonly namespace?: string;
    readonly counts: Record<ClaimState, number>;
    /** The worst first, then by their place in a queue, then the oldest. */
    readonly notReady: ClaimSummary[];
  } | null;
  /** Absent if there are none, or the user may not list them. */
  readonly sets?: readonly SetSummary[];
  readonly missingKinds: readonly string[];
  /** What the brake holds, as far as the user may see. */
  readonly held: readonly Held[];
  readonly stuckDeletions: readonly Omit<HandleDeletion, 'stuckAt'>[];
  readonly replicas: Replicas;
  /** Absent if the cluster has no such kind, or the user may not list it. */
  readonly quotaPools?: QuotaPoolSummary[];
}

const LISTED: readonly ClaimState[] = ['failing', 'waiting', 'provisioning', 'deleting'];

export function summariseClaim(names: Names, claim: Claim): KeptClaim {
  const verdict = stateOfClaim(names, claim);
  return {
    namespace: claim.metadata.namespace!,
    name: claim.metadata.name,
    ...verdict,
    message: maskedMessage(verdict.message, claim.spec),
    held: heldOf(names, claim),
    inQueue: { ...queueEntryOf(names, claim), recorded: claim.status?.queue },
  };
}

export function overviewOf(holdings: Holdings, replicas: Replicas, now: number): Overview {
  const pools = poolsOf(holdings);
  const providers = providersOf(holdings);
  const claims = claimsOf(holdings, now);
  const { missingKinds = [], handles = [] } = holdings;
  const held = [...(holdings.claims ?? []), ...handles].flatMap((one) => one.held ?? []);
  const stuckDeletions = handles
    .flatMap(({ deletion }) => (deletion && deletion.stuckAt <= now ? deletion : []))
    .map(({ stuckAt, ...stuck }) => stuck);
  const quotaPools = holdings.quotaPools?.toSorted((a, b) => byText(a.name, b.name));
  const isFailing =
    missingKinds.length + held.length + stuckDeletions.length > 0 ||
    pools?.some(({ state }) => state === 'failing') ||
    providers?.failing.length ||
    claims?.counts.failing ||
    holdings.sets?.some(({ state }) => state === 'failing') ||
    troubleWith(replicas);
  const { domain, namespace } = holdings.names;
  return {
    ok: !isFailing,
    domain,
    operatorNamespace: namespace,
    pools,
    providers,
    claims,
    sets: holdings.sets?.length ? holdings.sets : undefined,
    missingKinds,
    held,
    stuckDeletions,
    replicas,
    quotaPools,
  };
}

const byText = (a: string, b: string): number => Number(a > b) - Number(a < b);

function poolsOf({ names, pools, handles }: Holdings): Overview['pools'] {
  if (!pools) return null;
  const byPool = new Map(pools.map(({ metadata }) => [metadata.name, [] as HandleSummary[]]));
  for (const handle of handles ?? []) byPool.get(handle.pool ?? '')?.push(handle);
  return pools
    .map((pool) => {
      const level = levelOf(names, pool, handles && byPool.get(pool.metadata.name));
      return level.message ? { ...level, message: maskedMessage(level.message, pool.spec) } : level;
    })
    .sort((a, b) => byText(a.name, b.name));
}

function providersOf({ providers }: Holdings): Overview['providers'] {
  if (!providers) return null;
  const failing = providers.flatMap(({ metadata: { name }, status }) => {
    const ready = conditionOf(status?.conditions, 'Ready');
    return ready?.status === 'False' ? { name, reason: ready.reason, message: ready.message } : [];
  });
  return { total: providers.length, failing: failing.sort((a, b) => byText(a.name, b.name)) };
}

function claimsOf({ claims, claimNamespace }: Holdings, now: number): Overview['claims'] {
  if (!claims) return null;
  const positions = positionsAmong(
    claims.flatMap(({ inQueue }) => inQueue ?? []),
    claimNamespace === undefined,
  );
  const current = claims.map(({ inQueue: { ticket, recorded } = {}, ...claim }) => ({
    ...asOf(claim, now),
    queue: placeOf(ticket, recorded, ticket && positions.get(ticket.uid)),
  }));
  const counts = { ready: 0, provisioning: 0, waiting: 0, failing: 0, detached: 0, deleting: 0, ignored: 0 };
  for (const { state } of current) counts[state]++;
  const notReady = current
    .filter(({ state }) => LISTED.includes(state))
    .sort(
      (a, b) =>
        LISTED.indexOf(a.state) - LISTED.indexOf(b.state) ||
        byText(a.queue?.name ?? '', b.queue?.name ?? '') ||
        (a.queue?.position ?? 0) - (b.queue?.position ?? 0) ||
        byText(a.since, b.since) ||
        byText(a.namespace, b.namespace) ||
        byText(a.name, b.name),
    );
  return { namespace: claimNamespace, counts, notReady };
}
