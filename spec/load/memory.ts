// What many bound claims hold in memory and cost at rest, and how that divides among replicas. A claim counts with
// its handle and its Machine. Heap is read after a collection, and includes external memory.
import { setTimeout as sleep } from 'node:timers/promises';
import { COMPRESS_DELAY_MS } from '../../actors/kernel/compressor.js';
import { inParallel, mebibytes, note, round, type Settings } from './rig/figures.js';
import { Stand } from './rig/stand.js';

const DEFAULT_INTERVAL_MS = 60_000;

export function run({ quick, size = quick ? 300 : 10_000, seconds = quick ? 3 : 60, replicas = 4 }: Settings) {
  return Stand.use({ replicas: 1, inMemory: true, natsServers: 1 }, async (stand) => {
    const busiest = async () => Math.max(...(await stand.replicas.read(true)).map(({ heap }) => heap));
    const restart = async (count: number) => {
      note(`restarting as ${count}`);
      await stand.replicas.stop('SIGKILL');
      stand.replicas.count = count;
      await stand.replicas.start();
      await untilIdle(stand);
      return busiest();
    };

    await stand.replicas.start();
    const empty = await busiest();
    note(`binding ${size} claims`);
    await inParallel(size, 100, async () => stand.reach('readyAt', [await stand.claims.create()]));
    await untilIdle(stand);
    const bound = await busiest();

    // The first periodic reconcile after a change is a full one, which finds that there is nothing to do.
    if (!quick) await sleep(DEFAULT_INTERVAL_MS);
    note(`resting for ${seconds} s`);
    const [cost, cpuBefore] = [stand.meter(), await stand.replicas.cpuSeconds()];
    await sleep(1000 * seconds);
    const coreShare = ((await stand.replicas.cpuSeconds()) - cpuBefore) / seconds;
    const [{ requests }, [reading]] = [cost(), await stand.replicas.read()];

    const [alone, shared] = [await restart(1), await restart(replicas)];
    return {
      claims: size,
      heapKBPerClaim: round((bound - empty) / size / 1000, 1),
      heapKBPerClaimAfterRestart: round((alone - empty) / size / 1000, 1),
      coreShareAtRest: round(coreShare, 4),
      requestsAtRest: requests,
      rssMiB: mebibytes(reading!.rss),
      replicas,
      busiestToAlone: round(shared / alone),
      heapMiB: { empty: mebibytes(empty), alone: mebibytes(alone), busiest: mebibytes(shared) },
    };
  });
}

/** Waits until the first passes are over, for at most two minutes. They send nothing, so only CPU time shows them. */
async function untilIdle(stand: Stand): Promise<void> {
  await stand.quiet(1000 + COMPRESS_DELAY_MS);
  for (let second = 0, before = -Infinity; second < 120; second++) {
    const used = await stand.replicas.cpuSeconds();
    if (used - before < 0.05 * stand.replicas.count) return;
    before = used;
    await sleep(1000);
  }
}
