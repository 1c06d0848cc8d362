// A test cluster has no nodes and no controllers. This reports its StatefulSets and Pods as running, as those would.
import type { KubernetesApi } from '../../protocols/kubernetes/api.js';
import { referenceTo } from '../../protocols/kubernetes/object.js';

const RUNNING: Record<string, [apiVersion: string, status: (object: any) => object]> = {
  StatefulSet: [
    'apps/v1',
    ({ metadata, spec: { replicas = 1 } }) => ({
      observedGeneration: metadata.generation,
      replicas,
      readyReplicas: replicas,
    }),
  ],
  Pod: ['v1', () => ({ phase: 'Running', conditions: [{ type: 'Ready', status: 'True' }] })],
};

/** Only for the objects of handles in that domain. Gives the function that stops it. */
export function runWorkloads(api: KubernetesApi, domain: string): () => Promise<void> {
  const done = new Set<string>();
  let isStopped = false;
  const look = async (): Promise<void> => {
    for (const [kind, [apiVersion, statusOf]] of Object.entries(RUNNING)) {
      for (const object of await api.list({ apiVersion, kind })) {
        const { uid, generation, annotations } = object.metadata;
        if (!annotations?.[`${domain}/resource-handle-name`] || done.has(`${uid}/${generation}`)) continue;
        const reference = referenceTo({ ...object, apiVersion, kind });
        await api.patch(reference, { status: statusOf(object) } as never, { subresource: 'status' });
        done.add(`${uid}/${generation}`);
      }
    }
  };
  const running = (async () => {
    while (!isStopped) {
      // An object may be deleted between the list and the patch.
      await look().catch(() => undefined);
      await new Promise((resolve) => setTimeout(resolve, 50));
    }
  })();
  return () => ((isStopped = true), running);
}
