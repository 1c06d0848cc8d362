// The other end of the bus is played by hand, in the released format, as in a rolling upgrade.
import { describe, expect, it } from 'vitest';
import { MemoryNetwork } from '../../protocols/testing/memory-network.js';
import { DOMAIN, HOUR, SECOND, thingProvider, World } from '../support/world.js';
import { neutral } from './neutral.js';
import { released } from './released.js';

const BY_NAME = { provider: { name: 'thing' } };
const ALL_SHARDS = 'f'.repeat(64);
const LIFESPAN = { default: '1h', maximum: '1d', relativeMaximum: '1d' };

/** One replica with one warm handle, and a bare bus beside it. */
async function withPeer() {
  const world = new World();
  world.network = new MemoryNetwork(world);
  const bus = world.network.connect('peer');
  const heard = { address: '', record: undefined as any };
  bus.watch({
    heard: (address, record) =>
      address !== bus.address && Object.assign(heard, { address, record: JSON.parse(record!) }),
    connectionChanged() {},
  });
  await world.start();
  await world.advance(5 * SECOND);
  await world.create('provider', 'thing', thingProvider({ lifespan: LIFESPAN }));
  await world.create('pool', 'things', { minAvailable: 1, ...BY_NAME });
  await world.setPhase('Ready');
  const ask = async (name: string, home: string, body: object, version = 1) => {
    const reply = bus.request(heard.address, JSON.stringify({ name, version, home, body }), SECOND);
    await world.advance(10);
    return JSON.parse(await reply);
  };
  const [handle] = world.warm();
  return { world, bus, heard, ask, handle, to: { name: handle.metadata.name, uid: handle.metadata.uid } };
}

const ENTRIES = [
  {
    name: 'thing',
    provider: { apiVersion: `${DOMAIN}/v1`, kind: 'ResourceProvider', name: 'thing', namespace: 'poolboy' },
    template: { spec: { size: 1, owner: 'nobody' } },
    generated: [],
  },
];

describe('a replica that gets a released message', () => {
  it('answers Match, and frees the handle on Withdraw', async () => {
    const { ask, to } = await withPeer();
    const match = (uid: string, more = {}) =>
      ask('supervisor.match', 'supervisor', {
        claim: `team/${uid}`,
        uid,
        createdAt: 1,
        entries: ENTRIES,
        waits: false,
        ...more,
      });
    const offered = { ok: true, reply: { offer: { ...to, home: 'pool:things' } } };
    const missed = { ok: true, reply: { miss: { reason: expect.any(String), message: expect.any(String) } } };
    expect(await match('a')).toMatchObject(offered);
    expect(await match('b')).toMatchObject(missed);
    expect(await ask('supervisor.withdraw', 'supervisor', { uid: 'a' })).toMatchObject({ ok: true });
    expect(await match('c', { pool: 'other' })).toMatchObject(missed);
    expect(await match('d', { pool: 'things', waits: true, refused: 'guid-other' })).toMatchObject(offered);
  });

  it('accepts Prepare, and answers Bind', async () => {
    const { world, ask, to } = await withPeer();
    // Ignored, so that the replica does not bind it by itself.
    const stored = await world.create('claim', 'mine', BY_NAME, { labels: { [`${DOMAIN}/ignore`]: '' } });
    const claim = { ...stored, status: { provider: { name: 'thing', parameterValues: { size: 1, owner: 'nobody' } } } };
    const request = { ...to, claim, entries: ENTRIES, at: Date.parse('2031-04-09T09:00:05Z') };
    expect(await ask('handle.prepare', 'pool:things', request)).toMatchObject({ ok: true });
    expect(world.get('handle', to.name).spec.resourceClaim).toBeUndefined();
    const spec = { resourceClaim: { name: 'mine', namespace: 'team' }, lifespan: { end: '2031-04-09T10:00:05Z' } };
    expect(await ask('handle.bind', 'pool:things', request)).toMatchObject({
      ok: true,
      reply: { outcome: 'bound', handle: { metadata: to, spec }, states: [{ kind: 'Thing' }] },
    });
    const rival = { ...claim, metadata: { ...claim.metadata, name: 'rival', uid: 'rival' } };
    expect(await ask('handle.bind', 'pool:things', { ...request, claim: rival })).toMatchObject({
      ok: true,
      reply: { outcome: 'refused' },
    });
  });

  it('answers Update, and accepts Look, Report and Offered', async () => {
    const { world, ask, handle, to } = await withPeer();
    const claim = await world.create('claim', 'mine', BY_NAME);
    const home = 'claim:team/mine';
    const end = world.in(2 * HOUR);
    expect(await ask('handle.update', home, { ...to, claim, end })).toMatchObject({
      ok: true,
      reply: { outcome: 'updated' },
    });
    expect(world.fresh(handle).spec.lifespan.end).toBe(end);
    expect(await ask('handle.look', home, to)).toMatchObject({ ok: true });
    for (const states of [[null], [world.objectOf(handle)]])
      expect(await ask('claim.report', home, { handle: world.fresh(handle), states })).toMatchObject({ ok: true });
    expect(await ask('claim.offered', home, { claim: 'team/mine' })).toMatchObject({ ok: true });
  });

  it('carries out CorrectEnd and SetCount', async () => {
    const { world, ask, handle, to } = await withPeer();
    const end = world.in(HOUR);
    expect(await ask('handle.correct-end', 'pool:things', { ...to, end })).toMatchObject({ ok: true });
    expect(world.fresh(handle).spec.lifespan.end).toBe(end);
    const scaling = await world.create('scaling', 'more', { resourcePool: { name: 'other' }, count: 3, at: end });
    const count = { name: 'more', uid: scaling.metadata.uid, count: 2 };
    expect(await ask('scaling.set-count', 'pool:other', count)).toMatchObject({ ok: true });
    expect(world.fresh(scaling).status.count).toBe(2);
  });

  it('refuses in the released words', async () => {
    const { ask, to } = await withPeer();
    const refusal = (reason: string) => ({ ok: false, reason, message: expect.any(String) });
    expect(await ask('handle.look', 'pool:things', to, 999)).toMatchObject(refusal('unknown-message'));
    expect(await ask('handle.look', 'pool:things', {})).toMatchObject(refusal('malformed'));
    expect(await ask('handle.look', 'pool:things', { ...to, uid: 'other' })).toMatchObject(refusal('not-here'));
  });
});

describe('what a replica sends', () => {
  it('has the released heartbeat and envelope, and it reads those of a released peer', async () => {
    const { world, bus, heard } = await withPeer();
    const numbers = { term: expect.any(Number), serial: expect.any(Number), sentAt: expect.any(Number) };
    const idle = { draining: '0', paused: '0', leaving: false, settled: true };
    expect(heard.address).toMatch(/^replica-0_[0-9a-f]{12}$/);
    expect(heard.record).toMatchObject({ identity: 'replica-0', priority: 0, owned: ALL_SHARDS, ...idle, ...numbers });

    const seen = { [heard.address]: heard.record.term };
    bus.announce(
      JSON.stringify({
        identity: 'peer',
        priority: 1,
        term: 7,
        serial: 1,
        sentAt: 1,
        owned: ALL_SHARDS,
        ...idle,
        seen,
      }),
    );
    await world.advance(1.5 * SECOND);
    expect(heard.record).toMatchObject({ owned: '0', seen: { [bus.address]: 7 } });

    const got: unknown[] = [];
    const answers = ['{"ok":true,"reply":{"n":2}}', '{"ok":false,"reason":"busy","message":"Full"}'];
    bus.listen((payload, reply) => {
      got.push(JSON.parse(payload));
      reply!(answers.shift()!);
    });
    const type = { name: 'some.type', version: 1, accepts: (_: unknown): _ is object => true };
    const outcomes = Promise.allSettled([1, 2].map(() => world.replica.group.ask(type, 'pool:things', { n: 1 })));
    await world.advance(10);
    expect(got[0]).toMatchObject({ name: 'some.type', version: 1, home: 'pool:things', body: { n: 1 } });
    expect(await outcomes).toMatchObject([{ value: { n: 2 } }, { reason: { reason: 'busy', message: 'Full' } }]);
  });

  it('has the released name, version, home and fields in each message', async () => {
    const world = new World();
    const sent: Record<string, object> = {};
    // Most messages stay on one replica, so they are taken on their way to the bus. The first of each type counts.
    const listen = ({ group }: any) => {
      for (const method of ['ask', 'tell']) {
        const send = group[method].bind(group);
        group[method] = (type, home, body, ...rest) => {
          sent[type.name] ??= { version: type.version, home, body };
          return send(type, home, body, ...rest);
        };
      }
    };
    await world.start(listen);
    await world.create('provider', 'thing', thingProvider({ lifespan: LIFESPAN }));
    const pool = await world.create('pool', 'things', {
      minAvailable: 0,
      ...BY_NAME,
      lifespan: { ...LIFESPAN, unclaimed: '1d' },
    });
    const annotations = { [`${DOMAIN}/resource-pool-name`]: 'things' };
    const claim = await world.create('claim', 'mine', { ...BY_NAME, disableCreation: true }, { annotations });
    const scaling = await world.create('scaling', 'more', {
      resourcePool: { name: 'things' },
      count: 1,
      at: world.in(0),
    });
    const handle = world.handleOf(claim);
    await world.patch(claim, { spec: { lifespan: { end: world.in(2 * HOUR) } } });
    await world.stop();
    await world.start(listen);
    await world.delete(await world.create('claim', 'late', { ...BY_NAME, disableCreation: true }, { annotations }));
    // With the clock moving while the create is under way, the new member's end needs correcting.
    world.replica.transport.fail(({ verb, resource }) => verb === 'create' && resource === 'resourcehandles', {
      delayMs: 2 * SECOND,
    });
    await world.patch(pool, { spec: { minAvailable: 1 } });
    await world.advance(5 * SECOND);

    // Of a whole object inside a message, only its identity is pinned here.
    const identities = JSON.stringify(sent, (_, value) =>
      value?.metadata?.resourceVersion
        ? { kind: value.kind, metadata: { name: value.metadata.name, uid: value.metadata.uid } }
        : value,
    ).replace(/"uid":"[0-9a-f-]{36}"/g, (field) =>
      [claim, handle, scaling].some(({ metadata }) => field.includes(metadata.uid)) ? field : '"uid":"<other uid>"',
    );
    const messages = neutral(JSON.parse(identities), [claim, scaling, ...world.list('handle')]);
    // A receiver must accept it, but nothing has to send it.
    delete messages['handle.prepare'];
    expect(messages).toMatchObject(released('messages'));
  });
});
