// One replica of the bus target. As a thread it has a core to itself, and cannot outlive the command.
import { parentPort, workerData } from 'node:worker_threads';
import type { Env } from '../env.js';
import { createLogger } from '../logger.js';
import { startOperator } from '../operator.js';

export interface ThreadData {
  readonly env: Env;
  readonly server: string;
}

/** Sent to the parent: how many shards it owns, and each error that it logs. Any message from the parent stops it. */
export type ThreadMessage = { readonly shards: number } | { readonly error: string };

const { env, server } = workerData as ThreadData;
const tell = (message: ThreadMessage): void => parentPort!.postMessage(message);
const log = createLogger({ level: 'error', format: 'text' }, (error) => tell({ error }));
const operator = await startOperator(env, log, { server, insecureSkipTlsVerify: true });
parentPort!.once('message', () => void operator.stop().finally(() => process.exit()));
setInterval(() => {
  const self = operator.group.describe().members.find(({ identity }) => identity === env.HOSTNAME);
  tell({ shards: self?.shards ?? 0 });
}, 100);
