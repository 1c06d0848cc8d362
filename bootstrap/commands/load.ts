import { Command, InvalidArgumentError, Option } from 'commander';
import type { Json, JsonObject } from '../../protocols/json/value.js';
import { MAX_CLAIMS, MAX_WORKERS, RANGES, SHAPES } from '../load/scenario.js';
import type * as Run from './load/run.js';
import { withConnectionFlags, withTargetFlags } from './connection.js';
import { withOutputFlag } from './output.js';

const HELP = `
Examples:
  poolkeeper load bus --scenario ramp --rate 500         poolkeeper's own ceiling, with no cluster
  poolkeeper load cluster --context staging --provider database --scenario burst --count 20
  poolkeeper load worker --nats nats://localhost --context staging

Exit codes: 0 passed, 1 a claim failed or an invariant broke, 2 could not run, 130 interrupted.`;

const CLUSTER_HELP = `
It needs:
  - a running operator, and a ResourceProvider to claim from, whose resources are cheap to make and delete
  - the rights to create, get and delete namespaces; to create, list, watch and delete claims in all namespaces;
    and to list providers and pools, and list and watch handles, in the operator's namespace
Its claims take warm handles as any others do, and those handles are deleted with them.`;

const runs = (): Promise<typeof Run> => import('./load/run.js');

export function command(): Command {
  const cluster = withRunFlags(new Command('cluster'), { rate: 1, count: 10, hold: 5, timeout: 120 })
    .description('make real claims, in namespaces of its own, in the context that --context names')
    .option('--provider <name>', 'the ResourceProvider to claim from')
    .option('--parameter <name=value>', 'a parameter value, as JSON or else text; repeat it for more', parameter)
    .option('--pool <name>', 'have the claims name this ResourcePool')
    .option('--max-claims <count>', 'refuse a scenario with more claims', whole(1, MAX_CLAIMS), 500)
    .addHelpText('after', CLUSTER_HELP)
    .action(async (flags) => (await runs()).loadCluster(flags));
  const bus = withRunFlags(new Command('bus'), { rate: 50, count: 200, hold: 1, timeout: 60 })
    .description('load replicas of its own, over NATS and on an in-memory API; it touches no cluster')
    .option('--replicas <count>', 'how many replicas (default: 2 with NATS, else 1)', whole(1, 16))
    .option('--pool-size <count>', 'how many handles are kept warm', whole(0, 20_000), 200)
    .action(async (flags) => (await runs()).loadBus(flags));
  const worker = withNatsFlags(new Command('worker'))
    .description("make a share of one run's claims for a coordinator; the cluster target needs --context here too")
    .action(async (flags) => (await runs()).loadWorker(flags));

  const load = new Command('load')
    .description('load-test an installation, and write a report')
    .addHelpText('after', HELP)
    .exitOverride();
  for (const each of [withConnectionFlags(cluster), bus, withTargetFlags(worker)]) load.addCommand(each.exitOverride());
  return load;
}

function withRunFlags(command: Command, usual: Record<'rate' | 'count' | 'hold' | 'timeout', number>): Command {
  const choice = (flag: string, help: string, choices: readonly string[]): Option =>
    new Option(flag, help).choices(choices).default(choices[0]);
  command
    .addOption(choice('--scenario <name>', 'how claims arrive', SHAPES))
    .option('--rate <number>', 'claims a second; for a ramp, at its end', number(...RANGES.rate), usual.rate)
    .option('--duration <seconds>', 'how long claims arrive', number(...RANGES.seconds), 30)
    .option('--count <count>', 'the size of a burst', whole(...RANGES.count), usual.count)
    .option('--hold <seconds>', 'how long a served claim is kept', number(...RANGES.holdSeconds), usual.hold)
    .addOption(choice('--until <state>', 'when a claim counts as served', ['ready', 'bound']))
    .option('--timeout <seconds>', 'when a claim is given up', number(...RANGES.timeoutSeconds), usual.timeout)
    .option('--patience <seconds>', 'a ramp ends when claims queue for longer', number(0.01, 3600), 1)
    .option('--settle <seconds>', 'how long the operator gets to clean up', number(1, 7200), 120)
    .option('--seed <number>', 'the same seed gives the same arrivals', whole(...RANGES.seed), 1)
    .option('--namespaces <count>', 'how many namespaces the claims are spread over', whole(1, 100), 4)
    .option('--workers <count>', 'how many workers to find over NATS; 0 runs one in-process', whole(0, MAX_WORKERS), 0)
    .option('--out <folder>', 'where the JSON and the HTML report go', '.');
  return withOutputFlag(withNatsFlags(command));
}

function withNatsFlags(command: Command): Command {
  return command
    .option('--nats <url>', 'the NATS servers (default: $NATS_URL); the other NATS_ variables apply')
    .option('--group <name>', 'a coordinator takes only workers of its group', 'default')
    .option('--wait <seconds>', 'how long a coordinator and its workers wait for each other', number(1, 3600), 120);
}

function number(least: number, most: number, isWhole = false): (text: string) => number {
  return (text) => {
    const value = (isWhole ? /^\d+$/ : /^\d*\.?\d+$/).test(text) ? Number(text) : NaN;
    if (value >= least && value <= most) return value;
    throw new InvalidArgumentError(`It must be a ${isWhole ? 'whole ' : ''}number from ${least} to ${most}.`);
  };
}

const whole = (least: number, most: number): ((text: string) => number) => number(least, most, true);

function parameter(pair: string, earlier: JsonObject = {}): JsonObject {
  const [, name, text = ''] = /^([^=]+)=(.*)$/s.exec(pair) ?? [];
  if (!name) throw new InvalidArgumentError('It must be of the form name=value.');
  try {
    return { ...earlier, [name]: JSON.parse(text) as Json };
  } catch {
    return { ...earlier, [name]: text };
  }
}
