import { describe, expect, it } from 'vitest';
import { ConfigMaps, dependent, Secrets } from '../../../../bootstrap/library/kernel.js';
import { HOUR, operate, SECOND, Widgets } from '../../../support/widgets.js';

/** A ConfigMap for each key of the spec, with that key's value as its data. */
const applying = (options = {}, kinds = [ConfigMaps]) =>
  operate((widgets) =>
    widgets.declare({
      kinds,
      dependents: ({ body }) =>
        Object.entries<any>(body.spec).map(([name, data]) =>
          dependent(ConfigMaps, { name, applied: true, build: () => ({ data }), ...options }),
        ),
    }),
  );
const names = (h: any) => h.server.list(ConfigMaps).map(({ metadata }: any) => metadata.name);

describe('applied dependents', () => {
  it("R90 follow build, undo drift, keep others' fields, and cost nothing at rest", async () => {
    const h = await applying();
    await h.add('a', { m: { kept: '1', dropped: '1' } });
    await h.patch(ConfigMaps, 'm', { data: { kept: 'drift', theirs: '1' } });
    expect(h.get(ConfigMaps, 'm')!.data).toEqual({ kept: '1', dropped: '1', theirs: '1' });
    await h.edit({ spec: { m: { dropped: null } } });
    expect(h.get(ConfigMaps, 'm')!.data).toEqual({ kept: '1', theirs: '1' });
    h.takeWrites();
    await h.restart();
    await h.advance(HOUR);
    expect(h.written()).toEqual([]);
  });

  it("R90 drop a key from a Secret's stringData", async () => {
    const h = await operate((widgets) =>
      widgets.declare({
        kinds: [Secrets],
        dependents: ({ body }) => [dependent(Secrets, { applied: true, build: () => ({ stringData: body.spec }) })],
      }),
    );
    await h.add('a', { kept: 'é', dropped: '1' });
    await h.edit({ spec: { dropped: null } });
    expect(h.get(Secrets, 'a')!.data).toEqual({ kept: 'w6k=' });
  });

  it('R90 are pruned, after downtime too, and nothing else is', async () => {
    const h = await applying();
    const { metadata } = await h.add('a', { x: {}, y: {}, z: {} });
    await h.add('b', { other: {} });
    await h.create(ConfigMaps, 'child', {
      metadata: { ownerReferences: [{ ...Widgets, name: 'a', uid: metadata.uid, controller: true }] },
    });
    await h.edit({ spec: { x: null } });
    expect(names(h)).toEqual(['child', 'other', 'y', 'z']);
    await h.stop();
    await h.edit({ spec: { y: null, z: null } });
    await h.start();
    expect(names(h)).toEqual(['child', 'other']);
  });

  it('R90 stay with pruned: false', async () => {
    const h = await applying({ pruned: false });
    await h.add('a', { x: {} });
    await h.edit({ spec: { x: null } });
    expect(names(h)).toEqual(['x']);
  });

  it('R90 are not pruned while their replacement cannot be made', async () => {
    const h = await applying();
    await h.add('a', { old: {} });
    const mend = h.replica.transport.fail({ verb: 'patch', name: 'new' }, { refuse: 403 }, Infinity);
    await h.edit({ spec: { old: null, new: {} } });
    expect(names(h)).toEqual(['old']);
    mend();
    await h.advance(30 * SECOND);
    expect(names(h)).toEqual(['new']);
  });

  it('R90 are not pruned on the word of a cache that lags', async () => {
    const h = await applying();
    await h.add('a', { x: {} });
    const { annotations, ownerReferences } = h.get(ConfigMaps, 'x')!.metadata;
    h.replica.transport.silenceWatches({ resource: 'widgets' });
    await h.edit({ spec: { y: {} } });
    const made = await h.create(ConfigMaps, 'y', { metadata: { annotations, ownerReferences } });
    expect(h.get(ConfigMaps, 'y')!.metadata.uid).toBe(made.metadata.uid);
  });

  it.each([
    [{}, 'precious', 'Failed'],
    [{ adopt: true }, 'ours', 'Ready'],
  ])(
    'R52 R90 take over an object that the cache has yet to show only with adopt: %o',
    async (options, orders, reason) => {
      const h = await applying(options);
      await h.add('a', { first: {} });
      h.replica.transport.silenceWatches({ resource: 'configmaps' });
      await h.create(ConfigMaps, 'm', { data: { orders: 'precious' } });
      await h.edit({ spec: { m: { orders: 'ours' } } });
      expect([h.get(ConfigMaps, 'm')!.data, h.widget().status.reason]).toEqual([{ orders }, reason]);
    },
  );

  it('R90 are refused if their kind is not listed', async () => {
    const h = await applying({}, []);
    await h.add('a', { x: {} });
    expect([names(h), h.widget().status.message]).toEqual([[], expect.stringContaining('could never be pruned')]);
  });
});
