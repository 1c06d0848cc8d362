import { describe, expect, it } from 'vitest';
import { MINUTE, SECOND, thingProvider, World } from '../../support/world.js';

const THING = { provider: { name: 'thing' } };

describe('the Failed condition (C75)', () => {
  it('is true at once for a value that is refused, and goes when that is mended', async () => {
    const world = await World.start();
    await world.create('provider', 'thing', thingProvider());
    const claim = await world.create('claim', 'a', { provider: { name: 'thing', parameterValues: { size: 9 } } });
    const { message } = world.condition(claim, 'Ready');
    expect(world.condition(claim, 'Failed')).toMatchObject({ status: 'True', reason: 'InvalidParameters', message });
    await world.patch(claim, { spec: { provider: { parameterValues: { size: 2 } } } });
    expect([world.condition(claim, 'Bound').status, world.condition(claim, 'Failed')]).toEqual(['True', undefined]);
  });

  it('gives a provider a moment to arrive, even across a restart, and serves the claim whenever it does', async () => {
    const world = await World.start();
    const claim = await world.create('claim', 'a', THING);
    await world.advance(4 * SECOND);
    expect(world.condition(claim, 'Failed').status).toBe('Unknown');
    await world.restart();
    await world.advance(2 * SECOND);
    expect(world.condition(claim, 'Failed')).toMatchObject({ status: 'True', reason: 'ProviderNotFound' });
    await world.create('provider', 'thing', thingProvider());
    expect([world.condition(claim, 'Bound').status, world.condition(claim, 'Failed')]).toEqual(['True', undefined]);
  });

  it('is absent while a claim waits, and counts the moment from the new cause', async () => {
    const world = await World.start();
    const provider = await world.create('provider', 'thing', thingProvider({ disableCreation: true }));
    const claim = await world.create('claim', 'a', THING);
    await world.advance(10 * MINUTE);
    expect(world.condition(claim, 'Failed')).toBeUndefined();
    await world.delete(provider);
    expect(world.condition(claim, 'Failed').status).toBe('Unknown');
  });

  it('reports an unhealthy object, but not a bad edit of a claim that is ready', async () => {
    const world = await World.start();
    await world.create('provider', 'thing', thingProvider());
    const claim = await world.create('claim', 'a', THING);
    await world.setPhase('Ready');
    await world.patch(claim, { spec: { provider: { parameterValues: { size: 9 } } } });
    expect([world.condition(claim, 'Degraded').status, world.condition(claim, 'Failed')]).toEqual(['True', undefined]);
    await world.setPhase('Failed');
    await world.advance(7 * SECOND);
    expect(world.condition(claim, 'Failed')).toMatchObject({ status: 'True', reason: 'Unhealthy' });
  });

  it('lets a check wait for a field of its object', async () => {
    const world = await World.start();
    await world.create('provider', 'thing', thingProvider({ readinessCheck: 'status.replicas > 0' }));
    const claim = await world.create('claim', 'a', THING);
    await world.advance(10 * MINUTE);
    expect([world.condition(claim, 'Ready').reason, world.condition(claim, 'Failed')]).toEqual([
      'TemplateError',
      undefined,
    ]);
  });

  it('lets a template wait for a field of an object that is still getting ready', async () => {
    const world = await World.start();
    await world.create('provider', 'part', thingProvider());
    await world.create('provider', 'thing', {
      linkedResourceProviders: [{ name: 'part' }],
      template: { enable: true },
      override: {
        apiVersion: 'v1',
        kind: 'ConfigMap',
        metadata: { namespace: 'things' },
        data: { a: '{{ resource_states[0].status.host }}' },
      },
    });
    const claim = await world.create('claim', 'a', THING);
    await world.advance(10 * MINUTE);
    expect([world.condition(claim, 'Ready').reason, world.condition(claim, 'Failed')]).toEqual([
      'TemplateError',
      undefined,
    ]);
    await world.setPhase('Ready');
    await world.advance(29 * SECOND);
    expect(world.condition(claim, 'Failed').status).toBe('Unknown');
    await world.advance(3 * SECOND);
    expect(world.condition(claim, 'Failed').status).toBe('True');
  });
});
