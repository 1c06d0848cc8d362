// An installation with one tenant, who has rights only on the claims of one namespace.
import { readFileSync } from 'node:fs';
import { DEFAULT_DOMAIN } from '../../../protocols/api/names.js';
import type { KubernetesApi } from '../../../protocols/kubernetes/api.js';
import { referenceTo } from '../../../protocols/kubernetes/object.js';
import { eventually, parseManifests, uniqueName, type Cluster } from '../../support/control-plane/index.js';
import { Site } from '../../support/site.js';

const RBAC = 'rbac.authorization.k8s.io';

export const reasonOf = (claim: any, type = 'Bound'): string | undefined =>
  claim.status?.conditions?.find((condition: any) => condition.type === type)?.reason;

export class Tenancy {
  private constructor(
    readonly site: Site,
    readonly tenant: KubernetesApi,
    readonly kubeconfig: string,
    /** Where the providers put their objects. */
    readonly lab: string,
  ) {}

  static async create(cluster: Cluster, options?: Parameters<typeof Site.create>[1]): Promise<Tenancy> {
    const site = await Site.create(cluster, options);
    const [apiVersion, metadata, user] = [`${RBAC}/v1`, { name: 'tenant' }, uniqueName('tenant')];
    const rules = [{ apiGroups: [site.names.domain], resources: ['resourceclaims'], verbs: ['*'] }];
    const roleRef = { apiGroup: RBAC, kind: 'Role', name: 'tenant' };
    const subjects = [{ apiGroup: RBAC, kind: 'User', name: user }];
    await cluster.apply(
      [
        { apiVersion, kind: 'Role', metadata, rules },
        { apiVersion, kind: 'RoleBinding', metadata, roleRef, subjects },
      ],
      site.team,
    );
    const kubeconfig = cluster.kubeconfigFor(user);
    const tenant = await cluster.client(kubeconfig);
    await eventually(() => tenant.list(site.names.kinds.claim, { namespace: site.team }));
    return new Tenancy(site, tenant, kubeconfig, await cluster.namespace('lab'));
  }

  /** Applies what a file holds for the administrator, with `changes` merged into specs by name, and gives its claim. */
  async load(path: string, changes: Record<string, object> = {}): Promise<any> {
    const { names, cluster } = this.site;
    const text = readFileSync(new URL(path, import.meta.url), 'utf8')
      .replaceAll(DEFAULT_DOMAIN, names.domain)
      .replaceAll('namespace: poolboy', `namespace: ${names.namespace}`)
      .replace(/namespace: (lab|agents|default)\b/g, `namespace: ${this.lab}`);
    const all: any[] = parseManifests(text);
    const catalogue = all
      .filter(({ kind }) => kind !== 'ResourceClaim')
      .map((one) =>
        changes[one.metadata.name] ? { ...one, spec: { ...one.spec, ...changes[one.metadata.name] } } : one,
      );
    await cluster.apply(catalogue, names.namespace);
    return all.find(({ kind }) => kind === 'ResourceClaim');
  }

  claim({ metadata, spec }: any, name: string = metadata.name): Promise<any> {
    const { names, team } = this.site;
    return this.tenant.create<any>({ ...names.kinds.claim, metadata: { name, namespace: team }, spec });
  }

  edit(claim: any, patch: any): Promise<any> {
    return this.tenant.patch(referenceTo(claim), patch);
  }

  shows(claim: any, reason: string, type?: string): Promise<any> {
    return this.site.until(claim, (current) => reasonOf(current, type) === reason);
  }

  /** Waits until the pool has a warm handle that is as ready as it gets. */
  async warm(pool: string): Promise<any> {
    const isWarm = ({ spec, status }: any) =>
      spec.resourcePool?.name === pool && !spec.resourceClaim && status?.resources;
    return eventually(async () => (await this.site.list('handle')).find(isWarm) ?? false);
  }
}
