// The API server under a benchmark: a real one, or for sizes beyond that, the in-memory one. The in-memory one lives
// in the benchmark's process, so none of its heap or CPU counts as a replica's.
import { serveMemoryApi } from '../../../bootstrap/load/bus-target.js';
import { MACHINE } from '../../../bootstrap/load/sample.js';
import type { KubernetesApi } from '../../../protocols/kubernetes/api.js';
import { KubernetesClient } from '../../../protocols/kubernetes/client.js';
import { crdFor } from '../../../protocols/testing/api/kinds.js';
import {
  quietRuntime,
  readManifests,
  startControlPlane,
  type ControlPlane,
} from '../../support/control-plane/index.js';
import { OUR_CRDS } from '../../support/site.js';

export interface Request {
  readonly verb: string;
  readonly resource: string;
  readonly subresource?: string;
}

export interface Backend {
  /** The operator's. */
  readonly kubeconfig: string;
  readonly plane?: ControlPlane;
  client(): Promise<KubernetesApi>;
  /** All that the operator has sent, as the server recorded it. */
  requests(): readonly Request[];
  /** How many the operator has open, and the most that it has had. */
  watches?(): { open: number; most: number };
  close(): Promise<void>;
}

const OPERATOR = 'operator';
/** The client keeps a quarter of its slots for urgent requests, so this gives 32 connections. */
const CLIENT = { maxInFlight: 42 };

export async function realBackend(): Promise<Backend> {
  const plane = await startControlPlane({ controllers: false });
  await plane.apply([...readManifests(OUR_CRDS), crdFor(MACHINE)]);
  await plane.grant(OPERATOR);
  return {
    plane,
    kubeconfig: plane.kubeconfigFor(OPERATOR),
    client: () => plane.client(plane.kubeconfig, CLIENT),
    requests: () => plane.requestsOf(OPERATOR),
    close: () => plane.stop(),
  };
}

export async function memoryBackend(): Promise<Backend> {
  const { server, kubeconfig, transport, close } = await serveMemoryApi(quietRuntime);
  const api = new KubernetesClient(server.transport(), quietRuntime, CLIENT);
  const requests: Request[] = [];
  let most = 0;
  const watches = () => ({ open: transport.openWatches, most: (most = Math.max(most, transport.openWatches)) });
  server.observeRequests((request) => {
    if (request.client === transport.name) requests.push(request);
    if (request.verb === 'watch') queueMicrotask(watches);
  });
  return {
    kubeconfig,
    client: async () => api,
    requests: () => requests,
    watches,
    close: () => (api.close(), close()),
  };
}
