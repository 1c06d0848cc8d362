// One seed: users and faults take turns, everything heals, and the cluster has to settle and fall silent.
import { Dice } from './dice.js';
import { Faults } from './faults.js';
import { planOf, weightsOf, type Steering } from './plan.js';
import type { Play, Scenario, Step } from './scenario.js';
import { Site, type Tamper } from './site.js';

export interface RunOptions {
  readonly steering?: Steering;
  readonly tamper?: Tamper;
  readonly trace?: (line: string) => void;
}

export interface Result {
  readonly seed: number;
  /** Empty if it passed. A run ends with the move that led to its first breach. */
  readonly breaches: readonly string[];
  readonly fingerprint: number;
  readonly changes: number;
  readonly virtualMs: number;
}

const LOOK_EVERY_MS = 5000;
/** After healing. Only a write loop gets there. */
const MOST_CHANGES = 10_000;

export async function runSeed(scenario: Scenario, seed: number, options: RunOptions = {}): Promise<Result> {
  const dice = new Dice(seed);
  const plan = planOf(dice, options.steering);
  const site = new Site(dice.fork(), plan, options.trace, options.tamper);
  const { server, clock, record } = site;
  record.note(`plan ${JSON.stringify(plan)}`);
  try {
    const play = scenario({
      server,
      clock,
      dice: dice.fork(),
      hasFaults: plan.hasFaults,
      isUnlabelled: options.steering?.isUnlabelled,
      skewMs: plan.skewMs,
      note: (text) => record.note(text),
      whileStopped: (action, downMs) => site.whileStopped(action, downMs),
      replicas: () => site.processes.map(({ name }) => name),
    });
    server.observeRequests((request) => record.requested(request));
    server.observe((change) => {
      record.changed(change);
      for (const breach of play.check(change)) record.breach(breach);
    });
    site.preparations.push(({ kernel, name }) => play.equip(kernel, name));
    await disturb(site, play, dice, options.steering);
    await settle(site, play);
  } catch (error) {
    record.breach(`Crash: ${error instanceof Error ? error.stack : error}`);
  }
  const { breaches, fingerprint, changes } = record;
  const result = { seed, breaches: [...breaches], fingerprint, changes, virtualMs: Math.round(clock.monotonic()) };
  await site.dispose();
  return result;
}

async function disturb(site: Site, play: Play, dice: Dice, steering?: Steering): Promise<void> {
  const { plan, clock, record } = site;
  const faults = new Faults(site, play.delicate, steering);
  const steps: Record<string, Step> = {
    rescale: { weight: 1, run: () => site.rescale() },
    ...Object.fromEntries(Object.entries(play.steps).filter(([, { isFault }]) => plan.hasFaults || !isFault)),
  };
  const stepWeights = weightsOf(dice, steps, steering?.steps);
  const faultWeights = weightsOf(dice, faults.mishaps, steering?.faults);

  for (let started = 0; started < plan.replicas; started++) site.start();
  await clock.advance(dice.pick([0, 3000, 3000]));
  for (let moves = 0; moves < plan.moves && record.breaches.length === 0; moves++) {
    const fault = dice.chance(plan.faultShare) && dice.weighted(faultWeights);
    const step = !fault && dice.weighted(stepWeights);
    if (fault) faults.strike(fault);
    if (step) {
      record.note(`step ${step}`);
      steps[step]!.run();
    }
    await clock.advance(dice.chance(0.4) ? dice.int(0, 6 * plan.latencyMs) : dice.span(50, plan.gapMs));
  }
  if (plan.hasFaults) await clock.advance(dice.span(100, 15_000));
  record.note('heal');
  faults.heal();
  play.windDown?.();
}

async function settle(site: Site, play: Play): Promise<void> {
  const { clock, record, plan } = site;
  const { quietMs = 35_000, patienceMs = 900_000 } = play;
  const deadline = clock.monotonic() + patienceMs;
  const mostChanges = record.changes + MOST_CHANGES;
  let settledSince = clock.monotonic();
  while (record.breaches.length === 0) {
    if (!plan.hasBus) for (const spare of site.running.slice(1)) void site.leave(spare);
    await clock.advance(LOOK_EVERY_MS);
    const now = clock.monotonic();
    const unsettled = site.isSteady ? play.unsettled() : ['Start-up: a replica has not become ready'];
    if (unsettled.length > 0) settledSince = now;
    if (now - Math.max(settledSince, record.lastWrite.at) >= quietMs) return;
    if (now < deadline && record.changes < mostChanges) continue;
    const restless = `Quiet: the healed cluster keeps writing, lastly: ${record.lastWrite.what()}`;
    for (const breach of unsettled.length > 0 ? unsettled : [restless]) record.breach(breach);
  }
}
