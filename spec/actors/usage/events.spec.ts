import { describe, expect, it } from 'vitest';
import { DAY, DOMAIN, HOUR, MINUTE, SECOND, THING, thingProvider, World } from '../../support/world.js';

const CONFIG_MAP = { apiVersion: 'v1', kind: 'ConfigMap' };
const spec = { provider: { name: 'thing', parameterValues: { owner: 'hunter2' } } };

async function open(provider: object = {}, settings: object = {}) {
  const receiver = { isDown: false, events: [] as any[] };
  const postEvent = async (event: object) => {
    if (receiver.isDown) throw new Error('It is down');
    receiver.events.push(JSON.parse(JSON.stringify(event)));
  };
  const rarely = { claimsIntervalMs: DAY, handlesIntervalMs: DAY, poolsIntervalMs: DAY, refreshIntervalMs: DAY };
  const world = await World.start({ postEvent, ...rarely, ...settings });
  await world.create('provider', 'thing', thingProvider({ costPerHour: 6, ...provider }));
  const of = (type: string) => receiver.events.filter((event) => event.type === `poolkeeper.claim.${type}`);
  return { world, receiver, of, ended: () => of('ended').map(({ data }) => data) };
}

describe('the events of a claim (U4, U5)', () => {
  it('tell its whole life at the price of its binding, and nothing of its spec (U1)', async () => {
    const { world, receiver, of } = await open({ lifespan: { default: '20m' } });
    await world.create('pool', 'warm', { minAvailable: 1, provider: { name: 'thing' } });
    await world.setPhase('Ready');
    const [start, end] = [world.in(0), world.in(20 * MINUTE)];
    const claim = await world.create('claim', 'a', spec);
    expect(claim.status.costPerHour).toBe(6);
    await world.patch(world.get('provider', 'thing'), { spec: { costPerHour: 600 } });
    await world.advance(21 * MINUTE);

    const { uid } = claim.metadata;
    expect(receiver.events.map(({ id }) => id)).toEqual(
      ['bound', 'ready', `expiring.${end}`, 'ended'].map((what) => `${uid}.${what}`),
    );
    const record = {
      ...{ namespace: 'team', name: 'a', uid, provider: 'thing', pool: 'warm', source: 'warm' },
      ...{ createdAt: start, boundAt: start, readyAt: start, expiresAt: end, endedAt: end },
      ...{ handle: claim.status.resourceHandle.name, claimedSeconds: 1200, costPerHour: 6, cost: 2, reason: 'Expired' },
    };
    expect(of('ended')).toMatchObject([{ specversion: '1.0', subject: 'team/a', time: end }]);
    expect(of('ended')[0].data).toEqual(record);
    expect(world.logs.filter(({ msg }) => msg === 'Claim ended').map((line) => line.record)).toEqual([record]);
    expect(JSON.stringify(receiver.events)).not.toContain('hunter2');
    expect(world.list(CONFIG_MAP)).toEqual([]);
  });

  const endings: [string, object, (world: World, claim: any) => Promise<unknown>][] = [
    ['Released', {}, (world, claim) => world.delete(claim)],
    ['HandleDeleted', {}, (world, claim) => world.delete(world.handleOf(claim))],
    ['AutoDeleted', { autoDelete: { when: 'status.ready | default(false)' } }, (world) => world.setPhase('Ready')],
    ['Detached', { autoDetach: { when: 'status.ready | default(false)' } }, (world) => world.setPhase('Ready')],
    [
      'ClaimMissing',
      {},
      async (world, claim) => {
        await world.stop();
        await world.delete(await world.patch(claim, { metadata: { finalizers: null } }));
        await world.start();
      },
    ],
  ];
  it.each(endings)('give one record with the reason %s', async (reason, more, end) => {
    const { world, ended } = await open();
    const claim = await world.create('claim', 'a', { ...spec, ...more });
    await world.advance(MINUTE);
    await end(world, claim);
    await world.advance(5 * MINUTE);
    if (world.fresh(claim)) await world.delete(claim);
    expect(ended()).toMatchObject([{ reason, uid: claim.metadata.uid, source: 'cold', provider: 'thing' }]);
    expect(ended()[0].claimedSeconds).toBeGreaterThanOrEqual(60);
    expect(world.list('handle')).toEqual([]);
  });

  it('price a linked provider once for each link, however many objects it has (U1)', async () => {
    const linkedResourceProviders = ['left', 'right'].map((resourceName) => ({ name: 'pair', resourceName }));
    const { world } = await open({ linkedResourceProviders });
    const objects = ['a', 'b'].map((name) => ({
      name,
      manifest: { ...THING, metadata: { generateName: name, namespace: 'things' } },
    }));
    await world.create('provider', 'pair', { objects, costPerHour: 0.1 });
    const claim = await world.create('claim', 'a', spec);
    expect([claim.status.resources.length, claim.status.costPerHour]).toEqual([5, 6.2]);
  });

  it('tell of a failure by its reason alone', async () => {
    const { world, receiver } = await open();
    await world.create('claim', 'a', { provider: { name: 'thing', parameterValues: { size: 'hunter2' } } });
    expect(receiver.events).toMatchObject([{ type: 'poolkeeper.claim.failed', data: { reason: 'InvalidParameters' } }]);
    expect(JSON.stringify(receiver.events)).not.toContain('hunter2');
  });

  it('tell of a lease that ran out', async () => {
    const { world, ended } = await open();
    await world.create('claim', 'a', { ...spec, lease: { duration: '1m' } });
    await world.advance(3 * MINUTE);
    expect(ended()).toMatchObject([{ reason: 'LeaseExpired' }]);
  });

  it('charge nothing for a claim that was never bound', async () => {
    const { world, ended } = await open({ disableCreation: true });
    const claim = await world.create('claim', 'a', spec);
    await world.advance(MINUTE);
    await world.delete(claim);
    expect(ended()).toMatchObject([{ reason: 'Released', claimedSeconds: 0 }]);
    expect(ended()[0]).not.toHaveProperty('cost');
  });
});

describe('a receiver that is down (U5, U6)', () => {
  it('holds nothing up, and gets the record after a crash', async () => {
    const { world, receiver, ended } = await open();
    receiver.isDown = true;
    const claim = await world.create('claim', 'a', spec);
    await world.delete(claim);
    expect([...world.list('claim'), ...world.list('handle')]).toEqual([]);
    expect(await world.replica.metrics.scrape()).toContain('poolkeeper_events_waiting 1');
    await world.restart();
    await world.advance(20 * MINUTE);
    receiver.isDown = false;
    await world.advance(6 * MINUTE);
    expect(ended()).toMatchObject([{ uid: claim.metadata.uid }]);
    expect(world.list(CONFIG_MAP)).toEqual([]);
  });

  it('loses a record after 72 hours, which is counted', async () => {
    const { world, receiver } = await open();
    receiver.isDown = true;
    await world.delete(await world.create('claim', 'a', spec));
    await world.stop();
    await world.advance(72 * HOUR - MINUTE);
    await world.start();
    expect(world.list(CONFIG_MAP)).toHaveLength(1);
    await world.advance(7 * MINUTE);
    expect(world.list(CONFIG_MAP)).toEqual([]);
    expect(await world.replica.metrics.scrape()).toContain('poolkeeper_events_total{type="ended",outcome="dropped"} 1');
  });
});

describe('a record that cannot be stored (U5)', () => {
  it('keeps the claim until it can, but not the environment', async () => {
    const { world, ended } = await open();
    const claim = await world.create('claim', 'a', spec);
    const mend = world.replica.transport.fail({ verb: 'create', resource: 'configmaps' }, { refuse: 500 }, Infinity);
    await world.delete(claim);
    await world.advance(30 * SECOND);
    expect([world.list('claim').length, world.list('handle').length]).toEqual([1, 0]);
    mend();
    await world.advance(5 * MINUTE);
    expect(world.list('claim')).toEqual([]);
    expect(ended()).toMatchObject([{ reason: 'Released', claimedSeconds: 0, costPerHour: 6 }]);
  });

  it('is sent from memory if the operator has no right to', async () => {
    const { world, ended } = await open();
    world.replica.transport.fail({ verb: 'create', resource: 'configmaps' }, { refuse: 403 }, Infinity);
    await world.delete(await world.create('claim', 'a', spec));
    expect(world.list('claim')).toEqual([]);
    expect(ended()).toHaveLength(1);
  });

  it("leaves someone else's ConfigMap with the label alone", async () => {
    const { world, receiver } = await open();
    const metadata = { name: 'mine', namespace: 'poolboy', labels: { [`${DOMAIN}/usage-record`]: 'true' } };
    world.server.create({ ...CONFIG_MAP, metadata, data: { event: 'null' } });
    await world.advance(SECOND);
    expect([world.list(CONFIG_MAP).length, receiver.events]).toEqual([1, []]);
  });
});

describe('the warning before the end (U7)', () => {
  const warnings = (world: World, claim: any) => world.eventsOf(claim).filter((event) => event.includes('Expiring'));

  it('comes once for each end, at its time', async () => {
    const { world } = await open({ lifespan: { default: '20m' } }, { expiryWarningMs: 2 * MINUTE });
    const claim = await world.create('claim', 'a', spec);
    await world.advance(18 * MINUTE - 5 * SECOND);
    expect(warnings(world, claim)).toEqual([]);
    await world.advance(10 * SECOND);
    expect(warnings(world, claim)).toEqual([expect.stringMatching(/^Warning Expiring: .*T09:20:00Z.*extend/)]);
    await world.patch(claim, { spec: { lifespan: { end: world.in(5 * MINUTE) } } });
    expect(warnings(world, claim)).toHaveLength(1);
    await world.advance(4 * MINUTE);
    expect(warnings(world, claim)).toHaveLength(2);
  });

  it('does not come for an end that has passed', async () => {
    const { world, of, ended } = await open({ lifespan: { default: '20m' } });
    const claim = await world.create('claim', 'a', spec);
    await world.stop();
    await world.advance(HOUR);
    await world.restart();
    await world.advance(MINUTE);
    expect([warnings(world, claim), of('expiring'), ended()]).toMatchObject([[], [], [{ reason: 'Expired' }]]);
  });

  it('does not come while the end slides with the clock', async () => {
    const { world } = await open({ lifespan: { relativeMaximum: '2m' } }, { claimsIntervalMs: MINUTE });
    const claim = await world.create('claim', 'a', { ...spec, lifespan: { end: world.in(DAY) } });
    await world.advance(15 * MINUTE);
    expect([world.fresh(claim).status.lifespan.end > world.in(0), warnings(world, claim)]).toEqual([true, []]);
  });
});
