import { describe, expect, it } from 'vitest';
import { HOUR, MINUTE, SECOND, thingProvider } from '../../support/world.js';
import { Hall, TEMPLATE } from './hall.js';

const whole = (count, pools = ['lab', 'spare']) => ({
  count,
  allOrNothing: true,
  template: { spec: { ...TEMPLATE.spec, pools } },
});
const CLOSED = { access: [{ namespaceSelector: { matchLabels: { tier: 'gold' } } }] };
const upTo = (maxClaims) => ({ access: [{ namespaceSelector: {}, maxClaims }] });
const LARGE = { provider: { name: 'thing', parameterValues: { size: 8 } } };

async function open(lab: object, spare: object) {
  const hall = await Hall.open({}, lab);
  await hall.create('provider', 'other', thingProvider());
  await hall.create('pool', 'spare', { ...TEMPLATE.spec, ...spare });
  hall.server.addNamespace('busy');
  await hall.advance(SECOND);
  const flood = async (count) => {
    for (let index = 0; index < count; index++)
      await hall.create('claim', `job-${index}`, { ...TEMPLATE.spec, pools: ['lab'] }, { namespace: 'busy' });
    await hall.advance(5 * SECOND);
  };
  return { hall, flood };
}

describe.each([
  ['both have a maxTotal', { maxTotal: 2 }, { maxTotal: 2 }],
  ['one without a cap refuses the namespace', { maxTotal: 4 }, CLOSED],
  ['one with a cap refuses the namespace', { maxTotal: 4 }, { maxTotal: 9, ...CLOSED }],
  ['one has a maxClaims below its maxTotal', { maxTotal: 2 }, { maxTotal: 9, ...upTo(2) }],
  ['one has only a maxClaims', { maxTotal: 1 }, upTo(3)],
  ['one builds for another provider', { maxTotal: 4 }, { maxTotal: 9, provider: { name: 'other' } }],
  ['one builds with other values', { maxTotal: 4 }, { maxTotal: 9, ...LARGE }],
  ['both have only a maxClaims', upTo(2), upTo(2)],
])('two pools that give four seats, since %s (B6)', (_, lab, spare) => {
  it('give one of two sets all its seats and the other none, and refuse a set of five', async () => {
    const { hall } = await open(lab, spare);
    await hall.stop();
    const sets = [await hall.book('a', whole(3)), await hall.book('b', whole(3))];
    await hall.start();
    await hall.advance(30 * SECOND);
    const [loser, winner] = sets.sort((a, b) => hall.bound(a).length - hall.bound(b).length);
    expect([hall.bound(loser).length, hall.bound(winner).length]).toEqual([0, 3]);
    expect(hall.reason(await hall.book('c', whole(5)))).toBe('NeverFits');
    await hall.delete(winner);
    await hall.advance(MINUTE);
    expect(hall.bound(loser)).toHaveLength(3);
  });
});

describe('a set that names two pools (B6)', () => {
  it('has the room of one, whatever queues for the other', async () => {
    const { hall, flood } = await open({ maxTotal: 1 }, { maxTotal: 3 });
    await flood(4);
    const set = await hall.book('a', whole(3));
    await hall.advance(5 * SECOND);
    expect(hall.bound(set)).toHaveLength(3);
  });

  it('does not keep another set from gathering in the pool where it has no seat', async () => {
    const { hall, flood } = await open({ maxTotal: 2 }, { maxTotal: 2 });
    await flood(3);
    const first = await hall.book('a', whole(2, ['spare', 'lab']));
    await hall.advance(5 * SECOND);
    const second = await hall.book('b', whole(2, ['lab']));
    expect([hall.bound(first).length, hall.status(second).admission?.phase]).toEqual([2, 'Taking']);
  });

  it('says which pool builds something else, ahead of its start and when it cannot fit', async () => {
    const { hall } = await open({ maxTotal: 2 }, { maxTotal: 2, ...LARGE });
    const why = 'ResourcePool spare can give no seat, because its handles do not fit: entry 0 differs at /spec/size';
    const ahead = await hall.book('a', { ...whole(2, ['spare']), start: hall.in(3 * HOUR) });
    const large = await hall.book('b', whole(4));
    expect([ahead, large].map((set) => hall.condition(set, 'Ready'))).toMatchObject([
      { reason: 'NotStarted', message: expect.stringContaining(why) },
      { reason: 'NeverFits', message: expect.stringContaining(`lab has maxTotal 2. ${why}`) },
    ]);
    await hall.patch(
      hall.list('pool').find(({ metadata }) => metadata.name === 'spare'),
      { spec: { provider: { parameterValues: null } } },
    );
    await hall.advance(10 * SECOND);
    expect(hall.condition(ahead, 'Ready').message).not.toContain('spare');
    expect(hall.bound(large)).toHaveLength(4);
  });

  it.each([
    ['is built cold through', false, 'Provisioning', 3],
    ['under disableCreation gets nothing from', true, 'NeverFits', 0],
  ])('%s an uncapped one that builds something else', async (_, disableCreation, reason, bound) => {
    const { hall } = await open({ maxTotal: 2 }, LARGE);
    const set = await hall.book('a', {
      ...whole(3),
      template: { spec: { ...whole(3).template.spec, disableCreation } },
    });
    expect([hall.reason(set), hall.bound(set).length]).toEqual([reason, bound]);
  });

  it('is refused if both refuse its namespace', async () => {
    const { hall } = await open({ maxTotal: 2, ...CLOSED }, CLOSED);
    expect([hall.reason(await hall.book('a', whole(1))), hall.list('claim')]).toEqual(['AccessDenied', []]);
  });
});
