// An admission webhook on loopback that answers nothing until it is told to.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { referenceTo, type Kind } from '../../protocols/kubernetes/object.js';
import { selfSigned } from './certificates.js';
import { eventually, uniqueName, type Cluster } from './control-plane/index.js';

/** Creating an object of the kind hangs if it has this label. */
export const HANGS = { hangs: 'true' };

/** @param namespace where it may try the webhook out */
export async function hangingWebhook(cluster: Cluster, kind: Kind, namespace: string) {
  const name = uniqueName('hanging');
  const { cert, key } = selfSigned(cluster.address.folder, name, 'IP:127.0.0.1');
  const held = new Set<() => void>();
  let mode: 'refuse' | 'hang' | 'allow' = 'refuse';
  const server = createServer({ cert: readFileSync(cert), key: readFileSync(key) }, async (request, response) => {
    const { apiVersion, kind, request: review } = (await json(request)) as any;
    const answer = () => {
      response.setHeader('Content-Type', 'application/json');
      response.end(JSON.stringify({ apiVersion, kind, response: { uid: review.uid, allowed: mode === 'allow' } }));
    };
    if (mode !== 'hang') return answer();
    held.add(answer);
    response.once('close', () => held.delete(answer));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  const { api } = cluster;
  const [group, version] = kind.apiVersion.split('/');
  const url = `https://127.0.0.1:${(server.address() as AddressInfo).port}/`;
  const configuration = await api.create<any>({
    apiVersion: 'admissionregistration.k8s.io/v1',
    kind: 'ValidatingWebhookConfiguration',
    metadata: { name },
    webhooks: [
      {
        name: `${name}.example.com`,
        clientConfig: { url, caBundle: readFileSync(cert, 'base64') },
        rules: [
          {
            apiGroups: [group],
            apiVersions: [version],
            resources: [(await api.resolve(kind)).plural],
            operations: ['CREATE'],
          },
        ],
        objectSelector: { matchLabels: HANGS },
        admissionReviewVersions: ['v1'],
        sideEffects: 'None',
        timeoutSeconds: 30,
      },
    ],
  });
  // The server takes a moment to start calling it.
  await eventually(() =>
    api.create<any>({ ...kind, metadata: { generateName: 'trial-', namespace, labels: HANGS } }).then(
      (trial) => api.delete(referenceTo(trial)).then(() => false),
      (error) => /denied the request/.test(error.message),
    ),
  );
  mode = 'hang';

  return {
    /** How many requests hang now. */
    get holding() {
      return held.size;
    },
    /** Admits those, and all that follow. */
    recover() {
      mode = 'allow';
      for (const answer of held) answer();
    },
    async stop() {
      await api.delete(referenceTo(configuration));
      server.close().closeAllConnections();
    },
  };
}
