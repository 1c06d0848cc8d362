import { expect, it, vi } from 'vitest';
import { addQuotaPools } from '../../actors/quota/index.js';
import { place } from '../../actors/sharding/placement.js';
import { shardOf } from '../../actors/sharding/shards.js';
import { claimManifest, poolManifest, QUOTA_CRDS } from '../support/quota/objects.js';
import { MINUTE, thingProvider, World } from '../support/world.js';
import { released } from './released.js';

it('shards each kind of object by its released name', async () => {
  const world = new World();
  for (const crd of QUOTA_CRDS) world.server.create(crd);
  await world.start(({ kernel }) => addQuotaPools(kernel));
  const owns = vi.spyOn(world.replica.group, 'owns');
  const provider = { name: 'thing' };
  await world.create('provider', 'thing', thingProvider());
  await world.create('claim', 'mine', { provider });
  await world.create('pool', 'things', { minAvailable: 1, provider });
  await world.create('handle', 'guid-bcdfg', { provider });
  world.server.create(poolManifest('budget', { pods: '1' }));
  world.server.create(claimManifest('team', 'some', { pods: '1' }));
  await world.advance(MINUTE);
  const names = ['claim:team/mine', 'pool:things', 'handle:guid-bcdfg', 'quota-pool:budget', 'quota-claim:team/some'];
  expect([...new Set(owns.mock.calls.flat())]).toEqual(expect.arrayContaining(names));
});

it('gives each name its released shard', () => {
  const names = ['supervisor', 'pool:things', 'claim:team/mine', 'claim:team/mine-2', 'handle:guid-bcdfg', '', 'é🙂'];
  const shards = Object.fromEntries(names.map((name) => [name, shardOf(name)]));
  expect(shards).toEqual(released('shards'));
});

it('places shards on the same replicas as the release', () => {
  const member = (address: string, changes = {}) => ({
    address,
    identity: `poolkeeper-${address}`,
    priority: 0,
    paused: 0n,
    leaving: false,
    ...changes,
  });
  const groups = {
    two: [member('0'), member('1')],
    five: [...'01234'].map((address) => member(address)),
    priority: [member('0'), member('1', { priority: 1 }), member('2', { priority: 1, paused: 0xffffffffn })],
    leaving: [member('0', { leaving: true }), member('1'), member('2')],
    namesakes: [member('0'), member('1'), member('2', { identity: 'poolkeeper-1' })],
  };
  // One digit a shard: the address of its replica.
  const placements = Object.fromEntries(Object.entries(groups).map(([name, group]) => [name, place(group).join('')]));
  expect(placements).toEqual(released('placements'));
});
