// What bound claims cost when nothing happens, and what a restart costs.
import { setTimeout as sleep } from 'node:timers/promises';
import { mebibytes, note, replicaCounts, round, secondsBetween, type Figures, type Settings } from './rig/figures.js';
import { Stand } from './rig/stand.js';

const POOL_SIZE = 10;

/** The installations rest side by side, since that takes long and gives counts. They bind and restart in turn. */
export function run(settings: Settings): Promise<Figures> {
  const size = settings.size ?? (settings.quick ? 20 : 300);
  const seconds = settings.seconds ?? (settings.quick ? 3 : 130);
  const prepare = async ([replicas, ...others]: number[], stands: Stand[]): Promise<Figures> => {
    if (!replicas) return measure(stands, seconds);
    return Stand.use({ replicas }, async (stand) => {
      note(`binding ${size} claims on ${replicas}`);
      await stand.replicas.start();
      await stand.fill(size + POOL_SIZE);
      await stand.setPoolSize(POOL_SIZE);
      await stand.quiet(1000);
      await stand.reach('readyAt', await stand.claims.createMany(size));
      return prepare(others, [...stands, stand]);
    });
  };
  return prepare(replicaCounts(settings), []);
}

async function measure(stands: Stand[], seconds: number): Promise<Figures> {
  await Promise.all(stands.map(requestsDieDown));
  note(`resting for ${seconds} s`);
  const rested = await Promise.all(stands.map((stand) => rest(stand, seconds)));
  const figures: Figures = {};
  for (const [index, stand] of stands.entries())
    figures[`on${stand.replicas.count}`] = { ...rested[index], ...(await restart(stand)) };
  return figures;
}

async function rest(stand: Stand, seconds: number) {
  const [cost, cpuBefore] = [stand.meter(), await stand.replicas.cpuSeconds()];
  await sleep(1000 * seconds);
  return {
    atRest: { seconds, ...cost() },
    coreShare: round(((await stand.replicas.cpuSeconds()) - cpuBefore) / seconds, 4),
    rssMiB: mebibytes(Math.max(...(await stand.replicas.read()).map(({ rss }) => rss))),
  };
}

/** Twice, so that the requests for the waiting claim are not charged to the restart. */
async function restart(stand: Stand) {
  const { replicas } = stand;
  note(`restarting ${replicas.count}`);
  await replicas.stop('SIGTERM');
  const cost = stand.meter();
  await replicas.start();
  await requestsDieDown(stand);
  const { writes, ...others } = cost(replicas.count);
  // Waiting for the replicas scrapes their metrics, and a scrape writes the usage Lease.
  const usageWrites = (others.byKind['create leases'] ?? 0) + (others.byKind['patch leases'] ?? 0);
  const restartPerReplica = { ...others, writes: round(writes - usageWrites, 1), usageWrites };

  await replicas.stop('SIGTERM');
  const ticket = await stand.claims.create();
  const startedAt = performance.now();
  await replicas.launch();
  return { restartPerReplica, restartToBindSeconds: secondsBetween(startedAt, await stand.reach('boundAt', [ticket])) };
}

/** Waits for three seconds without a request. An operator that never falls silent is measured as it is. */
async function requestsDieDown(stand: Stand): Promise<void> {
  for (let round = 0; round < 20; round++) {
    const cost = stand.meter();
    await sleep(3000);
    if (cost().requests === 0) return;
  }
}
