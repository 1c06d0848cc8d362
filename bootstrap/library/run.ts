// Runs a user's operator against a cluster. Options come first, then the environment.
import { natsOptionsFrom } from '../../protocols/bus/nats-options.js';
import { KubernetesClient } from '../../protocols/kubernetes/client.js';
import { connect } from '../../protocols/kubernetes/connect.js';
import { messageOf, type Logger } from '../../protocols/runtime/log.js';
import { integerFrom, textFrom, type Env } from '../env.js';
import { createLogger, logOptionsFrom } from '../logger.js';
import { closeServer, serveProbes } from '../probes.js';
import { connectKernel, exitOnSignals, systemRuntime } from '../process.js';
import { whyLettingGo, type Installable } from './installable.js';

export interface RunOptions {
  readonly kubeconfig?: string;
  readonly context?: string;
  /** `WATCH_NAMESPACE`: the one namespace to serve, if not all. */
  readonly namespace?: string;
  /** `NATS_URL`: shares the objects with other replicas. `false` ignores peers, whatever the environment says. */
  readonly nats?: string | false;
  /** `OPERATOR_PRIORITY`: only the replicas of the highest priority work. 0 unless given. */
  readonly priority?: number;
  /** `HOSTNAME`, or the machine's name. */
  readonly identity?: string;
  /** `METRICS_PORT`: serves /healthz, /readyz and /metrics. Nothing listens unless given. */
  readonly port?: number;
  /** Stops working when cut off from NATS, before others may take over. For effects that must not overlap. */
  readonly stopWhenCutOff?: boolean;
  /** How long running handlers and daemons get at a handover or shutdown: 5 s unless given. */
  readonly graceMs?: number;
  /** Such as a pino logger. By default, `LOG_LEVEL` and `LOG_FORMAT` choose one that writes to stderr. */
  readonly log?: Logger;
  /** `process.env` unless given. */
  readonly env?: Env;
}

export interface RunningOperator {
  /** Resolves when every kind has been listed. While one cannot be, such as for want of its CRD, it waits. */
  readonly ready: Promise<void>;
  /** Gives this replica's objects up to its peers, and resolves when nothing is in flight for them. */
  pause(): Promise<void>;
  resume(): void;
  stop(): Promise<void>;
}

export async function startOperator(operator: Installable, options: RunOptions): Promise<RunningOperator> {
  const { env = process.env, kubeconfig, context, stopWhenCutOff, graceMs } = options;
  const log = options.log ?? createLogger(logOptionsFrom(env));
  const namespace = options.namespace ?? textFrom(env, 'WATCH_NAMESPACE', /^[a-z0-9-]{1,63}$/, 'one namespace');
  const priority = options.priority ?? integerFrom(env, 'OPERATOR_PRIORITY', -1_000_000, 1_000_000);
  const port = options.port ?? integerFrom(env, 'METRICS_PORT', 0, 65_535);
  const nats = options.nats === false ? undefined : natsOptionsFrom({ ...env, NATS_URL: options.nats ?? env.NATS_URL });
  if (priority && !nats)
    log.warn({ priority }, 'A priority means nothing without NATS_URL: other replicas will not yield');

  const connection = await connect({ kubeconfig, context, env });
  const metrics =
    port !== undefined ? new (await import('../prometheus.js')).PrometheusMetrics().withProcessMetrics() : undefined;
  const runtime = systemRuntime(log, metrics);
  const api = new KubernetesClient(connection.transport, runtime);
  // Copies that serve different namespaces have different objects, so they must not divide them.
  const installation = namespace ? `${operator.name}/${namespace}` : operator.name;
  const connected = await connectKernel({
    ...{ api, runtime, priority, stopWhenCutOff, graceMs },
    component: operator.name,
    identity: options.identity ?? env.HOSTNAME,
    nats: nats && { ...nats, installation },
  });
  const { kernel, group } = connected;
  let probes: Awaited<ReturnType<typeof serveProbes>> | undefined;
  const stop = async (): Promise<void> => {
    await connected.stop();
    api.close();
    if (probes) closeServer(probes);
  };
  try {
    operator.install({ kernel, namespace, whyLettingGo: () => whyLettingGo(kernel, group) });
    if (port !== undefined) probes = await serveProbes(kernel, { port, inPod: connection.inCluster, metrics });
  } catch (error) {
    await stop();
    throw error;
  }
  log.info({ operator: operator.name, server: connection.server, namespace, nats: nats?.servers }, 'Starting');
  const ready = kernel.start().then(() => (kernel.isReady ? log.info({}, 'Ready') : undefined));
  return { ready, stop, pause: () => group.pause(), resume: () => group.resume() };
}

/** Settings that cannot be used end the process with one line and status 1. */
export async function runOperator(operator: Installable, options: RunOptions): Promise<void> {
  try {
    const log = options.log ?? createLogger(logOptionsFrom(options.env ?? process.env));
    const starting = startOperator(operator, { ...options, log });
    exitOnSignals(log, async () => (await starting).stop(), options.graceMs);
    await (
      await starting
    ).ready;
  } catch (error) {
    console.error(`${operator.name}: ${messageOf(error)}`);
    process.exit(1);
  }
}
