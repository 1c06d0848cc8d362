// One seed picks what happens and when. SHARDING_SEEDS runs more of them.
import { expect, it } from 'vitest';
import { Fleet, type Process } from '../../support/sharding/fleet.js';
import { SHARD_KEYS, isSpread, WHO } from '../../support/sharding/replica.js';

const SEEDS = Array.from({ length: Number(process.env.SHARDING_SEEDS ?? 15) }, (_, index) => index + 1);

function scenario(seed: number) {
  const fleet = new Fleet(seed);
  const below = (limit: number) => Math.floor(fleet.random.fraction() * limit);
  const someone = (): Process | undefined => fleet.live[below(fleet.live.length)];
  let serial = 0;
  const start = (identity = `replica-${serial++}`, options = {}) =>
    Object.assign(fleet.start(identity, options), { drainMs: below(2) * below(300) });
  const routine = [
    () => start(),
    () => [start(), start()],
    () => void someone()?.leave(),
    () => void someone()?.leave(),
    () => start(undefined, { priority: below(3) - 1 }),
    () => void someone()?.group.pause(below(2) ? undefined : [below(256), below(256)]),
    () => someone()?.group.resume(),
  ];

  async function play(events: (() => unknown)[], longestPauseMs: number) {
    for (let count = below(4); count >= 0; count--) start();
    for (let step = 0; step < 20; step++) {
      if (fleet.live.length > 4) void someone()!.leave();
      events[below(events.length)]!();
      await fleet.clock.advance([0, below(50), below(longestPauseMs)][below(3)]!);
    }
  }

  /** Those of the highest priority share everything, everyone routes to them, and nothing moves any more. */
  async function expectRest() {
    start();
    for (const { group } of fleet.live) group.resume();
    await fleet.clock.advance(6000);
    const changes = fleet.live.map(({ changes }) => changes);
    const { members } = fleet.live[0]!.group.describe();
    const top = Math.max(...members.map(({ priority }) => priority));
    const owners = fleet.live.filter(({ owned }) => owned.length > 0);
    expect(members).toHaveLength(fleet.live.length);
    expect(owners).toHaveLength(members.filter(({ priority }) => priority === top).length);
    expect(isSpread(owners)).toBe(true);

    const shardKey = SHARD_KEYS[below(256)]!;
    const answers = Promise.all(fleet.live.map(({ group }) => group.ask(WHO, shardKey, {})));
    await fleet.clock.advance(6000);
    expect(new Set(await answers)).toEqual(new Set([owners.find(({ group }) => group.owns(shardKey))!.identity]));
    expect(fleet.live.map(({ changes }) => changes)).toEqual(changes);
  }
  return { fleet, below, someone, start, routine, play, expectRest };
}

it.each(SEEDS)('R60 has one owner at a time without faults, seed %i', async (seed) => {
  const { fleet, below, routine, play, expectRest } = scenario(seed);
  fleet.network.faults = { delayMs: [0, 1 + below(80)], double: 0.1 };
  await play(routine, 1500);
  await expectRest();
  expect(fleet.overlaps).toBe(0);
});

it.each(SEEDS)('comes to rest after faults, seed %i', async (seed) => {
  const { fleet, below, someone, start, routine, play, expectRest } = scenario(seed);
  const { network } = fleet;
  const to = (act: (replica: Process) => unknown) => () => fleet.live.length > 0 && act(someone()!);
  const faults = [
    to((replica) => replica.crash()),
    to((replica) => (replica.crash(), start(replica.identity))),
    to((replica) => start(replica.identity)),
    to((replica) => (replica.freeze(), fleet.clock.after(below(6000), replica.thaw))),
    to((replica) => network.disconnect(replica.identity)),
    to((replica) => network.mute(replica.identity)),
    () => start(undefined, { stopWhenCutOff: true }),
    () => network.partition(fleet.live.filter(() => below(2)).map(({ identity }) => identity)),
    () => (network.down(), network.wipe()),
    () => network.wipe(),
    () => (network.rosterAvailable = false),
    () => (network.faults = { delayMs: [0, below(1500)], drop: below(50) / 100, double: 0.2 }),
    () => network.heal(),
    () => network.heal(),
  ];
  await play([...routine, ...faults], 5000);
  network.heal();
  await fleet.clock.advance(6000);
  await expectRest();
});
