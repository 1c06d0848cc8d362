// The quota pools in `status`: how much of each budget is granted, and what is wrong with it.
import { requestedPool } from '../../../actors/rules/quota/claim.js';
import type { KubernetesApi } from '../../../protocols/kubernetes/api.js';
import { conditionOf } from '../../../protocols/kubernetes/conditions.js';
import { absentIfNotServed, isKindNotServed } from '../../../protocols/kubernetes/errors.js';
import { keyOf } from '../../../protocols/kubernetes/object.js';
import { QUOTA_CLAIM, QUOTA_POOL } from '../../../protocols/quota/names.js';
import type { QuotaClaim, QuotaPool, ResourceList } from '../../../protocols/quota/resources.js';
import { cutMiddle } from '../../../protocols/runtime/text.js';
import { line, paragraph, styled, table, type Screen } from '../layout.js';
import { listIfAllowed } from '../reading.js';

export interface QuotaPoolSummary {
  readonly name: string;
  readonly state: keyof typeof STYLES;
  /** Why it is failing or overused. */
  readonly message: string;
  readonly hard: ResourceList;
  readonly granted: ResourceList;
  /** Absent if the user may not list the claims. */
  readonly notGranted?: readonly UngrantedClaim[];
}

export interface UngrantedClaim {
  /** `NAMESPACE/NAME`. */
  readonly claim: string;
  readonly pool: string;
  readonly reason: string;
  readonly message: string;
}

const STYLES = { ready: 'green', exhausted: 'yellow', overused: 'red', failing: 'red' } as const;
const MAX_MESSAGE_BYTES = 400;

/** Undefined if the cluster has no such kind, or the user may not list it. */
export async function readQuotaPools(api: KubernetesApi): Promise<QuotaPoolSummary[] | undefined> {
  try {
    return (await listIfAllowed<QuotaPool>(api, QUOTA_POOL, {}))?.map(summariseQuotaPool);
  } catch (error) {
    if (isKindNotServed(error)) return undefined;
    throw error;
  }
}

export function summariseQuotaPool({ metadata: { name }, status }: QuotaPool): QuotaPoolSummary {
  const [failing, overused, exhausted] = Object.entries({ Ready: 'False', Overused: 'True', Exhausted: 'True' }).map(
    ([type, bad]) => [conditionOf(status?.conditions, type)].find((condition) => condition?.status === bad),
  );
  return {
    name,
    state: failing ? 'failing' : overused ? 'overused' : exhausted ? 'exhausted' : 'ready',
    message: [failing, overused].flatMap((condition) => condition?.message ?? []).join('; '),
    hard: status?.allocation?.hard ?? {},
    granted: status?.allocation?.used ?? {},
  };
}

export async function readUngranted(
  api: KubernetesApi,
  namespace: string | undefined,
): Promise<UngrantedClaim[] | undefined> {
  const claims = await listIfAllowed<QuotaClaim>(api, QUOTA_CLAIM, { namespace }).catch(absentIfNotServed);
  return claims?.flatMap(ifUngranted);
}

export function ifUngranted(claim: QuotaClaim): UngrantedClaim[] {
  const { metadata, status } = claim;
  const [why] = Object.entries({ Ready: 'False', Oversized: 'True', Exhausted: 'True' }).flatMap(([type, bad]) =>
    (status?.conditions ?? []).filter((condition) => condition.type === type && condition.status === bad),
  );
  const pool = status?.pool?.name ?? requestedPool(claim);
  return why ? [{ claim: keyOf(metadata), pool, reason: why.reason, message: why.message }] : [];
}

export function withUngranted(
  pools: readonly QuotaPoolSummary[] | undefined,
  claims: readonly UngrantedClaim[] | undefined,
): QuotaPoolSummary[] | undefined {
  // Those that no wait will help come first, as the list may be cut short.
  const rank = ({ reason }: UngrantedClaim): number => Number(reason.endsWith('Exhausted'));
  const sorted = claims?.toSorted((a, b) => rank(a) - rank(b) || a.claim.localeCompare(b.claim, 'en'));
  return pools?.map((pool) => ({ ...pool, notGranted: sorted?.filter((claim) => claim.pool === pool.name) }));
}

export function quotaPoolsText(
  screen: Screen,
  pools: readonly QuotaPoolSummary[] | undefined,
  limit: number,
): string[] {
  if (!pools?.length) return [];
  const share = ({ hard, granted }: QuotaPoolSummary): string =>
    Object.entries(hard)
      .map(([resource, limit]) => `${resource} ${granted[resource] ?? 0}/${limit}`)
      .join(', ');
  // The messages go between the rows, so the rows must not wrap.
  const [head, ...rows] = table({ ...screen, columns: Infinity }, [
    [styled('dim', 'NAME'), styled('dim', 'STATE'), styled('dim', 'GRANTED')],
    ...pools.map((pool): Parameters<typeof table>[1][0] => [
      pool.name,
      styled(STYLES[pool.state], pool.state),
      share(pool),
    ]),
  ]);
  const under = ({ message }: QuotaPoolSummary): string[] =>
    message ? paragraph(screen, styled('red', cutMiddle(message, MAX_MESSAGE_BYTES)), 4) : [];
  const ungranted = ({ notGranted = [] }: QuotaPoolSummary): string[] =>
    [
      ...notGranted
        .slice(0, limit)
        .map(({ claim, reason, message }) =>
          styled('yellow', `${claim} ${reason}: ${cutMiddle(message, MAX_MESSAGE_BYTES)}`),
        ),
      ...(notGranted.length > limit
        ? [styled('dim', `And ${notGranted.length - limit} more, which --all lists.`)]
        : []),
    ].flatMap((text) => paragraph(screen, text, 4));
  const title = line(screen, styled('bold', 'Quota pools'));
  return [title, head!, ...pools.flatMap((pool, index) => [rows[index]!, ...under(pool), ...ungranted(pool)])];
}
