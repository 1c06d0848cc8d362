// Starts one replica of poolkeeper, as the environment describes it.
import type { Server } from 'node:http';
import { natsOptionsFrom } from '../protocols/bus/nats-options.js';
import { KubernetesClient } from '../protocols/kubernetes/client.js';
import { connect, type ConnectOptions } from '../protocols/kubernetes/connect.js';
import { ApiError } from '../protocols/kubernetes/errors.js';
import { sleep } from '../protocols/runtime/clock.js';
import type { Logger } from '../protocols/runtime/log.js';
import { noMetrics } from '../protocols/runtime/metrics.js';
import type { Runtime } from '../protocols/runtime/runtime.js';
import { configFrom, installationId, leaseOf } from './config.js';
import { droppedGuards } from './dropped-guards.js';
import { integerFrom, type Env } from './env.js';
import { closeServer, serveProbes } from './probes.js';
import { connectKernel, systemRuntime, type ConnectedKernel } from './process.js';
import { PrometheusMetrics } from './prometheus.js';
import { addWarmPools } from './warm-pools.js';

/** Poolboy's chart checks this port. */
const POD_PROBE_PORT = 8080;

export interface Operator extends ConnectedKernel {
  /** Resolves when everything has been listed, and the replica has announced itself. */
  readonly ready: Promise<void>;
}

/** Rejects, with one line, if the configuration is unusable. A cluster that is not there yet is waited for. */
export async function startOperator(env: Env, log: Logger, target: ConnectOptions = {}): Promise<Operator> {
  const nats = natsOptionsFrom(env);
  const priority = integerFrom(env, 'OPERATOR_PRIORITY', -1_000_000, 1_000_000);
  const connection = await connect({ ...target, env });
  const inPod = connection.inCluster;
  const config = configFrom(env, inPod ? connection.namespace : undefined);
  const metrics = config.metricsEnabled ? new PrometheusMetrics().withProcessMetrics() : undefined;
  const runtime = systemRuntime(log, metrics ?? noMetrics);
  const api = new KubernetesClient(connection.transport, runtime);

  const probed = { isAlive: true, isReady: false };
  const servers: Server[] = [await serveProbes(probed, { port: config.metricsPort, inPod, metrics })];
  if (inPod && config.metricsPort !== POD_PROBE_PORT)
    servers.push(await serveProbes(probed, { port: POD_PROBE_PORT, inPod }));
  const { domain, namespace } = config.names;
  log.info({ server: connection.server, domain, namespace, nats: nats?.servers }, 'Starting');

  const installation = nats && (await whenApiAnswers(runtime, () => installationId(api, config.names, env)));
  const connected = await connectKernel({
    api,
    runtime,
    // Poolboy's clients select events by this name (O26).
    component: 'poolboy',
    identity: env.HOSTNAME,
    nats: nats && { ...nats, installation: installation! },
    leaderElection: config.leaderElection ? leaseOf(config.names) : undefined,
    priority,
  });
  const { kernel } = connected;
  Object.defineProperties(probed, { isAlive: { get: () => kernel.isAlive }, isReady: { get: () => kernel.isReady } });
  addWarmPools(kernel, config);
  if (config.quotaPoolsEnabled) (await import('../actors/quota/index.js')).addQuotaPools(kernel);

  const stop = async (): Promise<void> => {
    await connected.stop();
    api.close();
    servers.forEach(closeServer);
  };
  const ready = kernel.start().then(async () => {
    const dropped = await droppedGuards(api, config.names).catch(() => undefined);
    if (dropped) log.warn({}, dropped);
    log.info({}, 'Ready');
  });
  return { ...connected, stop, ready };
}

async function whenApiAnswers<T>({ clock, log }: Runtime, ask: () => Promise<T>): Promise<T> {
  for (;;) {
    try {
      return await ask();
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      log.warn({}, `Waiting for the API server: ${error.message}`);
      await sleep(clock, 5000);
    }
  }
}
