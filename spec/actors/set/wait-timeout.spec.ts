import { describe, expect, it } from 'vitest';
import { MINUTE, SECOND } from '../../support/world.js';
import { Hall, IN_POOL, TEMPLATE } from './hall.js';

const patient = (waitTimeout, spec = {}) => ({
  count: 2,
  template: { ...IN_POOL, spec: { ...TEMPLATE.spec, waitTimeout } },
  ...spec,
});

describe("a seat's waitTimeout (B3)", () => {
  it('does not end while its set only looks for room', async () => {
    const hall = await Hall.open({}, { minAvailable: 2, maxTotal: 2 });
    await hall.advance(SECOND);
    expect(hall.bound(await hall.book('a', patient('0s', { allOrNothing: true })))).toHaveLength(2);
  });

  it('does not end while its set is labelled ignore', async () => {
    const hall = await Hall.open({}, { minAvailable: 2, maxTotal: 2 });
    const set = await hall.book('a', patient('5s', { start: hall.in(MINUTE), leadTime: '10s' }));
    const label = (value) => hall.patch(set, { metadata: { labels: { [hall.settings.names.keys.ignore]: value } } });
    await label('true');
    await hall.advance(2 * MINUTE);
    await label(null);
    await hall.advance(5 * SECOND);
    expect(hall.bound(set)).toHaveLength(2);
  });

  it.each([false, true])(
    'counts from the start while there is no room, and no seat is made again (allOrNothing: %s)',
    async (allOrNothing) => {
      const hall = await Hall.open({}, { maxTotal: 2 });
      for (const name of ['one', 'two']) await hall.create('claim', name, TEMPLATE.spec, IN_POOL.metadata);
      const set = await hall.book('a', patient('1m', { allOrNothing, start: hall.in(3 * MINUTE), leadTime: '2m' }));
      const uids = () => hall.seats(set).map(({ metadata }) => metadata.uid);
      const made = uids();
      await hall.advance(3 * MINUTE + 50 * SECOND);
      expect(hall.status(set)).toMatchObject({ waiting: 2, failed: 0 });
      await hall.advance(2 * MINUTE);
      expect([hall.condition(set, 'Failed').reason, uids()]).toEqual(['WaitTimedOut', made]);

      for (const name of ['one', 'two']) await hall.delete(hall.get('claim', name));
      await hall.edit(set, { template: { spec: { waitTimeout: '1h' } } });
      await hall.advance(MINUTE);
      expect(hall.bound(set)).toHaveLength(2);
    },
  );
});
