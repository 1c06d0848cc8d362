// `npm run simulate`: docs/simulation.md describes it.
import { Command, InvalidArgumentError, Option } from 'commander';
import { replayCommand, runApart, runBatch, type Batch } from './batch.js';
import { GUARDS } from './guards/guards.js';
import { SCENARIOS } from './scenarios.js';

const PROGRESS_EVERY = 500;

const wholeNumber = (least: number) => (text: string) => {
  if (/^\d{1,9}$/.test(text) && Number(text) >= least) return Number(text);
  throw new InvalidArgumentError(`It must be a whole number from ${least} to 999999999.`);
};
const guardOption = (flags: string, help: string) => new Option(flags, help).choices(Object.keys(GUARDS));

const command = new Command('npm run simulate --')
  .description('Runs the real actors under seeded workloads and faults, and checks every invariant.')
  .option('--seeds <count>', 'how many seeds of each scenario to run', wholeNumber(1), 200)
  .option('--from <seed>', 'the first of them', wholeNumber(0), 1)
  .addOption(
    new Option('--seed <seed>', 'replay one seed, with a trace').argParser(wholeNumber(0)).conflicts(['seeds', 'from']),
  )
  .addOption(new Option('--scenario <name>', 'only this one').choices(SCENARIOS))
  .option('--jobs <count>', 'processes to run at once', wholeNumber(1), 1)
  .addOption(guardOption('--steer <guard>', 'aim the workload and the faults at the race that a guard prevents'))
  .addOption(guardOption('--without <guard>', 'steer at a guard, and take it out').conflicts('steer'))
  .parse();
const options = command.opts();
const steer: string | undefined = options.without ?? options.steer;
const guarded = steer && (GUARDS[steer]!.scenario ?? 'claims');
if (guarded && (options.scenario ??= guarded) !== guarded)
  command.error(`error: the guard ${steer} belongs to the scenario ${guarded}`);

for (const scenario of options.scenario ? [options.scenario] : SCENARIOS) {
  const isTraced = options.seed !== undefined;
  const range = isTraced ? { from: options.seed, seeds: 1 } : { from: options.from, seeds: options.seeds };
  await simulate({ scenario, ...range, steer, isSabotaged: options.without !== undefined, isTraced }, options.jobs);
}

async function simulate(batch: Batch, mostJobs: number): Promise<void> {
  const startedAt = performance.now();
  const total = { seeds: 0, failed: 0, changes: 0, virtualMs: 0 };
  const report = (): void =>
    console.log(
      `${batch.scenario}: ${total.seeds - total.failed} of ${total.seeds} seeds passed, with ${total.changes} changes in ` +
        `${Math.round(total.virtualMs / 60_000)} virtual minutes (${((performance.now() - startedAt) / 1000).toFixed(1)} s)`,
    );
  const jobs = Math.min(mostJobs, batch.seeds);
  const work = async (job: number): Promise<void> => {
    const share = { ...batch, from: batch.from + job, stride: jobs, seeds: Math.ceil((batch.seeds - job) / jobs) };
    for await (const { seed, breaches, changes, virtualMs, trace } of (jobs > 1 ? runApart : runBatch)(share)) {
      for (const line of trace) console.log(line);
      if (breaches.length > 0) {
        console.log([`Seed ${seed} failed:`, ...breaches, replayCommand(batch, seed)].join('\n  '));
        total.failed++;
        process.exitCode = 1;
      }
      total.changes += changes;
      total.virtualMs += virtualMs;
      if (++total.seeds % PROGRESS_EVERY === 0 && total.seeds < batch.seeds) report();
    }
  };
  await Promise.all(Array.from({ length: jobs }, (_, job) => work(job)));
  report();
}
