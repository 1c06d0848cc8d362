import { expect, it, vi } from 'vitest';
import { ShardedGroup } from '../../../actors/sharding/sharded-group.js';
import { seededRandom } from '../../../protocols/runtime/random.js';
import { ManualClock } from '../../../protocols/testing/manual-clock.js';
import { recordingRuntime } from '../../support/sharding/recorder.js';
import { Replica, SHARD_KEYS, WHO } from '../../support/sharding/replica.js';

function setUp() {
  const clock = new ManualClock();
  const runtime = recordingRuntime(clock, seededRandom(1));
  const replica = new Replica({ runtime, identity: 'solo' }, () => []);
  return { clock, runtime, replica, group: replica.group };
}

it('R59 owns everything from join to leave, and arms no timer', async () => {
  const { clock, replica, group } = setUp();
  const after = vi.spyOn(clock, 'after');
  await expect(group.ask(WHO, 'key', {})).rejects.toMatchObject({ reason: 'no-route' });
  group.join();
  expect([replica.owned, replica.changes]).toEqual([SHARD_KEYS, 1]);
  expect(await group.ask(WHO, 'key', {})).toBe('solo');
  expect(group.describe()).toEqual({
    bus: 'none',
    members: [{ identity: 'solo', priority: 0, state: 'active', shards: 256 }],
  });
  await group.leave();
  group.join();
  expect([replica.owned, replica.changes, after.mock.calls]).toEqual([[], 2, []]);
});

it('R58 pauses as a whole or by shard, and resolves when drained', async () => {
  const { clock, replica, group } = setUp();
  await group.pause([0, 1]);
  group.join();
  expect(replica.owned).toEqual(SHARD_KEYS.slice(2));
  replica.drainMs = 100;
  const paused = vi.fn();
  void group.pause().then(paused);
  await clock.advance(99);
  expect([replica.owned, paused.mock.calls.length]).toEqual([[], 0]);
  await clock.advance(1);
  expect(paused).toHaveBeenCalled();
  group.resume([7]);
  expect(replica.owned).toEqual([SHARD_KEYS[7]]);
  await expect(group.pause([256])).rejects.toThrow('from 0 to 255');
});

it('tells the other listeners when one fails, and none that unsubscribed', async () => {
  const { runtime, group } = setUp();
  const [kept, dropped] = [vi.fn(), vi.fn()];
  group.subscribe({ ownershipChanged: () => Promise.reject(new Error('broken')) });
  group.subscribe({ ownershipChanged: kept });
  group.subscribe({ ownershipChanged: dropped })();
  group.join();
  await group.leave();
  expect([kept.mock.calls.length, dropped.mock.calls.length]).toEqual([2, 0]);
  expect(runtime.lines.join()).toContain('broken');
});

it.each([
  [{ identity: '' }, 'identity'],
  [{ priority: NaN }, 'priority'],
  [{ maxInFlight: 0 }, 'maxInFlight'],
])('refuses the option %j', (options, name) => {
  expect(() => new ShardedGroup({ runtime: setUp().runtime, identity: 'x', ...options })).toThrow(name);
});
