import { describe, expect, it } from 'vitest';
import { MINUTE, SECOND } from '../../support/world.js';
import { Hall, TEMPLATE } from './hall.js';

const whole = (count, pools = ['lab', 'spare']) => ({
  count,
  allOrNothing: true,
  template: { spec: { ...TEMPLATE.spec, pools } },
});
const CLOSED = { access: [{ namespaceSelector: { matchLabels: { tier: 'gold' } } }] };
const upTo = (maxClaims) => ({ access: [{ namespaceSelector: {}, maxClaims }] });

async function open(lab: object, spare: object) {
  const hall = await Hall.open({}, lab);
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

  it('is refused if both refuse its namespace', async () => {
    const { hall } = await open({ maxTotal: 2, ...CLOSED }, CLOSED);
    expect([hall.reason(await hall.book('a', whole(1))), hall.list('claim')]).toEqual(['AccessDenied', []]);
  });
});
