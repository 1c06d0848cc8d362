// `npm run bench`. Each benchmark has a process of its own, so that none inherits another's heap or compiled code.
// Figures go to standard output as JSON, and progress and tables to standard error.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync } from 'node:fs';
import { availableParallelism, cpus, loadavg } from 'node:os';
import { resolve } from 'node:path';
import { Command, InvalidArgumentError } from 'commander';
import { BENCHMARKS } from './rig/catalogue.js';
import { mediansOf, round, secondsBetween, type Figures } from './rig/figures.js';
import { tableOf } from './rig/table.js';

const DEADLINE_SECONDS = 3600;

function count(text: string): number {
  if (!/^[1-9]\d{0,5}$/.test(text)) throw new InvalidArgumentError('It must be a whole number from 1 to 999999.');
  return Number(text);
}

const program = new Command('npm run bench --')
  .argument('[names...]', 'the benchmarks to run (default: all but the slow ones)')
  .option('--list', 'list the benchmarks')
  .option('--all', 'include the slow ones')
  .option('--quick', 'small sizes, to check that they work', false)
  .option('--rounds <count>', 'repeat each, and give the median of every figure', count, 1)
  .option('--size <count>', "in place of the benchmark's number of claims or handles", count)
  .option('--seconds <count>', 'in place of the length of a rest, an outage or the churn', count)
  .option('--replicas <count>', 'only on this many replicas', count)
  .option('--part <name>', 'only this part of failover, neighbours or queue')
  .option('--profile <folder>', "keep each replica's log and CPU profile")
  .parse();
const { list, all, profile, rounds, ...settings } = program.opts();

const known = Object.keys(BENCHMARKS);
const unknown = program.args.find((name) => !known.includes(name));
if (unknown) program.error(`There is no benchmark ${unknown}. There are: ${known.join(', ')}`, { exitCode: 2 });

async function measure(name: string): Promise<Figures> {
  const folder = profile && resolve(profile, name);
  if (folder) mkdirSync(folder, { recursive: true });
  const startedAt = performance.now();
  const child = fork(new URL('rig/child.ts', import.meta.url), [name, JSON.stringify(settings)], {
    env: { ...process.env, BENCH_PROFILE: folder },
    stdio: ['ignore', 2, 2, 'ipc'],
    timeout: 1000 * (DEADLINE_SECONDS + (settings.seconds ?? 0)),
  });
  let figures: Figures | undefined;
  child.on('message', (message: Figures) => (figures = message));
  await once(child, 'close');
  if (!figures) process.exitCode = 1;
  return {
    ...(figures ?? { failed: true }),
    tookSeconds: secondsBetween(startedAt),
    loadAverage: round(loadavg()[0]!),
  };
}

if (list) {
  for (const [name, { about, isSlow }] of Object.entries(BENCHMARKS))
    console.log(`${name.padEnd(10)} ${about}${isSlow ? ' (slow)' : ''}`);
} else {
  const machine = { cpu: cpus()[0]?.model, cores: availableParallelism(), node: process.version };
  const results: Figures = { machine, settings };
  for (const name of program.args[0] ? program.args : known.filter((each) => all || !BENCHMARKS[each]!.isSlow)) {
    const { about, goals } = BENCHMARKS[name]!;
    console.error(`${name}: ${about}`);
    const runs: Figures[] = [];
    while (runs.length < rounds) runs.push(await measure(name));
    results[name] = { ...mediansOf(runs), ...(rounds > 1 && { runs }) };
    console.error(`${tableOf(mediansOf(runs), settings.quick ? [] : goals)}\n`);
  }
  console.log(JSON.stringify(results, null, 2));
}
