import { describe, expect, it } from 'vitest';
import { MINUTE, SECOND } from '../../support/world.js';
import { Hall, IN_POOL, TEMPLATE } from './hall.js';

const whole = (count, spec = {}) => ({
  count,
  allOrNothing: true,
  template: { ...IN_POOL, spec: { ...TEMPLATE.spec, ...spec } },
});
const only = (name) => ({ matchLabels: { 'kubernetes.io/metadata.name': name } });
const OTHER = { namespace: 'other' };

/** The namespace `busy` holds all six places, and has more claims in the queue. */
async function crowded(pool = {}, provider = {}) {
  const hall = await Hall.open(provider, { maxTotal: 6, ...pool });
  hall.server.addNamespace('busy', 'other');
  await hall.advance(SECOND);
  for (let index = 0; index < 12; index++)
    await hall.create('claim', `job-${index}`, TEMPLATE.spec, { ...IN_POOL.metadata, namespace: 'busy' });
  await hall.advance(5 * SECOND);
  const jobs = () => hall.list('claim').filter(({ metadata }) => metadata.namespace === 'busy');
  const release = async () => {
    await hall.delete(jobs().find(({ status }) => status.resourceHandle));
    await hall.advance(5 * SECOND);
  };
  const gather = async (set, count) => {
    while (hall.bound(set).length < count) await release();
  };
  const counts = (...sets) => sets.map((set) => hall.bound(set).length);
  const phases = (...sets) => sets.map((set) => hall.status(set).admission?.phase);
  return { hall, release, gather, counts, phases };
}

describe('a set that gathers its seats in a queue (B6)', () => {
  it('says what it waits for, and keeps them from a set of the same priority', async () => {
    const { hall, gather, counts } = await crowded();
    const [first, second] = [await hall.book('a', whole(3)), await hall.book('b', whole(3), OTHER)];
    await gather(first, 2);
    await hall.advance(5 * MINUTE);
    expect(counts(first, second)).toEqual([2, 0]);
    expect(hall.condition(first, 'Ready').message).toContain('handed out once it has them all');
  });

  it('hands out no seat that it may have to give back, across a restart too', async () => {
    const { hall, gather } = await crowded({}, { outputs: { id: '{{ guid }}' } });
    const set = await hall.book('a', whole(3));
    const shown = () =>
      hall
        .bound(set)
        .map((seat) => [hall.condition(seat, 'Ready').reason, seat.status.ready, 'outputs' in seat.status]);
    await gather(set, 2);
    await hall.setPhase('Ready');
    await hall.restart();
    await hall.advance(3 * MINUTE);
    expect(shown()).toEqual(Array(2).fill(['WaitingForSet', false, false]));
    await gather(set, 3);
    await hall.setPhase('Ready');
    await hall.advance(5 * SECOND);
    expect(shown()).toEqual(Array(3).fill(['Ready', true, true]));
    expect(hall.condition(set, 'Ready').status).toBe('True');
  });

  it('gives way to a set of a higher priority, unless that could not be served', async () => {
    const access = [{ namespaceSelector: only('other'), priority: 10, maxClaims: 3 }, { namespaceSelector: {} }];
    const { hall, release, gather, counts } = await crowded({ access });
    const low = await hall.book('a', whole(3));
    const own = await hall.create('claim', 'own', TEMPLATE.spec, { ...IN_POOL.metadata, ...OTHER });
    await hall.advance(SECOND);
    await gather(low, 1);
    const high = await hall.book('b', whole(3), OTHER);
    await hall.advance(2 * MINUTE);
    expect(counts(low, high)).toEqual([1, 0]);

    await hall.delete(own);
    await hall.advance(MINUTE);
    expect(counts(low)).toEqual([0]);
    for (let index = 0; index < 3; index++) await release();
    expect(counts(low, high)).toEqual([0, 3]);
  });

  it('with no seat, lets another namespace have the next turn, however many sets its own has', async () => {
    const { hall, phases } = await crowded();
    const mine = [await hall.book('a', whole(6)), await hall.book('b', whole(6)), await hall.book('c', whole(6))];
    const theirs = await hall.book('d', whole(2), OTHER);
    await hall.advance(MINUTE + 10 * SECOND);
    expect(phases(...mine, theirs)).toEqual([undefined, undefined, undefined, 'Taking']);
  });

  it('ends its turn at once when its seats have timed out', async () => {
    const { hall, phases } = await crowded();
    const [first, second] = [
      await hall.book('a', whole(2, { waitTimeout: '8s' })),
      await hall.book('b', whole(2), OTHER),
    ];
    expect(phases(first, second)).toEqual(['Taking', undefined]);
    await hall.advance(10 * SECOND);
    expect([hall.reason(first), ...phases(first, second)]).toEqual(['WaitTimedOut', undefined, 'Taking']);
  });

  it.each([
    ['NeverFits', { maxTotal: 3 }, { maxTotal: 6 }],
    ['AccessDenied', { access: [{ namespaceSelector: only('busy') }] }, { access: null }],
  ])('leaves a minute to mend %s, and then keeps nothing', async (reason, mistake, mended) => {
    const { hall, gather, counts, phases } = await crowded();
    const set = await hall.book('a', whole(4));
    await gather(set, 1);
    const edit = async (spec, ms) => {
      await hall.patch(hall.get('pool', 'lab'), { spec });
      await hall.advance(ms);
    };
    await edit(mistake, 40 * SECOND);
    await edit(mended, 2 * MINUTE);
    expect(counts(set)).toEqual([1]);
    await edit(mistake, 70 * SECOND);
    expect([hall.reason(set), ...counts(set), ...phases(set)]).toEqual([reason, 0, undefined]);
  });

  it('cannot keep its turn by labelling a seat ignore', async () => {
    const { hall, gather, phases } = await crowded();
    const [first, second] = [await hall.book('a', whole(3)), await hall.book('b', whole(3), OTHER)];
    await gather(first, 1);
    await hall.patch(hall.bound(first)[0], { metadata: { labels: { [hall.settings.names.keys.ignore]: 'true' } } });
    await hall.advance(10.5 * MINUTE);
    expect(phases(first, second)).toEqual([undefined, 'Taking']);
  });
});

describe('two sets never have a part each (B6)', () => {
  it('when one is labelled ignore while it gathers', async () => {
    const { hall, release, gather, counts, phases } = await crowded();
    const sets = [await hall.book('a', whole(4)), await hall.book('b', whole(3), OTHER)];
    const label = async (value, ms) => {
      await hall.patch(sets[0], { metadata: { labels: { [hall.settings.names.keys.ignore]: value } } });
      await hall.advance(ms);
    };
    await gather(sets[0], 2);
    await label('true', 40 * SECOND);
    expect([...counts(...sets), ...phases(...sets)]).toEqual([2, 0, 'Taking', undefined]);
    await label(null, 2 * MINUTE);
    expect(counts(...sets)).toEqual([2, 0]);

    await label('true', 70 * SECOND);
    expect([hall.reason(sets[0]), counts(...sets)[0], ...phases(...sets)]).toEqual(['Ignored', 0, undefined, 'Taking']);
    await label(null, 2 * MINUTE);
    for (let index = 0; index < 4; index++) await release();
    expect([hall.seats(sets[0]).length, ...counts(...sets)]).toEqual([4, 0, 3]);
  });

  it('when a further cap comes while one gathers', async () => {
    const { hall, release, gather, counts } = await crowded();
    const sets = [await hall.book('a', whole(4)), await hall.book('b', whole(4), OTHER)];
    await gather(sets[0], 2);
    await hall.patch(hall.get('provider', 'thing'), { spec: { access: [{ namespaceSelector: {}, maxClaims: 20 }] } });
    await hall.advance(12 * MINUTE);
    for (let index = 0; index < 4; index++) {
      await release();
      expect(counts(...sets)).toContain(0);
    }
  });

  it('when their pool is made after them', async () => {
    const hall = await Hall.open({ disableCreation: true });
    const sets = [await hall.book('a', whole(3)), await hall.book('b', whole(3))];
    expect(sets.map((set) => [hall.reason(set), set.status.admitted])).toEqual(
      Array(2).fill(['PoolNotFound', undefined]),
    );
    await hall.stop();
    await hall.create('pool', 'lab', { provider: { name: 'thing' }, maxTotal: 4 });
    await hall.start();
    await hall.advance(MINUTE);
    expect(sets.map((set) => hall.bound(set).length).sort()).toEqual([0, 3]);
  });
});
