import { expect, it, vi } from 'vitest';
import { ShardedCluster } from '../../../actors/sharding/sharded-group.js';
import { ManualClock } from '../../../protocols/testing/manual-clock.js';
import { seededRandom } from '../../../protocols/runtime/random.js';
import { recordingRuntime } from '../../support/sharding/recorder.js';
import { HOMES, Replica, WHO } from '../../support/sharding/replica.js';

function setUp() {
  const clock = new ManualClock();
  const runtime = recordingRuntime(clock, seededRandom(1));
  const replica = new Replica({ runtime, identity: 'solo' }, () => []);
  return { clock, runtime, replica, cluster: replica.cluster };
}

it('R59 owns everything from join to leave, and arms no timer', async () => {
  const { clock, replica, cluster } = setUp();
  const after = vi.spyOn(clock, 'after');
  await expect(cluster.ask(WHO, 'home', {})).rejects.toMatchObject({ reason: 'no-route' });
  cluster.join();
  expect([replica.owned, replica.changes]).toEqual([HOMES, 1]);
  expect(await cluster.ask(WHO, 'home', {})).toBe('solo');
  expect(cluster.describe()).toEqual({
    bus: 'none',
    members: [{ identity: 'solo', priority: 0, state: 'active', shards: 256 }],
  });
  await cluster.leave();
  cluster.join();
  expect([replica.owned, replica.changes, after.mock.calls]).toEqual([[], 2, []]);
});

it('R58 pauses as a whole or by shard, and resolves when drained', async () => {
  const { clock, replica, cluster } = setUp();
  await cluster.pause([0, 1]);
  cluster.join();
  expect(replica.owned).toEqual(HOMES.slice(2));
  replica.drainMs = 100;
  const paused = vi.fn();
  void cluster.pause().then(paused);
  await clock.advance(99);
  expect([replica.owned, paused.mock.calls.length]).toEqual([[], 0]);
  await clock.advance(1);
  expect(paused).toHaveBeenCalled();
  cluster.resume([7]);
  expect(replica.owned).toEqual([HOMES[7]]);
  await expect(cluster.pause([256])).rejects.toThrow('from 0 to 255');
});

it('tells the other listeners when one fails, and none that unsubscribed', async () => {
  const { runtime, cluster } = setUp();
  const [kept, dropped] = [vi.fn(), vi.fn()];
  cluster.subscribe({ ownershipChanged: () => Promise.reject(new Error('broken')) });
  cluster.subscribe({ ownershipChanged: kept });
  cluster.subscribe({ ownershipChanged: dropped })();
  cluster.join();
  await cluster.leave();
  expect([kept.mock.calls.length, dropped.mock.calls.length]).toEqual([2, 0]);
  expect(runtime.lines.join()).toContain('broken');
});

it.each([
  [{ identity: '' }, 'identity'],
  [{ priority: NaN }, 'priority'],
  [{ maxInFlight: 0 }, 'maxInFlight'],
])('refuses the option %j', (options, name) => {
  expect(() => new ShardedCluster({ runtime: setUp().runtime, identity: 'x', ...options })).toThrow(name);
});
