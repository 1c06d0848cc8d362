import { describe, expect, it } from 'vitest';
import { DOMAIN, HOUR, MINUTE, SECOND, thingProvider, World } from '../../support/world.js';
import { Hall, TEMPLATE } from './hall.js';

const namesOf = (claims) => claims.map(({ metadata }) => metadata.name);
const uidsOf = (claims) => claims.map(({ metadata }) => metadata.uid);
const ownedBy = ({ apiVersion, kind, metadata: { name, uid } }) => ({
  ownerReferences: [{ apiVersion, kind, name, uid, controller: true }],
});

describe('a set (B1, B2, B9)', () => {
  it('makes its seats, counts them, scales, and then rests', async () => {
    const hall = await Hall.open();
    const set = await hall.book('class', { count: 3, template: { ...TEMPLATE, metadata: { labels: { room: 'a' } } } });
    expect(namesOf(hall.bound(set))).toEqual(['class-0', 'class-1', 'class-2']);
    expect(hall.get('claim', 'class-2').metadata.labels).toMatchObject({ room: 'a' });
    expect(set.status).toMatchObject({ ready: 0, waiting: 3, failed: 0, bound: 3, seats: 3 });
    expect(hall.reason(set)).toBe('Provisioning');

    await hall.setPhase('Ready');
    expect(hall.condition(set, 'Ready')).toMatchObject({ status: 'True', observedGeneration: 1 });
    await hall.edit(set, { count: 1 });
    expect(namesOf(hall.list('claim'))).toEqual(['class-0']);
    await hall.edit(set, { count: 2 });
    expect(hall.status(set)).toMatchObject({ ready: 1, waiting: 1, ended: 0 });
    expect(hall.condition(set, 'Ready')).toMatchObject({ status: 'False', observedGeneration: 3 });

    await hall.setPhase('Ready');
    await hall.advance(MINUTE);
    await hall.restart();
    const requests = await hall.requestsDuring(() => hall.advance(10 * MINUTE));
    expect(requests.filter((one) => one.includes('resourceclaim'))).toEqual([]);
    await hall.delete(set);
    expect([...hall.list('claimSet'), ...hall.list('claim'), ...hall.list('handle')]).toEqual([]);
  });

  it('never takes over or deletes a claim that it does not own', async () => {
    const hall = await Hall.open();
    const labels = { [`${DOMAIN}/resource-claim-set`]: 'class' };
    const theirs = [
      await hall.create('claim', 'class-0', TEMPLATE.spec),
      await hall.create('claim', 'class-1', TEMPLATE.spec, { labels }),
      await hall.create('claim', 'class-7', TEMPLATE.spec, { labels }),
    ];
    const set = await hall.book('class', { count: 3 });
    expect(set.status).toMatchObject({ failed: 2, waiting: 1 });
    expect(hall.condition(set, 'Failed')).toMatchObject({
      reason: 'NameTaken',
      message: expect.stringContaining('class-0'),
    });

    await hall.delete(theirs.shift());
    await hall.advance(11 * SECOND);
    expect(namesOf(hall.bound(set))).toEqual(['class-0', 'class-2']);
    await hall.edit(set, { count: 0 });
    await hall.delete(set);
    expect(hall.list('claim')).toEqual(theirs);
  });

  it('names its claimant on the seats only if the admission policy vouches for it', async () => {
    const hall = await Hall.open();
    const metadata = { annotations: { [`${DOMAIN}/claimant`]: 'ada' } };
    const claimantOn = (set) => hall.seats(set)[0].metadata.annotations[`${DOMAIN}/claimant`];
    const [apiVersion, name] = ['admissionregistration.k8s.io/v1', `claimant.${DOMAIN}`];
    const kinds = ['', 'Binding'].map((suffix) => ({ apiVersion, kind: `ValidatingAdmissionPolicy${suffix}` }));
    for (const kind of kinds) hall.server.define(kind, { namespaced: false });
    expect(claimantOn(await hall.book('early', { count: 1 }, metadata))).toBeUndefined();
    for (const kind of kinds)
      hall.server.create({ ...kind, metadata: { name }, spec: { policyName: name, validationActions: ['Deny'] } });
    await hall.advance(MINUTE);
    expect(claimantOn(await hall.book('late', { count: 1 }, metadata))).toBe('ada');
  });

  it('makes no seat in the place of a claim whose handle the brake holds', async () => {
    const hall = await Hall.open();
    const set = await hall.book('class', { count: 6, start: hall.in(20 * MINUTE) });
    await hall.stop();
    for (const seat of hall.seats(set)) await hall.delete(await hall.patch(seat, { metadata: { finalizers: null } }));
    await hall.start();
    await hall.advance(5 * MINUTE);
    expect([hall.list('claim').length, hall.list('handle').length, hall.reason(set)]).toEqual([0, 6, 'Held']);
  });

  it('puts its label back on a seat', async () => {
    const hall = await Hall.open();
    const set = await hall.book('class', { count: 1 });
    const seat = await hall.patch(hall.get('claim', 'class-0'), { metadata: { labels: null } });
    expect(seat.metadata.labels).toEqual({ [`${DOMAIN}/resource-claim-set`]: 'class' });
    expect(hall.status(set)).toMatchObject({ bound: 1, ended: 0 });
  });

  it.each([
    [{ leadTime: 'soon' }, 'InvalidSpec', 'spec.leadTime must be a duration'],
    [{ template: { spec: { provider: 'thing' } } }, 'InvalidSpec', 'spec.template.spec.provider needs a name'],
    [{ template: { spec: { resources: [null] } } }, 'InvalidSpec', 'must be a list of entries'],
    [{ template: { spec: { ...TEMPLATE.spec, lifespan: {} } } }, 'InvalidSpec', 'give the set a start and an end'],
    [{ template: { spec: { ...TEMPLATE.spec, pad: 'x'.repeat(40_000) } } }, 'InvalidSpec', 'may hold 32 KiB'],
    [
      { template: { ...TEMPLATE, metadata: { annotations: { [`${DOMAIN}/claimant`]: 'root' } } } },
      'InvalidSpec',
      'claimant',
    ],
    [{ template: { spec: { provider: { name: 'nothing' } } } }, 'ProviderNotFound', 'nothing'],
  ])('says what is wrong with a spec, and makes no seat: %#', async (spec, reason, text) => {
    const hall = await Hall.open();
    const set = await hall.book('class', { count: 2, ...spec });
    expect(hall.condition(set, 'Failed')).toMatchObject({ reason, message: expect.stringContaining(text) });
    expect(hall.list('claim')).toEqual([]);
  });

  it('shows a bad parameter weeks ahead, and passes the mended template on (B8)', async () => {
    const hall = await Hall.open();
    const sized = (size) => ({ template: { spec: { provider: { name: 'thing', parameterValues: { size } } } } });
    const set = await hall.book('class', { count: 2, start: hall.in(500 * HOUR), ...sized(9) });
    expect(set.status.failed).toBe(2);
    expect(hall.reason(set)).toBe('InvalidParameters');
    await hall.edit(set, sized(2));
    expect(hall.reason(set)).toBe('NotStarted');
    expect(hall.condition(set, 'Failed')).toBeUndefined();
  });

  it('leaves the environments alone when its CRD is deleted (B10)', async () => {
    const hall = await Hall.open();
    await hall.book('class', { count: 2 });
    const crd = { apiVersion: 'apiextensions.k8s.io/v1', kind: 'CustomResourceDefinition' };
    hall.server.delete({ ...crd, name: `resourceclaimsets.${DOMAIN}` });
    await hall.advance(MINUTE);
    expect(hall.list(crd).map(({ spec }) => spec.names.kind)).not.toContain('ResourceClaimSet');
    expect(hall.list('claim').map(({ metadata }) => metadata.ownerReferences?.length ?? 0)).toEqual([0, 0]);
    expect(hall.list('handle')).toHaveLength(2);
  });

  it('is not needed: without its CRD the operator binds, and it starts on sets once the CRD is there', async () => {
    const world = new World();
    const crd = { apiVersion: 'apiextensions.k8s.io/v1', kind: 'CustomResourceDefinition' };
    const { metadata, spec } = world.server.get({ ...crd, name: `resourceclaimsets.${DOMAIN}` }) as any;
    world.server.delete({ ...crd, name: metadata.name });
    await world.start();
    await world.create('provider', 'thing', thingProvider());
    expect(world.handleOf(await world.create('claim', 'one', TEMPLATE.spec))).toBeDefined();
    expect(world.replica.kernel.isReady).toBe(true);
    expect(world.logs.filter(({ level }) => level !== 'info')).toEqual([]);

    world.server.create({ ...crd, metadata: { name: metadata.name }, spec });
    await world.create('claimSet', 'class', { count: 1, template: TEMPLATE });
    await world.advance(2 * MINUTE);
    expect(world.get('claimSet', 'class').status.bound).toBe(1);
  });
});

describe('a booking (B4, B5)', () => {
  const lifespan = { default: '1h', maximum: '2h', relativeMaximum: '90m' };

  it.each([
    ['built', undefined],
    ['warm', { minAvailable: 2 }],
  ])('takes %s seats a lead time ahead, and their lifespans begin at the start', async (_, pool) => {
    const hall = await Hall.open({ lifespan }, pool);
    await hall.setPhase('Ready');
    const [start, end, last] = [hall.in(5 * HOUR), hall.in(6 * HOUR), hall.in(6.5 * HOUR)];
    const set = await hall.book('class', { count: 2, start, leadTime: '100m' });
    await hall.advance(199 * MINUTE);
    expect([hall.seats(set).length, hall.bound(set).length, hall.reason(set)]).toEqual([2, 0, 'NotStarted']);
    await hall.advance(MINUTE);
    await hall.setPhase('Ready');
    expect(hall.reason(set)).toBe('Ready');
    for (const { status } of hall.bound(set)) expect(status.lifespan).toMatchObject({ start, end });

    await hall.edit(set, { end: hall.in(100 * HOUR) });
    expect(hall.bound(set).map(({ status }) => status.lifespan.end)).toEqual([last, last]);
    await hall.edit(set, { end });
    await hall.advance(159 * MINUTE);
    expect(hall.bound(set)).toHaveLength(2);
    await hall.advance(2 * MINUTE);
    expect([hall.seats(set), hall.reason(set)]).toEqual([[], 'Ended']);
  });

  it('takes its lead time from how long the pool’s handles took', async () => {
    const hall = await Hall.open({}, { minAvailable: 2 });
    const set = await hall.book('class', { count: 2, start: hall.in(9 * HOUR) });
    expect(set.status.leadTime).toBe('30m');
    await hall.advance(20 * MINUTE - 2 * SECOND);
    await hall.setPhase('Ready');
    await hall.advance(2 * SECOND);
    expect(hall.status(set).leadTime).toBe('45m');
  });

  it('holds no earlier than the provider allows', async () => {
    const hall = await Hall.open({ maxLeadTime: '10m' });
    const holdFrom = hall.in(50 * MINUTE);
    const set = await hall.book('class', { count: 1, start: hall.in(HOUR), leadTime: '30d' });
    expect(set.status).toMatchObject({ leadTime: '10m', holdFrom, bound: 0 });
    expect(hall.eventsOf(set)).toEqual([expect.stringContaining('LeadTimeLimited')]);
  });

  it('gains nothing by moving its start again and again', async () => {
    const hall = await Hall.open({ lifespan: { default: '1h', maximum: '1h' } });
    const set = await hall.book('class', { count: 1, start: hall.in(10 * MINUTE) });
    for (let moves = 0; moves < 15; moves++) {
      await hall.edit(set, { start: hall.in(10 * MINUTE), end: hall.in(70 * MINUTE) });
      await hall.advance(5 * MINUTE);
    }
    expect(hall.list('handle')).toEqual([]);
  });

  it('gives no free time to a claim with a forged owner', async () => {
    const hall = await Hall.open({ lifespan });
    await hall.create('provider', 'strict', thingProvider({ lifespan, maxLeadTime: '0s' }));
    const start = hall.in(20 * MINUTE);
    const set = await hall.book('class', { count: 1, start });
    const spec = { ...TEMPLATE.spec, lifespan: { start } };
    const forged = [
      await hall.create('claim', 'mine', spec, ownedBy(set)),
      await hall.create('claim', 'class-1', spec, ownedBy(set)),
      await hall.create('claim', 'class-00', TEMPLATE.spec, ownedBy(set)),
    ];
    expect(forged.map((claim) => hall.handleOf(claim))).toEqual([undefined, undefined, undefined]);

    // In the place of a seat, it gets what its own provider allows.
    await hall.stop();
    await hall.patch(set, { spec: { count: 3 } });
    const { annotations } = hall.get('claim', 'class-0').metadata;
    const seatTemplate = { [`${DOMAIN}/seat-template`]: annotations[`${DOMAIN}/seat-template`] };
    await hall.create(
      'claim',
      'class-2',
      { provider: { name: 'strict' } },
      { ...ownedBy(set), annotations: seatTemplate },
    );
    await hall.start();
    expect(hall.get('claim', 'class-2').status.lifespan).toMatchObject({ start: hall.in(0), end: hall.in(HOUR) });
  });
});

describe('a seat that fails (B7)', () => {
  it('is replaced before the start, less and less often, and never after', async () => {
    const hall = await Hall.open();
    const set = await hall.book('class', { count: 2, start: hall.in(10 * MINUTE) });
    const [, sound] = uidsOf(hall.seats(set));
    const seen = new Set();
    for (let elapsed = 0; elapsed < 12 * MINUTE; elapsed += 5 * SECOND) {
      const seat = hall.get('claim', 'class-0');
      if (!seen.has(seat.metadata.uid)) await hall.setPhase('Failed', [hall.objectOf(seat)]);
      seen.add(seat.metadata.uid);
      await hall.advance(5 * SECOND);
    }
    // At once, and then after 5, 10, 20, 40, 80 and 160 s. The next would be after the start.
    expect(seen.size).toBe(8);
    expect(hall.status(set)).toMatchObject({ failed: 1, waiting: 1 });
    expect(hall.get('claim', 'class-1').metadata.uid).toBe(sound);

    await hall.delete(hall.get('claim', 'class-0'));
    await hall.restart();
    await hall.advance(HOUR);
    expect(namesOf(hall.seats(set))).toEqual(['class-1']);
    expect(hall.status(set)).toMatchObject({ failed: 0, ended: 1 });
  });

  it('is made again if it is deleted before the start', async () => {
    const hall = await Hall.open();
    const set = await hall.book('class', { count: 1, start: hall.in(10 * MINUTE) });
    const [before] = hall.bound(set);
    await hall.delete(before);
    expect(uidsOf(hall.bound(set))).toHaveLength(1);
    expect(uidsOf(hall.bound(set))).not.toEqual(uidsOf([before]));
  });

  it('is not replaced to get round a rejection', async () => {
    const hall = await Hall.open({ approval: { required: true } });
    const set = await hall.book('class', { count: 1, start: hall.in(10 * MINUTE) });
    const seat = await hall.patch(hall.seats(set)[0], { status: { approval: { state: 'rejected' } } });
    await hall.advance(5 * MINUTE);
    expect([uidsOf(hall.seats(set)), hall.reason(set)]).toEqual([uidsOf([seat]), 'ApprovalRejected']);
  });
});
