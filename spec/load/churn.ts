// Whether anything grows while claims come and go. Replicas remember deleted handles for ten minutes, so the heap
// may rise until then: growth compares the last quarter of the run with the third.
import { setTimeout as sleep } from 'node:timers/promises';
import { mebibytes, median, note, round, secondsBetween, sum, type Settings } from './rig/figures.js';
import { Stand } from './rig/stand.js';
import { Traffic } from './rig/traffic.js';

const SAMPLES = 40;

/** @param size claims a second */
export function run({ quick, seconds = quick ? 12 : 1200, size = 3, replicas = 2 }: Settings) {
  return Stand.use({ replicas }, async (stand) => {
    await stand.replicas.start();
    await stand.fill(20);
    const [traffic, startedAt] = [new Traffic(stand, size, Math.min(10_000, 100 * seconds)), performance.now()];
    const samples: Record<'second' | 'heapMiB' | 'rssMiB' | 'timers' | 'sockets', number>[] = [];
    while (samples.length < SAMPLES) {
      await sleep(Math.max(0, startedAt + ((samples.length + 1) * 1000 * seconds) / SAMPLES - performance.now()));
      const readings = await stand.replicas.read(true);
      const total = (field: 'heap' | 'rss' | 'timers' | 'sockets') => sum(readings.map((reading) => reading[field]));
      samples.push({
        second: secondsBetween(startedAt),
        heapMiB: mebibytes(total('heap')),
        rssMiB: mebibytes(total('rss')),
        timers: total('timers'),
        sockets: total('sockets'),
      });
      if (samples.length % 4 === 0) note(JSON.stringify(samples.at(-1)));
    }
    const tickets = await traffic.stop();
    await stand.releaseAll();

    const trend = (field: keyof (typeof samples)[0]) => {
      const [first, second, third, last] = [0, 1, 2, 3].map((quarter) =>
        median(samples.slice((quarter * SAMPLES) / 4, ((quarter + 1) * SAMPLES) / 4).map((sample) => sample[field])),
      );
      return { growth: round(last! / third!), byQuarter: [first, second, third, last].join(', ') };
    };
    const [heapMiB, timers, sockets] = [trend('heapMiB'), trend('timers'), trend('sockets')];
    return { seconds, claims: tickets.length, replicas, heapMiB, timers, sockets, samples };
  });
}
