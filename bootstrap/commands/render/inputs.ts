// Sorts what the files hold into claims, pools, providers and other objects, each as if it had just been applied.
import { createHash } from 'node:crypto';
import { error } from '../../../actors/rules/lint/finding.js';
import { Names } from '../../../protocols/api/names.js';
import type { Claim, Pool, Provider, State } from '../../../protocols/api/resources.js';
import { canonical, equal, isObject } from '../../../protocols/json/value.js';
import { keyOf, toTimestamp, type KubernetesObject } from '../../../protocols/kubernetes/object.js';
import { admit } from '../../manifests/admit.js';
import { groupOf, kindRecogniser } from '../../manifests/kinds.js';
import type { Manifest, ReadResult } from '../../manifests/manifest.js';
import { locate } from '../lint/files.js';
import type { Located } from '../lint/report.js';
import { commonest } from '../reading.js';

export interface InputOptions {
  readonly names: Names;
  readonly isOperatorNamespaceGiven: boolean;
  /** For claims that name none. */
  readonly namespace: string;
  readonly now: number;
  /** Pools are taken although there are claims. */
  readonly pools?: boolean;
}

export interface Inputs {
  /** By namespace and name, so that the order of the files does not matter. */
  readonly claims: { readonly claim: Claim; readonly names: Names; readonly manifest: Manifest }[];
  readonly pools: { readonly pool: Pool; readonly names: Names; readonly manifest: Manifest }[];
  readonly providers: ReadonlyMap<string, Provider>;
  /** Objects of other kinds. They stand for those in a cluster. */
  readonly others: State[];
  readonly faults: Located[];
}

export function inputsOf({ manifests, problems }: ReadResult, options: InputOptions): Inputs {
  const faults: Located[] = problems.map((problem) => ({ severity: 'error', reason: 'Unreadable', ...problem }));
  const recognise = kindRecogniser(
    manifests.map(({ object }) => object),
    options.names.domain,
  );
  const found: Record<'claim' | 'pool' | 'provider', [Manifest, KubernetesObject][]> = {
    claim: [],
    pool: [],
    provider: [],
  };
  const takesPools = options.pools || !manifests.some(({ object }) => object.kind === options.names.kinds.claim.kind);
  const others: State[] = [];

  for (const manifest of manifests) {
    const kind = recognise(manifest.object);
    if (!kind) {
      if (isObject(manifest.object.metadata)) others.push(manifest.object as State);
    } else if ('misspeltFor' in kind) {
      faults.push(locate(manifest, error('UnknownKind', '/kind', `no such kind; did you mean ${kind.misspeltFor}?`)));
    } else if (kind.name === 'claim' || kind.name === 'provider' || (kind.name === 'pool' && takesPools)) {
      const { status, ...applied } = manifest.object;
      const { object, findings } = admit(applied);
      faults.push(...findings.map((finding) => locate(manifest, finding)));
      if (object) found[kind.name].push([manifest, { spec: {}, ...object } as unknown as KubernetesObject]);
    }
  }

  const placed = found.provider.flatMap(([, { metadata }]) => metadata.namespace || []);
  const operatorNamespace = (!options.isOperatorNamespaceGiven && commonest(placed)) || options.names.namespace;
  const distinct = <T extends Claim | Pool | Provider>(kind: keyof typeof found): [Manifest, T][] => {
    const byKey = new Map<string, [Manifest, T]>();
    for (const [manifest, given] of found[kind]) {
      const namespace = kind === 'claim' ? given.metadata.namespace || options.namespace : operatorNamespace;
      // An API server sorts keys, and a template that loops over a map follows that order.
      const object = JSON.parse(canonical(asCreated(given, namespace, options.now))) as T;
      const earlier = byKey.get(keyOf(object.metadata));
      if (earlier && !equal(earlier[1].spec, object.spec)) {
        const message = `is also at ${earlier[0].file}:${earlier[0].lineOf('')}; this later one is used`;
        faults.push(locate(manifest, { severity: 'warning', reason: 'Duplicate', field: '/metadata/name', message }));
      }
      byKey.set(keyOf(object.metadata), [manifest, object]);
    }
    return [...byKey].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, value]) => value);
  };

  const namesFor = (object: KubernetesObject): Names =>
    new Names(operatorNamespace, groupOf(object), object.apiVersion.split('/')[1]);
  const claims = distinct<Claim>('claim').map(([manifest, claim]) => ({ claim, names: namesFor(claim), manifest }));
  const pools = distinct<Pool>('pool').map(([manifest, pool]) => ({ pool, names: namesFor(pool), manifest }));
  const providers = new Map(distinct<Provider>('provider').map(([, provider]) => [provider.metadata.name, provider]));
  return { claims, pools, providers, others, faults };
}

/** Hexadecimal text that follows from its arguments alone. */
export function standIn(...parts: string[]): string {
  return createHash('sha256').update(JSON.stringify(parts)).digest('hex');
}

export function standInUid(...parts: string[]): string {
  return standIn(...parts).replace(/^(.{8})(.{4}).(.{3}).(.{3})(.{12}).*/, '$1-$2-4$3-a$4-$5');
}

/** Without what a server or an operator has added since, so that an export renders as its source does. */
function asCreated(object: KubernetesObject, namespace: string, now: number): KubernetesObject {
  const { generateName, labels, annotations } = object.metadata;
  const name = object.metadata.name || `${generateName}xxxxx`;
  const added = [
    `${groupOf(object)}/resource-claim-init-timestamp`,
    'kubectl.kubernetes.io/last-applied-configuration',
  ];
  const kept = Object.entries(annotations ?? {}).filter(([key]) => !added.includes(key));
  return {
    ...object,
    metadata: {
      name,
      namespace,
      ...(labels && { labels }),
      ...(kept.length > 0 && { annotations: Object.fromEntries(kept) }),
      uid: standInUid(object.kind, namespace, name),
      resourceVersion: '1',
      generation: 1,
      creationTimestamp: toTimestamp(now),
    },
  };
}
