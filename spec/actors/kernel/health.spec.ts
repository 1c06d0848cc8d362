import { describe, expect, it } from 'vitest';
import { handleShardKey } from '../../../protocols/messages/shard-keys.js';
import { MemoryNetwork } from '../../../protocols/testing/memory-network.js';
import { MINUTE, SECOND, thingProvider, World } from '../../support/world.js';

type Replica = World['replica'];

async function threeReplicas() {
  const world = new World();
  world.network = new MemoryNetwork(world);
  const replicas: Replica[] = [];
  for (let count = 0; count < 3; count++) replicas.push((await world.start()).replica);
  await world.create('provider', 'thing', thingProvider());
  await world.advance(20 * SECOND);
  const shares = () => replicas[2]!.group.describe().members.map(({ shards }) => shards);
  const moves = () => world.logs.filter(({ msg }) => msg === 'The shards of this replica changed').length;
  return { world, replicas, victim: replicas[0]!, shares, moves };
}

const forbidWatching = ({ transport }: Replica) => {
  const mend = transport.fail({ verb: 'watch', resource: 'resourcehandles' }, { refuse: 403 }, Infinity);
  transport.closeWatches();
  return mend;
};
const FAULTS: Record<string, [(replica: Replica) => () => void, RegExp]> = {
  'refused connections': [({ transport }) => (transport.disconnect(), () => transport.reconnect()), /refused/],
  'dropped connections': [({ transport }) => (transport.dropSilently(), () => transport.reconnect()), /out of reach/],
  'a lost right to watch': [forbidWatching, /Cannot watch resourcehandles/],
};

describe.each(Object.entries(FAULTS))('R60: with %s', (_, [strike, why]) => {
  it('an idle replica gives up its shards within 15 s, says why, and takes them back', async () => {
    const { world, replicas, victim, shares } = await threeReplicas();
    const before = shares();
    const mend = strike(victim);
    await world.advance(10 * SECOND);
    expect(shares()[0]).toBe(0);
    expect(shares()[1]! + shares()[2]!).toBe(256);
    expect(replicas.map(({ kernel }) => kernel.isReady)).toEqual([false, true, true]);
    expect(replicas[1]!.group.describe().members[0]).toMatchObject({ state: 'paused', trouble: why });
    expect(await victim.metrics.scrape()).toContain('poolkeeper_can_work 0');

    for (let count = 0; count < 12; count++) await world.create('claim', `c${count}`, { provider: { name: 'thing' } });
    await world.advance(MINUTE);
    expect(world.list('claim').filter((claim) => world.handleOf(claim))).toHaveLength(12);

    mend();
    await world.advance(35 * SECOND);
    const own = world.list('handle').filter((handle) => victim.group.owns(handleShardKey(handle))).length;
    expect(own).toBeGreaterThan(0);
    expect([shares(), victim.kernel.isReady, victim.shared.handles.size]).toEqual([before, true, own]);
  });

  it('nothing moves if no replica can work', async () => {
    const { world, replicas, moves } = await threeReplicas();
    const before = moves();
    const mends = [];
    for (const replica of replicas) {
      mends.push(strike(replica));
      await world.advance(700);
    }
    await world.advance(5 * SECOND);
    if (strike !== forbidWatching) await world.advance(2 * MINUTE);
    expect(replicas.map(({ kernel }) => kernel.isReady)).toEqual([false, false, false]);
    for (const mend of mends) mend();
    await world.advance(MINUTE);
    expect([moves(), ...replicas.map(({ kernel }) => kernel.isReady)]).toEqual([before, true, true, true]);
  });
});

describe('R60: a replica', () => {
  it('sends no request to learn that all is well', async () => {
    const { world } = await threeReplicas();
    expect(await world.requestsDuring(() => world.advance(15 * MINUTE))).toEqual([]);
  });

  it('whose requests hang in mid-turn has still handed over within 15 s', async () => {
    const { world, victim, shares } = await threeReplicas();
    victim.transport.fail(({ verb }) => verb === 'patch', { loseReply: 'hang' }, Infinity);
    for (let count = 0; count < 12; count++) await world.create('claim', `c${count}`, { provider: { name: 'thing' } });
    victim.transport.dropSilently();
    await world.advance(15 * SECOND);
    expect(shares()[1]! + shares()[2]!).toBe(256);
    expect(world.list('claim').filter((claim) => world.handleOf(claim))).toHaveLength(12);
  });

  it('renews its watches, and keeps its shards, when only its old connections are dropped', async () => {
    const { world, victim, moves } = await threeReplicas();
    const before = moves();
    victim.transport.dropSilently();
    victim.transport.reconnect();
    await world.create('provider', 'other', thingProvider());
    await world.advance(5 * SECOND);
    expect([victim.shared.providers.size, moves()]).toEqual([2, before]);
  });

  it('finds out that it has lost all its rights, although its watches are still open', async () => {
    const { world, victim, shares } = await threeReplicas();
    victim.transport.fail(() => true, { refuse: 403 }, Infinity);
    for (let count = 0; count < 12; count++) await world.create('claim', `c${count}`, { provider: { name: 'thing' } });
    await world.advance(10 * SECOND);
    expect(shares()[0]).toBe(0);
  });

  it('takes its shards back if the last replica that could work leaves', async () => {
    const { world, replicas, victim } = await threeReplicas();
    forbidWatching(victim);
    await world.advance(10 * SECOND);
    for (const { kernel } of replicas.slice(1)) void kernel.stop();
    await world.advance(5 * SECOND);
    expect(victim.group.describe().members).toMatchObject([{ shards: 256 }]);
  });

  it('stays ready and keeps its shards when a CRD is deleted', async () => {
    const { world, replicas, moves } = await threeReplicas();
    const before = moves();
    world.server.undefine(world.settings.names.kinds.claim);
    await world.advance(2 * MINUTE);
    expect(replicas[0]!.shared.claims.trouble?.reason).toBe('KindNotServed');
    expect([moves(), ...replicas.map(({ kernel }) => kernel.isReady)]).toEqual([before, true, true, true]);
  });
});
