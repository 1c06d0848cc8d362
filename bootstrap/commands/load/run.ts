// What each of the load commands does around its run: signals, NATS, files and the exit code.
import { accessSync, constants, mkdirSync, writeFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { natsOptionsFrom } from '../../../protocols/bus/nats-options.js';
import { messageOf, silentLogger } from '../../../protocols/runtime/log.js';
import type { Env } from '../../env.js';
import { openBus } from '../../load/bus-target.js';
import { Channel } from '../../load/channel.js';
import { claimsOn } from '../../load/claim-client.js';
import { Coordinator } from '../../load/coordinator.js';
import { RunNamespaces, type Target } from '../../load/namespaces.js';
import { RemoteWorkers } from '../../load/remote-workers.js';
import { reportOf } from '../../load/report/index.js';
import type { Result } from '../../load/result.js';
import { arrivalsOf, describeScenario, MAX_CLAIMS, type Scenario } from '../../load/scenario.js';
import type { Second } from '../../load/timeline.js';
import { work } from '../../load/worker-process.js';
import { Worker } from '../../load/worker.js';
import { systemRuntime } from '../../process.js';
import type { TargetFlags } from '../connection.js';
import { painter, printable, printJson, type OutputFlags } from '../output.js';
import { openCluster, openContext, type ClusterFlags } from './cluster-target.js';
import { PROGRESS_HEADING, progressLine, summaryOf } from './text.js';

export interface NatsFlags {
  readonly nats?: string;
  readonly group: string;
  readonly wait: number;
}

export interface RunFlags extends NatsFlags, OutputFlags, Pick<Scenario, 'seed' | 'rate' | 'count' | 'until'> {
  readonly scenario: Scenario['shape'];
  readonly duration: number;
  readonly hold: number;
  readonly timeout: number;
  readonly patience: number;
  readonly settle: number;
  readonly namespaces: number;
  readonly workers: number;
  readonly maxClaims?: number;
  readonly out: string;
}

export interface BusFlags extends RunFlags {
  readonly replicas?: number;
  readonly poolSize: number;
}

const INTERRUPTED = 130;
const runtime = systemRuntime(silentLogger);
const say = (text: string): void => void process.stderr.write(`${printable(text)}\n`);
const envOf = ({ nats }: NatsFlags): Env => ({ ...process.env, NATS_URL: nats ?? process.env.NATS_URL });

export function loadCluster(flags: RunFlags & ClusterFlags): Promise<void> {
  return load(flags, flags.workers > 0, () => openCluster(flags, runtime));
}

export function loadBus(flags: BusFlags): Promise<void> {
  const env = envOf(flags);
  const hasNats = natsOptionsFrom(env) !== undefined;
  const { replicas = hasNats ? 2 : 1, poolSize, workers } = flags;
  return load(flags, hasNats || replicas > 1 || workers > 0, (context) => {
    say(`Starting ${replicas === 1 ? 'a replica' : `${replicas} replicas`} and filling the pool`);
    return openBus({ ...context, replicas, poolSize, env }, runtime);
  });
}

export function loadWorker(flags: NatsFlags & TargetFlags): Promise<void> {
  return interruptibly(async (signal) => {
    const channel = await openChannel(flags);
    let api;
    try {
      api = flags.context ? await openContext(flags, runtime) : undefined;
      await work(
        { channel, api, name: `${hostname()}:${process.pid}`, waitMs: 1000 * flags.wait, signal, say },
        runtime,
      );
    } finally {
      api?.close();
      await channel.close();
    }
  });
}

type OpenTarget = (context: { run: string; channel?: Channel; signal: AbortSignal }) => Promise<Target>;

async function load(flags: RunFlags, needsNats: boolean, openTarget: OpenTarget): Promise<void> {
  const scenario = scenarioOf(flags);
  const { clock, random } = runtime;
  const run = random.hex(4);
  await interruptibly(async (signal) => {
    const channel = needsNats ? await openChannel(flags) : undefined;
    const remote = channel && flags.workers > 0 ? new RemoteWorkers(channel, run, clock) : undefined;
    let target: Target | undefined;
    try {
      target = await openTarget({ run, channel, signal });
      checkFolder(flags.out);
      if (remote) say(`Waiting for ${flags.workers === 1 ? 'a worker' : `${flags.workers} workers`}`);
      await remote?.hire(flags.workers, 1000 * flags.wait, signal);
      if (target.kind === 'bus') remote?.shareApi(target.api);
      const workers = remote?.workers ?? [new Worker('in-process', claimsOn(target.api), clock)];
      const namespaces = new RunNamespaces(target, run, flags.namespaces);
      say(`Run ${run}: ${describeScenario(scenario)}, against ${target.description}`);
      if (target.kind === 'cluster') say(`Its namespaces and claims have the label ${namespaces.selector}`);
      const onSecond = (second: Second): void => {
        if (second.second % 30 === 1) say(PROGRESS_HEADING);
        say(progressLine(second, scenario));
      };
      const timing = { patienceSeconds: flags.patience, settleSeconds: flags.settle, clock, signal };
      publish(
        await new Coordinator({ run, scenario, target, namespaces, workers, ...timing, onSecond, say }).run(),
        flags,
      );
    } finally {
      remote?.dismiss();
      await target?.close();
      await channel?.close();
    }
  });
}

function scenarioOf(flags: RunFlags): Scenario {
  const { scenario: shape, seed, rate, count, until, maxClaims = MAX_CLAIMS } = flags;
  const times = { seconds: flags.duration, holdSeconds: flags.hold, timeoutSeconds: flags.timeout };
  const scenario = { shape, seed, rate, count, until, ...times };
  const { length } = arrivalsOf(scenario);
  if (length === 0) throw new Error('no claim would arrive: raise --rate or --duration');
  if (length > maxClaims)
    throw new Error(`that is ${length} claims, each of which may provision something: allow them with --max-claims`);
  return scenario;
}

async function openChannel(flags: NatsFlags): Promise<Channel> {
  const options = natsOptionsFrom(envOf(flags));
  if (!options) throw new Error('workers and replicas meet over NATS: give --nats or set NATS_URL');
  return Channel.open(options, flags.group, runtime);
}

/** Before the run, so that its figures are not lost to a typing mistake. */
function checkFolder(folder: string): void {
  try {
    mkdirSync(folder, { recursive: true });
    accessSync(folder, constants.W_OK);
  } catch (error) {
    throw new Error(`--out must be a folder that can be written: ${messageOf(error)}`);
  }
}

function publish(result: Result, { out, output }: RunFlags): void {
  const stem = join(out, `poolkeeper-load-${result.run}`);
  writeFileSync(`${stem}.json`, `${JSON.stringify(result, null, 2)}\n`);
  writeFileSync(`${stem}.html`, reportOf(result));
  if (output === 'json') printJson(result);
  else process.stdout.write(summaryOf(result, painter()));
  say(`Wrote ${stem}.json and ${stem}.html`);
  process.exitCode = { passed: 0, failed: 1, interrupted: INTERRUPTED }[result.outcome];
}

/** A signal ends the work in good order. Only a second Ctrl-C, a while later, cuts the clean-up short. */
async function interruptibly(work: (signal: AbortSignal) => Promise<void>): Promise<void> {
  const interruption = new AbortController();
  let interruptedAt = Infinity;
  const interrupt = (name: NodeJS.Signals): void => {
    // A terminal and a wrapper such as npx may each pass on the same Ctrl-C.
    if (name === 'SIGINT' && performance.now() - interruptedAt > 1000) process.exit(INTERRUPTED);
    if (interruption.signal.aborted) return;
    interruptedAt = performance.now();
    say('Interrupted: cleaning up. Another Ctrl-C leaves everything as it is.');
    interruption.abort();
  };
  for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) process.on(name, interrupt);
  // The terminal may have gone, and the clean-up must go on without it.
  process.stderr.on('error', () => undefined);
  try {
    await work(interruption.signal);
  } catch (error) {
    if (error !== interruption.signal.reason) throw error;
    process.exitCode = INTERRUPTED;
  }
}
