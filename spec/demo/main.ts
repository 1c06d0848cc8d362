// `npm run demo`: the operator at work on a cluster of its own. It reads no kubeconfig but the one that it writes.
import { Command, InvalidArgumentError } from 'commander';
import { messageOf } from '../../protocols/runtime/log.js';
import { startConsole } from '../support/console.js';
import { failOver, fillPool, makeClaims, shareBudget } from './acts.js';
import { startFleet } from './fleet.js';
import { Narrator } from './narrator.js';
import { NAMES, openStage, TEAM } from './stage.js';

const MAX_REPLICAS = 9;

const options = new Command('npm run demo --')
  .description('Starts a local cluster, runs poolkeeper on the examples, and cleans up')
  .option('--keep', 'leave it running until Ctrl-C, and print a console and a kubeconfig to play with')
  .option('--replicas <count>', 'run that many replicas over NATS, and kill one', replicaCount, 1)
  .option('--in-memory', 'start no servers: use the in-memory API and bus')
  .exitOverride(({ exitCode }) => process.exit(exitCode === 0 ? 0 : 2))
  .parse()
  .opts<{ keep?: boolean; replicas: number; inMemory?: boolean }>();

function replicaCount(text: string): number {
  if (!/^\d+$/.test(text) || Number(text) < 1 || Number(text) > MAX_REPLICAS)
    throw new InvalidArgumentError(`Give a whole number from 1 to ${MAX_REPLICAS}.`);
  return Number(text);
}

const narrator = new Narrator();
/** Undone in reverse order. What is still starting when the demo ends is left to the janitor of `Processes`. */
const cleanUps: (() => unknown)[] = [];

async function play(): Promise<void> {
  const stage = await openStage(narrator, options.inMemory, (cleanUp) => cleanUps.push(cleanUp));
  const fleet = await startFleet(stage, options.replicas, options.inMemory);
  // It starts now, so that its plots show what follows.
  const scope = ['-n', TEAM, '--operator-namespace', NAMES.namespace];
  const served = options.keep ? await startConsole(stage.env, ...scope) : undefined;
  if (served) stage.atEnd(served.stop);
  await fillPool(stage, fleet);
  await makeClaims(stage);
  await shareBudget(stage);
  if (options.replicas > 1) await failOver(stage, fleet);
  if (!served) return;

  const tools = 'node dist/bootstrap/main.js';
  const env = Object.entries(stage.env).map(([name, value]) => `${name}=${value}`);
  narrator.act('Your turn');
  narrator.say('Open the console in a browser:');
  narrator.commands(served.address);
  narrator.say('It all keeps running until Ctrl-C. In another terminal, in this folder:');
  narrator.commands(
    `export ${env.join(' ')}`,
    `kubectl apply -n ${TEAM} -f deploy/examples/3-claim.yaml${stage.isReal ? '' : ' --validate=false'}`,
    `${tools} explain my-preview -n ${TEAM}`,
    `kubectl patch -n ${NAMES.namespace} pkpool previews --type merge -p '{"spec":{"minAvailable":10}}'`,
    `${tools} status --watch`,
  );
  await new Promise(() => setInterval(() => undefined, 60_000));
}

const interrupted = new Promise<void>((resolve) => {
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => resolve());
  process.stdout.on('error', () => resolve());
});

let exitCode = 0;
try {
  await Promise.race([play(), interrupted]);
} catch (error) {
  exitCode = 1;
  console.error(`\nThe demo failed: ${messageOf(error)}`);
}
narrator.fallSilent();
while (cleanUps.length > 0) await cleanUps.pop()!();
console.log(`\nStopped everything, and removed its files. That took ${narrator.elapsed} in all.`);
process.exit(exitCode);
