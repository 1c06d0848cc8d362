import { describe, expect, it } from 'vitest';
import { DAY, HOUR, MINUTE, thingProvider, World } from '../../support/world.js';

const spec = (end?: string) => ({ provider: { name: 'thing' }, lifespan: end && { end } });

async function withLifespan(lifespan?: object, changes?: object) {
  const world = await World.start({ poolsIntervalMs: HOUR });
  await world.create('provider', 'thing', thingProvider({ lifespan, ...changes }));
  return world;
}

/** Every end that any handle has had. */
function recordEnds(world: World) {
  const ends: unknown[] = [];
  world.server.observe(({ object }) => {
    const { resourceClaim, lifespan } = (object.spec ?? {}) as any;
    if (object.kind === 'ResourceHandle' && resourceClaim && ends.at(-1) !== lifespan?.end) ends.push(lifespan?.end);
  });
  return ends;
}

describe('the first end', () => {
  it.each([
    [undefined, undefined, undefined],
    [undefined, 9 * DAY, 9 * DAY],
    [{ default: '3h', maximum: '5d' }, undefined, 3 * HOUR],
    [{ relativeMaximum: '2d', maximum: '5d' }, undefined, 2 * DAY],
    [{ relativeMaximum: '2d' }, undefined, 2 * DAY],
    [{ relativeMaximum: '2d', maximum: '5d' }, 9 * DAY, 2 * DAY],
    [{ default: '8d', maximum: '5d' }, undefined, 5 * DAY],
    [{ default: '4H', maximum: '1 day' }, undefined, 4 * HOUR],
  ])('is right in the first write: %j, asked %j (H4, H5, D10, D11)', async (lifespan, asked, granted) => {
    const world = await withLifespan(lifespan);
    const ends = recordEnds(world);
    const claim = await world.create('claim', 'a', spec(asked ? world.in(asked) : undefined));
    expect(ends).toEqual(granted ? [world.in(granted)] : []);
    expect(claim.status.lifespan.end).toBe(granted && world.in(granted));
  });

  it('stores the default rendered and the limits as written, and shows those in one unit (H3, C36, D13, D15)', async () => {
    const maximum = '{{ resource_claim.annotations.most | default(most) }}';
    const world = await withLifespan(
      { default: '{{ 30 }}h', maximum, relativeMaximum: '48h' },
      { vars: { most: '1d12h' } },
    );
    const claim = await world.create('claim', 'a', spec());
    expect(world.handleOf(claim).spec.lifespan).toEqual({
      default: '1d6h',
      maximum,
      relativeMaximum: '48h',
      end: world.in(30 * HOUR),
    });
    expect(claim.status.lifespan).toMatchObject({ maximum: '36h', relativeMaximum: '48h' });
    expect((await world.patch(claim, { metadata: { annotations: { most: '9d' } } })).status.lifespan.maximum).toBe(
      '9d',
    );
  });

  it('takes each setting from the shortest provider in list mode (H3)', async () => {
    const world = await withLifespan({ default: '2h', maximum: '9d' });
    await world.create('provider', 'other', {
      override: { apiVersion: 'v1', kind: 'ConfigMap', metadata: { namespace: 'things' } },
      lifespan: { default: '5h', maximum: '3d' },
    });
    const claim = await world.create('claim', 'a', {
      resources: [{ provider: { name: 'thing' } }, { provider: { name: 'other' } }],
    });
    expect(world.handleOf(claim).spec.lifespan).toEqual({ default: '2h', maximum: '3d', end: world.in(2 * HOUR) });
  });

  it.each([
    [{ default: '9d', maximum: '2h', unclaimed: '1d' }, 2 * HOUR],
    [{ unclaimed: '1d' }, DAY],
  ])("of a warm handle comes from the handle's own settings: %j (H10, K5, D10)", async (lifespan, granted) => {
    const world = await withLifespan({ default: '5m' });
    await world.create('pool', 'warm', { minAvailable: 1, provider: { name: 'thing' }, lifespan });
    const ends = recordEnds(world);
    await world.create('claim', 'a', spec());
    expect(ends).toEqual([world.in(granted)]);
  });

  it('fails the claim when a setting is not a duration (C32)', async () => {
    const world = await withLifespan({ default: '{{ 12 }}' });
    const claim = await world.create('claim', 'a', spec());
    expect(world.eventsOf(claim)).toEqual([expect.stringContaining('Failed to parse default time interval: 12')]);
    expect(world.list('handle')).toEqual([]);
  });
});

describe('a later end', () => {
  it('gives provisioning time back at first readiness, once (C37, O26, D16)', async () => {
    const world = await withLifespan({ default: '4h' });
    const claim = await world.create('claim', 'a', spec());
    await world.advance(20 * MINUTE);
    await world.setPhase('Ready');
    const [end, handle] = ['2031-04-09T13:20:00Z', world.handleOf(claim)];
    expect(world.fresh(claim).status.lifespan).toEqual({
      start: '2031-04-09T09:00:00Z',
      firstReady: '2031-04-09T09:20:00Z',
      end,
    });
    expect([world.fresh(claim).spec.lifespan.end, handle.spec.lifespan.end]).toEqual([end, end]);
    expect(
      world.list({ apiVersion: 'v1', kind: 'Event' }).find(({ action }) => action === 'LifespanChange'),
    ).toMatchObject({
      metadata: { generateName: 'a-', namespace: 'team' },
      type: 'Normal',
      reason: 'Lifespan end changed',
      message: `Updated lifespan end to ${end} for ResourceClaim a in team from ResourceHandle ${handle.metadata.name}`,
      reportingComponent: 'poolboy',
      eventTime: '2031-04-09T09:20:00.000000Z',
      involvedObject: { ...world.reference('claim', 'a'), uid: claim.metadata.uid },
    });
    await world.setPhase('Pending');
    await world.advance(MINUTE);
    await world.setPhase('Ready');
    expect(world.fresh(claim).status.lifespan.end).toBe(end);
  });

  it.each([
    ['in the spec', {}],
    ['for a declared claim', { annotations: { 'meta.helm.sh/release-name': 'a' } }],
  ])('caps a default at the maximum %s, and warns of nothing (C37)', async (_, metadata) => {
    const world = await withLifespan({ default: '4h' });
    const access = [{ namespaceSelector: {}, maxLifespan: '1h' }];
    await world.patch(world.get('provider', 'thing'), { spec: { access } });
    const claim = await world.create('claim', 'a', spec(), metadata);
    await world.advance(20 * MINUTE);
    await world.setPhase('Ready');
    const { spec: asked, status } = world.fresh(claim);
    expect(status.lifespan.end).toBe(world.in(HOUR));
    expect(asked.lifespan?.end).toBe('annotations' in metadata ? undefined : world.in(HOUR));
    expect(world.logs.filter(({ level }) => level === 'warn')).toEqual([]);
  });

  it('leaves an end that the user chose (C37)', async () => {
    const world = await withLifespan({ default: '4h' });
    const end = world.in(HOUR);
    const claim = await world.create('claim', 'a', spec(end));
    await world.advance(MINUTE);
    await world.setPhase('Ready');
    expect(world.fresh(claim).status.lifespan).toMatchObject({ firstReady: world.in(0), end });
  });

  it('slides with the clock, about once an interval, until the maximum stops it (C30, C31, O12)', async () => {
    const world = await withLifespan({ relativeMaximum: '10m', maximum: '20m' });
    const ends = recordEnds(world);
    const last = world.in(20 * MINUTE);
    const claim = await world.create('claim', 'a', spec(world.in(DAY)));
    await world.advance(15 * MINUTE);
    expect(ends.at(-1)).toBe(last);
    expect(ends.length).toBeLessThanOrEqual(15);
    expect(world.fresh(claim).spec.lifespan.end).toBe('2031-04-10T09:00:00Z');
    expect(
      world
        .eventsOf(claim)
        .filter((event) => event.startsWith('Warning'))
        .sort(),
    ).toEqual([
      'Warning Expiring: The claim ends at 2031-04-09T09:20:00Z, and its environment is then deleted. It cannot be extended further',
      "Warning LifespanLimited: spec.lifespan.end asks for 2031-04-10T09:00:00Z, and 2031-04-09T09:10:00Z was granted because of the lifespan's relativeMaximum of 10m",
      "Warning LifespanLimited: spec.lifespan.end asks for 2031-04-10T09:00:00Z, and 2031-04-09T09:20:00Z was granted because of the lifespan's maximum of 20m",
    ]);
  });

  it('follows the handle when there is no request, and ends at once for one in the past (C30, C36, O26)', async () => {
    const world = await withLifespan({ default: '4h' });
    const claim = await world.create('claim', 'a', spec());
    await world.patch(world.handleOf(claim), { spec: { lifespan: { end: '2031-04-12T12:00:00.250+05:00' } } });
    expect(world.fresh(claim).status.lifespan.end).toBe('2031-04-12T07:00:00Z');
    await world.patch(world.handleOf(claim), { spec: { lifespan: { end: null } } });
    expect(world.eventsOf(claim)).toContainEqual(
      expect.stringMatching(
        /^Normal Lifespan end cleared: Cleared lifespan end for ResourceClaim a in team after removed/,
      ),
    );
    expect(await world.patch(claim, { spec: spec(world.in(-1000)) })).toBeUndefined();
  });

  it('is not cut short by a request that a lagging watch still shows (I4)', async () => {
    const world = await withLifespan();
    const claim = await world.create('claim', 'a', spec(world.in(10_000)));
    world.replica.transport.watchLagMs = ({ resource }) => (resource === 'resourceclaims' ? 30_000 : 0);
    // As another replica would, which has seen the new request.
    await world.patch(claim, { spec: spec(world.in(HOUR)) });
    await world.patch(world.handleOf(claim), { spec: { lifespan: { end: world.in(HOUR) } } });
    await world.advance(MINUTE);
    expect(world.fresh(claim).status.lifespan.end).toBe('2031-04-09T10:00:00Z');
  });
});
