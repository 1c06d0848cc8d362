// As many claims at once as the pool has warm handles, from ten namespaces, while the pool refills.
import { waits } from './rig/claims.js';
import { forReplicaCounts, mebibytes, note, round, secondsBetween, spread, type Settings } from './rig/figures.js';
import { Stand } from './rig/stand.js';

const WARM_UP = 64;

export function run(settings: Settings) {
  const sizes = settings.size ? [settings.size] : settings.quick ? [20, 60] : [300, 3000];
  return forReplicaCounts(settings, (replicas) =>
    Stand.use({ replicas }, async (stand) => {
      await measureFloor(stand, Math.min(WARM_UP, sizes[0]!));
      const bursts = [];
      for (const size of sizes) {
        if (bursts.length > 0) {
          await stand.setPoolSize(0);
          await stand.releaseAll();
          await stand.quiet(1000);
          await stand.replicas.stop('SIGTERM');
        }
        bursts.push(await burst(stand, size));
      }
      const [small, large] = bursts;
      return { small, ...(large && { large, largeToSmall: round(large.readyToFloor / small!.readyToFloor) }) };
    }),
  );
}

/** The replicas start after the floor is taken, so that their watches do not slow it. */
async function burst(stand: Stand, size: number) {
  note(`the floor for ${size} claims`);
  const floor = await measureFloor(stand, size);
  note(`filling a pool of ${size} on ${stand.replicas.count}`);
  await stand.replicas.start();
  await stand.fill(size);
  await stand.quiet(1000);
  const warm = new Set([...stand.audit.available].map((uid) => stand.handles.objects.get(uid)!.metadata.name));

  note('claiming it all');
  const [cost, cpu, startedAt] = [stand.meter(), await cpuMeter(stand), performance.now()];
  const tickets = await stand.claims.createMany(size);
  const readyAt = await stand.reach('readyAt', tickets);
  const cpuMsByProgram = await cpu(size);
  const untilReady = cost(size);
  return {
    claims: size,
    readyToFloor: round((readyAt - startedAt) / floor.ms),
    warmShare: round(tickets.filter(({ handle }) => warm.has(handle!)).length / size, 3),
    allReadySeconds: secondsBetween(startedAt, readyAt),
    floorSeconds: secondsBetween(0, floor.ms),
    readyMs: spread(waits(tickets, 'readyAt')),
    cpuMsPerClaim: cpuMsByProgram.replicas,
    cpuMsByProgram,
    floorCpuMsByProgram: floor.cpuMsByProgram,
    rssMiB: mebibytes(Math.max(...(await stand.replicas.read()).map(({ rss }) => rss))),
    untilReady,
  };
}

async function measureFloor(stand: Stand, size: number) {
  const { floor } = stand;
  const handles = await floor.prepare(size);
  const cpu = await cpuMeter(stand);
  const figures = { ms: await floor.bind(handles), cpuMsByProgram: await cpu(size) };
  await floor.clear(handles);
  return figures;
}

/** Starts counting CPU time. The result gives the milliseconds of each program so far, divided by `per`. */
async function cpuMeter({ backend, replicas }: Stand) {
  const read = async (): Promise<Record<string, number>> => {
    const { user, system } = process.cpuUsage();
    return { ...backend.plane!.cpuSeconds(), benchmark: (user + system) / 1e6, replicas: await replicas.cpuSeconds() };
  };
  const before = await read();
  return async (per: number) =>
    Object.fromEntries(
      Object.entries(await read()).map(([name, seconds]) => [name, round((1000 * (seconds - before[name]!)) / per)]),
    );
}
