import { expect, it } from 'vitest';
import { isForbidden } from '../../../protocols/kubernetes/errors.js';
import { describeCluster, eventually, uniqueName } from '../../support/control-plane/describe.js';
import { CONFIG_MAP, Mirror } from '../../protocols/kubernetes/support.js';

describeCluster('a user without rights', (cluster) => {
  it('R72: is told verb, resource and namespace, and its watch starts once they are granted', async () => {
    const [user, namespace] = [uniqueName('user'), await cluster.namespace()];
    const api = await cluster.client(cluster.kubeconfigFor(user));
    const draft = { ...CONFIG_MAP, metadata: { name: 'a', namespace } };
    const error = await api.create(draft).catch((error) => error);
    expect(isForbidden(error)).toBe(true);
    expect(error.message).toContain(`Cannot create configmaps in namespace ${namespace}`);

    const mirror = new Mirror();
    api.watch(CONFIG_MAP, { namespace }, mirror);
    await eventually(() => expect(mirror.error?.code).toBe(403));
    await cluster.grant(user, [{ apiGroups: [''], resources: ['configmaps'], verbs: ['create', 'list', 'watch'] }]);
    await api.create(draft);
    await eventually(() => expect([mirror.names, mirror.error]).toEqual([['a'], undefined]));

    const creates = () => cluster.requestsOf(user).filter(({ verb }) => verb === 'create');
    await eventually(() => expect(creates().map(({ code }) => code)).toEqual([403, 201]));
  });
});
