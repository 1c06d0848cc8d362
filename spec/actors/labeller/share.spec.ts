import { describe, expect, it } from 'vitest';
import { MOST_ADDITIONS, PACE_MS } from '../../../actors/labeller/relabelling.js';
import { LAST_LOOK_MS } from '../../../actors/managed/sweeper.js';
import { keyOf, referenceTo } from '../../../protocols/kubernetes/object.js';
import { poolShardKey } from '../../../protocols/messages/shard-keys.js';
import { DOMAIN, MINUTE, SECOND, THING } from '../../support/world.js';
import { Group, labelOf, rightLabelOf, SHARD } from './group.js';

const keysIn = (store) => [...store.entries()].map(({ key }) => key).sort();
const keysOf = (objects) => objects.map(({ metadata }) => keyOf(metadata)).sort();
const writesAmong = (requests: string[]) => requests.filter((request) => !/^(get|list) |events|leases/.test(request));
const phaseOf = (claim) => claim.status.resources[0].state.status.phase;

/** A policy that refuses any write that sets the label on a Thing. */
function refuseLabel({ transport }) {
  const send = transport.request.bind(transport);
  transport.request = (request, listener) => {
    if (request.path.includes('/things/things') && /shard":"|~1shard"/.test(request.body ?? ''))
      transport.fail(({ resource }) => resource === 'things', { refuse: 403 });
    return send(request, listener);
  };
}

describe('a replica and its share', () => {
  it('R92 labels nothing without a bus', async () => {
    const group = await Group.open();
    await group.pool({ minAvailable: 1 });
    await group.claims(2);
    await group.advance(20 * MINUTE);
    expect(group.everything().filter(labelOf)).toEqual([]);
  });

  it('R92 holds its own claims, handles and objects, and of the rest only what is warm', async () => {
    const group = await Group.open(3);
    await group.pool({ minAvailable: 4 });
    const claims = await group.claims(12);
    for (const claim of claims) expect(group.trio(claim).map(labelOf)).toEqual(Array(3).fill(rightLabelOf(claim)));
    for (const replica of group.replicas) {
      const own = claims.filter((claim) => group.ownerOf(claim) === replica);
      const handles = [...own.map((claim) => group.handleOf(claim)), ...group.warm()];
      expect(own.length).toBeLessThan(claims.length);
      expect(keysIn(replica.shared.claims)).toEqual(keysOf(own));
      expect(keysIn(replica.shared.handles)).toEqual(keysOf(handles));
      expect(replica.shared.objects.stores().flatMap(keysIn)).toEqual(
        keysOf(handles.map((one) => group.objectOf(one))),
      );
    }
  });

  it('mends a label that names the shard of a replica which ignores labels', async () => {
    const group = await Group.open(1);
    Object.assign(group.settings, { shardLabels: false });
    await group.add(1);
    const claim = (await group.claims(8)).find((one) => group.ownerOf(one) === group.replicas[0]);
    await group.relabel(claim, group.foreignShard(claim));
    await group.advance(2 * SECOND);
    expect(labelOf(group.fresh(claim))).toBe(rightLabelOf(claim));
  });

  it('lets a replica that ignores labels see the label of a handle that another has bound for it', async () => {
    const group = await Group.open(2);
    Object.assign(group.settings, { shardLabels: false });
    await group.add(1);
    const ignoring = group.replicas[2];
    const name = ['a', 'b', 'c', 'd'].find((one) => !ignoring.group.owns(poolShardKey(one)))!;
    await group.create('pool', name, { provider: { name: 'thing' }, minAvailable: 12 });
    await group.advance(2 * SECOND);
    await group.setPhase('Ready');
    const claims = (await group.claims(12)).filter((one) => group.ownerOf(one) === ignoring);
    const seen = claims.map((claim) => labelOf(ignoring.shared.handles.get(keyOf(group.handleOf(claim).metadata))));
    expect(claims).not.toEqual([]);
    expect(seen).toEqual(claims.map(rightLabelOf));
    expect(group.logs.filter(({ level }) => level !== 'info')).toEqual([]);
  });

  it('R93 spends no write on the label, and shows it to no template, mirror or update filter', async () => {
    const provider = { updateFilters: [{ pathMatch: '/metadata/labels.*' }, { pathMatch: '/spec/owner' }] };
    const [alone, divided] = [await Group.open(undefined, provider), await Group.open(3, provider)];
    const writes: string[][] = [];
    for (const group of [alone, divided]) {
      await group.pool({ minAvailable: 1 });
      const requests = await group.requestsDuring(async () => (await group.claims(1), group.advance(5 * MINUTE)));
      writes.push(
        writesAmong(requests)
          .filter((request) => !request.endsWith('/status'))
          .sort(),
      );
    }
    expect(writes[1]).toEqual(writes[0]);
    const [claim] = divided.list('claim');
    expect(labelOf(divided.objectOf(claim))).toBe(rightLabelOf(claim));
    expect(JSON.stringify(claim.status)).not.toContain(SHARD);
  });

  it.each([
    ['a capped pool', { maxTotal: 1 }],
    ['its limit', { access: [{ namespaceSelector: {}, maxClaims: 1 }], maxTotal: 5 }],
  ])('R93 gives no label to a claim that has to wait for %s, and so has none to take off', async (_, scarcity) => {
    const group = await Group.open(3);
    await group.pool({ minAvailable: 1, ...scarcity });
    const [served] = await group.claims(1, { pools: ['things'] });
    expect(labelOf(served)).toBe(rightLabelOf(served));
    const requests = await group.requestsDuring(() => group.claims(9, { pools: ['things'] }));
    const waiting = group.list('claim').filter(({ status }) => status.queue);
    expect(waiting).toHaveLength(9);
    expect(waiting.filter(labelOf)).toEqual([]);
    expect(requests.filter((request) => request === 'patch resourceclaims')).toHaveLength(9);
  });

  it('R94 labels an existing installation at a pace, once, and changes nothing else', async () => {
    const group = await Group.open();
    const claims = await group.claims(10);
    const essence = () => group.everything().map(({ metadata, spec }) => [metadata.uid, metadata.generation, spec]);
    const before = essence();
    await group.stop();
    const times: number[] = [];
    group.server.observe(({ object, previous }) => {
      if (previous && labelOf(object) !== labelOf(previous)) times.push(group.clock.monotonic());
    });
    await group.add(1);
    for (const claim of claims) expect(group.trio(claim).map(labelOf)).toEqual(Array(3).fill(rightLabelOf(claim)));
    expect(times).toHaveLength(30);
    expect(Math.min(...times.slice(1).map((time, index) => time - times[index]!))).toBeGreaterThanOrEqual(PACE_MS);
    expect(essence()).toEqual(before);
    expect(writesAmong(await group.requestsDuring(() => group.add(2)))).toEqual([]);
  });

  it('R95 takes over the share of a replica that died, and binds new claims before it has listed that', async () => {
    const group = await Group.open(2);
    const claims = await group.claims(8);
    const [dead, heir] = group.replicas;
    const inherited = claims.filter((claim) => group.ownerOf(claim) === dead);
    heir!.transport.intercept = ({ verb }) => (verb === 'list' ? { delayMs: 10 * SECOND } : undefined);
    group.kill(dead!);
    await group.setPhase('Changed');
    await group.advance(4 * SECOND);
    const newcomers = await group.claims(8);
    expect(newcomers.filter(({ status }) => !status?.resourceHandle)).toEqual([]);
    await group.setPhase('Changed');
    expect(inherited.map((claim) => phaseOf(group.fresh(claim)))).toEqual(inherited.map(() => 'Ready'));
    const requests = await group.requestsDuring(() => group.advance(25 * SECOND));
    expect(group.list('claim').map(phaseOf)).toEqual(Array(16).fill('Changed'));
    expect(requests.filter((request) => /^(get|delete) (resource|things)/.test(request))).toEqual([]);
  });

  it.each([
    ['claim', 0],
    ['handle', 1],
    ['object', 2],
  ])('R96 puts back the label of the %s, and loses nothing meanwhile', async (_, index) => {
    const group = await Group.open(3);
    const claims = await group.claims(4);
    const uids = () => group.everything().map(({ metadata }) => metadata.uid);
    const before = uids();
    for (const value of [undefined, 'alone', null]) {
      for (const claim of claims)
        await group.relabel(group.trio(claim)[index], value === undefined ? group.foreignShard(claim) : value);
      await group.setPhase(`With ${value}`);
      await group.advance(10 * SECOND);
      for (const claim of claims) {
        expect(labelOf(group.trio(claim)[index])).toBe(rightLabelOf(claim));
        expect(phaseOf(group.fresh(claim))).toBe(`With ${value}`);
      }
    }
    expect(uids()).toEqual(before);
    expect(JSON.stringify(group.everything())).not.toContain(`${DOMAIN}/brake`);
  });

  it('R95 keeps a handle that left and came back with its shard while the request that bound it hung', async () => {
    const group = await Group.open(2);
    await group.pool({ minAvailable: 1 });
    const heir = group.replicas.find((one) => one.group.owns(poolShardKey('things')))!;
    const name = [...'abcdefgh'].find((name) => group.ownerOf({ metadata: { name } }) !== heir)!;
    heir.transport.fail({ verb: 'update', resource: 'resourcehandles' }, { loseReply: 'hang' });
    const claim = await group.create('claim', name, { provider: { name: 'thing' } });
    const bound = () => group.list('handle').filter(({ spec }) => spec.resourceClaim);
    expect(bound()).toHaveLength(1);
    group.kill(group.ownerOf(claim));
    await group.delete(claim);
    await group.advance(2 * MINUTE);
    expect(bound()).toEqual([]);
  });

  it("R96 binds a claim that was made with another's label", async () => {
    const group = await Group.open(3);
    const labels = { [SHARD]: group.foreignShard({ metadata: { name: 'copy' } }) };
    const claim = await group.create('claim', 'copy', { provider: { name: 'thing' } }, { labels });
    await group.advance(SECOND);
    expect(group.trio(claim).map(labelOf)).toEqual(Array(3).fill(rightLabelOf(claim)));
  });

  it('R92 leaves a managed claim its own shard, and follows it there', async () => {
    const group = await Group.open(3);
    const metadata = { name: 'inner-{{ guid }}', namespace: 'team' };
    const override = { ...group.settings.names.kinds.claim, metadata, spec: { provider: { name: 'thing' } } };
    await group.create('provider', 'outer', { override, template: { enable: true } });
    const claims = await group.claims(4, { provider: { name: 'outer' } });
    await group.advance(5 * SECOND);
    await group.setPhase('Changed');
    await group.advance(SECOND);
    for (const claim of claims) {
      expect(labelOf(group.objectOf(claim))).toBe(rightLabelOf(group.objectOf(claim)));
      expect(phaseOf(group.fresh(claim).status.resources[0].state)).toBe('Changed');
    }
  });

  it('R97 follows an object that refuses the label, and does not keep offering it', async () => {
    const group = await Group.open(3, {}, refuseLabel);
    const claims = await group.claims(6);
    await group.setPhase('Changed');
    await group.advance(SECOND);
    expect(claims.map((claim) => phaseOf(group.fresh(claim)))).toEqual(Array(6).fill('Changed'));
    expect(group.list(THING).filter(labelOf)).toEqual([]);
    expect(writesAmong(await group.requestsDuring(() => group.advance(11 * MINUTE)))).toEqual([]);
    expect(group.logs.filter(({ level }) => level === 'warn')).toEqual([]);
  });

  it('R97 gives way to a controller that keeps taking the label off', async () => {
    const group = await Group.open(2);
    const [claim] = await group.claims(1);
    let removals = 0;
    for (let round = 0; round < 10; round++, await group.advance(SECOND))
      if (labelOf(group.objectOf(claim))) await group.relabel(group.objectOf(claim), (removals++, null));
    expect(removals).toBe(1 + MOST_ADDITIONS);
  });
});

describe('what needs more than one share', () => {
  it('R98 the brake engages for three handles whose claims were in three shares', async () => {
    const group = await Group.open(3);
    const claims = await group.claims(12);
    const lost = group.replicas.map((replica) => claims.find((claim) => group.ownerOf(claim) === replica));
    const handles = lost.map((claim) => group.handleOf(claim));
    for (const claim of lost) {
      group.server.patch(referenceTo(claim), { metadata: { finalizers: null } });
      group.server.delete(referenceTo(claim));
    }
    await group.advance(MINUTE);
    const marks = handles.map((handle) => group.fresh(handle)?.metadata.annotations[`${DOMAIN}/brake`]);
    expect(marks).toEqual(['held', 'held', 'held']);
  });

  it("R98 a pool's cap counts handles that were bound before it was set", async () => {
    const group = await Group.open(3);
    const pool = await group.pool({ minAvailable: 6 });
    await group.patch(pool, { spec: { minAvailable: 0 } });
    await group.claims(6);
    await group.patch(pool, { spec: { minAvailable: 5, maxTotal: 7 } });
    await group.advance(MINUTE);
    expect(group.list('handle')).toHaveLength(7);
  });

  it('R98 maxClaims counts claims that were bound before it was set', async () => {
    const group = await Group.open(3);
    await group.claims(6);
    await group.patch(group.get('provider', 'thing'), { spec: { access: [{ namespaceSelector: {}, maxClaims: 7 }] } });
    await group.claims(6);
    expect(group.list('claim').filter(({ status }) => status.resourceHandle)).toHaveLength(7);
  });

  it('R98 an autoscaled pool hears of each claim once', async () => {
    const states: number[] = [];
    for (const group of [await Group.open(), await Group.open(3)]) {
      const pool = await group.pool({ minAvailable: 8, autoscale: { maxAvailable: 20 } });
      await group.claims(6);
      await group.advance(10 * SECOND);
      states.push(Math.round(group.fresh(pool).status.autoscale.arrivals.sustained));
    }
    expect(states).toEqual([6, 6]);
  });

  it('R98 a ResourceWatch stays for as long as any share needs it', async () => {
    const template = { enable: true, definition: { metadata: { namespace: '{{ owner }}' } } };
    const group = await Group.open(3, { template, override: { ...THING, metadata: { name: 'a' } } });
    const namespaces = ['n1', 'n2', 'n3', 'n4', 'n5', 'n6'];
    group.server.addNamespace(...namespaces);
    for (const owner of namespaces) await group.claims(1, { provider: { name: 'thing', parameterValues: { owner } } });
    const before = group.list('watch');
    await group.advance(11 * MINUTE);
    expect(before.map(({ spec }) => spec.namespace).sort()).toEqual(namespaces);
    expect(group.list('watch')).toEqual(before);
  });

  it('R98 a late create is swept though its shard has moved on', async () => {
    const group = await Group.open(1);
    const claims = await group.claims(6);
    const things = group.list(THING);
    for (const claim of claims) await group.delete(claim);
    await group.add(2);
    for (const { metadata, spec } of things) {
      const { name, namespace, labels, annotations } = metadata;
      group.server.create({ ...THING, metadata: { name, namespace, labels, annotations }, spec });
    }
    await group.advance(LAST_LOOK_MS);
    expect(group.list(THING)).toEqual([]);
  });
});
