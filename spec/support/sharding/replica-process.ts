import { fork } from 'node:child_process';
import { once } from 'node:events';

/** Starts replica-main.ts, and resolves when it has called `join`. */
export async function startReplicaProcess(NATS_URL: string, identity: string) {
  const child = fork(new URL('replica-main.ts', import.meta.url), [identity], {
    execArgv: ['--import', 'tsx'],
    env: { PATH: process.env.PATH, NATS_URL },
  });
  /** How many shards it owned, at each change. */
  const counts: number[] = [];
  const exited = once(child, 'exit').then(([code]) => code as number | null);
  child.on('message', (count: number) => counts.push(count));
  await Promise.race([once(child, 'message'), exited]);
  return { counts, exited, signal: (signal: NodeJS.Signals) => child.kill(signal) };
}
