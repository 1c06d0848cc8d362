import { describe, expect, it } from 'vitest';
import { MINUTE, SECOND } from '../../support/world.js';
import { Hall, IN_POOL, TEMPLATE } from './hall.js';

const CAPS = [
  ['maxTotal', () => Hall.open({}, { minAvailable: 2, maxTotal: 6 }), IN_POOL],
  ['maxClaims', () => Hall.open({ access: [{ namespaceSelector: {}, maxClaims: 6 }] }), TEMPLATE],
] as const;

describe.each(CAPS)('allOrNothing under %s (B6)', (cap, open, template) => {
  const whole = (count) => ({ count, template, allOrNothing: true });
  const plain = (hall, name) => hall.create('claim', name, template.spec, (template as any).metadata);

  it('gives one of two sets all its seats, and the other none until there is room', async () => {
    const hall = await open();
    await hall.stop();
    const sets = [await hall.book('a', whole(4)), await hall.book('b', whole(4))];
    await hall.start();
    await hall.advance(MINUTE);
    const [loser, winner] = sets.sort((a, b) => hall.bound(a).length - hall.bound(b).length);
    expect([hall.bound(loser).length, hall.bound(winner).length]).toEqual([0, 4]);
    expect(hall.condition(loser, 'Ready')).toMatchObject({
      reason: 'WaitingForRoom',
      message: expect.stringContaining(cap),
    });

    await hall.edit(winner, { count: 3 });
    await hall.advance(MINUTE);
    expect(hall.bound(loser)).toEqual([]);
    await hall.edit(winner, { count: 2 });
    await hall.advance(5 * SECOND);
    expect(hall.bound(loser)).toHaveLength(4);
  });

  it('counts plain claims, and grows by all or by nothing', async () => {
    const hall = await open();
    const claims = [await plain(hall, 'one'), await plain(hall, 'two')];
    const set = await hall.book('a', whole(3));
    await hall.edit(set, { count: 5 });
    await hall.advance(30 * MINUTE);
    expect(hall.bound(set)).toHaveLength(3);
    await hall.delete(claims[0]);
    await hall.advance(MINUTE);
    expect(hall.bound(set)).toHaveLength(5);
  });

  it('says at once that a set can never fit', async () => {
    const hall = await open();
    const set = await hall.book('a', { ...whole(7), start: hall.in(5000 * MINUTE) });
    expect(hall.condition(set, 'Failed')).toMatchObject({
      reason: 'NeverFits',
      message: expect.stringContaining(`${cap} 6`),
    });
    expect(hall.list('claim')).toEqual([]);
    await hall.edit(set, { count: 6 });
    expect(hall.reason(set)).toBe('NotStarted');
  });

  it('without it, takes what the cap allows', async () => {
    const hall = await open();
    const set = await hall.book('a', { count: 8, template });
    await hall.advance(MINUTE);
    expect([hall.bound(set).length, hall.reason(set)]).toEqual([6, 'NeverFits']);
  });
});

describe('allOrNothing (B6)', () => {
  it('takes no turn, and is in nobody’s way, until every seat is approved', async () => {
    const hall = await Hall.open({ approval: { required: true } }, { maxTotal: 4 });
    const whole = { count: 3, template: IN_POOL, allOrNothing: true };
    const [first, second] = [await hall.book('a', whole), await hall.book('b', whole)];
    for (const seat of [...hall.seats(first).slice(1), ...hall.seats(second)])
      await hall.patch(seat, { status: { approval: { state: 'approved' } } });
    await hall.advance(5 * SECOND);
    expect([hall.bound(first).length, hall.reason(first), hall.bound(second).length]).toEqual([
      0,
      'ApprovalPending',
      3,
    ]);
  });

  it('gathers its seats in the queue of a pool that is never free, and gives them back if the rest do not come', async () => {
    const hall = await Hall.open({}, { maxTotal: 4 });
    hall.server.addNamespace('busy');
    for (let index = 0; index < 6; index++)
      await hall.create('claim', `job-${index}`, TEMPLATE.spec, { ...IN_POOL.metadata, namespace: 'busy' });
    await hall.advance(5 * SECOND);
    const release = async () => {
      await hall.delete(
        hall.list('claim').find(({ metadata, status }) => metadata.namespace === 'busy' && status.resourceHandle),
      );
      await hall.advance(5 * SECOND);
    };
    const set = await hall.book('a', { count: 3, template: IN_POOL, allOrNothing: true });
    while (hall.bound(set).length === 0) await release();
    await hall.advance(9 * MINUTE);
    expect(hall.bound(set)).toHaveLength(1);
    await hall.advance(2 * MINUTE);
    expect([hall.seats(set).length, hall.bound(set).length]).toEqual([3, 0]);
    expect(hall.eventsOf(set)).toContainEqual(expect.stringContaining('GivingBack'));

    for (const claim of hall.list('claim')) if (claim.metadata.namespace === 'busy') await hall.delete(claim);
    await hall.advance(2 * MINUTE);
    expect(hall.bound(set)).toHaveLength(3);
  });
});

describe('a booking in a capped pool that another namespace floods (B6, B7)', () => {
  it('gets the room that was free, and keeps the place of a seat that is replaced', async () => {
    const hall = await Hall.open({}, { maxTotal: 6, maxUnready: 0 });
    hall.server.addNamespace('busy');
    const set = await hall.book('a', { count: 5, template: IN_POOL, allOrNothing: true, start: hall.in(20 * MINUTE) });
    for (let index = 0; index < 10; index++)
      await hall.create('claim', `job-${index}`, TEMPLATE.spec, { ...IN_POOL.metadata, namespace: 'busy' });
    await hall.patch(hall.get('pool', 'lab'), { spec: { maxUnready: null } });
    await hall.advance(10 * SECOND);
    expect(hall.bound(set)).toHaveLength(5);

    const [failed] = hall.bound(set);
    await hall.setPhase('Failed', [hall.objectOf(failed)]);
    await hall.advance(10 * SECOND);
    expect(hall.bound(set)).toHaveLength(5);
    expect(hall.bound(set).map(({ metadata }) => metadata.uid)).not.toContain(failed.metadata.uid);
  });
});
