// What a match costs as the index grows, and what it costs over NATS. The two sides of each ratio take turns.
import { fork } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { connect } from 'nats';
import { ShardedGroup } from '../../actors/sharding/sharded-group.js';
import { Matcher } from '../../actors/supervisor/matcher.js';
import { SAMPLE_PROVIDER } from '../../bootstrap/load/sample.js';
import type { Names } from '../../protocols/api/names.js';
import type { Handle, Provider } from '../../protocols/api/resources.js';
import { connectNats } from '../../protocols/bus/connect-nats.js';
import { natsOptionsFrom } from '../../protocols/bus/nats-options.js';
import { SUPERVISOR_SHARD_KEY } from '../../protocols/messages/shard-keys.js';
import { Match, Withdraw, type MatchRequest } from '../../protocols/messages/supervisor.js';
import { eventually, quietRuntime } from '../support/control-plane/index.js';
import { inParallel, median, note, round, times, type Settings } from './rig/figures.js';
import { INSTALLATION, Stand } from './rig/stand.js';

const FEW = 500;
const BATCH = 100;
const IN_FLIGHT = 100;

export function run({ quick, size = quick ? 5000 : 50_000 }: Settings) {
  return Stand.use({ replicas: 1, inMemory: true, natsServers: 1 }, async (stand) => {
    await stand.replicas.start();
    await stand.fill(quick ? 100 : 1000);
    await stand.quiet(1000);
    const [model] = stand.handles.objects.values();
    const provider = await stand.api.get<Provider>(stand.names.reference('provider', SAMPLE_PROVIDER));
    const rounds = quick ? 10 : 60;

    note(`matching among ${FEW} and ${size} handles`);
    const shelves = [stock(stand.names, provider!, model!, FEW), stock(stand.names, provider!, model!, size)];
    const samples = times(5 * rounds, () => shelves.map((timeBatch) => timeBatch()));
    const [few, many] = shelves.map((_, index) => median(samples.map((sample) => sample[index]!)));
    note('matching over NATS');
    return {
      handles: size,
      manyToFew: round(many! / few!),
      microseconds: { amongFew: round(few!), amongMany: round(many!) },
      overNats: await overNats(stand, model!, rounds),
    };
  });
}

/** A claim that differs from the handle in a field that matching ignores. */
function requestFor({ spec }: Handle): MatchRequest {
  const entries: any[] = structuredClone(spec.resources!);
  entries[0].template.spec.user = 'tester';
  return { claim: 'team-0/claim', uid: randomUUID(), createdAt: Date.now(), entries, waits: false };
}

/** Gives a function that times a batch of matches, in microseconds each, and then replaces the handles it took. */
export function stock(names: Names, provider: Provider, model: Handle, size: number): () => number {
  const matcher = new Matcher(
    names,
    () => provider,
    quietRuntime.clock,
    60_000,
    () => 0,
  );
  let made = 0;
  const add = () => {
    const name = `guid-${made++}`;
    matcher.observe(name, { ...model, metadata: { ...model.metadata, name, uid: randomUUID() } });
  };
  times(size, add);
  return () => {
    const requests = times(BATCH, () => requestFor(model));
    const startedAt = performance.now();
    const replies = requests.map((request) => (matcher.serveQueue(), matcher.match(request)));
    const elapsed = performance.now() - startedAt;
    for (const { offer } of replies) {
      if (!offer) throw new Error('A match missed');
      matcher.observe(offer.name, undefined);
      add();
    }
    return (1000 * elapsed) / BATCH;
  };
}

/** Asks the replica's own supervisor. Every match is for a new claim, and the reservations are withdrawn untimed. */
async function overNats({ nats, audit }: Stand, model: Handle, rounds: number) {
  const options = { ...natsOptionsFrom({ NATS_URL: nats!.url })!, installation: INSTALLATION, member: 'asker' };
  const bus = await connectNats(options, quietRuntime);
  const group = new ShardedGroup({ runtime: quietRuntime, bus, identity: 'asker', priority: -1 });
  group.join();
  const ask = (request: MatchRequest) => group.ask(Match, SUPERVISOR_SHARD_KEY, request, { timeoutMs: 30_000 });
  const withdraw = ({ uid }: MatchRequest) => group.ask(Withdraw, SUPERVISOR_SHARD_KEY, { uid }, { timeoutMs: 30_000 });
  const first = requestFor(model);
  const reply = await eventually(() => ask(first));
  await withdraw(first);

  const echo = fork(new URL('rig/echo.mjs', import.meta.url), [nats!.url, 'bare', JSON.stringify(reply)], {
    execArgv: [],
  });
  await once(echo, 'message');
  const bare = await connect({ servers: nats!.url, noAsyncTraces: true });
  const [count, bytes] = [audit.ready.size, Buffer.from(JSON.stringify(first))];
  const rate = async (call: (index: number) => Promise<unknown>) => {
    const startedAt = performance.now();
    await inParallel(count, IN_FLIGHT, call);
    return (1000 * count) / (performance.now() - startedAt);
  };
  const [bareRates, matchRates]: [number[], number[]] = [[], []];
  for (let turn = 0; turn < rounds; turn++) {
    const requests = times(count, () => requestFor(model));
    bareRates.push(await rate(() => bare.request('bare', bytes, { timeout: 30_000 })));
    matchRates.push(
      await rate(async (index) => (await ask(requests[index]!)).offer ?? Promise.reject(new Error('A match missed'))),
    );
    await inParallel(count, IN_FLIGHT, (index) => withdraw(requests[index]!));
  }
  echo.disconnect();
  await group.leave();
  await Promise.all([bare.close(), bus.close()]);
  return {
    matchesToBare: round(median(matchRates) / median(bareRates)),
    matchesPerSecond: Math.round(median(matchRates)),
    barePerSecond: Math.round(median(bareRates)),
  };
}
