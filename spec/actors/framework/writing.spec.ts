import { describe, expect, it, vi } from 'vitest';
import { createOperator, PermanentError, PRESENT } from '../../../bootstrap/library/kernel.js';
import {
  fails,
  FINALIZER,
  gate,
  harnessFor,
  nothing,
  operate,
  PROGRESS,
  SECOND,
  Widgets,
} from '../../support/widgets.js';

const OTHER = 'example.com/other';

describe('finalizers', () => {
  it('R27 are not added for an optional delete handler, which runs only if one is there anyway', async () => {
    const optional = vi.fn();
    const h = await operate((widgets) =>
      widgets
        .onDelete('optional', optional, { optional: true })
        .onDelete('needed', nothing, { labels: { keep: PRESENT } }),
    );
    await h.add('a', {}, { finalizers: [OTHER] });
    await h.add('b', {}, { labels: { keep: '' } });
    expect(['a', 'b'].map((key) => h.widget(key).metadata.finalizers)).toEqual([[OTHER], [FINALIZER]]);
    for (const key of 'ab') await h.remove(key);
    expect(optional.mock.calls).toMatchObject([[{ name: 'b' }]]);
  });

  it('R28 are stored before a change handler runs, and removed when no longer needed', async () => {
    const h = await operate((widgets) =>
      widgets
        .onCreate('saw', () => h.widget().metadata.finalizers)
        .onDelete('unmake', nothing, { labels: { keep: PRESENT } }),
    );
    await h.add('a', {}, { labels: { keep: '' } });
    expect(h.widget().status.saw).toEqual([FINALIZER]);
    await h.edit({ metadata: { labels: null } });
    expect(h.widget().metadata.finalizers).toBeUndefined();
  });

  it('R28 are never added once deletion has begun, even if the cache does not show that yet', async () => {
    const create = vi.fn();
    const h = await operate((widgets) => widgets.onCreate('make', create).onDelete('unmake', nothing));
    h.replica.transport.watchLagMs = SECOND;
    await h.add('a', {}, { finalizers: [OTHER] });
    await h.advance(500);
    await h.remove();
    await h.advance(10 * SECOND);
    expect(h.takeWrites().map(({ code }) => code)).toEqual([409]);
    expect(create).not.toHaveBeenCalled();
  });

  it('R29 stay while a retry is pending, and go when the last handler has failed for good', async () => {
    const done = vi.fn();
    const slow = vi
      .fn()
      .mockRejectedValueOnce(new Error('later'))
      .mockImplementation(fails(new PermanentError('no')));
    const h = await operate((widgets) => widgets.onDelete('done', done).onDelete('slow', slow));
    await h.add('a', {}, { finalizers: [OTHER] });
    await h.remove();
    await h.advance(59 * SECOND);
    expect(h.widget().metadata.finalizers).toEqual([OTHER, FINALIZER]);
    await h.advance(SECOND);
    expect([h.widget().metadata.finalizers, h.record(PROGRESS), done.mock.calls.length]).toEqual([
      [OTHER],
      undefined,
      1,
    ]);
  });

  it('R29 are not released from a stale body, when the newer one calls for another handler', async () => {
    const held = gate();
    const [first, late] = [vi.fn(() => held.opened), vi.fn()];
    const h = await operate((widgets) =>
      widgets.onDelete('first', first).onDelete('late', late, { labels: { late: PRESENT } }),
    );
    await h.add();
    await h.remove();
    await h.edit({ metadata: { labels: { late: '' } } });
    held.open();
    await h.advance(0);
    expect([first.mock.calls.length, late.mock.calls.length, h.widget()]).toEqual([1, 1, undefined]);
  });

  it('R30 are neither lost nor revived when two controllers release one object at once', async () => {
    const held = gate();
    const cleanUp = vi.fn(() => held.opened);
    const [one, two] = ['one.example.com', 'two.example.com'].map((name) => createOperator(name));
    for (const operator of [one, two]) operator.controller(Widgets).onDelete('unmake', cleanUp);
    const h = harnessFor(one);
    for (const operator of [one, two]) (await h.start({ operator })).transport.latencyMs = 10;
    await h.add('a', {}, { finalizers: [OTHER] });
    await h.advance(SECOND);
    expect(h.widget().metadata.finalizers).toHaveLength(3);
    await h.remove();
    await h.advance(SECOND);
    const counts: unknown[] = [];
    h.server.observe(({ object }) => counts.push(object.metadata.finalizers?.length));
    h.takeWrites();
    held.open();
    await h.advance(SECOND);
    expect(h.takeWrites().map(({ code }) => code)).toEqual([200, 409, 200]);
    expect([counts, h.widget().metadata.finalizers, cleanUp.mock.calls.length]).toEqual([[2, 1], [OTHER], 2]);
  });

  it('R30 replace former names, and honour one on an object that is already going', async () => {
    const cleanUp = vi.fn();
    const h = await operate((widgets) => widgets.onDelete('unmake', cleanUp), {
      formerFinalizers: ['example.com/old'],
    });
    await h.stop();
    for (const key of 'ab') await h.add(key, {}, { finalizers: ['example.com/old', OTHER] });
    await h.remove('b');
    await h.start();
    expect(['a', 'b'].map((key) => h.widget(key).metadata.finalizers)).toEqual([[OTHER, FINALIZER], [OTHER]]);
    expect(cleanUp).toHaveBeenCalledTimes(1);
  });
});

describe('the patch', () => {
  const busy = (widgets: any) =>
    widgets
      .onEvent(({ patch }: any) => patch.status({ raw: true }))
      .onCreate('one', ({ patch }: any) => (patch.merge({ metadata: { labels: { one: '1' } } }), 1))
      .onCreate('two', ({ patch }: any) => (patch.merge({ spec: { two: 2 } }), 2))
      .declare({});

  it.each([
    [true, ['patch widgets/status', 'patch widgets']],
    [false, ['patch widgets']],
  ])('R31 is one request for each part of the object (status subresource: %s)', async (status, requests) => {
    const h = await operate(busy, { crd: { status } });
    await h.add();
    // The handlers' own edits are an update, which moves the diff base and the observed generation once more.
    expect(h.written()).toEqual([...requests, ...requests]);
    expect(h.widget()).toMatchObject({
      ...{ metadata: { labels: { one: '1' } }, spec: { two: 2 } },
      status: { raw: true, one: 1, two: 2, reason: 'Ready' },
    });
  });

  it.each([[{}], [{ records: { diffBase: 'status.base', progress: 'status.progress' } }]])(
    'R31 removes the last finalizer last (%o)',
    async (settings) => {
      const h = await operate((widgets) => widgets.onDelete('last', () => 'words'), settings);
      await h.add();
      h.takeWrites();
      await h.remove();
      expect([h.written(), h.widget(), h.said('warn')]).toEqual([
        ['patch widgets/status', 'patch widgets'],
        undefined,
        [],
      ]);
    },
  );

  it('R32 applies a function again to the newer body after a conflict, and to no part twice', async () => {
    const h = await operate((widgets) =>
      widgets.onCreate('make', ({ patch }) =>
        patch.edit((draft) => {
          draft.status = { list: [...(draft.status?.list ?? []), 'ours'] };
          draft.spec.list = [...(draft.spec.list ?? []), 'ours'];
        }),
      ),
    );
    h.replica.transport.fail({ verb: 'patch', subresource: undefined }, { delayMs: SECOND });
    await h.add();
    await h.edit({ spec: { list: ['theirs'] } });
    await h.advance(SECOND);
    expect(h.widget()).toMatchObject({ spec: { list: ['theirs', 'ours'] }, status: { list: ['ours'] } });
  });

  it('R32 makes an exclusive decision again after a conflict', async () => {
    const held = gate();
    const h = await operate((widgets) =>
      widgets.onCreate('take', async ({ body, patch }) => {
        await held.opened;
        patch.exclusive();
        if (!body.status?.holder) patch.status({ holder: 'us' });
      }),
    );
    await h.add();
    await h.edit({ status: { holder: 'them' } });
    held.open();
    await h.advance(0);
    expect(h.widget().status).toEqual({ holder: 'them' });
  });

  it('R3 never lands on a namesake', async () => {
    const held = gate();
    const h = await operate((widgets) =>
      widgets.onCreate('size', ({ body }) => held.opened.then(() => body.spec.size)),
    );
    await h.add('a', { size: 1 });
    h.replica.transport.silenceWatches();
    await h.remove();
    await h.add('a', { size: 2 });
    const written: unknown[] = [];
    h.server.observe(({ object }: any) => written.push(object.status.size));
    held.open();
    await h.advance(0);
    expect(new Set(written)).toEqual(new Set([2]));
  });
});
