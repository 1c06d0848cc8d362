// Every name that depends on the installation: kinds, labels, annotations and finalizers (O15, O16, O21).
import { own } from '../json/value.js';
import type { Kind, KubernetesObject, ObjectReference } from '../kubernetes/object.js';

export const DEFAULT_DOMAIN = 'poolboy.gpte.redhat.com';

const KINDS = {
  claim: 'ResourceClaim',
  claimSet: 'ResourceClaimSet',
  handle: 'ResourceHandle',
  pool: 'ResourcePool',
  provider: 'ResourceProvider',
  scaling: 'ResourcePoolScaling',
  watch: 'ResourceWatch',
} as const;

const KEYS = {
  ignore: 'ignore',
  claimName: 'resource-claim-name',
  claimNamespace: 'resource-claim-namespace',
  claimInitTimestamp: 'resource-claim-init-timestamp',
  poolName: 'resource-pool-name',
  poolNamespace: 'resource-pool-namespace',
  scalingName: 'resource-pool-scaling-name',
  providerName: 'resource-provider-name',
  providerNamespace: 'resource-provider-namespace',
  handleName: 'resource-handle-name',
  handleNamespace: 'resource-handle-namespace',
  handleUid: 'resource-handle-uid',
  handleDeleted: 'resource-handle-deleted',
  index: 'resource-index',
  requesterUser: 'resource-requester-user',
  requesterEmail: 'resource-requester-email',
  requesterName: 'resource-requester-name',
  requesterPreferredUsername: 'resource-requester-preferred-username',
  // Bookkeeping on handles that Poolboy does not have; docs/architecture.md says what each is for.
  claimUid: 'resource-claim-uid',
  scalingUid: 'resource-pool-scaling-uid',
  build: 'build',
  randomSeed: 'random-seed',
  refusedReferences: 'refused-references',
  removedEntries: 'removed-entries',
  keptEntries: 'kept-entries',
  revisions: 'revisions',
  previousRevisions: 'previous-revisions',
  undoneRevisions: 'undone-revisions',
  boundAt: 'bound-at',
  prices: 'prices',
  // The same on a claim, on a managed object, and on a ControllerRevision.
  defaultsIn: 'defaults-in',
  applied: 'resource-applied-hash',
  revisionHash: 'revision-hash',
  // Set by a claim's author: any new value renews the lease; the author's own user name.
  leaseRenewed: 'lease-renewed',
  claimant: 'claimant',
  // On the Secret that holds a claim's outputs: a label with the claim's name.
  outputsOf: 'outputs-of',
  // On a seat: a label with its set's name, and a hash of the template that it was made from.
  claimSet: 'resource-claim-set',
  seatTemplate: 'seat-template',
  // On the Lease that is a namespace's ledger.
  reservations: 'reservations',
  // On the Lease of the usage counters, and on a ConfigMap that holds an undelivered record.
  countedUntil: 'counted-until',
  usageRecord: 'usage-record',
  // On any object: the codes of findings that lint is to pass over.
  lintIgnore: 'lint-ignore',
  references: 'references',
  deletion: 'deletion',
  // On claims and handles.
  brake: 'brake',
  foregroundDeletion: 'foreground-deletion',
  // On managed objects.
  kept: 'resource-kept',
  // On claims, handles and managed objects, with NATS: which replica is sent them.
  shard: 'shard',
} as const;

export type KindName = keyof typeof KINDS;

const mapValues = <K extends string, V>(map: Record<K, string>, change: (value: string) => V): Record<K, V> =>
  Object.fromEntries(Object.entries<string>(map).map(([key, value]) => [key, change(value)])) as Record<K, V>;

export class Names {
  readonly kinds: Readonly<Record<KindName, Kind>>;
  /** Label and annotation keys. */
  readonly keys: Readonly<Record<keyof typeof KEYS, string>>;
  readonly finalizer: string;

  constructor(
    /** The operator's namespace. */
    readonly namespace: string,
    readonly domain = DEFAULT_DOMAIN,
    version = 'v1',
  ) {
    this.kinds = mapValues(KINDS, (kind) => ({ apiVersion: `${domain}/${version}`, kind }));
    this.keys = mapValues(KEYS, (key) => `${domain}/${key}`);
    this.finalizer = domain;
  }

  /** The full reference to one of our kinds; all but claims and their sets live in the operator's namespace. */
  reference(kind: KindName, name: string, namespace = this.namespace): Required<ObjectReference> {
    return { ...this.kinds[kind], name, namespace };
  }

  isIgnored(object: KubernetesObject): boolean {
    return own(object.metadata.labels, this.keys.ignore) !== undefined;
  }

  /** One of the finalizers that Poolboy's modes leave, which are ours to remove (O22). */
  isFormerFinalizer(finalizer: string): boolean {
    const prefix = `${this.domain}/`;
    return (
      finalizer.startsWith(prefix) &&
      /^(handler(-\d+)?|resource-handler-\d+|watch-.+)$/.test(finalizer.slice(prefix.length))
    );
  }
}

/** A handle's name without its prefix (O18). */
export function guidOf({ name, generateName }: { name: string; generateName?: string }): string {
  const prefix = [generateName, 'guid-'].find((candidate) => candidate && name.startsWith(candidate));
  return prefix ? name.slice(prefix.length) : name.slice(-5);
}
