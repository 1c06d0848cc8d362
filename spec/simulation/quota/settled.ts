// What a cluster at rest looks like, worked out from the stored objects alone.
import { isDeepStrictEqual } from 'node:util';
import { NAMESPACE, QUOTA_CLAIM, QUOTA_POOL, RESOURCE_QUOTA } from '../../../protocols/quota/names.js';
import type { MemoryApiServer } from '../../../protocols/testing/api/server.js';
import { entriesOf, millis, sameAmounts, totalOf } from '../../support/quota/audit.js';
import { claimRef, conditionsOf, poolRef, quotaRef, READY } from '../../support/quota/objects.js';

type Expectations = Record<string, unknown>;

export function unsettled(server: MemoryApiServer): string[] {
  const unmet = (kind: typeof QUOTA_POOL, expectationsOf: (server: MemoryApiServer, object: any) => Expectations) =>
    server.list(kind).flatMap((object) =>
      Object.entries(expectationsOf(server, object))
        .filter(([, isMet]) => !isMet)
        .map(([what]) => `${kind.kind} ${object.metadata.namespace ?? ''}/${object.metadata.name} should ${what}`),
    );
  return [...unmet(QUOTA_POOL, ofPool), ...unmet(RESOURCE_QUOTA, ofQuota), ...unmet(QUOTA_CLAIM, ofClaim)];
}

function ofPool(server: MemoryApiServer, pool: any): Expectations {
  const { metadata, status = {} } = pool;
  const selected = server
    .list(NAMESPACE)
    .filter((it) => !it.metadata.deletionTimestamp && [metadata.name, 'both'].includes(it.metadata.labels?.budget))
    .map((it) => it.metadata.name);
  const isHeld = ({ namespace, name, uid }: any) => {
    const claim: any = server.get(claimRef(namespace, name));
    return claim?.metadata.uid === uid && claim.status?.pool?.uid === metadata.uid;
  };
  return {
    'have gone': !metadata.deletionTimestamp,
    'be ready': conditionsOf(pool).Ready === READY && status.observedGeneration === metadata.generation,
    'list its namespaces': isDeepStrictEqual(status.namespaces ?? [], selected),
    'have a quota in each': selected.every((namespace) => server.get(quotaRef(namespace, metadata.name))),
    'have a finalizer exactly while it has namespaces': Boolean(metadata.finalizers?.length) === selected.length > 0,
    'have only entries that are held': entriesOf(pool).every(isHeld),
    'add up': ['cpu', 'memory'].every((key) => millis(status.allocation?.used[key]) === totalOf(entriesOf(pool), key)),
  };
}

function ofQuota(server: MemoryApiServer, { metadata, spec }: any): Expectations {
  const pool: any = server.get(poolRef(metadata.name.replace('capsule-pool-', '')));
  const due = (key: string) => totalOf(entriesOf(pool, metadata.namespace), key) + millis(pool?.spec.defaults?.[key]);
  return {
    'have gone': pool?.status?.namespaces?.includes(metadata.namespace),
    'equal its ledger and defaults': ['cpu', 'memory'].every((key) => millis(spec?.hard?.[key]) === due(key)),
  };
}

function ofClaim(server: MemoryApiServer, claim: any): Expectations {
  const { metadata, spec, status = {} } = claim;
  const { Ready, Exhausted, Bound } = conditionsOf(claim);
  const serves = (pool: any) => pool?.status?.namespaces?.includes(metadata.namespace);
  const wanted = spec.pool || metadata.annotations?.['poolkeeper/chosen-pool'];
  const isValid = millis(spec.claim.cpu) >= 0;
  const common = {
    'be observed': status.observedGeneration === metadata.generation,
    'have no release pending': !metadata.annotations?.['projectcapsule.dev/release'],
  };
  if (!status.pool) {
    const pools = server.list(QUOTA_POOL).filter((pool) => !wanted || pool.metadata.name === wanted);
    const isReleased = Ready === READY && !metadata.ownerReferences;
    return {
      ...common,
      'be assigned, released or refused': isValid && pools.some(serves) ? isReleased : Ready?.startsWith('False'),
      'say nothing of allocation': !Exhausted && !Bound,
    };
  }

  const pool: any = server.get(poolRef(status.pool.name));
  if (pool?.metadata.uid !== status.pool.uid || !serves(pool)) return { 'have left its pool': false };
  const entry = entriesOf(pool).find(({ uid }) => uid === metadata.uid);
  const others = entriesOf(pool).filter((it) => it !== entry);
  const free = (key: string) => millis(pool.spec.quota.hard[key]) - totalOf(others, key);
  const fits = Object.entries<any>(spec.claim).every(([key, amount]) => free(key) > 0 && free(key) >= millis(amount));
  const isGranted = entry && sameAmounts(entry.claims, spec.claim);
  const isQueued = pool.spec.config.orderedQueue && Exhausted?.includes('QueueExhausted');
  const isInUse = Bound?.startsWith('True');
  const usage = millis((server.get(quotaRef(metadata.namespace, status.pool.name)) as any)?.status?.used?.cpu);
  return {
    ...common,
    'be owned by its pool': isDeepStrictEqual(metadata.ownerReferences, [{ ...QUOTA_POOL, ...status.pool }]),
    'have moved': wanted === status.pool.name || !isValid || isInUse || !serves(server.get(poolRef(wanted))),
    'be in use only with usage': !isInUse || usage > 0,
    ...(isValid && {
      'be granted if it fits': isGranted || !fits || isQueued,
      'hold old amounts only while in use': !entry || isGranted || isInUse,
      'say whether it waits': Exhausted?.startsWith(isGranted ? 'False' : 'True'),
      'say whether it is allocated': Bound && Bound.includes('Failed') === !entry,
    }),
  };
}
