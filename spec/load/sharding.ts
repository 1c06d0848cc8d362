// Sharding by itself, on real NATS servers: what an ask costs, and how long shards go unserved after each fault.
// Run it with `npx tsx spec/load/sharding.ts [ROUNDS]`.
import { setTimeout as sleep } from 'node:timers/promises';
import { connect } from 'nats';
import { eventually } from '../support/control-plane/eventually.js';
import { type Nats, startNats } from '../support/nats.js';
import { NatsFleet } from '../support/sharding/nats-fleet.js';
import { startReplicaProcess } from '../support/sharding/replica-process.js';
import { HOMES, WHO } from '../support/sharding/replica.js';

const ROUNDS = Number(process.argv[2] ?? 3);
const BODY = { claim: 'tenant/claim-1', uid: crypto.randomUUID(), template: 'x'.repeat(400) };

async function rate(call: () => Promise<unknown>, inFlight: number): Promise<number> {
  const started = performance.now();
  let done = 0;
  const worker = async () => {
    for (; performance.now() - started < 1000; done++) await call();
  };
  await Promise.all(Array.from({ length: inFlight }, worker));
  return (1000 * done) / (performance.now() - started);
}

const until = (condition: () => Promise<unknown>) => eventually(condition, { intervalMs: 20 });

async function askRates(nats: Nats): Promise<void> {
  const fleet = new NatsFleet({ NATS_URL: nats.url }, 'rates');
  const [a, b] = [await fleet.start('a'), await fleet.start('b')];
  await until(() => fleet.check());
  const options = { servers: nats.url, noAsyncTraces: true };
  const [client, server] = [await connect(options), await connect(options)];
  server.subscribe('bare', { callback: (_, message) => void message.respond('b') });
  await server.flush();
  const [home, bytes] = [b.owned[0]!, Buffer.from(JSON.stringify(BODY))];
  for (const inFlight of [1, 100]) {
    const ratios = [];
    for (let round = 0; round < ROUNDS; round++) {
      const bare = await rate(() => client.request('bare', bytes, { timeout: 2000 }), inFlight);
      ratios.push((await rate(() => a.cluster.ask(WHO, home, BODY), inFlight)) / bare);
    }
    console.log(
      `asks over bare NATS requests, ${inFlight} in flight: ${ratios.map((ratio) => ratio.toFixed(2)).join(' ')}`,
    );
  }
  await Promise.all([client.close(), server.close(), fleet.stop()]);
}

/** The observer owns nothing, so every home that it asks for is another process's. */
async function faults(nats: Nats): Promise<void> {
  const fleet = new NatsFleet({ NATS_URL: nats.url });
  const { cluster } = await fleet.start('observer');
  await cluster.pause();
  const replicas = await Promise.all(['a', 'b', 'c'].map((name) => startReplicaProcess(nats.url, name)));
  const servedBy = (count: number) =>
    until(
      async () =>
        new Set(await Promise.all(HOMES.map((home) => cluster.ask(WHO, home, {}, { timeoutMs: 250 })))).size === count,
    );

  const times = new Map<string, number[]>();
  async function measure(name: string, count: number, fault: () => unknown): Promise<void> {
    // Faults fall anywhere between two heartbeats.
    await sleep(Math.random() * 1000);
    await fault();
    const started = performance.now();
    await servedBy(count);
    times.set(name, [...(times.get(name) ?? []), Math.round(performance.now() - started)]);
  }
  const restart = async () => (replicas[0] = await startReplicaProcess(nats.url, 'a'));
  const end = (signal: NodeJS.Signals) => (replicas[0]!.signal(signal), replicas[0]!.exited);

  try {
    await servedBy(3);
    for (let round = 0; round < ROUNDS; round++) {
      if (nats.servers.length > 1) {
        const server = nats.servers[round % nats.servers.length]!;
        await measure('one server of three killed', 3, () => server.kill());
        await server.start({ keepData: true });
        await sleep(2000);
        // The server that has just come back has no clients.
        const next = nats.servers[(round + 1) % nats.servers.length]!;
        await measure('one server of three frozen', 3, () => next.freeze());
        next.thaw();
        await sleep(2000);
        continue;
      }
      await measure('SIGTERM', 2, () => void end('SIGTERM'));
      await measure('join', 3, restart);
      await measure('SIGKILL', 2, () => end('SIGKILL'));
      await measure('join', 3, restart);
      await measure('join in place of a killed namesake', 3, () => end('SIGKILL').then(restart));
      await measure('SIGSTOP', 2, () => replicas[0]!.signal('SIGSTOP'));
      await measure('SIGCONT', 3, () => replicas[0]!.signal('SIGCONT'));
      await measure('NATS back empty', 3, () =>
        nats
          .kill()
          .then(() => sleep(4000))
          .then(nats.restart),
      );
    }
  } finally {
    for (const replica of replicas) replica.signal('SIGKILL');
    await fleet.stop();
  }
  for (const [name, list] of times) console.log(`ms until all shards answer after ${name}: ${list.join(' ')}`);
}

for (const [size, run] of [
  [1, askRates],
  [1, faults],
  [3, faults],
] as const) {
  const nats = await startNats({ size });
  await run(nats).finally(nats.stop);
}
