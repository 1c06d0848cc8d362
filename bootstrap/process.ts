// One process's kernel, connected to the API server and, if there is one, to NATS. It knows no claims.
import { hostname } from 'node:os';
import { loggable } from '../actors/kernel/errors.js';
import { Kernel } from '../actors/kernel/kernel.js';
import { Election, type LeaseName } from '../actors/sharding/election.js';
import { ShardedGroup } from '../actors/sharding/sharded-group.js';
import { connectNats } from '../protocols/bus/connect-nats.js';
import type { NatsOptions } from '../protocols/bus/nats-options.js';
import type { KubernetesApi } from '../protocols/kubernetes/api.js';
import { withServerTime } from '../protocols/kubernetes/server-clock.js';
import { settlesWithin, systemClock } from '../protocols/runtime/clock.js';
import type { Logger } from '../protocols/runtime/log.js';
import { noMetrics, type Metrics } from '../protocols/runtime/metrics.js';
import { systemRandom } from '../protocols/runtime/random.js';
import type { Runtime } from '../protocols/runtime/runtime.js';

export interface KernelConnection {
  readonly api: KubernetesApi;
  readonly runtime: Runtime;
  /** The `reportingComponent` of events. */
  readonly component: string;
  /** `HOSTNAME`, or the machine's name, unless given. */
  readonly identity?: string;
  /** Without it the replica is standalone. Replicas meet only those of the same installation. */
  readonly nats?: NatsOptions & { readonly installation: string };
  /** Of the replicas that name this Lease, one works and the others stand by. NATS, if given, takes its place. */
  readonly leaderElection?: LeaseName;
  readonly priority?: number;
  readonly stopWhenCutOff?: boolean;
  readonly graceMs?: number;
}

export interface ConnectedKernel {
  readonly kernel: Kernel;
  readonly group: ShardedGroup;
  /** Drains, withdraws and leaves NATS. The API client is the caller's to close. */
  stop(): Promise<void>;
}

/** Shorter than a Pod's usual grace period of 30 s (R61). */
const SHUTDOWN_MS = 20_000;
const FLUSH_MS = 5000;

/** Its clock follows the API server's, from the first answer to a client that is built on it. */
export function systemRuntime(log: Logger, metrics: Metrics = noMetrics): Runtime {
  return withServerTime({ clock: systemClock, random: systemRandom, log, metrics });
}

/** Add stores and controllers to its kernel, then start that. */
export async function connectKernel(options: KernelConnection): Promise<ConnectedKernel> {
  const { api, runtime, component, nats, leaderElection, priority, stopWhenCutOff, graceMs } = options;
  const identity = options.identity || process.env.HOSTNAME || hostname();
  if (graceMs !== undefined && !(graceMs > 0 && Number.isFinite(graceMs)))
    throw new RangeError(`graceMs must be a positive number, not ${graceMs}`);
  const bus = nats && (await connectNats({ ...nats, member: identity }, runtime));
  if (bus && leaderElection)
    runtime.log.warn({}, 'Leader election is not used: with NATS, all replicas share the work');
  const election = leaderElection && !bus ? new Election(api, runtime, leaderElection, identity) : undefined;
  const group = new ShardedGroup({
    runtime,
    bus,
    election,
    identity,
    priority,
    stopWhenCutOff,
    timing: { handoverMs: graceMs },
  });
  const kernel = new Kernel({ api, group, runtime, reporter: { component, instance: identity }, graceMs });
  const stop = async (): Promise<void> => {
    await kernel.stop();
    await bus?.close();
  };
  return { kernel, group, stop };
}

/**
 * Stops and exits on SIGTERM or SIGINT; a second signal exits at once. A stray rejection is logged, not fatal (R26).
 *
 * @param stopped takes the place of exiting, after a stop that ended in time
 */
export function exitOnSignals(
  log: Logger,
  stop: () => Promise<void>,
  graceMs = 0,
  stopped = (): void => process.exit(0),
): void {
  // The kernel waits one grace time for running turns and another for daemons, and then flushes events.
  const deadlineMs = Math.max(SHUTDOWN_MS, 2 * graceMs + FLUSH_MS);
  let isStopping = false;
  for (const signal of ['SIGTERM', 'SIGINT'] as const) {
    process.on(signal, () => {
      if (isStopping) process.exit(1);
      isStopping = true;
      log.info({ signal }, 'Stopping');
      void settlesWithin(systemClock, deadlineMs, stop()).then((isClean) => (isClean ? stopped() : process.exit(1)));
    });
  }
  process.on('unhandledRejection', (error) =>
    log.error({ err: loggable(error) }, 'A promise was rejected with nothing to handle it'),
  );
}
