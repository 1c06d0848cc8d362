import { describe, expect, it } from 'vitest';
import { SUPERVISOR_SHARD_KEY } from '../../../protocols/messages/shard-keys.js';
import { SECOND } from '../../support/world.js';
import { Group } from '../labeller/group.js';

const ACCESS = [
  { namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': 'c' } }, priority: 1 },
  { namespaceSelector: {} },
];
const hostOf = (world: Group) => world.replicas.find(({ group }) => group.owns(SUPERVISOR_SHARD_KEY))!;

/** Each gives the supervisor another host, and calls `meanwhile` as that begins. */
const MOVES: Record<string, (world: Group, meanwhile: () => Promise<unknown>) => Promise<unknown>> = {
  leaves: (world, meanwhile) => {
    const host = hostOf(world);
    world.replicas = world.replicas.filter((one) => one !== host);
    void host.kernel.stop();
    return meanwhile();
  },
  'is killed': (world, meanwhile) => (world.kill(hostOf(world)), meanwhile()),
};

describe('the order of a queue, when the supervisor moves between running replicas (C61)', () => {
  it.each(Object.keys(MOVES))('is kept if its host %s just as a handle comes free', async (move) => {
    const world = await Group.open(3);
    world.server.addNamespace('a', 'b', 'c');
    const pool = await world.pool({ maxTotal: 2, access: ACCESS });
    const claim = (name: string) =>
      world.create('claim', name, { provider: { name: 'thing' }, pools: ['things'] }, { namespace: name[0] });
    for (const name of ['a-9', 'a-8', 'a-7', 'a-6', 'b-9', 'b-8', 'b-7', 'c-9']) {
      await claim(name);
      await world.advance(SECOND);
    }
    const order: string[] = [];
    world.server.observe(({ object, previous }: any) => {
      if (object.kind === 'ResourceClaim' && object.status?.resourceHandle && !previous?.status?.resourceHandle)
        order.push(object.metadata.name);
    });
    const raiseCap = () => world.patch(pool, { spec: { maxTotal: world.fresh(pool).spec.maxTotal + 1 } });

    // The first move has to keep a priority, and the second what each namespace holds. A newcomer asks during each.
    for (const newcomer of ['b-1', 'a-1']) {
      const before = hostOf(world);
      await MOVES[move]!(world, () => claim(newcomer).then(raiseCap));
      await world.advance(15 * SECOND);
      expect([before, undefined]).not.toContain(hostOf(world));
      await world.add(1);
    }
    for (let served = 2; served < 8; served++) {
      await raiseCap();
      await world.advance(SECOND);
    }
    expect(order.join(' ')).toBe('c-9 b-9 b-8 a-7 b-7 a-6 b-1 a-1');
  });
});
