import { describe, expect, it } from 'vitest';
import { DOMAIN, MINUTE, thingProvider, World } from '../../support/world.js';

async function bound(changes?: object) {
  const world = await World.start();
  const provider = await world.create('provider', 'thing', thingProvider(changes));
  return { world, provider, claim: await world.create('claim', 'a', { provider: { name: 'thing' } }) };
}

describe('mirroring', () => {
  it("shows the trimmed state with the handle's verdicts, in one write that follows the handle's (C33-C35)", async () => {
    const { world, claim } = await bound({
      statusSummaryTemplate: { phase: "{{ resources[0].state.status.phase | default('') }}" },
    });
    const requests = await world.requestsDuring(() =>
      world.patch(world.objectOf(claim), { status: { phase: 'Ready', diffBase: 'x' } }),
    );
    expect(requests).toEqual(['patch resourcehandles/status', 'patch resourceclaims/status']);
    const {
      apiVersion,
      kind,
      metadata: { name, namespace, uid, resourceVersion, creationTimestamp },
      spec,
    } = world.objectOf(claim);
    expect(world.fresh(claim).status).toMatchObject({ healthy: true, ready: true, summary: { phase: 'Ready' } });
    expect(world.fresh(claim).status.resources).toEqual([
      {
        name: 'thing',
        provider: world.reference('provider', 'thing'),
        reference: { apiVersion, kind, name, namespace },
        healthy: true,
        ready: true,
        state: {
          apiVersion,
          kind,
          metadata: { name, namespace, uid, resourceVersion, creationTimestamp },
          spec,
          status: { phase: 'Ready' },
        },
      },
    ]);
  });

  it('keeps the last state while the object is missing, and is then not ready (C33, D34)', async () => {
    const { world, claim } = await bound();
    await world.setPhase('Ready');
    world.replica.transport.fail({ verb: 'create', resource: 'things' }, { refuse: 403 }, 100);
    await world.delete(world.objectOf(claim));
    expect(world.fresh(claim).status).toMatchObject({
      ready: false,
      resources: [{ ready: false, state: { status: { phase: 'Ready' } } }],
    });
    expect(world.condition(claim, 'Ready')).toMatchObject({ status: 'False', reason: 'Forbidden' });
  });

  it('writes nothing to an ignored claim while its handle carries on, and catches up afterwards (O19, D42)', async () => {
    const { world, claim } = await bound();
    const ignored = await world.patch(claim, { metadata: { labels: { [`${DOMAIN}/ignore`]: '' } } });
    await world.setPhase('Ready');
    expect(world.handleOf(claim).status.ready).toBe(true);
    expect(world.fresh(claim)).toEqual(ignored);
    expect((await world.patch(claim, { metadata: { labels: null } })).status.ready).toBe(true);
  });

  it('is Ready without a readinessCheck once the objects exist, though status.ready stays absent (H29)', async () => {
    const { world, claim } = await bound({ readinessCheck: undefined });
    expect(claim.status.ready).toBeUndefined();
    expect(world.condition(claim, 'Ready')).toMatchObject({ status: 'True', reason: 'Provisioned' });
  });

  it('leaves out a state that is too large to store, keeps the binding, and shows it again when it fits', async () => {
    const { world, claim } = await bound();
    await world.patch(world.objectOf(claim), { status: { phase: 'Ready', log: 'x'.repeat(1_400_000) } });
    expect(world.fresh(claim).status).toMatchObject({ ready: true, resourceHandle: claim.status.resourceHandle });
    expect(world.fresh(claim).status.resources[0].state).toBeUndefined();
    expect(await world.requestsDuring(() => world.advance(3 * MINUTE))).toEqual([]);
    expect(world.eventsOf(claim).filter((event) => event.startsWith('Warning'))).toEqual([
      expect.stringContaining('StatusTooLarge'),
    ]);
    await world.patch(world.objectOf(claim), { status: { log: null } });
    expect(world.fresh(claim).status.resources[0].state.status).toEqual({ phase: 'Ready' });
  });

  it('does the same when the API server has a lower limit', async () => {
    const { world, claim } = await bound();
    world.replica.transport.fail({ resource: 'resourceclaims', subresource: 'status' }, { refuse: 413 });
    await world.patch(world.objectOf(claim), { status: { phase: 'Ready', log: 'x'.repeat(100_000) } });
    expect(world.fresh(claim).status.ready).toBe(true);
    expect(world.fresh(claim).status.resources[0].state).toBeUndefined();
  });

  it("passes on the handle's trouble without the values of vars, and clears it once mended", async () => {
    const { world, claim, provider } = await bound({ vars: { token: 'hunter2' } });
    await world.patch(provider, { spec: { override: { spec: { key: '{{ token | to_datetime }}' } } } });
    expect(world.condition(claim, 'Degraded')).toMatchObject({
      reason: 'TemplateError',
      message: expect.stringMatching(/ResourceProvider thing, spec\.override/),
    });
    expect(world.eventsOf(claim)).toContainEqual(expect.stringMatching(/^Warning TemplateError/));
    expect(JSON.stringify([world.fresh(claim), world.eventsOf(claim)])).not.toContain('hunter2');
    await world.patch(provider, { spec: { override: { spec: null } } });
    expect(world.condition(claim, 'Degraded')).toBeUndefined();
  });
});
