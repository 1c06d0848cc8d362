// Runs a user's operator against a cluster. Options come first, then the environment.
import type { Server } from 'node:http';
import type { LeaseName } from '../../actors/sharding/election.js';
import { natsOptionsFrom } from '../../protocols/bus/nats-options.js';
import { KubernetesClient } from '../../protocols/kubernetes/client.js';
import { connect } from '../../protocols/kubernetes/connect.js';
import { messageOf, type Logger } from '../../protocols/runtime/log.js';
import { integerFrom, type Env } from '../env.js';
import { createLogger, logOptionsFrom } from '../logger.js';
import { closeServer, serveProbes } from '../probes.js';
import { connectKernel, exitOnSignals, systemRuntime } from '../process.js';
import {
  leaseOf,
  startInstalled,
  WEBHOOK_PORT,
  whyLettingGo,
  type Installable,
  type Installed,
} from './installable.js';
import { serveWebhooks } from './webhook-server.js';

export interface RunOptions {
  readonly kubeconfig?: string;
  readonly context?: string;
  /** `WATCH_NAMESPACE`, with commas: the namespace or namespaces to serve, if not all. */
  readonly namespace?: string | readonly string[];
  /** `NATS_URL`: shares the objects with other replicas. `false` ignores peers, whatever the environment says. */
  readonly nats?: string | false;
  /**
   * Without NATS, one replica works and the others stand by. Unless given, the Lease is named after the operator, in
   * `OPERATOR_NAMESPACE` or else the namespace of the Pod or of the kubeconfig's context.
   */
  readonly leaderElection?: boolean | Partial<LeaseName>;
  /** `OPERATOR_PRIORITY`: only the replicas of the highest priority work. 0 unless given. */
  readonly priority?: number;
  /** `HOSTNAME`, or the machine's name. */
  readonly identity?: string;
  /** `METRICS_PORT`: serves /healthz, /readyz and /metrics. Nothing listens unless given. */
  readonly port?: number;
  /** `false` serves none, as a copy on a laptop may want. */
  readonly webhooks?: WebhookOptions | false;
  /** Stops working when cut off from NATS, before others may take over. For effects that must not overlap. */
  readonly stopWhenCutOff?: boolean;
  /** How long running handlers and daemons get at a handover or shutdown: 5 s unless given. */
  readonly graceMs?: number;
  /** Such as a pino logger. By default, `LOG_LEVEL` and `LOG_FORMAT` choose one that writes to stderr. */
  readonly log?: Logger;
  /** `process.env` unless given. */
  readonly env?: Env;
}

export interface WebhookOptions {
  /** `WEBHOOK_CERT_DIR`: the folder with `tls.crt` and `tls.key`, as a TLS Secret is mounted. */
  readonly certDir?: string;
  /** `WEBHOOK_PORT`: 9443 unless given. */
  readonly port?: number;
  /** `WEBHOOK_HOST`: all addresses in a Pod, and loopback elsewhere, unless given. */
  readonly host?: string;
}

export interface RunningOperator {
  /** Resolves when every kind has been listed. While one cannot be, such as for want of its CRD, it waits.
   * If a start-up hook fails, the operator stops and this rejects. */
  readonly ready: Promise<void>;
  /** Gives this replica's objects up to its peers, and resolves when nothing is in flight for them. */
  pause(): Promise<void>;
  resume(): void;
  stop(): Promise<void>;
}

export async function startOperator(operator: Installable, options: RunOptions): Promise<RunningOperator> {
  const { env = process.env, kubeconfig, context, leaderElection, stopWhenCutOff, graceMs } = options;
  const log = options.log ?? createLogger(logOptionsFrom(env));
  const namespaces = namespacesFrom(options);
  const namespace = namespaces?.join();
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
    leaderElection: leaseOf(operator.name, {
      leaderElection,
      namespaces,
      operatorNamespace: env.OPERATOR_NAMESPACE?.trim() || connection.namespace,
    }),
    component: operator.name,
    identity: options.identity ?? env.HOSTNAME,
    nats: nats && { ...nats, installation },
  });
  const { kernel, group } = connected;
  const servers: Server[] = [];
  let installed: Installed | void;
  let isStarted = false;
  const stop = async (): Promise<void> => {
    await connected.stop();
    api.close();
    servers.forEach(closeServer);
  };
  try {
    installed = operator.install({ kernel, namespaces, whyLettingGo: () => whyLettingGo(kernel, group) });
    const { lifecycle, webhooks } = installed ?? {};
    const inPod = connection.inCluster;
    if (port !== undefined)
      servers.push(await serveProbes(kernel, { port, inPod, metrics, failing: lifecycle?.failing.bind(lifecycle) }));
    if (webhooks?.size && options.webhooks !== false) {
      const { certDir = env.WEBHOOK_CERT_DIR, host = env.WEBHOOK_HOST || (inPod ? undefined : '127.0.0.1') } =
        options.webhooks ?? {};
      if (!certDir) throw new Error('Webhooks need WEBHOOK_CERT_DIR, a folder with tls.crt and tls.key');
      servers.push(
        await serveWebhooks(webhooks, { port: webhookPortFrom(options), host, certDir, log, isReady: () => isStarted }),
      );
    }
  } catch (error) {
    await stop();
    throw error;
  }
  log.info({ operator: operator.name, server: connection.server, namespace, nats: nats?.servers }, 'Starting');
  const ready = startInstalled(kernel, installed).then(
    () => {
      isStarted = kernel.isReady;
      if (isStarted) log.info({}, 'Ready');
    },
    async (error: unknown) => {
      await stop();
      throw error;
    },
  );
  return { ready, stop, pause: () => group.pause(), resume: () => group.resume() };
}

/** Sorted, so that replicas that were given them in another order still meet. */
export function namespacesFrom({ namespace, env = process.env }: RunOptions): string[] | undefined {
  const given = namespace ?? env.WATCH_NAMESPACE?.trim() ?? '';
  if (given === '') return undefined;
  const names = (typeof given === 'string' ? given.split(',') : given).map((name) => name.trim()).filter(Boolean);
  if (names.length > 0 && names.every((name) => /^[a-z0-9-]{1,63}$/.test(name))) return [...new Set(names)].sort();
  const what = namespace === undefined ? 'WATCH_NAMESPACE' : 'namespace';
  throw new Error(`${what} must be one namespace, or several with commas between them, not ${JSON.stringify(given)}`);
}

export function webhookPortFrom({ webhooks, env = process.env }: RunOptions): number {
  return (webhooks || undefined)?.port ?? integerFrom(env, 'WEBHOOK_PORT', 1, 65_535) ?? WEBHOOK_PORT;
}

const LINGER_MS = 15_000;

/** Resolves once a signal has stopped the operator. Settings that cannot be used end the process with one line and status 1. */
export async function runOperator(operator: Installable, options: RunOptions): Promise<void> {
  try {
    const log = options.log ?? createLogger(logOptionsFrom(options.env ?? process.env));
    const starting = startOperator(operator, { ...options, log });
    const stop = async (): Promise<void> => (await starting).stop();
    await new Promise<void>((resolve, reject) => {
      exitOnSignals(log, stop, options.graceMs, resolve);
      starting.then(({ ready }) => ready).catch(reject);
    });
    // A program that has left a socket or a timer open must still end within its Pod's grace period.
    setTimeout(() => {
      log.warn({}, `Exiting, although the program is still busy ${LINGER_MS / 1000} s after the operator stopped`);
      process.exit();
    }, LINGER_MS).unref();
  } catch (error) {
    console.error(`${operator.name}: ${messageOf(error)}`);
    process.exit(1);
  }
}
