import { expect, it, onTestFinished } from 'vitest';
import { KubernetesClient } from '../../../protocols/kubernetes/client.js';
import { connect } from '../../../protocols/kubernetes/connect.js';
import { isAlreadyExists } from '../../../protocols/kubernetes/errors.js';
import { crdFor } from '../../../protocols/testing/api/kinds.js';
import { CONFIG_MAP, Mirror, WIDGET, widget } from '../../protocols/kubernetes/support.js';
import {
  describeCluster,
  eventually,
  quietRuntime,
  startControlPlane,
  startProxy,
} from '../../support/control-plane/describe.js';

/** A client that counts what it sends. */
async function countingClient(target: Parameters<typeof connect>[0], options = {}) {
  const sent: string[] = [];
  const counter = () => ({ inc: ({ verb }: any) => void (verb && sent.push(verb)) });
  const runtime = { ...quietRuntime, metrics: { ...quietRuntime.metrics, counter } };
  const api = new KubernetesClient((await connect(target)).transport, runtime, options);
  onTestFinished(() => api.close());
  return { api, sent };
}

const versions = (objects: Iterable<any>) =>
  Object.fromEntries([...objects].map(({ metadata }) => [metadata.name, metadata.resourceVersion]));

describeCluster('outages', (cluster) => {
  it(
    'R64, R65, R70: an API server killed under load costs no change, and brings no storm',
    { timeout: 300_000 },
    async () => {
      const plane = await startControlPlane({ controllers: false });
      onTestFinished(() => plane.stop());
      await plane.apply([crdFor(WIDGET), widget('first')]);
      const { api, sent } = await countingClient({ kubeconfig: plane.kubeconfig });
      const mirror = new Mirror();
      api.watch(WIDGET, {}, mirror);

      let [written, isWriting] = [0, true];
      const writer = await plane.client(plane.kubeconfig, { retries: 12 });
      const writers = ['a', 'b', 'c'].map(async (prefix) => {
        for (let n = 0; isWriting; n++, written++) {
          await writer.create(widget(`${prefix}${n}`)).catch((error) => {
            if (!isAlreadyExists(error) || !error.mayHaveApplied) throw error;
          });
          if (n % 2) await writer.delete({ ...WIDGET, namespace: 'default', name: `${prefix}${n - 1}` });
        }
      });
      await eventually(() => mirror.events.length > 30);
      const [sentBefore, killedAt] = [sent.length, performance.now()];
      await plane.restartApiServer();
      const writtenBefore = written;
      await eventually(() => written > writtenBefore + 30, { timeoutMs: 120_000 });
      isWriting = false;
      await Promise.all(writers);

      const stored = versions(await plane.api.list(WIDGET));
      await eventually(() => expect([versions(mirror.objects.values()), mirror.error]).toEqual([stored, undefined]));
      expect(mirror.calls).toContain('trouble NoAnswer');
      expect(mirror.calls).not.toContain('listed 0');
      expect(sent.length - sentBefore).toBeLessThan(12 + (performance.now() - killedAt) / 1000);
    },
  );

  it('R66: a proxy that goes silent without closing costs no change, no new list, and few connections', async () => {
    const namespace = await cluster.namespace();
    const proxy = await startProxy(cluster.address.url);
    onTestFinished(() => proxy.close());
    const limits = { watchIdleMs: 1500, requestTimeoutMs: 2000 };
    const { api } = await countingClient({ kubeconfig: cluster.kubeconfig, server: proxy.url }, limits);
    const create = (name: string, by = cluster.api) => by.create({ ...CONFIG_MAP, metadata: { name, namespace } });
    const mirror = new Mirror();
    api.watch(CONFIG_MAP, { namespace }, mirror);
    await eventually(() => mirror.calls.includes('listed 0'));
    await create('before');
    await Promise.all(Array.from({ length: 8 }, () => api.list(CONFIG_MAP, { namespace })));
    await eventually(() => mirror.names.length === 1);

    const [connections, calls, silencedAt] = [proxy.connections, mirror.calls.length, performance.now()];
    proxy.silence();
    await create('during');
    await cluster.api.delete({ ...CONFIG_MAP, name: 'before', namespace });
    const swallowed = create('swallowed', api);
    await eventually(() => expect(mirror.error?.reason).toBe('NoAnswer'));
    proxy.resume();
    await swallowed.catch((error) => expect(isAlreadyExists(error)).toBe(true));

    await eventually(() => expect([mirror.names, mirror.error]).toEqual([['during', 'swallowed'], undefined]));
    const news = mirror.calls.slice(calls).filter((call) => !/^(trouble|recovered)/.test(call));
    expect(news).toEqual(['ADDED during', 'DELETED before', 'ADDED swallowed']);
    expect(proxy.connections - connections).toBeLessThan(5 + (performance.now() - silencedAt) / 1000);
  });
});
