// The demo's replicas of the operator.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Kernel } from '../../actors/kernel/kernel.js';
import { addQuotaPools } from '../../actors/quota/index.js';
import { ShardedGroup } from '../../actors/sharding/sharded-group.js';
import { followReplicas, unknownReplicas, type Replicas } from '../../bootstrap/commands/status/replicas.js';
import { configFrom, installationId } from '../../bootstrap/config.js';
import { addWarmPools } from '../../bootstrap/warm-pools.js';
import { connectNats } from '../../protocols/bus/connect-nats.js';
import { natsOptionsFrom } from '../../protocols/bus/nats-options.js';
import { MemoryNetwork } from '../../protocols/testing/memory-network.js';
import {
  eventually,
  findProgram,
  freePorts,
  howToGet,
  Processes,
  quietRuntime,
} from '../support/control-plane/index.js';
import { MAIN } from '../support/site.js';
import { clientOf, NAMES, type Stage } from './stage.js';

export interface Fleet {
  readonly size: number;
  /** Resolves once that replica is ready. */
  start(identity: string): Promise<void>;
  /** With no chance to hand anything over. */
  kill(identity: string): Promise<void>;
  /** As they announce themselves. */
  replicas(): Replicas;
}

const SETTINGS = {
  OPERATOR_NAMESPACE: NAMES.namespace,
  STRICT_TENANCY: 'true',
  QUOTA_POOLS_ENABLED: 'true',
  METRICS_PORT: '0',
};

export const identityOf = (index: number): string => `replica-${index + 1}`;

/** Starts NATS if it is needed, and the first replica. */
export async function startFleet(stage: Stage, size: number, inMemory = false): Promise<Fleet> {
  const { narrator } = stage;
  const nats = size > 1 && !inMemory ? await findProgram('nats-server') : undefined;
  const isInProcess = size > 1 && !nats;
  if (isInProcess && !inMemory) narrator.warn(howToGet('nats-server'));
  if (isInProcess) narrator.say('The replicas run in this process, on an in-memory bus.');
  const fleet = isInProcess ? inThisProcess(stage, size) : await asProcesses(stage, size, nats);
  await narrator.timed(
    () => fleet.start(identityOf(0)),
    `${isInProcess ? 'The operator' : '`poolkeeper run`'} is ready`,
  );
  return fleet;
}

async function asProcesses(stage: Stage, size: number, nats: string | undefined): Promise<Fleet> {
  const { narrator, api, env, atEnd } = stage;
  const processes = new Processes();
  atEnd(() => processes.close());
  const launch = async (name: string, program: string, args: string[], readyWhen: string): Promise<void> => {
    processes.start(name, program, args);
    const log = (): string => readFileSync(join(processes.folder, `${name}.log`), 'utf8');
    await eventually(() => !processes.isRunning(name) || log().includes(readyWhen));
    if (!processes.isRunning(name)) throw new Error(`${name} did not start:\n${processes.lastWords(name)}`);
  };

  let replicas = (): Replicas => unknownReplicas('There is no NATS.');
  if (nats) {
    const [port] = await freePorts(1);
    const args = ['--addr', '127.0.0.1', '--port', `${port}`, '--jetstream', '--store_dir', processes.folder];
    env.NATS_URL = `nats://127.0.0.1:${port}`;
    await narrator.timed(() => launch('nats-server', nats, args, 'Server is ready'), `NATS is up at ${env.NATS_URL}`);
    const installation = await installationId(api, NAMES, env);
    const bus = await connectNats({ ...natsOptionsFrom(env)!, installation, member: 'demo' }, quietRuntime);
    atEnd(() => bus.close());
    replicas = followReplicas(bus, quietRuntime.clock);
  }
  return {
    size,
    replicas,
    start(identity) {
      const variables = Object.entries({ ...env, ...SETTINGS, HOSTNAME: identity }).map((pair) => pair.join('='));
      return launch(identity, '/usr/bin/env', [...variables, process.execPath, MAIN, 'run'], '"msg":"Ready"');
    },
    kill: (identity) => processes.stop(identity, 'SIGKILL'),
  };
}

function inThisProcess({ env, atEnd }: Stage, size: number): Fleet {
  const runtime = quietRuntime;
  const network = new MemoryNetwork(runtime);
  const killers = new Map<string, () => void>();
  atEnd(() => killers.forEach((kill) => kill()));
  return {
    size,
    replicas: followReplicas(network.connect('demo'), runtime.clock),
    async start(identity) {
      const api = await clientOf(env.KUBECONFIG!);
      const group = new ShardedGroup({ runtime, bus: network.connect(identity), identity });
      const kernel = new Kernel({ api, group, runtime, reporter: { component: 'poolboy', instance: identity } });
      addWarmPools(kernel, configFrom(SETTINGS));
      addQuotaPools(kernel);
      killers.set(identity, () => {
        network.crash(identity);
        api.close();
        void kernel.stop();
      });
      await kernel.start();
    },
    kill: async (identity) => killers.get(identity)?.(),
  };
}
