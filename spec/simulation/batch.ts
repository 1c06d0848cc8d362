// Runs seeds one after another. A process has room for one virtual clock at a time, so parallel runs are processes.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { GUARDS } from './guards/guards.js';
import { runSeed, type Result } from './run.js';
import { loadScenario } from './scenarios.js';

export interface Batch {
  readonly scenario: string;
  readonly from: number;
  readonly seeds: number;
  /** The distance from one seed to the next: 1 unless given. */
  readonly stride?: number;
  /** The guard to steer at. */
  readonly steer?: string;
  /** Takes that guard out, too. */
  readonly isSabotaged?: boolean;
  readonly isTraced?: boolean;
}

export interface Outcome extends Result {
  readonly trace: readonly string[];
}

export function replayCommand({ scenario, steer, isSabotaged }: Batch, seed: number): string {
  const guard = steer ? ` --${isSabotaged ? 'without' : 'steer'} ${steer}` : '';
  return `npm run simulate -- --scenario ${scenario}${guard} --seed ${seed}`;
}

/** In this process, unless the product's source has to be patched as it loads. */
export function runBatch(batch: Batch): AsyncGenerator<Outcome> {
  return patchesOf(batch) ? runApart(batch) : runHere(batch);
}

export async function* runHere(batch: Batch): AsyncGenerator<Outcome> {
  const { from, seeds, stride = 1, steer, isSabotaged, isTraced } = batch;
  const scenario = await loadScenario(batch.scenario);
  const guard = steer === undefined ? undefined : GUARDS[steer]!;
  const sabotage = isSabotaged ? guard?.sabotage : undefined;
  let hasActed = false;
  for (let index = 0; index < seeds; index++) {
    const trace: string[] = [];
    const result = await runSeed(scenario, from + index * stride, {
      steering: guard?.steering,
      tamper: sabotage && ((far) => sabotage(far, () => (hasActed = true))),
      trace: isTraced ? (line) => trace.push(line) : undefined,
    });
    yield { ...result, trace };
  }
  if (sabotage && !hasActed)
    throw new Error(`The sabotage of ${steer} found no request to act on. Does it still apply?`);
}

export async function* runApart(batch: Batch): AsyncGenerator<Outcome> {
  const patches = patchesOf(batch);
  const preload = patches ? ['--import', new URL('guards/patch-source.mjs', import.meta.url).href] : [];
  const worker = fork(new URL('worker.ts', import.meta.url), [JSON.stringify(batch), JSON.stringify(patches ?? [])], {
    execArgv: [...preload, '--import', import.meta.resolve?.('tsx') ?? 'tsx'],
    stdio: ['ignore', 'pipe', 'inherit', 'ipc'],
  });
  const exited = once(worker, 'exit');
  try {
    for await (const line of createInterface(worker.stdout!)) yield JSON.parse(line);
    const [code, signal] = await exited;
    if (code !== 0) throw new Error(`A simulation process ended with ${signal ?? `status ${code}`}`);
  } finally {
    worker.kill();
  }
}

const patchesOf = ({ steer, isSabotaged }: Batch) => (isSabotaged ? GUARDS[steer!]!.patches : undefined);
