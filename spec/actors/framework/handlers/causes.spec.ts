import { describe, expect, it, vi } from 'vitest';
import { ABSENT, PRESENT, TemporaryError } from '../../../../bootstrap/library/kernel.js';
import {
  ConfigMaps,
  DIFF_BASE,
  fails,
  FINALIZER,
  gate,
  HOUR,
  nothing,
  operate,
  prepare,
  PROGRESS,
  SECOND,
} from '../../../support/widgets.js';

/** A controller with one handler of each sort, which note what they are called for. */
function traced() {
  const trace: string[] = [];
  const note = (what: string) => (context: any) => void trace.push(`${what}:${context.cause ?? context.name}`);
  const h = prepare((widgets) =>
    widgets
      .onCreate('create', note('create'))
      .onResume('resume', note('resume'))
      .onResume('eager', note('eager'), { duringDeletion: true })
      .onUpdate('update', note('update'))
      .onField('size', 'spec.size', note('size'))
      .onDelete('delete', note('delete'))
      .onGone(note('gone')),
  );
  return { h, take: () => trace.splice(0) };
}

describe('causes', () => {
  it('R11 goes through create, no-op, update, delete, free and gone', async () => {
    const { h, take } = traced();
    await h.start();
    await h.add('a', { size: 1 }, { finalizers: ['example.com/other'] });
    expect(take()).toEqual(['create:create']);
    await h.edit({ status: { phase: 'x' } });
    expect(take()).toEqual([]);
    await h.edit({ spec: { size: 2 } });
    expect(take()).toEqual(['update:update', 'size:update']);
    await h.remove();
    expect(take()).toEqual(['delete:delete']);
    h.takeWrites();
    await h.edit({ spec: { size: 3 } });
    expect(take()).toEqual([]);
    await h.edit({ metadata: { finalizers: null } });
    expect(take()).toEqual(['gone:a']);
    expect(h.written()).toEqual([]);
  });

  it('R12 resumes once per process, and not on a later list', async () => {
    const { h, take } = traced();
    await h.add();
    await h.start();
    expect(take()).toEqual(['create:create']);
    const { transport } = await h.restart();
    expect(take()).toEqual(['resume:resume', 'eager:resume']);
    transport.expireWatches();
    await h.edit({ status: { phase: 'x' } });
    await h.advance(10 * SECOND);
    expect(take()).toEqual([]);
  });

  it('R12 makes one update of the edits during downtime, and resume joins it; a deletion only if it opts in', async () => {
    const { h, take } = traced();
    await h.start();
    await h.add();
    await h.stop();
    for (const colour of ['red', 'blue']) await h.edit({ spec: { colour } });
    take();
    await h.start();
    expect(take()).toEqual(['resume:update', 'eager:update', 'update:update']);
    await h.stop();
    await h.remove();
    await h.start();
    expect(take()).toEqual(['eager:delete', 'delete:delete', 'gone:a']);
  });

  it('R12 resumes without a diff base, and again in the next process while another resume handler still waits', async () => {
    const first = vi.fn();
    const h = prepare((widgets) => widgets.onResume('first', first).onResume('second', fails(new Error('no'))));
    await h.add();
    await h.start();
    await h.advance(200 * SECOND);
    expect(first).toHaveBeenCalledTimes(1);
    await h.restart();
    expect(first).toHaveBeenCalledTimes(2);
    expect(h.record(DIFF_BASE)).toBeUndefined();
  });

  it('R25 drops the pending retries of a create when the object is deleted', async () => {
    const create = vi.fn(fails(new TemporaryError('later', { delayMs: 5 * SECOND })));
    const h = await operate((widgets) => widgets.onCreate('make', create).onDelete('unmake', fails(new Error('no'))));
    await h.add();
    await h.remove();
    await h.advance(30 * SECOND);
    expect(create).toHaveBeenCalledTimes(1);
    expect(Object.keys(h.record(PROGRESS))).toEqual(['unmake']);
  });
});

describe('a cycle', () => {
  it('R6 gives a handler the change, a memo that all share, and a body that it cannot alter', async () => {
    let given: any;
    const h = await operate(
      (widgets) =>
        widgets
          .onCreate('make', ({ memo }) => void memo.made++)
          .onUpdate('change', (context) => void (given = context)),
      { memo: () => ({ made: 0 }) },
    );
    await h.add();
    await h.edit({ spec: { size: 2 } });
    expect(given).toMatchObject({
      ...{ cause: 'update', name: 'a', namespace: 'default', memo: { made: 1 }, retries: 0 },
      ...{ before: { spec: { size: 1 } }, after: { spec: { size: 2 } }, started: new Date(h.clock.now()) },
      diff: [{ operation: 'change', path: ['spec', 'size'], before: 1, after: 2 }],
      signal: { aborted: false },
    });
    expect(() => (given.body.spec.size = 3)).toThrow(TypeError);
    expect(() => (given.after.spec.size = 3)).toThrow(TypeError);
  });

  it('R9 runs raw handlers, then starts daemons, adds the finalizer, runs change handlers and writes', async () => {
    const trace: string[] = [];
    const h = await operate((widgets) =>
      widgets
        .onCreate('make', () => void trace.push('create'))
        .daemon('watch', ({ sleep }) => (trace.push('daemon'), sleep(HOUR)))
        .onEvent(() => void trace.push('raw')),
    );
    h.server.observe(
      ({ client, object }) => client && trace.push(object.metadata.annotations ? 'record' : 'finalizer'),
    );
    await h.add();
    expect(trace).toEqual(['raw', 'daemon', 'finalizer', 'create', 'record', 'raw']);
  });

  it('R10 tells raw handlers of lists, edits, their own writes and deletions, but not of wake-ups', async () => {
    const types: unknown[] = [];
    const h = prepare((widgets) =>
      widgets.onEvent(({ type, patch, requeue }) => (types.push(type), patch.status({ seen: true }), requeue(SECOND))),
    );
    await h.add('a');
    await h.start();
    await h.advance(10 * SECOND);
    await h.remove('a');
    await h.add('b');
    expect(types).toEqual([undefined, 'MODIFIED', 'DELETED', 'ADDED', 'MODIFIED']);
    expect(h.widget('b').status).toEqual({ seen: true });
  });

  it("R10 logs a raw handler's error and does nothing else about it", async () => {
    const [raw, next] = [vi.fn(fails(new Error('oops'))), vi.fn()];
    const h = await operate((widgets) => widgets.onEvent(raw).onEvent(next), { postLogsFrom: 'warn' });
    await h.add();
    await h.advance(HOUR);
    expect([raw.mock.calls.length, next.mock.calls.length]).toEqual([1, 1]);
    expect(h.said('error')).toEqual([expect.stringContaining('oops')]);
    expect([h.written(), h.events]).toEqual([[], []]);
  });

  it.each([
    [{ labels: { tier: 'gold' } }, ['gold']],
    [{ labels: { tier: PRESENT } }, ['gold', 'tin']],
    [{ labels: { constructor: PRESENT } }, []],
    [{ annotations: { note: ABSENT } }, ['gold', 'plain']],
    [{ fields: { 'spec.size': 2 } }, ['tin']],
    [{ fields: { 'spec.size': ABSENT } }, ['plain']],
    [{ fields: { 'spec.size': (size: any) => size > 0 }, when: (body: any) => body.metadata.name !== 'tin' }, ['gold']],
  ])('R7 filters by %o', async (filter: any, expected) => {
    const seen: string[] = [];
    const h = await operate((widgets) => widgets.onCreate('make', ({ name }) => void seen.push(name), filter));
    await h.add('gold', { size: 1 }, { labels: { tier: 'gold' } });
    await h.add('tin', { size: 2 }, { labels: { tier: 'tin' }, annotations: { note: '' } });
    await h.add('plain', {});
    expect(seen).toEqual(expected);
  });

  it('R7 leaves alone an object that matches nothing, until it does', async () => {
    const [filter, create] = [{ labels: { ours: PRESENT } } as const, vi.fn()];
    const h = await operate((widgets) =>
      widgets
        .onCreate('make', create, filter)
        .onDelete('unmake', nothing, filter)
        .timer('tick', nothing, { ...filter, intervalMs: SECOND })
        .declare(filter),
    );
    await h.add();
    await h.advance(10 * SECOND);
    expect([h.written(), h.logs]).toEqual([[], []]);
    await h.edit({ metadata: { labels: { ours: '' } } });
    expect(create).toHaveBeenCalledTimes(1);
    expect(h.widget().metadata.finalizers).toEqual([FINALIZER]);
  });

  it('R8 R61 runs no handler, and is not ready, before a watched kind has been listed', async () => {
    const h = prepare((widgets) =>
      widgets.watch(ConfigMaps).onCreate('found', ({ cache }) => !!cache(ConfigMaps).get('settings', 'default')),
    );
    await h.create(ConfigMaps, 'settings', {});
    await h.add();
    const transport = h.server.transport.bind(h.server);
    h.server.transport = (options) =>
      transport({
        ...options,
        intercept: ({ resource, verb }) =>
          resource === 'configmaps' && verb === 'list' ? { delayMs: SECOND } : undefined,
      });
    const { kernel } = await h.start();
    expect([kernel.isReady, kernel.isAlive, h.widget().status]).toEqual([false, true, undefined]);
    await h.advance(SECOND);
    expect([kernel.isReady, h.widget().status]).toEqual([true, { found: true }]);
  });

  it('R48 retries the gone hook, with the last body and memo, and tells raw handlers once', async () => {
    const [held, types] = [gate(), [] as unknown[]];
    const gone = vi.fn().mockRejectedValueOnce(new Error('not yet')).mockReturnValue(held.opened);
    const h = await operate((widgets) =>
      widgets.onEvent(({ memo, type }) => (memo.seen = types.push(type))).onGone(gone),
    );
    await h.add();
    await h.remove();
    held.open();
    await h.advance(HOUR);
    expect(gone).toHaveBeenCalledTimes(2);
    expect(gone.mock.calls[1][0]).toMatchObject({ name: 'a', namespace: 'default', memo: { seen: 2 } });
    expect(types).toEqual(['ADDED', 'DELETED']);
  });
});
