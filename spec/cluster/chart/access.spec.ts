import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { beforeAll, expect, it } from 'vitest';
import { referenceTo } from '../../../protocols/kubernetes/object.js';
import { CHART, describeChart, helm } from '../../support/chart/helm.js';
import { describeCluster, eventually, findProgram, uniqueName } from '../../support/control-plane/describe.js';

const RBAC = 'rbac.authorization.k8s.io';
const name = uniqueName('access');
const apiVersion = `${name}.gpte.redhat.com/v1`;
const CLAIM = { apiVersion, kind: 'ResourceClaim' };
const FORBIDDEN = { code: 403 };

describeCluster('who the chart lets in (O32)', (cluster) =>
  describeChart('on a real API server', () => {
    const upgrade = (values = {}) =>
      helm(['upgrade', '--install', name, CHART], {
        kubeconfig: cluster.kubeconfig,
        values: { nameOverride: name, flowSchema: { enabled: true }, ...values },
      });
    const claimIn = (namespace: string): any => ({
      ...CLAIM,
      metadata: { name: 'mine', namespace },
      spec: { provider: { name: 'lab' } },
    });

    /** A new user, who holds a ClusterRole in a new namespace and may already list claims there. */
    async function holderOf(role: string) {
      const [user, namespace] = [uniqueName('user'), await cluster.namespace('team')];
      const binding = {
        apiVersion: `${RBAC}/v1`,
        kind: 'RoleBinding',
        metadata: { name: user },
        roleRef: { apiGroup: RBAC, kind: 'ClusterRole', name: role },
        subjects: [{ apiGroup: RBAC, kind: 'User', name: user }],
      };
      await cluster.apply([binding], namespace);
      const api = await cluster.client(cluster.kubeconfigFor(user));
      await eventually(() => api.list(CLAIM, { namespace }));
      return { api, namespace };
    }

    beforeAll(async () => void (await upgrade()));

    it('lets a tenant make, change and delete claims in one namespace, but not approve them', async () => {
      const { api, namespace } = await holderOf(`${name}-tenant`);
      const status = { approval: { state: 'approved' } };
      const claim = referenceTo(await api.create({ ...claimIn(namespace), status }));
      const changed = await api.patch(claim, { spec: { provider: { name: 'other' } }, status });
      expect(changed).toMatchObject({ spec: { provider: { name: 'other' } } });
      expect(changed).not.toHaveProperty('status');
      await expect(api.patch(claim, { status }, { subresource: 'status' })).rejects.toMatchObject(FORBIDDEN);
      await expect(api.replace({ ...changed, status }, { subresource: 'status' })).rejects.toMatchObject(FORBIDDEN);
      await expect(api.create(claimIn('default'))).rejects.toMatchObject(FORBIDDEN);
      for (const kind of ['Handle', 'Pool', 'PoolScaling', 'Provider', 'Watch'])
        await expect(api.list({ apiVersion, kind: `Resource${kind}` }, { namespace })).rejects.toMatchObject(FORBIDDEN);
      await api.delete(claim);
      expect(await api.list(CLAIM, { namespace })).toEqual([]);
    });

    it('lets editors make claims only once the role is aggregated', async () => {
      const { api, namespace } = await holderOf('edit');
      await expect(api.create(claimIn(namespace))).rejects.toMatchObject(FORBIDDEN);
      await upgrade({ rbac: { aggregateTenantToEdit: true } });
      const claim = referenceTo(await eventually(() => api.create(claimIn(namespace))));
      await expect(api.patch(claim, { status: {} }, { subresource: 'status' })).rejects.toMatchObject(FORBIDDEN);
    });

    it("puts the operator's requests, and nobody else's, in a priority level of their own", async () => {
      const kubectl = (await findProgram('kubectl'))!;
      const kind = { apiVersion: 'flowcontrol.apiserver.k8s.io/v1', kind: 'PriorityLevelConfiguration' };
      const { uid } = (await cluster.api.get({ ...kind, name }))!.metadata;
      const levelOf = async (account: string, path: string) => {
        const env = { KUBECONFIG: cluster.kubeconfigFor(`system:serviceaccount:${name}:${account}`) };
        const { stderr } = await promisify(execFile)(kubectl, ['get', '--raw', path, '-v=8'], { env });
        return /X-Kubernetes-Pf-Prioritylevel-Uid: ([-\w]+)/i.exec(stderr)![1];
      };
      for (const path of [
        '/apis',
        `/apis/${apiVersion}/resourceclaims`,
        `/apis/${apiVersion}/namespaces/${name}/resourcepools`,
      ])
        await eventually(async () => expect(await levelOf(name, path)).toBe(uid));
      expect(await levelOf('default', '/apis')).not.toBe(uid);
    });
  }),
);
