import { afterAll, beforeAll, describe } from 'vitest';
import { KubernetesClient } from '../../../protocols/kubernetes/client.js';
import { connect } from '../../../protocols/kubernetes/connect.js';
import { serve } from '../../../protocols/testing/api/serve.js';
import { MemoryApiServer } from '../../../protocols/testing/api/server.js';
import { quietRuntime } from '../../support/control-plane/cluster.js';
import { apiContract } from './contract/index.js';

describe('the in-memory API', () => {
  const api = new KubernetesClient(new MemoryApiServer(quietRuntime).transport(), quietRuntime);
  afterAll(() => api.close());
  apiContract(() => api);
});

describe('the in-memory API behind HTTP', () => {
  let api: KubernetesClient;
  beforeAll(async () => {
    const served = await serve(new MemoryApiServer(quietRuntime));
    api = new KubernetesClient((await connect({ kubeconfig: served.kubeconfig })).transport, quietRuntime);
    return async () => {
      api.close();
      await served.close();
    };
  });
  apiContract(() => api);
});
