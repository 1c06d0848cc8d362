// Each spec stages one race. The world's audit checks every write on the way; the spec checks where it ends.
import { describe, expect, it } from 'vitest';
import type { RequestMatch } from '../../../protocols/testing/api/server.js';
import { GRANTED, notFound, poolRef, quotaRef, READY, waiting } from '../../support/quota/objects.js';
import { QuotaWorld } from '../../support/quota/world.js';

const LONG_MS = 20_000;
const QUOTA_PATCH = { verb: 'patch', resource: 'resourcequotas', dryRun: undefined } as const;
const LEDGER_PATCH = { verb: 'patch', resource: 'resourcepools', subresource: 'status' } as const;

async function started() {
  const world = new QuotaWorld();
  world.addPool('main', { cpu: 4 }, ['a', 'b']);
  const one = world.start();
  await world.settle();
  /** The pool's reconcile gets as far as sending that request, and goes on when it lands. */
  const freezeAt = async (match: RequestMatch, cause: () => unknown) => {
    one.transport.fail(match, { delayMs: LONG_MS });
    cause();
    await world.settle(1000);
  };
  const hold = async (namespace: string, cpu: number) => {
    const claim = world.addClaim(namespace, 'holder', { cpu }, 'main');
    await world.settle();
    return claim;
  };
  const lagging = async (...resources: string[]) => {
    const two = world.start('two');
    await world.settle();
    two.transport.watchLagMs = (watch) => (resources.includes(watch.resource) ? LONG_MS : 0);
  };
  return { world, server: world.server, one, freezeAt, hold, lagging };
}

describe('quota pools under faults (Q28, I4)', () => {
  it('fails a late growth of a quota whose claim has gone meanwhile', async () => {
    const { world, server, freezeAt } = await started();
    let claim!: any;
    await freezeAt(QUOTA_PATCH, () => (claim = world.addClaim('a', 'first', { cpu: 4 })));
    server.delete(claim);
    world.addClaim('b', 'second', { cpu: 4 });
    world.start('two');
    await world.settle(2 * LONG_MS);
    expect(server.count({ ...QUOTA_PATCH, client: 'one' })).toBeGreaterThan(0);
    expect([world.limits('a', 'main'), world.limits('b', 'main')]).toEqual([undefined, { cpu: '4' }]);
  });

  it('grants nothing by a late create of a quota', async () => {
    const { world, server, freezeAt, hold } = await started();
    await hold('a', 4);
    await freezeAt({ verb: 'create', resource: 'resourcequotas' }, () => server.delete(quotaRef('a', 'main')));
    world.label('a', 'other');
    world.start('two');
    await world.settle(2 * LONG_MS);
    expect(world.get(quotaRef('a', 'main'))).toBeUndefined();
  });

  it.each([
    ['ledger write', LEDGER_PATCH],
    ['lowering of the quota', QUOTA_PATCH],
  ])('keeps a claim whose resize was taken back before a late %s', async (_, match) => {
    const { world, server, freezeAt, hold } = await started();
    const claim = await hold('a', 4);
    await freezeAt(match, () => server.patch(claim, { spec: { claim: { cpu: 9 } } }));
    server.patch(claim, { spec: { claim: { cpu: 4 } } });
    const two = world.start('two');
    await world.settle();
    two.transport.disconnect();
    await world.settle(2 * LONG_MS);
    expect([world.conditions(claim), world.limits('a', 'main')]).toEqual([GRANTED, { cpu: '4' }]);
    const ledgerWrites = server.requests.filter(
      (it) => it.client === 'one' && it.resource === 'resourcepools' && it.subresource,
    );
    expect(ledgerWrites.at(-1)!.code).toBe(409);
  });

  it('keeps the entry of a claim that its cache has not seen', async () => {
    const { world, hold, lagging } = await started();
    await lagging('resourcepoolclaims');
    const claim = await hold('a', 4);
    expect([world.conditions(claim), world.pool('main').status.claimCount]).toEqual([GRANTED, 1]);
  });

  it('keeps a namespace that its cache has not seen', async () => {
    const { world, server, hold, lagging } = await started();
    await lagging('namespaces');
    world.label('default', 'main');
    const claim = await hold('default', 4);
    expect(world.conditions(claim)).toEqual(GRANTED);
    expect(server.count({ verb: 'delete' })).toBe(0);
  });

  it('writes no quota from a ledger that its cache is behind on', async () => {
    const { world, server, hold, lagging } = await started();
    const claim = await hold('a', 4);
    await lagging('resourcepools', 'resourcepoolclaims');
    server.delete(claim);
    await hold('b', 4);
    expect([world.limits('a', 'main'), world.limits('b', 'main')]).toEqual([undefined, { cpu: '4' }]);
  });

  it('takes nothing from a quota that is ahead of its cached ledger', async () => {
    const { world, server, hold, lagging } = await started();
    await lagging('resourcepools', 'resourcepoolclaims');
    await hold('a', 4);
    expect([world.limits('a', 'main'), server.count({ ...QUOTA_PATCH, client: 'two' })]).toEqual([{ cpu: '4' }, 0]);
  });

  it('keeps a claim that chooses a pool, when the pool is deleted while a write to the claim is held up', async () => {
    for (const heldUp of [1, 2]) {
      const { world, server, freezeAt } = await started();
      let [claim, writes] = [undefined as any, 0];
      await freezeAt(
        ({ verb, resource, subresource }) =>
          verb === 'patch' && resource === 'resourcepoolclaims' && !subresource && ++writes === heldUp,
        () => (claim = world.addClaim('a', 'late', { cpu: 1 })),
      );
      server.delete(poolRef('main'));
      await world.settle(2 * LONG_MS);
      expect(server.get(poolRef('main'))).toBeUndefined();
      expect(server.get(claim)).toMatchObject({
        metadata: expect.not.objectContaining({ ownerReferences: expect.anything() }),
      });
    }
  });

  it('gives a claim no owner that has gone, which would have it collected', async () => {
    const { world, server, lagging, one } = await started();
    await lagging('resourcepools', 'resourcequotas');
    server.delete(poolRef('main'));
    await world.settle();
    one.transport.disconnect();
    const claim = world.addClaim('a', 'late', { cpu: 1 }, 'main');
    await world.settle();
    expect(world.conditions(claim)).toEqual(notFound('main'));
  });

  it('passes nothing on from a namespace whose quota cannot be lowered, and serves the rest', async () => {
    const { world, server, one, hold } = await started();
    const claim = await hold('a', 3);
    const heal = one.transport.fail({ ...QUOTA_PATCH, namespace: 'a' }, { refuse: 403 }, Infinity);
    server.delete(claim);
    const [large, small] = [world.addClaim('b', 'large', { cpu: 3 }), world.addClaim('b', 'small', { cpu: 1 })];
    await world.settle();
    expect([world.conditions(small), world.limits('b', 'main')]).toEqual([GRANTED, { cpu: '1' }]);
    expect(world.conditions(poolRef('main')).Ready).toMatch(/^False\/Failed: ResourceQuota a\//);
    heal();
    await world.settle(60_000);
    expect([world.conditions(large), world.conditions(poolRef('main')).Ready]).toEqual([GRANTED, READY]);
  });

  it.each(['main', ''])(
    'keeps room for an older claim on pool "%s" that is slow to be assigned (Q19)',
    async (pool) => {
      const { world, one } = await started();
      one.transport.fail({ verb: 'patch', name: 'older' }, { delayMs: 2000 });
      const claims = [world.addClaim('a', 'older', { cpu: 3 }, pool)];
      claims.push(world.addClaim('b', 'young', { cpu: 2 }), world.addClaim('b', 'youngest', { cpu: 1 }));
      await world.settle(1000);
      expect(world.limits('b', 'main')).toEqual({ cpu: '1' });
      await world.settle();
      expect(claims.map(world.conditions)).toEqual([GRANTED, waiting('requested: cpu=2, available: cpu=0'), GRANTED]);
    },
  );

  it('tells no claim that it is granted while its quota cannot be written (Q60)', async () => {
    const { world, one, hold } = await started();
    const heal = one.transport.fail(QUOTA_PATCH, { refuse: 403 }, Infinity);
    const claim = await hold('a', 4);
    expect(world.conditions(claim)).toEqual({ Ready: READY });
    heal();
    await world.settle(60_000);
    expect(world.conditions(claim)).toEqual(GRANTED);
  });

  it('bounds the dry runs for a namespace of refused claims, and grants once the refusal ends (Q60)', async () => {
    const { world, server, one, hold } = await started();
    const heal = one.transport.fail({ resource: 'resourcequotas', namespace: 'a' }, { refuse: 403 }, Infinity);
    const claims = Array.from({ length: 100 }, (_, n) => world.addClaim('a', `c-${100 + n}`, { cpu: `${n + 1}m` }));
    await world.settle();
    expect(world.conditions(await hold('b', 1))).toEqual(GRANTED);
    expect(claims.filter((it) => !world.conditions(it).Exhausted?.startsWith('True/QuotaRefused'))).toEqual([]);
    expect(world.conditions(claims[0]).Bound).toBe('False/Failed: claim is refused by the ResourceQuota');
    server.requests.length = 0;
    await world.settle(15_000);
    expect(server.count({ dryRun: true })).toBeLessThan(50);
    heal();
    await world.settle(20_000);
    expect(world.conditions(claims[0])).toEqual(GRANTED);
  });

  it('frees a namespace whose stored ledger its quota never took (Q60)', async () => {
    const world = new QuotaWorld({ audited: false });
    const { server } = world;
    world.addPool('main', { pods: 10, cpu: 4 }, ['a']);
    const whole = world.addClaim('a', 'whole', { pods: 8 });
    const [half, cpu] = [world.addClaim('a', 'half', { pods: 1 }), world.addClaim('a', 'cpu', { cpu: 2 })];
    const first = world.start();
    await world.settle();
    await first.stop();
    server.patch(half, { spec: { claim: { pods: '0.5' } } });
    const entries = structuredClone(world.pool('main').status.claims.a);
    entries.find(({ name }: any) => name === 'half').claims.pods = '500m';
    server.patch(poolRef('main'), { status: { claims: { a: entries } } }, { subresource: 'status' });
    server.patch(quotaRef('a', 'main'), { spec: { hard: { pods: '8', cpu: null } } });
    server.delete(whole);
    world.start();
    await world.settle();
    expect([world.limits('a', 'main'), world.conditions(cpu)]).toEqual([{ cpu: '2' }, GRANTED]);
    expect(world.conditions(half).Exhausted).toMatch(/^True.*is not a whole number/);
  });

  it('settles although the reply to every third write is lost', async () => {
    const { world, server, one, hold } = await started();
    let writes = 0;
    one.transport.intercept = ({ verb }) => (verb === 'patch' && writes++ % 3 === 0 ? { loseReply: true } : undefined);
    const first = await hold('a', 4);
    await world.settle(LONG_MS);
    const second = await hold('b', 4);
    server.delete(first);
    await world.settle(LONG_MS);
    expect([world.conditions(second), world.pool('main').status.claimCount]).toEqual([GRANTED, 1]);
  });
});
