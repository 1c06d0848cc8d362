// What one release costs while claims wait, in a short queue and in a long one. The claims wait for a pool's maxTotal,
// or with `--part limit` for their namespaces' maxClaims.
import { setTimeout as sleep } from 'node:timers/promises';
import * as sample from '../../bootstrap/load/sample.js';
import { TEAMS } from './rig/claims.js';
import { note, round, times, type Figures, type Settings } from './rig/figures.js';
import { Stand } from './rig/stand.js';

/** Long enough for all the positions that a release moves to be written, so that they are charged to it. */
const PACE_MS = 1700;
const BOUND = TEAMS.length;

export function run({ quick, size = quick ? 300 : 10_000, replicas = 3, part }: Settings): Promise<Figures> {
  const [few, releases, warmUp] = quick ? [30, 4, 10] : [100, 12, 80];
  return Stand.use({ replicas }, async (stand) => {
    const queue = new Queue(stand);
    const scarcity =
      part === 'limit'
        ? { access: [{ namespaceSelector: {}, maxClaims: 1 }], minAvailable: BOUND }
        : { maxTotal: BOUND };
    await stand.api.patch(stand.names.reference('pool', sample.SAMPLE_POOL), { spec: scarcity });
    await stand.replicas.start();
    await queue.lengthen(few + warmUp);
    for (let done = 0; done < warmUp; done++) await queue.releaseOne();
    const short = await queue.measure(few, releases);
    const long = await queue.measure(size, releases);
    return {
      short,
      long,
      requestsLongToShort: round(long.requests / short.requests),
      cpuLongToShort: round(long.cpuMs / short.cpuMs),
    };
  });
}

class Queue {
  constructor(private readonly stand: Stand) {}

  async lengthen(waiting: number): Promise<void> {
    const { claims, replicas } = this.stand;
    note(`queueing ${waiting} claims on ${replicas.count}`);
    const missing = BOUND + waiting - claims.open.size;
    await Promise.all(times(missing, () => claims.create({ pools: [sample.SAMPLE_POOL] })));
    const isSettled = () => [...claims.open.values()].every(({ readyAt, queuedAt }) => readyAt ?? queuedAt);
    await this.stand.until('every claim to be bound or queued', () => isSettled() && this.#ready().length === BOUND);
    await this.stand.quiet(2000);
  }

  /** Releases the claim that has been ready the longest, and waits until another is ready in its place. */
  async releaseOne(): Promise<void> {
    const [oldest] = this.#ready().sort((a, b) => a.readyAt! - b.readyAt!);
    await this.stand.claims.release(oldest!);
    await this.stand.until('the next claim', () => oldest!.goneAt !== undefined && this.#ready().length === BOUND);
  }

  /** All that the replicas do meanwhile is charged to the releases, the work of keeping the queue included. */
  async measure(waiting: number, releases: number) {
    const { replicas } = this.stand;
    await this.lengthen(waiting + releases / 2);
    await replicas.read(true);
    const [cost, cpuBefore] = [this.stand.meter(), await replicas.cpuSeconds()];
    for (let done = 0; done < releases; done++) await Promise.all([this.releaseOne(), sleep(PACE_MS)]);
    await this.stand.quiet(1000);
    const cpuMs = round((1000 * ((await replicas.cpuSeconds()) - cpuBefore)) / releases);
    return { waiting, cpuMs, ...cost(releases) };
  }

  #ready() {
    return [...this.stand.claims.open.values()].filter(({ readyAt, isReleased }) => readyAt && !isReleased);
  }
}
