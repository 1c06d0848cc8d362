// Access to a running control plane. It needs only an address, so that other processes can share the plane.
import { randomBytes } from 'node:crypto';
import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseAllDocuments } from 'yaml';
import type { KubernetesApi } from '../../../protocols/kubernetes/api.js';
import { KubernetesClient, type ClientOptions } from '../../../protocols/kubernetes/client.js';
import { connect } from '../../../protocols/kubernetes/connect.js';
import { isAlreadyExists, isConflict, isNotFound } from '../../../protocols/kubernetes/errors.js';
import { kubeconfigText } from '../../../protocols/kubernetes/kubeconfig.js';
import { CRD, servedBy, type CustomResourceDefinition } from '../../../protocols/testing/api/kinds.js';
import type { Manifest } from '../../../protocols/testing/api/server.js';
import { referenceTo, type Condition, type KubernetesObject } from '../../../protocols/kubernetes/object.js';
import { systemClock } from '../../../protocols/runtime/clock.js';
import { silentLogger } from '../../../protocols/runtime/log.js';
import { noMetrics } from '../../../protocols/runtime/metrics.js';
import { systemRandom } from '../../../protocols/runtime/random.js';
import type { Runtime } from '../../../protocols/runtime/runtime.js';
import { eventually } from './eventually.js';

export interface ClusterAddress {
  readonly url: string;
  readonly folder: string;
  /** The paths of the server's certificate, and of an administrator's kubeconfig. */
  readonly certificateAuthority: string;
  readonly kubeconfig: string;
  readonly adminToken: string;
  /** Of a user whose only right is to act as other users. */
  readonly actorToken: string;
}

export interface AuditedRequest {
  readonly verb: string;
  /** The plural without its group, or `discovery`. */
  readonly resource: string;
  readonly subresource?: string;
  readonly namespace?: string;
  readonly name?: string;
  readonly code: number;
}

export interface PolicyRule {
  readonly apiGroups: string[];
  readonly resources: string[];
  readonly verbs: string[];
}

export const quietRuntime: Runtime = {
  clock: systemClock,
  random: systemRandom,
  log: silentLogger,
  metrics: noMetrics,
};

export const uniqueName = (prefix: string): string => `${prefix}-${randomBytes(4).toString('hex')}`;

const RBAC = 'rbac.authorization.k8s.io';
const HAS_UNIQUE_NAME = /-[0-9a-f]{8}\./;

export class Cluster {
  readonly #clients: KubernetesClient[] = [];
  /** CRDs in a group that `uniqueName` has named, which no other suite can be using. */
  readonly #ownCrds = new Set<string>();
  #admin: KubernetesClient | undefined;

  constructor(readonly address: ClusterAddress) {}

  /** The path of an administrator's kubeconfig. */
  get kubeconfig(): string {
    return this.address.kubeconfig;
  }

  /** An administrator's client. */
  get api(): KubernetesApi {
    if (!this.#admin) throw new Error('The cluster is not open yet: use it in a hook or a spec');
    return this.#admin;
  }

  async open(): Promise<this> {
    this.#admin ??= await this.client();
    return this;
  }

  /** Closes the clients that it made. */
  close(): void {
    for (const client of this.#clients.splice(0)) client.close();
  }

  async client(kubeconfig = this.kubeconfig, options?: ClientOptions): Promise<KubernetesClient> {
    const client = new KubernetesClient((await connect({ kubeconfig })).transport, quietRuntime, options);
    this.#clients.push(client);
    return client;
  }

  /** The path of a kubeconfig for any user, such as `system:serviceaccount:NAMESPACE:NAME`, with only what RBAC grants. */
  kubeconfigFor(user: string, url = this.address.url): string {
    const { folder, certificateAuthority, actorToken } = this.address;
    const path = join(folder, `${uniqueName('user')}.kubeconfig`);
    const cluster = { server: url, 'certificate-authority': certificateAuthority };
    writeFileSync(path, kubeconfigText(cluster, { token: actorToken, as: user }));
    return path;
  }

  /** Grants rights in all namespaces, and waits until they hold. Without rules, it grants everything. */
  async grant(
    user: string,
    rules: PolicyRule[] = [{ apiGroups: ['*'], resources: ['*'], verbs: ['*'] }],
  ): Promise<void> {
    const [apiVersion, metadata] = [`${RBAC}/v1`, { name: uniqueName('grant') }];
    const roleRef = { apiGroup: RBAC, kind: 'ClusterRole', name: metadata.name };
    await this.apply([
      { apiVersion, kind: 'ClusterRole', metadata, rules },
      {
        apiVersion,
        kind: 'ClusterRoleBinding',
        metadata,
        roleRef,
        subjects: [{ apiGroup: RBAC, kind: 'User', name: user }],
      },
    ]);
    const { apiGroups, resources, verbs } = rules[0]!;
    const [resource, subresource] = resources[0]!.split('/');
    const review = {
      apiVersion: 'authorization.k8s.io/v1',
      kind: 'SubjectAccessReview',
      metadata: {},
      spec: { user, resourceAttributes: { group: apiGroups[0], resource, subresource, verb: verbs[0] } },
    };
    await eventually(async () => ((await this.api.create(review)).status as { allowed: boolean }).allowed);
  }

  /** What a user of `kubeconfigFor` has asked so far. The server logs a request just after answering it. */
  requestsOf(user: string): AuditedRequest[] {
    const lines = readFileSync(join(this.address.folder, 'audit.log'), 'utf8').split('\n').slice(0, -1);
    return lines
      .filter((line) => line.includes(JSON.stringify(user)))
      .map((line) => JSON.parse(line))
      .filter(({ impersonatedUser }) => impersonatedUser?.username === user)
      .filter(({ verb, stage }) => stage === (verb === 'watch' ? 'ResponseStarted' : 'ResponseComplete'))
      .map(({ verb, objectRef: { resource = 'discovery', subresource, namespace, name } = {}, responseStatus }) => ({
        verb,
        resource,
        subresource,
        namespace,
        name,
        code: responseStatus?.code,
      }));
  }

  /** Creates a namespace of its own for a spec, and gives its name. */
  async namespace(prefix = 'spec'): Promise<string> {
    const name = uniqueName(prefix);
    await this.api.create({ apiVersion: 'v1', kind: 'Namespace', metadata: { name } });
    return name;
  }

  apply(manifests: readonly object[], namespace?: string): Promise<KubernetesObject[]> {
    for (const { kind, metadata } of manifests as Manifest[])
      if (kind === CRD.kind && HAS_UNIQUE_NAME.test(metadata.name!)) this.#ownCrds.add(metadata.name!);
    return applyManifests(this.api, manifests, namespace);
  }

  /** A hundred idle CRDs take a fifth of a core. Their objects' finalizers are not waited for, as no operator is left. */
  async removeOwnCrds(): Promise<void> {
    for (const name of this.#ownCrds) {
      await this.api.delete({ ...CRD, name });
      await this.api.patch({ ...CRD, name }, { metadata: { finalizers: null } }).catch((error) => {
        if (!isNotFound(error)) throw error;
      });
    }
    this.#ownCrds.clear();
  }
}

/** The objects in a YAML or JSON file, or in all such files of a folder. Lists are unpacked. */
export function readManifests(path: string): Manifest[] {
  if (!statSync(path).isDirectory()) return parseManifests(readFileSync(path, 'utf8'));
  const files = readdirSync(path).filter((file) => /\.(ya?ml|json)$/.test(file));
  return files.sort().flatMap((file) => readManifests(join(path, file)));
}

export function parseManifests(text: string): Manifest[] {
  return parseAllDocuments(text).flatMap((document) => {
    if (document.errors[0]) throw document.errors[0];
    const value = document.toJS();
    return value?.items ?? value ?? [];
  });
}

/** Creates or replaces, in order; CRDs go first and are waited for. */
export async function applyManifests(
  api: KubernetesApi,
  manifests: readonly object[],
  namespace = 'default',
): Promise<KubernetesObject[]> {
  const all = manifests as Manifest[];
  const applied = new Map<Manifest, KubernetesObject>();
  for (const crd of all.filter(({ kind }) => kind === CRD.kind)) applied.set(crd, await put(api, crd));
  await Promise.all([...applied.values()].map((crd) => untilServed(api, crd as CustomResourceDefinition)));
  for (const manifest of all.filter(({ kind }) => kind !== CRD.kind)) {
    const { namespaced } = await api.resolve(manifest);
    const metadata = namespaced ? { namespace, ...manifest.metadata } : manifest.metadata;
    applied.set(manifest, await put(api, { ...manifest, metadata }));
  }
  return all.map((manifest) => applied.get(manifest)!);
}

async function put(api: KubernetesApi, manifest: Manifest): Promise<KubernetesObject> {
  try {
    const stored = manifest.metadata.name && (await api.get(referenceTo(manifest as unknown as KubernetesObject)));
    if (!stored) return await api.create(manifest);
    return await api.replace({ ...manifest, metadata: { ...stored.metadata, ...manifest.metadata } });
  } catch (error) {
    if (isConflict(error) || isAlreadyExists(error)) return put(api, manifest);
    throw error;
  }
}

async function untilServed(api: KubernetesApi, crd: CustomResourceDefinition): Promise<void> {
  await eventually(async () => {
    const status = (await api.get(referenceTo(crd)))?.status as { conditions?: Condition[] | null } | undefined;
    return (status?.conditions ?? []).some((each) => each.type === 'Established' && each.status === 'True');
  });
  for (const kind of servedBy(crd)) await eventually(() => api.list(kind));
}
