import { afterEach, describe, expect, it } from 'vitest';
import { DEFAULT_DOMAIN } from '../../protocols/api/names.js';
import { serve } from '../../protocols/testing/api/serve.js';
import { MemoryApiServer } from '../../protocols/testing/api/server.js';
import { eventually, quietRuntime } from '../support/control-plane/index.js';
import { freePorts } from '../support/control-plane/processes.js';
import { crdsFor, OperatorProcess } from '../support/site.js';

const cleanUps: (() => unknown)[] = [];
afterEach(() => Promise.all(cleanUps.splice(0).map((cleanUp) => cleanUp())));

async function setUp() {
  const server = new MemoryApiServer(quietRuntime);
  server.addNamespace('poolboy');
  const served = await serve(server);
  const [port] = await freePorts(1);
  const run = (env: object = {}) => {
    const operator = new OperatorProcess({
      KUBECONFIG: served.kubeconfig,
      OPERATOR_NAMESPACE: 'poolboy',
      METRICS_PORT: String(port),
      ...env,
    });
    cleanUps.push(() => operator.stop('SIGKILL'));
    return operator;
  };
  cleanUps.push(() => served.close());
  return {
    server,
    run,
    get: (path: string) => fetch(`http://127.0.0.1:${port}${path}`, { headers: { Authorization: 'Basic eDp5' } }),
  };
}

describe('poolkeeper run', () => {
  it('is alive while it waits for its CRDs, ready once it has listed them, and exits 0 on SIGTERM (O9, O28, O29, R61)', async () => {
    const { server, run, get } = await setUp();
    const operator = run({ CLUSTER_DOMAIN: 'east' });
    await eventually(async () => (await get('/healthz')).ok);
    expect((await get('/readyz')).status).toBe(503);
    await eventually(() => expect(operator.output).toMatch(/"level":"warn".*ResourceClaim/));
    for (const crd of crdsFor(DEFAULT_DOMAIN)) server.create(crd as any);
    await eventually(async () => (await get('/readyz')).ok);

    server.create({
      apiVersion: `${DEFAULT_DOMAIN}/v1`,
      kind: 'ResourceClaim',
      metadata: { name: 'a', namespace: 'default' },
      spec: {},
    });
    const series =
      'poolboy_process_time_seconds_count{app="ResourceClaim",method="manage",status="error",cluster_domain="east"} 1';
    await eventually(async () => expect(await (await get('/metrics')).text()).toContain(series));
    await operator.stop();
    expect(operator.child.exitCode).toBe(0);
  });

  it.each([
    [{ OPERATOR_NAMESPACE: '' }, /OPERATOR_NAMESPACE/],
    [{ KUBECONFIG: '/no/such/kubeconfig' }, /kubeconfig/],
    [{ NATS_URL: 'http://[' }, /NATS_URL/],
    [{ LOG_LEVEL: 'loud' }, /LOG_LEVEL/],
  ])('stops with one line for %j', async (env, cause) => {
    const operator = (await setUp()).run(env);
    await operator.exited;
    expect(operator.child.exitCode).toBe(2);
    expect(operator.output.split('\n')).toEqual([expect.stringMatching(cause), '']);
  });
});
