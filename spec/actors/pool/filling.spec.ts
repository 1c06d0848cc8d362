import { describe, expect, it } from 'vitest';
import { BATCH } from '../../../actors/pool/context.js';
import { DOMAIN, HOUR, MINUTE, SECOND, THING } from '../../support/world.js';
import { Stock } from './stock.js';

const CREATE_HANDLE = { verb: 'create', resource: 'resourcehandles' };
const ofMembers = (requests: string[]) =>
  requests.filter((request) => !/resourcepools|discovery|watches/.test(request));

describe('a new member (H21, H26)', () => {
  it('costs three writes if its object is ready within a second', async () => {
    const world = await Stock.filled({ minAvailable: 1 });
    const requests = await world.requestsDuring(async () => {
      await world.edit({ minAvailable: 2 });
      await world.finish();
      await world.advance(5 * SECOND);
    });
    expect(ofMembers(requests)).toEqual(['create resourcehandles', 'create things', 'patch resourcehandles/status']);
  });

  it('says after a second that it is not ready, and at once that it is unhealthy', async () => {
    const world = await Stock.open({ minAvailable: 2 });
    const [slow, failed] = world.warm();
    await world.mark('Failed', failed);
    expect(world.condition(failed, 'Ready').reason).toBe('Unhealthy');
    await world.advance(SECOND);
    expect(world.condition(slow, 'Ready')).toMatchObject({
      reason: 'Provisioning',
      lastTransitionTime: world.in(-SECOND),
    });
  });

  it('takes its object along if it is deleted before its first status, through a restart (I8)', async () => {
    const world = await Stock.open({ minAvailable: 1 });
    expect([world.warm()[0].status, world.list(THING).length]).toEqual([undefined, 1]);
    await world.stop();
    await world.delete(world.pool);
    await world.start();
    expect([world.list('handle'), world.list(THING)]).toEqual([[], []]);
  });

  it('serves a claim before its first status', async () => {
    const world = await Stock.open({ minAvailable: 1 });
    const [thing] = world.list(THING);
    const claim = await world.claim('a');
    await world.setPhase('Ready');
    expect(world.fresh(claim).status).toMatchObject({
      ready: true,
      resources: [{ reference: { name: thing.metadata.name } }],
    });
  });

  it.each([
    ['its uid', '{{ resource_handle.metadata.uid }}'],
    ['a random value', "{{ '[a-z]{12}' | strgen }}"],
  ])('works out a name that depends on %s itself', async (_, id) => {
    const override = { ...THING, metadata: { name: `thing-${id}`, namespace: 'things' }, spec: { id } };
    const world = await Stock.open({ minAvailable: 1 }, { override });
    expect(world.warm()[0].metadata.annotations[`${DOMAIN}/references`]).toBeUndefined();
    expect(world.list(THING)).toHaveLength(1);
  });

  it('follows a provider whose mistyped namespace is mended', async () => {
    const inNamespace = (namespace: string) => ({
      override: { ...THING, metadata: { name: 'thing-{{ guid }}', namespace } },
    });
    const world = await Stock.open({ minAvailable: 1 }, inNamespace('thigns'));
    await world.editProvider(inNamespace('things'));
    expect(world.objectOf(world.warm()[0]).metadata.namespace).toBe('things');
  });
});

describe('filling (PL6)', () => {
  it('creates members side by side, and no more than are missing (I6)', async () => {
    const world = await Stock.open({ minAvailable: 0 });
    const members = world.track(() => world.warm().length);
    world.replica.transport.fail(CREATE_HANDLE, { delayMs: 100 }, Infinity);
    await world.edit({ minAvailable: BATCH + 5 });
    await world.advance(100);
    expect(world.warm().length).toBeGreaterThan(10);
    await world.advance(SECOND);
    expect([world.warm().length, members.most]).toEqual([BATCH + 5, BATCH + 5]);
  });

  it('needs no write to correct the end of a member whose create has queued (PL4)', async () => {
    const world = await Stock.open({ minAvailable: 0, lifespan: { unclaimed: '1h' } });
    const { transport } = world.replica;
    const send = transport.request.bind(transport);
    // Each is stored at once, and answered late.
    transport.request = (request, listener) =>
      send(request, { ...listener, answered: (answer) => world.clock.after(SECOND, () => listener.answered(answer)) });
    const writes = await world.writesDuring(async () => {
      await world.edit({ minAvailable: BATCH });
      await world.advance(MINUTE);
    });
    const created = world.warm().map(({ metadata }) => Date.parse(metadata.creationTimestamp));
    expect(new Set(created).size).toBeGreaterThan(1);
    expect(world.warm().map(({ spec }) => Date.parse(spec.lifespan.end))).toEqual(created.map((at) => at + HOUR));
    expect(writes).not.toContain('patch resourcehandles');
  });

  it('calls off the creates that still wait for a slot when the pool moves to another replica', async () => {
    const world = await Stock.open({ minAvailable: 0 });
    world.replica.transport.fail(CREATE_HANDLE, { delayMs: 100 }, Infinity);
    await world.edit({ minAvailable: BATCH });
    void world.replica.group.pause();
    await world.advance(SECOND);
    expect(world.warm().length).toSatisfy((count: number) => count > 0 && count < BATCH);
    world.replica.group.resume();
    await world.advance(SECOND);
    expect([world.warm().length, world.logs.filter(({ level }) => level !== 'info')]).toEqual([BATCH, []]);
  });

  it('makes no handle twice when the replies to a batch are lost', async () => {
    const world = await Stock.open({ minAvailable: 0 });
    world.replica.transport.watchLagMs = 10 * SECOND;
    world.replica.transport.fail(CREATE_HANDLE, { loseReply: 500 }, 4);
    await world.edit({ minAvailable: 6 });
    await world.advance(MINUTE);
    expect(world.warm()).toHaveLength(6);
  });

  it('tries one at a time while creates are refused', async () => {
    const world = await Stock.open({ minAvailable: 0 });
    world.replica.transport.fail(CREATE_HANDLE, { refuse: 403 }, Infinity);
    await world.edit({ minAvailable: 20 });
    const retries = (await world.writesDuring(() => world.advance(10 * SECOND))).filter(
      (one) => one === 'create resourcehandles',
    );
    expect(retries.length).toSatisfy((count: number) => count > 0 && count < 10);
  });

  it("counts only those of a scaling's handles that were made (S3)", async () => {
    const world = await Stock.open({ minAvailable: 0 });
    world.replica.transport.fail(CREATE_HANDLE, { refuse: 403 }, 2);
    const scaling = await world.scale('more', 5);
    await world.advance(MINUTE);
    expect([world.fresh(scaling).status.count, world.warm().length]).toEqual([5, 5]);
  });
});

describe("a pool's status while claims keep coming (PL10)", () => {
  /** Gives the number of status writes. */
  async function churn(world: Stock, seconds: number) {
    const writes = await world.writesDuring(async () => {
      for (let count = 0; count < 2 * seconds; count++) {
        await world.claim(`claim-${world.list('claim').length}`);
        await world.advance(450);
      }
    });
    return writes.filter((write) => write === 'patch resourcepools/status').length;
  }

  it('is written every 5 s, and is right a second after the last change', async () => {
    const world = await Stock.filled({ minAvailable: 30 });
    await world.advance(5 * SECOND);
    expect(await churn(world, 12)).toBe(3);
    await world.finish();
    expect((await world.status()).resourceHandleCount).toEqual({ available: 30, ready: 30 });
  });

  it('answers an edit within a second', async () => {
    const world = await Stock.filled({ minAvailable: 30 });
    await world.advance(5 * SECOND);
    await churn(world, 1);
    const { metadata } = await world.edit({ minAvailable: 31 });
    await churn(world, 1);
    expect(world.condition(world.pool, 'Ready').observedGeneration).toBe(metadata.generation);
  });
});
