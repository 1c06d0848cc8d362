import { describe, expect, it } from 'vitest';
import { Matcher, RESERVATION_MS } from '../../../actors/supervisor/matcher.js';
import { ManualClock } from '../../../protocols/testing/manual-clock.js';
import { SECOND } from '../../support/world.js';
import { Stock } from '../pool/stock.js';
import { entry, handleOf, NAMES, NOW, provider, stamp } from './handles.js';

const PATIENCE_MS = 180_000;

function setUp(holdings: Record<string, number> = {}) {
  const clock = new ManualClock(NOW);
  const matcher = new Matcher(NAMES, provider, clock, PATIENCE_MS, (namespace) => holdings[namespace] ?? 0);
  return {
    clock,
    matcher,
    add: (name: string, ...rest: any[]) => matcher.observe(name, handleOf(name, ...rest)),
    served: () => matcher.serveQueue().map(({ uid }) => uid),
    /** The handle offered, or the reason why none is. */
    ask: (uid: string, more: object = {}) => {
      const reply = matcher.match({
        claim: `team/${uid}`,
        uid,
        createdAt: 0,
        entries: [entry()],
        waits: false,
        ...more,
      });
      return reply.offer ? reply.offer.name : reply.miss.reason;
    },
  };
}

describe('a reservation', () => {
  it('is repeated for its claim and kept from others, until it lapses or is withdrawn (H11)', async () => {
    const { add, ask, clock, served, matcher } = setUp();
    add('h');
    expect([ask('a'), ask('a'), ask('b')]).toEqual(['h', 'h', 'AllReserved']);
    await clock.advance(RESERVATION_MS);
    served();
    expect(ask('b')).toBe('h');
    matcher.withdraw('b');
    expect(ask('c')).toBe('h');
  });

  it('moves on from a handle that refused, which rests until it has changed (H11, D2)', () => {
    const { add, ask } = setUp();
    add('h');
    add('i');
    expect([ask('a'), ask('a', { refused: 'h' }), ask('b')]).toEqual(['h', 'i', 'AllReserved']);
    add('h');
    expect(ask('b')).toBe('h');
  });
});

it.each([
  ['Unhealthy', {}, { status: { resources: [{ healthy: false }] } }],
  ['Expiring', { lifespan: { end: stamp(119) } }, {}],
  ['TemplateMismatch', { resources: [entry('box', { size: 2 })] }, {}],
  ['NoUnboundHandles', { resources: [entry('seat')] }, {}],
])('a miss has the reason %s (H6)', (reason, spec, more) => {
  const { add, ask } = setUp();
  add('h', spec, more);
  expect(ask('a')).toBe(reason);
});

describe('the line', () => {
  const waiting = (createdAt: number, more: object = {}) => ({ waits: true, pool: 'warm', createdAt, ...more });

  it('is served oldest first, past those that a handle does not suit (C25, O10)', () => {
    const { add, ask, served } = setUp();
    ask('young', waiting(3));
    ask('old', waiting(2));
    ask('choosy', waiting(1, { entries: [entry('box', { size: 2 })] }));
    add('h');
    expect(served()).toEqual(['old']);
    add('i');
    expect(served()).toEqual(['young']);
  });

  it('keeps the place of a claim whose offer was lost or whose handle went, until it is bound', async () => {
    const { add, ask, served, clock, matcher } = setUp();
    ask('first', waiting(1));
    ask('second', waiting(2));
    add('h');
    served();
    await clock.advance(matcher.nextLapse!);
    expect(served()).toEqual(['first']);
    matcher.observe('h', undefined);
    add('i');
    expect(served()).toEqual(['first']);
    add('i', { resourceClaim: { name: 'first' } }, { metadata: { annotations: { [NAMES.keys.claimUid]: 'first' } } });
    add('j');
    expect([served(), matcher.waiting]).toEqual([['second'], 1]);
  });

  it('drops a claim that has gone without a word, or has long been silent', async () => {
    const { add, ask, served, clock, matcher } = setUp();
    ask('gone', waiting(1));
    ask('silent', waiting(2));
    add('h');
    served();
    matcher.dismiss('gone');
    expect(served()).toEqual(['silent']);
    await clock.advance(PATIENCE_MS);
    expect([served(), matcher.waiting]).toEqual([[], 0]);
  });

  it.each([
    ['asks', 'old'],
    ['does not ask', 'young'],
  ])('of a new supervisor waits a while for an older claim, which %s', async (_, winner) => {
    const { add, ask, served, clock, matcher } = setUp();
    matcher.expect({ claim: 'team/old', uid: 'old', createdAt: 1, terms: { since: '', pools: ['warm'] } });
    add('h');
    served();
    expect(ask('young', waiting(2))).not.toBe('h');
    if (winner === 'young') await clock.advance(matcher.nextLapse!);
    served();
    expect(ask(winner, waiting(winner === 'old' ? 1 : 2))).toBe('h');
  });
});

describe('claims that forbid creation (C25)', () => {
  it('wait without an error, and are bound oldest first as handles become eligible, after a restart too (O10)', async () => {
    const world = await Stock.open({ minAvailable: 1 });
    await world.mark('Failed', world.warm()[0]);
    await world.edit({ minAvailable: 0 });
    const old = await world.claim('z', {}, { disableCreation: true });
    await world.advance(SECOND);
    const young = await world.claim('a', {}, { disableCreation: true });
    expect(old.status.resources).toMatchObject([{ provider: { name: 'thing' } }]);
    expect(world.condition(old, 'Bound')).toMatchObject({
      reason: 'WaitingForHandle',
      message: expect.stringContaining('unhealthy'),
    });
    expect(world.eventsOf(old)).toEqual([]);
    await world.restart();
    await world.finish();
    expect([old, young].map((claim) => world.handleOf(claim) !== undefined)).toEqual([true, false]);
    await world.scale('more', 1);
    expect(world.handleOf(young)).toBeDefined();
  });
});
