// The cases mostly wait for timers, so they run at once, each on servers of its own.
import { connect } from 'nats';
import { describe, expect, it, type TestContext } from 'vitest';
import { describeGroup } from '../../../actors/sharding/describe.js';
import { connectNats } from '../../../protocols/bus/connect-nats.js';
import { natsOptionsFrom } from '../../../protocols/bus/nats-options.js';
import { systemClock } from '../../../protocols/runtime/clock.js';
import { eventually } from '../../support/control-plane/eventually.js';
import { startNats, type NatsSettings } from '../../support/nats.js';
import { NatsFleet } from '../../support/sharding/nats-fleet.js';
import { startReplicaProcess } from '../../support/sharding/replica-process.js';
import { isCovered, SHARD_KEYS, WHO } from '../../support/sharding/replica.js';

async function setUp({ onTestFinished }: TestContext, settings?: NatsSettings) {
  const nats = await startNats(settings);
  const fleet = new NatsFleet({ NATS_URL: nats.url });
  onTestFinished(() => fleet.stop().finally(nats.stop));
  const serving = () => eventually(() => fleet.check());
  const startThree = async () => {
    const three = await Promise.all(['a', 'b', 'c'].map((name) => fleet.start(name)));
    await serving();
    return [three[0]!, three[1]!, three[2]!] as const;
  };
  const bucket = async () => {
    const connection = await connect({ servers: nats.servers[0]!.url });
    const read = async () => (await (await connection.jetstreamManager()).streams.info('KV_poolkeeper-spec')).config;
    return read().finally(() => connection.close());
  };
  return { nats, fleet, serving, startThree, bucket };
}

describe.concurrent('sharding on real NATS', () => {
  it('R60 R61 has one owner at a time through a joint start and a rolling restart under load', async (context) => {
    const { fleet, serving, startThree } = await setUp(context);
    const old = await startThree();
    const asked = SHARD_KEYS.slice(0, 8).map(() => [] as Promise<unknown>[]);
    const load = setInterval(() => {
      asked.forEach((asks, shard) =>
        asks.push(eventually(() => fleet.live.at(-1)!.group.ask(WHO, SHARD_KEYS[shard]!, {}))),
      );
    }, 20);
    context.onTestFinished(() => clearInterval(load));
    for (const replica of old) {
      replica.drainMs = 50;
      await fleet.start(`new-${replica.identity}`);
      await fleet.leave(replica);
      await serving();
    }
    clearInterval(load);
    await Promise.all(asked.flat());
    expect(fleet.overlaps).toBe(0);
    const { entries } = await fleet.live[0]!.bus.roster();
    expect(entries.map(({ address }) => address).sort()).toEqual(fleet.live.map(({ bus }) => bus.address).sort());
  });

  it('replaces a crashed member by its next process, or else by its peers', async (context) => {
    const { fleet, serving, startThree, bucket } = await setUp(context);
    const [a, b] = await startThree();
    const share = a.owned;
    await fleet.crash(a);
    const again = await fleet.start('a');
    await serving();
    expect(again.owned).toEqual(share);
    await fleet.crash(b);
    await serving();
    expect(await bucket()).toMatchObject({ storage: 'memory', max_age: 15e9, max_msgs_per_subject: 1 });
  });

  it('R60 keeps its shards without NATS, and takes in a newcomer when NATS is back empty', async (context) => {
    const { nats, fleet, serving, startThree } = await setUp(context);
    const [a, b, c] = await startThree();
    const share = a.owned;
    await nats.kill();
    await fleet.crash(c);
    const d = await fleet.start('d');
    await eventually(() => expect(d.runtime.lines.join()).toMatch(/Cannot connect to NATS.*owns nothing until/));
    expect([a.owned, d.owned, a.group.describe().bus]).toEqual([share, [], 'disconnected']);
    await expect(a.group.ask(WHO, b.owned[0]!, {})).rejects.toMatchObject({ reason: 'no-route' });
    await nats.restart();
    await serving();
    expect(fleet.overlaps).toBe(0);
    await eventually(async () => expect((await a.bus.roster()).entries).toHaveLength(3));
  });

  it('covers for a stopped process, which lets go on waking, rejoins, and exits when told', async (context) => {
    const { nats, fleet } = await setUp(context);
    const [a, other] = await Promise.all([fleet.start('a'), startReplicaProcess(nats.url, 'other')]);
    context.onTestFinished(() => void other.signal('SIGKILL'));
    const shared = () =>
      eventually(() => expect([other.counts.at(-1)! > 0, other.counts.at(-1)! + a.owned.length]).toEqual([true, 256]));
    await eventually(() => expect(a.owned).not.toEqual([]));
    await shared();
    const [share] = other.counts.splice(0).slice(-1);

    other.signal('SIGSTOP');
    await eventually(() => expect(isCovered([a])).toBe(true));
    other.signal('SIGCONT');
    await shared();
    expect(other.counts.slice(0, 2)).toEqual([0, share]);

    other.signal('SIGTERM');
    expect(await other.exited).toBe(0);
    await eventually(() => expect(isCovered([a])).toBe(true));
  });

  it('declares nobody dead over a server that was frozen', async (context) => {
    const { nats, fleet, serving, startThree } = await setUp(context);
    await startThree();
    nats.servers[0]!.freeze();
    await eventually(() => expect(fleet.live.some(({ bus }) => bus.connected)).toBe(false));
    nats.servers[0]!.thaw();
    await serving();
    expect(fleet.log).not.toContain('counts as dead');
  });

  it('gives up a silent server although its socket is full', async (context) => {
    const { nats, fleet, serving } = await setUp(context);
    const { bus } = await fleet.start('a');
    await serving();
    nats.servers[0]!.freeze();
    for (let count = 0; count < 20; count++) bus.send('nobody', 'x'.repeat(1_000_000));
    await eventually(() => !bus.connected, { timeoutMs: 15_000 });
    nats.servers[0]!.thaw();
    await eventually(() => bus.connected);
  });

  it('carries on, and takes in newcomers, whichever server of three is lost', async (context) => {
    const { nats, fleet, serving, startThree, bucket } = await setUp(context, { size: 3 });
    await startThree();
    await eventually(bucket);
    for (const [index, server] of nats.servers.entries()) {
      await server.kill();
      await serving();
      const newcomer = await fleet.start(`newcomer-${index}`);
      await serving();
      await fleet.leave(newcomer);
      await server.start({ keepData: true });
      await serving();
    }
  });

  it('moves to another server when its own goes silent', async (context) => {
    const { nats, fleet, serving, startThree } = await setUp(context, { size: 3 });
    const [a] = await startThree();
    const connections = () => a.runtime.lines.filter((line) => line.includes('Connected to NATS'));
    nats.servers.find(({ port }) => connections().at(-1)!.includes(`:${port}`))!.freeze();
    await eventually(() => expect(connections().length).toBeGreaterThan(1));
    await serving();
    expect(fleet.live.every(({ bus }) => bus.connected)).toBe(true);
  });

  it('works without JetStream, and says so once', async (context) => {
    const { startThree } = await setUp(context, { jetstream: false });
    const [a] = await startThree();
    expect(a.runtime.lines.filter((line) => line.includes('Cannot write to JetStream'))).toHaveLength(1);
  });

  it('keeps the roster on disk where JetStream has no memory store', async (context) => {
    const { startThree, bucket } = await setUp(context, { jetstream: 'max_memory_store: 1024' });
    await startThree();
    expect(await eventually(bucket)).toMatchObject({ storage: 'file' });
  });

  it('makes the bucket again when it is deleted', async (context) => {
    const { nats, startThree, bucket } = await setUp(context);
    const [a] = await startThree();
    await eventually(bucket);
    const connection = await connect({ servers: nats.url });
    await (await connection.jetstreamManager()).streams.delete('KV_poolkeeper-spec');
    await connection.close();
    await eventually(async () => expect((await a.bus.roster()).entries).toHaveLength(3));
  });

  it("refuses what is over the server's own limit, and keeps shard keys out of subjects", async (context) => {
    const { startThree } = await setUp(context, { config: 'max_payload: 8192' });
    const [a, b] = await startThree();
    const big = { text: 'x'.repeat(8192) };
    await expect(a.group.ask(WHO, b.owned[0]!, big)).rejects.toMatchObject({ reason: 'oversized' });
    const shardKey = SHARD_KEYS.map((name) => `${name} > *\r\nPUB x 0`).find((name) => b.group.owns(name))!;
    expect(await eventually(() => a.group.ask(WHO, shardKey, {}))).toBe('b');
  });

  it('keeps two installations apart, and lists one without joining it', async (context) => {
    const { nats, fleet, startThree } = await setUp(context);
    const other = new NatsFleet(fleet.env, 'spec.other');
    context.onTestFinished(() => other.stop());
    const [[a], alone] = await Promise.all([startThree(), other.start('a')]);
    await eventually(() => expect(alone.owned).toEqual(SHARD_KEYS));

    const options = { ...natsOptionsFrom({ NATS_URL: nats.url })!, installation: 'spec', member: 'status' };
    const onlooker = await connectNats(options, a.runtime);
    context.onTestFinished(() => onlooker.close());
    await eventually(async () => expect(await describeGroup(onlooker, systemClock)).toEqual(a.group.describe()));
    expect(a.group.describe().members.map(({ identity }) => identity)).toEqual(['a', 'b', 'c']);
  });
});
