import { describe, expect, it, vi } from 'vitest';
import { Controller } from '../../../actors/kernel/controller.js';
import { MINUTE, THING, thingProvider, World } from '../../support/world.js';

/** A bound claim whose Thing has that `spec.note`, after a periodic reconcile that found nothing to do. */
async function rested(note: string, changes: object = {}) {
  const world = await World.start({ etaEnabled: true });
  const override = { ...THING, metadata: { namespace: 'things' }, spec: { note } };
  const updateFilters = [{ pathMatch: '/spec/.*' }];
  const provider = await world.create('provider', 'thing', thingProvider({ override, updateFilters, ...changes }));
  const claim = await world.create('claim', 'a', { provider: { name: 'thing' } });
  await world.advance(3 * MINUTE);
  const rendered = async () => /_count\{.*jinja2process.*\} (\d+)/.exec(await world.replica.metrics.scrape())![1];
  return { world, provider, claim, override, rendered };
}

describe("a handle's periodic pass (O11)", () => {
  it('renders nothing while all that it reads stays the same', async () => {
    const { world, rendered } = await rested('{{ guid }}');
    const before = await rendered();
    await world.advance(5 * MINUTE);
    expect(await rendered()).toBe(before);
  });

  it.each(['timestamp', 'now()', 'datetime.utcnow()'])('follows the clock in %s', async (time) => {
    const { world, claim } = await rested(`{% if (${time} | string)[11:16] > '09:05' %}late{% else %}early{% endif %}`);
    expect(world.objectOf(claim).spec.note).toBe('early');
    await world.advance(5 * MINUTE);
    expect(world.objectOf(claim).spec.note).toBe('late');
  });

  it('renders eta every time, since JavaScript has a clock of its own', async () => {
    const eta = { template: { enable: true, style: 'eta' }, healthCheck: undefined, readinessCheck: undefined };
    const { world, rendered } = await rested('<%= 1 + 1 %>', eta);
    const before = await rendered();
    await world.advance(2 * MINUTE);
    expect(await rendered()).not.toBe(before);
  });

  it('notices a change of the object, the provider or the claim, even if its wake-up is lost', async () => {
    const { world, provider, claim, override } = await rested('{{ resource_claim.labels.tier | default("none") }}');
    const lost = vi.spyOn(Controller.prototype, 'wake').mockReturnValue();
    const noteAfter = async (object, patch) => {
      await world.patch(object, patch);
      await world.advance(3 * MINUTE);
      return world.objectOf(claim).spec.note;
    };
    try {
      expect(await noteAfter(world.objectOf(claim), { spec: { note: 'edited' } })).toBe('none');
      expect(await noteAfter(claim, { metadata: { labels: { tier: 'gold' } } })).toBe('gold');
      expect(await noteAfter(provider, { spec: { override: { ...override, spec: { note: 'new' } } } })).toBe('new');
    } finally {
      lost.mockRestore();
    }
  });

  it('notices a new requester once the namespace is read again', async () => {
    const { world, claim } = await rested('{{ requester_user.metadata.name if requester_user else "nobody" }}');
    const namespace = { apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'team' } };
    await world.patch(namespace, { metadata: { annotations: { 'openshift.io/requester': 'ada' } } });
    await world.advance(world.settings.refreshIntervalMs + MINUTE);
    expect(world.objectOf(claim).spec.note).toBe('ada');
  });
});
