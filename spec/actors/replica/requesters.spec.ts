import { describe, expect, it } from 'vitest';
import { DOMAIN, MINUTE, thingProvider, World } from '../../support/world.js';
import { Group } from '../labeller/group.js';

const TEAM = { apiVersion: 'v1', kind: 'Namespace', name: 'team' };
const USER = { apiVersion: 'user.openshift.io/v1', kind: 'User' };
const IDENTITY = { apiVersion: 'user.openshift.io/v1', kind: 'Identity' };

async function setUp() {
  const world = await World.start();
  await world.create('provider', 'thing', thingProvider());
  return {
    world,
    giveTo: (user: string) =>
      world.server.patch(TEAM, { metadata: { annotations: { 'openshift.io/requester': user } } }),
    claim: (name: string) => world.create('claim', name, { provider: { name: 'thing' } }),
    requesterOf: (claim: any) =>
      Object.fromEntries(
        Object.entries(world.objectOf(claim).metadata.annotations).flatMap(([key, value]) =>
          key.includes('-requester-') ? [[key.replace(`${DOMAIN}/resource-requester-`, ''), value]] : [],
        ),
      ),
  };
}

describe('the requester', () => {
  it('is nobody in a namespace without annotations, and a bare name off OpenShift (P35, P36, D33)', async () => {
    const { giveTo, claim, requesterOf } = await setUp();
    expect(requesterOf(await claim('a'))).toEqual({});
    giveTo('user-1');
    expect(requesterOf(await claim('b'))).toEqual({ user: 'user-1' });
  });

  it("brings its first identity's details on OpenShift (P35, O16)", async () => {
    const { world, giveTo, claim, requesterOf } = await setUp();
    for (const kind of [USER, IDENTITY]) world.server.define(kind, { namespaced: false });
    world.server.create({ ...USER, metadata: { name: 'user-1' }, identities: ['sso', 'missing'] });
    world.server.create({ ...IDENTITY, metadata: { name: 'sso' }, extra: { email: 'user-1@example.com' } });
    giveTo('user-1');
    expect(requesterOf(await claim('a'))).toEqual({
      user: 'user-1',
      email: 'user-1@example.com',
      name: '',
      'preferred-username': '',
    });
  });

  it('is read again once per namespace and refresh interval (P36)', async () => {
    const { world, giveTo, claim, requesterOf } = await setUp();
    const claims = [await claim('a'), await claim('b')];
    giveTo('user-2');
    const requests = await world.requestsDuring(() => world.advance(11 * MINUTE));
    expect(requests.filter((request) => request === 'get namespaces')).toHaveLength(1);
    expect(claims.map(requesterOf)).toEqual([{ user: 'user-2' }, { user: 'user-2' }]);
  });

  it('is read after the bind, in one read for all the handles that have come to a replica by then (P36)', async () => {
    const group = await Group.open(3);
    await group.pool({ minAvailable: 150 });
    await group.claims(6);
    group.server.patch(TEAM, { metadata: { annotations: { 'openshift.io/requester': 'user-1' } } });
    for (const { transport } of group.replicas) transport.fail({}, { delayMs: 20 }, Infinity);
    const claims: any[] = [];
    const requests = await group.requestsDuring(async () => {
      for (let index = 0; index < 150; index++)
        claims.push(await group.create('claim', `burst-${index}`, { provider: { name: 'thing' } }));
      await group.advance(10_000);
    });
    const requesters = claims.map(
      (claim) => group.objectOf(claim).metadata.annotations[`${DOMAIN}/resource-requester-user`],
    );
    expect(new Set(requesters)).toEqual(new Set(['user-1']));
    expect(requests.filter((request) => request === 'get namespaces').length).toBeLessThan(30);
  });

  it('fails the entry while it cannot be read (P36, H20)', async () => {
    const { world, claim } = await setUp();
    world.replica.transport.fail({ verb: 'get', resource: 'namespaces' }, { refuse: 403 }, 2);
    const waiting = await claim('a');
    expect(waiting.status.resources[0].waitingFor).toBe('Resource Definition');
    await world.advance(5000);
    expect(world.objectOf(waiting)).toBeDefined();
  });
});
