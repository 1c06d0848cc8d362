import { describe, expect, it } from 'vitest';
import { ROSTER_TTL_MS } from '../../../protocols/bus/bus.js';
import { MemoryNetwork, type MessageFaults } from '../../../protocols/testing/memory-network.js';
import { systemClock } from '../../../protocols/runtime/clock.js';
import { ManualClock } from '../../../protocols/testing/manual-clock.js';
import { seededRandom } from '../../../protocols/runtime/random.js';
import { describeBus } from '../../support/sharding/bus-contract.js';

describeBus('in-process', () => {
  const network = new MemoryNetwork({ clock: systemClock, random: seededRandom(1) });
  return {
    connect: async (member) => network.connect(member),
    down: async () => network.down(),
    up: async () => (network.wipe(), network.up()),
  };
});

describe('faults of the in-process network', () => {
  function setUp(seed = 1) {
    const clock = new ManualClock();
    const network = new MemoryNetwork({ clock, random: seededRandom(seed) });
    const [a, b] = [network.connect('a'), network.connect('b')];
    const got: string[] = [];
    b.listen((payload) => got.push(payload));
    return { clock, network, a, b, got };
  }

  async function deliver(faults: MessageFaults, seed = 1) {
    const { clock, network, a, b, got } = setUp(seed);
    network.faults = faults;
    for (const text of '0123456789') a.send(b.address, text);
    await clock.advance(100);
    return got.join('');
  }

  it('keeps order without faults, and drops, doubles and reorders with them', async () => {
    expect(await deliver({})).toBe('0123456789');
    expect(await deliver({ drop: 1 })).toBe('');
    expect(await deliver({ double: 1 })).toBe('00112233445566778899');
    const shuffled = await deliver({ delayMs: [1, 50] });
    expect(shuffled).not.toBe('0123456789');
    expect([...shuffled].sort().join('')).toBe('0123456789');
  });

  it('replays a seed', async () => {
    const faults: MessageFaults = { delayMs: [1, 50], drop: 0.2, double: 0.2 };
    expect(await deliver(faults, 7)).toBe(await deliver(faults, 7));
    expect(await deliver(faults, 7)).not.toBe(await deliver(faults, 8));
  });

  it.each([
    ['a partition', (network: MemoryNetwork) => network.partition(['b']), true],
    ['a muted connection', (network: MemoryNetwork) => network.mute('b'), true],
    ['a lost connection', (network: MemoryNetwork) => network.disconnect('b'), false],
  ])('carries nothing across %s until healed', async (_, fault, connected) => {
    const { clock, network, a, b, got } = setUp();
    fault(network);
    a.send(b.address, 'lost');
    const roster = b.roster().catch(() => 'out of reach');
    await clock.advance(1000);
    expect([b.connected, await roster]).toEqual([connected, 'out of reach']);
    network.heal();
    await clock.advance(1000);
    a.send(b.address, 'found');
    await clock.settle();
    expect(got).toEqual(['found']);
  });

  it('holds messages for a frozen member', async () => {
    const { clock, network, a, b, got } = setUp();
    network.freeze('b');
    a.send(b.address, 'held');
    await clock.advance(1000);
    expect(got).toEqual([]);
    network.thaw('b');
    expect(got).toEqual(['held']);
  });

  it("keeps a crashed member's record until it expires", async () => {
    const { clock, network, a, b } = setUp();
    const count = async () => (await Promise.all([a.roster(), clock.settle()]))[0].entries.length;
    b.announce('b');
    network.crash('b');
    expect(await count()).toBe(1);
    await clock.advance(ROSTER_TTL_MS);
    expect(await count()).toBe(0);
  });
});
