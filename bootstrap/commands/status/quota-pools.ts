// The quota pools in `status`: how much of each budget is granted, and what is wrong with it.
import type { KubernetesApi } from '../../../protocols/kubernetes/api.js';
import { conditionOf } from '../../../protocols/kubernetes/conditions.js';
import { isKindNotServed } from '../../../protocols/kubernetes/errors.js';
import { QUOTA_POOL } from '../../../protocols/quota/names.js';
import type { QuotaPool, ResourceList } from '../../../protocols/quota/resources.js';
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
}

const STYLES = { ready: 'green', exhausted: 'yellow', overused: 'red', failing: 'red' } as const;
const MAX_MESSAGE_BYTES = 400;

export const isInTrouble = ({ state }: QuotaPoolSummary): boolean => state === 'overused' || state === 'failing';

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

export function quotaPoolsText(screen: Screen, pools: readonly QuotaPoolSummary[] | undefined): string[] {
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
  const title = line(screen, styled('bold', 'Quota pools'));
  return [title, head!, ...pools.flatMap((pool, index) => [rows[index]!, ...under(pool)])];
}
