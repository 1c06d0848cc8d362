// An installation of the run's own: real replicas that talk over NATS, with the in-memory API behind them. With the
// API server out of the way, what saturates is poolkeeper.
import { once } from 'node:events';
import { Worker as Thread } from 'node:worker_threads';
import { SHARD_COUNT } from '../../actors/sharding/shards.js';
import { Names } from '../../protocols/api/names.js';
import type { Handle } from '../../protocols/api/resources.js';
import { KubernetesClient } from '../../protocols/kubernetes/client.js';
import { settlesWithin, waitUntil } from '../../protocols/runtime/clock.js';
import { messageOf } from '../../protocols/runtime/log.js';
import type { Runtime } from '../../protocols/runtime/runtime.js';
import { serve, type ServedApi } from '../../protocols/testing/api/serve.js';
import { MemoryApiServer, type Manifest } from '../../protocols/testing/api/server.js';
import type { Env } from '../env.js';
import { shippedCrds } from '../manifests/kinds.js';
import type { Channel } from './channel.js';
import type { Target } from './namespaces.js';
import type { ThreadData, ThreadMessage } from './replica-thread.js';
import { MACHINE } from './sample.js';
import * as sample from './sample.js';

export interface BusOptions {
  readonly run: string;
  readonly replicas: number;
  readonly poolSize: number;
  /** Absent without NATS, and then the one replica is standalone. */
  readonly channel?: Channel;
  /** Its `NATS_` variables are passed to the replicas. */
  readonly env: Env;
  readonly signal: AbortSignal;
}

const START_MS = 180_000;
const STOP_MS = 5000;
const MAX_ERRORS = 5;

export async function openBus(options: BusOptions, runtime: Runtime): Promise<Target> {
  const { run, replicas, poolSize, channel, signal } = options;
  const names = new Names('poolkeeper');
  // Its subjects and bucket are the run's own, so no real installation hears it.
  const installation = `load-${run}`;
  const served = await serveMemoryApi(runtime);
  const { server } = served;
  server.addNamespace(names.namespace, sample.MACHINE_NAMESPACE);
  server.create(sample.sampleProvider(names));
  server.create(sample.samplePool(names, poolSize));
  const api = new KubernetesClient(server.transport({ name: 'load' }), runtime);
  sample.provisionMachines(api);

  const env = {
    ...Object.fromEntries(Object.entries(options.env).filter(([name]) => name.startsWith('NATS_'))),
    NATS_INSTALLATION: installation,
    OPERATOR_NAMESPACE: names.namespace,
    METRICS_PORT: '0',
  };
  const shards = Array<number>(replicas).fill(0);
  const errors = new Set<string>();
  const threads = shards.map((_, index) => {
    const workerData: ThreadData = { server: served.url, env: { ...env, HOSTNAME: `replica-${index}` } };
    const complain = (text: string): unknown => errors.size < MAX_ERRORS && errors.add(`replica-${index}: ${text}`);
    return new Thread(new URL('replica-thread.js', import.meta.url), { workerData })
      .on('error', (error) => complain(messageOf(error)))
      .on('message', (message: ThreadMessage) =>
        'error' in message ? complain(message.error.split('\n')[0]!) : (shards[index] = message.shards),
      );
  });

  const handles = (): Handle[] => server.list<Handle>(names.kinds.handle);
  const warm = (): number => handles().filter(({ spec, status }) => !spec.resourceClaim && status?.ready).length;
  const target: Target = {
    kind: 'bus',
    description: `${channel ? `${replicas} replica${replicas > 1 ? 's' : ''} over NATS` : 'one replica without NATS'}, on the in-memory API, with a pool of ${poolSize}`,
    api,
    names,
    provider: sample.sampleChoice(),
    poolSize,
    errors,
    unsettled() {
      const [level, orphans] = [warm(), server.list(sample.MACHINE).length - handles().length];
      return [
        ...(level < poolSize ? [`The pool has ${level} ready handles, and wants ${poolSize}`] : []),
        ...(orphans > 0 ? [`${orphans} Machines have no handle`] : []),
      ];
    },
    meterThreads() {
      const meters = [performance, ...threads.map((thread) => thread.performance)];
      const before = meters.map((meter) => meter.eventLoopUtilization());
      return () =>
        Object.fromEntries(
          meters.map((meter, index) => [
            index === 0 ? 'in-memory API and coordinator' : `replica-${index - 1}`,
            Number(meter.eventLoopUtilization(before[index]).utilization.toFixed(2)),
          ]),
        );
    },
    async close() {
      const exits = threads.map((thread) => (thread.threadId < 0 ? undefined : once(thread, 'exit')));
      for (const thread of threads) thread.postMessage('stop');
      await settlesWithin(runtime.clock, STOP_MS, Promise.all(exits.filter((exit) => exit !== undefined)));
      await Promise.all(threads.map((thread) => thread.terminate()));
      await channel?.deleteBucket(`poolkeeper-${installation}`);
      api.close();
      await served.close();
    },
  };

  const isShared = (): boolean => !shards.includes(0) && shards.reduce((a, b) => a + b) === SHARD_COUNT;
  const isUp = (): boolean => isShared() && warm() >= poolSize;
  await waitUntil(runtime.clock, () => errors.size > 0 || isUp(), START_MS, signal);
  if (isUp() && errors.size === 0) return target;
  await target.close();
  signal.throwIfAborted();
  const cause = isShared() ? 'the pool did not fill' : 'they did not share the shards';
  throw new Error(`the replicas did not start: ${[...errors][0] ?? cause}`);
}

/** An in-memory API with poolkeeper's CRDs and the sample's kind, served on loopback for replicas to run against. */
export async function serveMemoryApi({ clock, random }: Runtime): Promise<ServedApi & { server: MemoryApiServer }> {
  const server = new MemoryApiServer({ clock, random, recordRequests: false });
  for (const crd of shippedCrds<Manifest>()) server.create(crd);
  server.define(MACHINE);
  return { ...(await serve(server, { name: 'operator' })), server };
}
