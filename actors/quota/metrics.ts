// Capsule's gauges (Q42). They are read from the caches at scrape time, so a series vanishes with its subject (Q43),
// and each replica reports only its own share, so that a sum over replicas counts everything once.
import type { Condition } from '../../protocols/kubernetes/object.js';
import { amountOf, readAmounts, sumAmounts, type Amounts } from '../../protocols/quota/amounts.js';
import { parseQuantity, toNumber } from '../../protocols/quota/quantity.js';
import type { QuotaClaim, QuotaPool, ResourceList } from '../../protocols/quota/resources.js';
import type { Metrics } from '../../protocols/runtime/metrics.js';
import { cutMiddle } from '../../protocols/runtime/text.js';
import { claimProblem, requestedPool } from '../rules/quota/claim.js';
import { readLedger, sumsByNamespace } from '../rules/quota/ledger.js';
import { belongsTo, overuseOf } from '../rules/quota/resource-quota.js';
import type { QuotaStores } from './stores.js';

/** The values of a gauge's own labels, then its value. */
type Sample = readonly [labels: readonly string[], value: number];

interface Gauge<T> {
  readonly name: string;
  readonly help: string;
  readonly labels: readonly string[];
  readonly read: (object: T) => Sample[];
}

const numbers = (amounts: Amounts): [string, number][] => [...amounts].map(([key, value]) => [key, toNumber(value)]);
const perResource = (list: ResourceList | undefined): Sample[] => numbers(readAmounts(list)).map(([r, n]) => [[r], n]);
const hardOf = (pool: QuotaPool): ResourceList | undefined => pool.status?.allocation?.hard;

function numberOf(value: unknown): number {
  const quantity = parseQuantity(value);
  return typeof quantity === 'string' ? 0 : toNumber(quantity);
}

/** The resource is the last label. */
function asPercentages(pool: QuotaPool, samples: Sample[]): Sample[] {
  const hard = new Map(numbers(readAmounts(hardOf(pool))));
  return samples.map(([labels, value]) => {
    const limit = hard.get(labels.at(-1)!);
    return [labels, limit ? (100 * value) / limit : 0];
  });
}

function namespaceUsage(pool: QuotaPool): Sample[] {
  const sums = [...sumsByNamespace(readLedger(pool.status))];
  return sums.flatMap(([namespace, sum]) => numbers(sum).map(([resource, n]): Sample => [[namespace, resource], n]));
}

function exhaustions(pool: QuotaPool): [resource: string, requesting: number, available: number][] {
  return Object.entries(pool.status?.exhaustions ?? {}).map(([resource, { requesting, available }]) => [
    resource,
    numberOf(requesting),
    numberOf(available),
  ]);
}

function conditions(all: readonly Condition[] | undefined, ...types: string[]): Sample[] {
  return (all ?? []).filter(({ type }) => types.includes(type)).map((it) => [[it.type], it.status === 'True' ? 1 : 0]);
}

const gauge = <T>(name: string, help: string, labels: string[], read: Gauge<T>['read']): Gauge<T> => ({
  name: `capsule_${name}`,
  help,
  labels,
  read,
});

const POOL_GAUGES: Gauge<QuotaPool>[] = [
  gauge('pool_resource', '1 for each resource that the pool offers', ['resource'], (pool) =>
    perResource(hardOf(pool)).map(([labels]) => [labels, 1]),
  ),
  gauge('pool_limit', "The pool's budget", ['resource'], (pool) => perResource(hardOf(pool))),
  gauge('pool_usage', 'Granted to claims', ['resource'], (pool) => perResource(pool.status?.allocation?.used)),
  gauge('pool_available', 'Not granted yet', ['resource'], (pool) => perResource(pool.status?.allocation?.available)),
  gauge('pool_usage_percentage', 'Granted, as a percentage of the budget', ['resource'], (pool) =>
    asPercentages(pool, perResource(pool.status?.allocation?.used)),
  ),
  gauge('pool_exhaustion', 'Requested by claims that fall short', ['resource'], (pool) =>
    exhaustions(pool).map(([resource, requesting]) => [[resource], requesting]),
  ),
  gauge('pool_exhaustion_percentage', 'By how much those requests exceed what is available', ['resource'], (pool) =>
    exhaustions(pool)
      .filter(([, requesting, available]) => requesting > available && available > 0)
      .map(([resource, requesting, available]) => [[resource], (100 * (requesting - available)) / available]),
  ),
  gauge('pool_namespace_usage', 'Granted to one namespace', ['target_namespace', 'resource'], namespaceUsage),
  gauge(
    'pool_namespace_usage_percentage',
    'Granted to one namespace, as a percentage of the budget',
    ['target_namespace', 'resource'],
    (pool) => asPercentages(pool, namespaceUsage(pool)),
  ),
  gauge('pool_condition', '1 if the condition of the pool is True', ['condition'], (pool) =>
    conditions(pool.status?.conditions, 'Ready', 'Exhausted', 'Overused'),
  ),
];

const CLAIM_GAUGES: Gauge<QuotaClaim>[] = [
  gauge('claim_condition', '1 if the condition of the claim is True', ['condition'], (claim) =>
    conditions(claim.status?.conditions, 'Ready', 'Exhausted', 'Bound'),
  ),
  gauge('claim_pool', '1 for the pool that the claim is assigned to or asks for', ['pool'], (claim) => [
    [[cutMiddle(claim.status?.pool?.name ?? requestedPool(claim), 253)], 1],
  ]),
  gauge('claim_resource', 'Requested by the claim', ['resource'], (claim) =>
    claimProblem(claim) ? [] : perResource(claim.spec.claim),
  ),
];

/** From the quotas, as Capsule's CRD has no place for it in the pool's status. */
const overuseGauge = ({ quotasByPool }: QuotaStores): Gauge<QuotaPool> => ({
  name: 'poolkeeper_quota_pool_overuse',
  help: 'By how much workloads exceed the quotas of the pool',
  labels: ['resource'],
  read(pool) {
    const quotas = quotasByPool.find(pool.metadata.name).map(({ object }) => object);
    const owned = quotas.filter((quota) => belongsTo(quota, pool));
    const total = sumAmounts(overuseOf(pool, readLedger(pool.status), owned).values());
    return Object.keys(hardOf(pool) ?? {}).map((resource) => [[resource], toNumber(amountOf(total, resource))]);
  },
});

export function exportGauges(
  metrics: Metrics,
  stores: QuotaStores,
  pools: () => QuotaPool[],
  claims: () => QuotaClaim[],
): void {
  declare(metrics, [...POOL_GAUGES, overuseGauge(stores)], pools, ['pool'], ({ metadata }) => [metadata.name]);
  declare(metrics, CLAIM_GAUGES, claims, ['name', 'target_namespace'], ({ metadata: m }) => [m.name, m.namespace]);
}

function declare<T>(
  metrics: Metrics,
  gauges: readonly Gauge<T>[],
  objects: () => T[],
  identity: readonly string[],
  identify: (object: T) => string[],
): void {
  for (const { name, help, read, ...own } of gauges) {
    const labels = [...identity, ...own.labels];
    metrics.gauge({ name, help, labels }, function* () {
      for (const object of objects()) {
        for (const [rest, value] of read(object)) {
          yield [Object.fromEntries([...identify(object), ...rest].map((text, i) => [labels[i]!, text])), value];
        }
      }
    });
  }
}
