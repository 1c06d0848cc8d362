// How long binding pauses when something dies, on three replicas under a steady stream of claims. A claim that is
// never ready or is deleted by the operator fails the benchmark, as does anything left behind.
import { setTimeout as sleep } from 'node:timers/promises';
import { SAMPLE_POOL } from '../../bootstrap/load/sample.js';
import { claimShardKey, poolShardKey, SUPERVISOR_SHARD_KEY } from '../../protocols/messages/shard-keys.js';
import { waits, type Ticket } from './rig/claims.js';
import { note, secondsBetween, times, type Figures, type Settings } from './rig/figures.js';
import { nameOf } from './rig/replicas.js';
import { Stand } from './rig/stand.js';
import { Traffic } from './rig/traffic.js';

type Part = (stand: Stand, settings: Settings) => Promise<Figures>;

const POOL_SIZE = 80;
const HELD = 20;
const PER_SECOND = 5;

/** By the number of NATS servers that they need. */
const PARTS: [number, Record<string, Part>][] = [
  [
    1,
    {
      sigkill: (stand) => endEach(stand, 'SIGKILL'),
      sigterm: (stand) => endEach(stand, 'SIGTERM'),
      rollingRestart,
      natsGone,
      apiRestart,
    },
  ],
  [3, { natsServerLost }],
];

export async function run(settings: Settings): Promise<Figures> {
  const known = PARTS.flatMap(([, parts]) => Object.keys(parts));
  if (settings.part && !known.includes(settings.part)) throw new Error(`The parts are ${known.join(', ')}`);
  const figures: Figures = {};
  for (const [natsServers, parts] of PARTS) {
    const wanted = Object.entries(parts).filter(([name]) => name === (settings.part ?? name));
    if (wanted.length === 0) continue;
    await Stand.use({ replicas: Math.max(2, settings.replicas ?? 3), natsServers }, async (stand) => {
      await stand.replicas.start();
      for (const [name, part] of wanted) {
        note(name);
        await stand.fill(POOL_SIZE);
        figures[name] = await part(stand, settings);
        await stand.releaseAll();
      }
    });
  }
  return figures;
}

const longestWait = (tickets: Ticket[]): number => secondsBetween(0, Math.max(0, ...waits(tickets, 'boundAt')));

/** Seconds from the fault until claims made just after it, two on each of those replicas, are bound. */
async function pauseAfter(stand: Stand, indexes: number[], fault: () => unknown): Promise<number> {
  const hosts = indexes.map((index) => stand.replicas.hosts(index));
  // A fault may fall anywhere between two heartbeats.
  await sleep(500 + 1000 * Math.random());
  const startedAt = performance.now();
  await fault();
  const probes = [...hosts, ...hosts].map((has) => stand.claims.create({ suits: (key) => has(claimShardKey(key)) }));
  return secondsBetween(startedAt, await stand.reach('boundAt', await Promise.all(probes)));
}

async function endEach(stand: Stand, signal: NodeJS.Signals): Promise<Figures> {
  const { replicas } = stand;
  const seconds: Record<string, number> = {};
  const tickets = [];
  for (let index = 0; index < replicas.count; index++) {
    const hosts = replicas.hosts(index);
    const roles = [hosts(SUPERVISOR_SHARD_KEY) && 'supervisor', hosts(poolShardKey(SAMPLE_POOL)) && 'pool'].filter(
      Boolean,
    );
    const traffic = new Traffic(stand, PER_SECOND);
    let exited: Promise<void> | undefined;
    const end = () => void (exited = replicas.stop(signal, [index]));
    seconds[[nameOf(index), ...roles].join('+')] = await pauseAfter(stand, [index], end);
    await exited;
    tickets.push(...(await traffic.stop()));
    await replicas.start();
  }
  return { worstSeconds: Math.max(...Object.values(seconds)), longestWaitSeconds: longestWait(tickets), seconds };
}

async function rollingRestart(stand: Stand): Promise<Figures> {
  const [traffic, { cold }] = [new Traffic(stand, PER_SECOND), stand.audit.served];
  for (let index = 0; index < stand.replicas.count; index++) {
    await sleep(1000);
    await stand.replicas.stop('SIGTERM', [index]);
    await stand.replicas.start();
  }
  const tickets = await traffic.stop();
  return {
    claims: tickets.length,
    ready: tickets.filter(({ readyAt }) => readyAt).length,
    builtCold: stand.audit.served.cold - cold,
    longestWaitSeconds: longestWait(tickets),
  };
}

async function natsServerLost(stand: Stand): Promise<Figures> {
  const traffic = new Traffic(stand, PER_SECOND);
  const everyReplica = times(stand.replicas.count, (index) => index);
  const seconds: Record<string, number> = {};
  for (const [index, server] of stand.nats!.servers.entries()) {
    seconds[`server-${index}`] = await pauseAfter(stand, everyReplica, () => server.kill());
    // A pause could also come later, when the others elect a leader or take a member for dead.
    await sleep(4000);
    await server.start({ keepData: true });
    await stand.replicas.settled();
  }
  const longestWaitSeconds = longestWait(await traffic.stop());
  return { worstSeconds: Math.max(longestWaitSeconds, ...Object.values(seconds)), seconds };
}

/** Fewer claims arrive than the pool holds, so none has a reason to be built cold. */
async function natsGone(stand: Stand, { quick, seconds = quick ? 8 : 60 }: Settings): Promise<Figures> {
  await stand.reach('readyAt', await stand.claims.createMany(HELD));
  await stand.fill();
  await stand.quiet(1000);
  const [cost, { cold }] = [stand.meter(), stand.audit.served];
  await stand.nats!.kill();
  const traffic = new Traffic(stand, (0.75 * POOL_SIZE) / Math.max(60, seconds), Infinity);
  await sleep(1000 * seconds);
  const { byKind } = cost();
  const waiting = traffic.tickets.filter(({ boundAt }) => !boundAt);
  await stand.nats!.restart();
  const backAt = performance.now();
  await traffic.stop();
  const boundAts = waiting.map(({ boundAt }) => boundAt!);
  await stand.fill();
  await stand.quiet(1000);
  return {
    goneSeconds: seconds,
    claimsWaiting: waiting.length,
    resumeSeconds: waiting.length ? secondsBetween(backAt, Math.min(...boundAts)) : 0,
    allBoundSeconds: waiting.length ? secondsBetween(backAt, Math.max(...boundAts)) : 0,
    builtCold: stand.audit.served.cold - cold,
    deleted: Object.entries(byKind).reduce((total, [key, count]) => total + (key.startsWith('delete') ? count : 0), 0),
    poolExcess: stand.audit.available.size - POOL_SIZE,
  };
}

/** Claims are changed the moment the server is back, while the operator's watches are still down. */
async function apiRestart(stand: Stand): Promise<Figures> {
  const held = await stand.claims.createMany(HELD);
  await stand.reach('readyAt', held);
  const traffic = new Traffic(stand, 2);
  await sleep(2000);
  const [cost, downAt] = [stand.meter(), performance.now()];
  await stand.backend.plane!.restartApiServer('SIGKILL');
  const backAt = performance.now();
  await Promise.all(held.map((ticket) => stand.claims.setUser(ticket, 'changed')));
  await stand.until('every change to reach its Machine', () => held.every(({ user }) => user === 'changed'));
  const caughtUpSeconds = secondsBetween(backAt);
  const tickets = await traffic.stop();
  return {
    downSeconds: secondsBetween(downAt, backAt),
    caughtUpSeconds,
    changes: held.length + tickets.length,
    changesMissed: held.filter(({ user }) => user !== 'changed').length + tickets.filter((t) => !t.readyAt).length,
    watchesOpenedPerReplica: cost(stand.replicas.count).watchesOpened,
  };
}
