// What must hold of quota pools after every single write (Q28). It shares no arithmetic with the code that it checks.
import type { Change, MemoryApiServer } from '../../../protocols/testing/api/server.js';
import { QUOTA_CLAIM, QUOTA_POOL } from '../../../protocols/quota/names.js';
import { claimRef, poolRef, quotaRef } from './objects.js';

const UNITS: Record<string, number> = { m: 1, '': 1e3, k: 1e6, Ki: 1024e3, Mi: 1024 ** 2 * 1e3, Gi: 1024 ** 3 * 1e3 };

/** In thousandths. */
export function millis(quantity: string | number | undefined = 0): number {
  const [, digits, unit] = /^(-?[\d.]+)(\D*)$/.exec(String(quantity)) ?? [];
  return Number(digits) * UNITS[unit!]!;
}

export const entriesOf = (pool: any, namespace?: string): any[] =>
  namespace ? (pool?.status?.claims?.[namespace] ?? []) : Object.values<any>(pool?.status?.claims ?? {}).flat();

export const totalOf = (entries: any[], resource: string): number =>
  entries.reduce((sum, entry) => sum + millis(entry.claims?.[resource]), 0);

export const sameAmounts = (a: any = {}, b: any = {}): boolean =>
  Object.keys({ ...a, ...b }).every((resource) => millis(a[resource]) === millis(b[resource]));

export class QuotaAudit {
  /** Claims that were ever resized or left a pool, and so may rightly lose an entry, even late. */
  readonly #hasChanged = new Set<string>();

  constructor(private readonly server: Pick<MemoryApiServer, 'get' | 'list'>) {}

  /** The breaches that one change has brought about. It takes the defaults of a pool never to be lowered. */
  check({ type, object, previous }: Change): string[] {
    const [now, before] = [object, previous] as any[];
    const is = (kind: typeof QUOTA_POOL) => now.apiVersion === kind.apiVersion && now.kind === kind.kind;
    if (is(QUOTA_POOL)) return type === 'DELETED' ? [] : this.#pool(now, before);
    if (is(QUOTA_CLAIM)) return this.#claim(type, now, before);
    if (now.kind !== 'ResourceQuota' || type === 'DELETED') return [];
    const pool = this.server.get(poolRef(now.metadata.name.replace('capsule-pool-', '')));
    return pool ? this.#quota(pool, now.metadata.namespace) : [];
  }

  #pool(pool: any, before: any): string[] {
    const breaches = Object.keys(before?.status?.claims ?? {}).flatMap((namespace) => this.#quota(pool, namespace));
    for (const resource of new Set(entriesOf(pool).flatMap((entry) => Object.keys(entry.claims ?? {})))) {
      const allowed = Math.max(millis(pool.spec.quota.hard?.[resource]), totalOf(entriesOf(before), resource));
      if (totalOf(entriesOf(pool), resource) > allowed)
        breaches.push(`${pool.metadata.name} is overdrawn in ${resource}`);
    }
    for (const { name, namespace, uid, claims } of entriesOf(before)) {
      const claim: any = this.server.get(claimRef(namespace, name));
      if (claim?.metadata.uid !== uid || claim.status?.pool?.uid !== pool.metadata.uid) continue;
      const entry = entriesOf(pool, namespace).find((it) => it.uid === uid);
      if (entry && sameAmounts(entry.claims, claims)) continue;
      if (!this.#hasChanged.has(uid)) breaches.push(`${namespace}/${name} lost an entry that it still holds`);
      breaches.push(...this.#promise(claim));
    }
    return breaches;
  }

  #claim(type: Change['type'], claim: any, before: any): string[] {
    const hasLeft = before?.status?.pool && before.status.pool.uid !== claim.status?.pool?.uid;
    if (hasLeft || (before && !sameAmounts(before.spec.claim, claim.spec.claim)))
      this.#hasChanged.add(claim.metadata.uid);
    return type === 'DELETED' ? [] : this.#promise(claim);
  }

  /** A claim that says it fits, as it now is, is in the ledger. */
  #promise({ metadata, spec, status }: any): string[] {
    const exhausted = status?.conditions?.find(({ type }: any) => type === 'Exhausted');
    if (exhausted?.status !== 'False' || exhausted.observedGeneration !== metadata.generation) return [];
    const pool = this.server.get(poolRef(status.pool.name));
    const entry = entriesOf(pool, metadata.namespace).find(({ uid }) => uid === metadata.uid);
    if (entry && sameAmounts(entry.claims, spec.claim)) return [];
    return [`${metadata.namespace}/${metadata.name} says that it fits, and the ledger does not`];
  }

  #quota(pool: any, namespace: string): string[] {
    const quota: any = this.server.get(quotaRef(namespace, pool.metadata.name));
    if (quota?.metadata.ownerReferences?.[0]?.uid !== pool.metadata.uid) return [];
    const allowed = (resource: string) =>
      totalOf(entriesOf(pool, namespace), resource) + millis(pool.spec.defaults?.[resource]);
    return Object.entries<string>(quota.spec?.hard ?? {})
      .filter(([resource, amount]) => millis(amount) > allowed(resource))
      .map(([resource]) => `the quota of ${pool.metadata.name} in ${namespace} exceeds its ledger in ${resource}`);
  }
}
