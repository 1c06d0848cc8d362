import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { promisify } from 'node:util';
import { describe, expect, it } from 'vitest';
import { replayCommand, runBatch, type Batch, type Outcome } from './batch.js';
import { runSeed } from './run.js';
import type { Play, Scenario } from './scenario.js';
import { SCENARIOS } from './scenarios.js';

const SLOW = { timeout: 180_000 };

async function outcomesOf(batch: Batch) {
  const outcomes: Outcome[] = [];
  for await (const outcome of runBatch(batch)) outcomes.push(outcome);
  return outcomes;
}

describe.each(SCENARIOS)('the scenario %s', (scenario) => {
  it('keeps its invariants and converges on a quick batch of seeds', SLOW, async () => {
    const batch = { scenario, from: 1, seeds: scenario === 'claims' ? 25 : 8 };
    const failures = (await outcomesOf(batch)).flatMap(({ seed, breaches }) =>
      breaches.map((breach) => `${breach}; replay it with: ${replayCommand(batch, seed)}`),
    );
    expect(failures).toEqual([]);
  });

  it('gives the same history on each run of a seed, traced or not, whatever ran before', SLOW, async () => {
    const [, , untraced] = await outcomesOf({ scenario, from: 101, seeds: 3 });
    const [other, first] = await outcomesOf({ scenario, from: 102, seeds: 2, isTraced: true });
    const [second] = await outcomesOf({ scenario, from: 103, seeds: 1, isTraced: true });
    expect(second).toEqual(first);
    expect({ ...first, trace: [] }).toEqual(untraced);
    expect(other!.fingerprint).not.toBe(first!.fingerprint);
  });
});

describe('npm run simulate', () => {
  const simulate = (...args: string[]) =>
    promisify(execFile)(process.execPath, ['--import', 'tsx', 'spec/simulation/main.ts', ...args], {
      maxBuffer: 2 ** 26,
    }).catch((error) => error);

  it('prints for a failing seed the command that replays it exactly, in another process', SLOW, async () => {
    const failed = await simulate('--without', 'commit-version', '--seeds', '6');
    expect(failed.code).toBe(1);
    const [report, seed, args] = [...failed.stdout.matchAll(/^Seed (\d+) failed:[^]*?simulate -- (.*)$/gm)].at(-1);
    const replayed = await simulate(...args.split(' '));
    expect(replayed.stdout).toContain(report);
    const batch = { scenario: 'claims', steer: 'commit-version', isSabotaged: true, isTraced: true };
    const [here] = await outcomesOf({ ...batch, from: Number(seed), seeds: 1 });
    expect(replayed.stdout).toContain(here!.trace.join('\n'));
  });
});

describe('a run', () => {
  const idle: Play = { equip: () => undefined, steps: {}, check: () => [], unsettled: () => [], patienceMs: 60_000 };
  const breachesOf = async (scenario: Scenario) => (await runSeed(scenario, 1)).breaches.join();

  it('fails if the healed cluster does not converge', async () => {
    expect(await breachesOf(() => ({ ...idle, unsettled: () => ['stuck'] }))).toBe('stuck');
  });

  it('fails if a replica keeps writing, even to no effect', async () => {
    const equip: Play['equip'] = (kernel) => {
      void kernel.api.delete({ apiVersion: 'v1', kind: 'Secret', namespace: 'default', name: 'none' }).catch(() => {});
      kernel.runtime.clock.after(10_000, () => equip(kernel, ''));
    };
    expect(await breachesOf(() => ({ ...idle, equip }))).toMatch(/^Quiet: .* delete secrets none: 404/);
  });

  it('fails if a replica logs an error', async () => {
    const equip: Play['equip'] = ({ runtime }) => runtime.log.child({}).error({ error: 'why' }, 'A pass crashed');
    expect(await breachesOf(() => ({ ...idle, equip }))).toMatch(/^Crash: r1 logged "A pass crashed": why/);
  });
});

it('the checker imports nothing from the actors', () => {
  const claims = ['catalogue', 'checker', 'convergence', 'limits'].map((file) => `claims/${file}`);
  for (const file of [...claims, 'tenants/checker', 'tenants/desks', 'tenants/outputs'])
    expect(readFileSync(new URL(`${file}.ts`, import.meta.url), 'utf8')).not.toMatch(/\/(actors|bootstrap)\//);
});
