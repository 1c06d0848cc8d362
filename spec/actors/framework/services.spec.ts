import { describe, expect, it, vi } from 'vitest';
import {
  ABSENT,
  ConfigMaps,
  createOperator,
  Namespaces,
  PRESENT,
  TemporaryError,
} from '../../../bootstrap/library/kernel.js';
import {
  fails,
  FINALIZER,
  harnessFor,
  HOUR,
  nothing,
  operate,
  prepare,
  SECOND,
  widgetOperator,
  Widgets,
} from '../../support/widgets.js';

describe('hooks', () => {
  it('R85 start up before any request, and clean up after the last handler, in reverse', async () => {
    const trace: string[] = [];
    const operator = widgetOperator((widgets) =>
      widgets.daemon('d', async ({ sleep }) => (trace.push('daemon'), await sleep(HOUR), void trace.push('stopped'))),
    )
      .onStartup(
        vi.fn(() => trace.push('up')).mockImplementationOnce(fails(new TemporaryError('later', { delayMs: SECOND }))),
      )
      .onCleanup(() => trace.push('down'))
      .onCleanup(fails(new Error('broken')))
      .onCleanup(() => new Promise(() => trace.push('hangs')));
    const h = harnessFor(operator);
    await h.add();
    const { kernel } = await h.start();
    expect([kernel.isReady, h.server.requests]).toEqual([false, []]);
    await h.advance(SECOND);
    await h.stop();
    expect(trace).toEqual(['up', 'daemon', 'stopped', 'hangs', 'down']);
    expect(h.said('warn').slice(1)).toEqual([
      'A clean-up hook failed: it took over 5 s',
      'A clean-up hook failed: broken',
    ]);
  });

  it('R85 keep the operator from starting when one fails', async () => {
    const [create, cleanup] = [vi.fn(), vi.fn()];
    const h = harnessFor(
      widgetOperator((widgets) => widgets.onCreate('x', create))
        .onStartup(fails(new Error('no database')))
        .onCleanup(cleanup),
    );
    await h.add();
    await expect(h.start()).rejects.toThrow('A start-up hook failed: no database');
    await h.advance(HOUR);
    expect([create.mock.calls, cleanup.mock.calls]).toEqual([[], []]);
  });

  it('R85 are not retried once the operator is stopped', async () => {
    const hook = vi.fn(fails(new TemporaryError('later')));
    const h = harnessFor(widgetOperator(nothing).onStartup(hook));
    await h.start();
    await h.stop();
    await h.advance(HOUR);
    expect([hook.mock.calls.length, h.server.requests]).toEqual([1, []]);
  });
});

describe('the context', () => {
  it("R6 has the harness's clock, and gets an object by kind and name", async () => {
    const h = await operate((widgets) =>
      widgets.onCreate('seen', async ({ api, clock, namespace }) => [
        new Date(clock.now()).getUTCFullYear(),
        (await api.get(ConfigMaps, 'plan', namespace))?.data,
        (await api.get({ ...ConfigMaps, name: 'plan', namespace }))?.data,
        (await api.list(ConfigMaps)).length,
      ]),
    );
    await h.create(ConfigMaps, 'plan', { data: { a: 'b' } });
    await h.add();
    expect(h.widget().status.seen).toEqual([2031, { a: 'b' }, { a: 'b' }, 1]);
  });

  it('R77 adopts a child, which wakes its owner and goes with it', async () => {
    const h = await operate((widgets) =>
      widgets
        .owns(ConfigMaps)
        .onCreate('made', async ({ api, adopt }) => (await api.create(adopt(ConfigMaps, {}))).metadata.name)
        .onCreate('far', ({ adopt }) => adopt(ConfigMaps, { metadata: { namespace: 'other' } }))
        .onReconcile('data', ({ cache, name, namespace }) => cache(ConfigMaps).get(name, namespace)?.data),
    );
    await h.add('team/a');
    await h.patch(ConfigMaps, 'team/a', { data: { a: 'b' } });
    expect(h.widget('team/a').status).toEqual({ made: 'a', data: { a: 'b' } });
    expect(Object.keys(h.get(ConfigMaps, 'team/a')!).sort()).toEqual(['apiVersion', 'data', 'kind', 'metadata']);
    expect(h.said('warn')).toEqual([expect.stringContaining('cannot be owned from team')]);
    await h.remove('team/a');
    expect(h.get(ConfigMaps, 'team/a')).toBeUndefined();
  });
});

describe('an index', () => {
  it('R8 R86 is whole before the first cycle, follows changes, and says whom a watch wakes', async () => {
    const operator = createOperator('example.com');
    const byPlan = operator.index(Widgets, ({ spec }) => spec.plans.map(String));
    const byTier = operator.index(ConfigMaps, ({ data }) => data?.tier);
    operator
      .controller(Widgets)
      .watch(ConfigMaps, ({ metadata }, { find }) => find(byPlan, metadata.name).map((widget) => widget.metadata))
      .onReconcile('gold', ({ find }) =>
        find(byTier, 'gold')
          .map(({ metadata }) => metadata.name)
          .join(),
      );
    const h = harnessFor(operator);
    await h.add('a', { plans: ['x', 'y'] });
    await h.add('broken', {});
    await h.create(ConfigMaps, 'x', { data: { tier: 'gold' } });
    await h.start();
    await h.create(ConfigMaps, 'y', { data: { tier: 'gold' } });
    expect(['a', 'broken'].map((key) => h.widget(key).status.gold)).toEqual(['x,y', 'x']);
    await h.patch(ConfigMaps, 'x', { data: { tier: 'tin' } });
    await h.delete(ConfigMaps, 'y');
    expect(h.widget().status.gold).toBe('');
    expect(new Set(h.said('error'))).toEqual(new Set([expect.stringContaining('An index leaves it out')]));
  });

  it('R8 is not mistaken for empty before it has loaded', async () => {
    const operator = widgetOperator(nothing);
    const index = operator.index(ConfigMaps, () => 'all');
    await expect(harnessFor(operator.onStartup(({ find }) => find(index, 'all'))).start()).rejects.toThrow(
      'not been loaded',
    );
  });
});

describe('a selector', () => {
  const selector = { tier: ['gold', 'silver'], team: PRESENT, trial: ABSENT } as const;
  const labels = { tier: 'gold', team: 'x' };

  it('R86 keeps other objects out of the cache', async () => {
    const h = prepare((widgets) => widgets.onReconcile('sees', ({ cache }) => cache(Widgets).list().length), {
      selector,
    });
    await h.add('a', {}, { labels });
    for (const [key, other] of Object.entries({ b: { tier: 'tin' }, c: { trial: '' } }))
      await h.add(key, {}, { labels: { ...labels, ...other } });
    await h.add('d');
    await h.start();
    expect([...'abcd'].map((key) => h.widget(key).status)).toEqual([{ sees: 1 }, undefined, undefined, undefined]);
  });

  it('R67 R86 frees an object that leaves it, which is neither deleted nor gone', async () => {
    const [remove, gone, reasons] = [vi.fn(), vi.fn(), [] as string[]];
    const daemon = async ({ sleep, stopped }: any) => void (await sleep(HOUR), reasons.push(stopped.reason));
    const h = await operate((widgets) => widgets.onDelete('x', remove).onGone(gone).daemon('d', daemon), { selector });
    await h.add('a', {}, { labels });
    await h.edit({ metadata: { labels: { team: null } } });
    expect([h.widget().metadata.finalizers, remove.mock.calls, gone.mock.calls, reasons]).toEqual([
      undefined,
      [],
      [],
      ['mismatch'],
    ]);
    await h.edit({ metadata: { labels } });
    expect(h.widget().metadata.finalizers).toEqual([FINALIZER]);
    await h.remove();
    expect([remove.mock.calls.length, gone.mock.calls.length]).toEqual([1, 1]);
  });

  it('R74 R86 counts an object as gone with its CRD', async () => {
    const gone = vi.fn();
    const h = await operate((widgets) => widgets.onGone(gone), { selector });
    await h.add('a', {}, { labels });
    h.server.undefine(Widgets);
    await h.advance(60 * SECOND);
    expect(gone).toHaveBeenCalledTimes(1);
  });

  it('R67 R86 does not take an object back because a conflict made it read the object', async () => {
    const run = vi.fn(async ({ api, name, namespace }) => {
      await api.patch({ ...Widgets, name, namespace }, { metadata: { labels: { team: null } } });
      return 'done';
    });
    const h = await operate((widgets) => widgets.onReconcile('x', run), { selector });
    await h.add('a', {}, { labels });
    await h.advance(HOUR);
    expect([run.mock.calls.length, h.widget().status]).toEqual([1, { x: 'done' }]);
    expect(h.server.count({ resource: 'widgets', verb: 'get' })).toBeLessThan(4);
  });

  it.each([{ 'a,b': 'c' }, { a: 'b),c in (d' }, { a: [] }])('is refused when it is %o', (selector) => {
    expect(() => widgetOperator(nothing, { selector })).toThrow(/label/);
  });
});

describe('a list of namespaces', () => {
  it('R86 has a watch in each, whose lists leave the others alone', async () => {
    const [gone, events] = [vi.fn(), vi.fn()];
    const operator = widgetOperator((widgets) =>
      widgets.onCreate('sees', ({ cache }) => cache(Widgets).list().length).onGone(gone),
    );
    operator.controller(Namespaces).onEvent(({ name, type }) => type && events(name));
    const h = harnessFor(operator);
    for (const key of ['x/a', 'y/a', 'z/a']) await h.add(key);
    const { transport } = await h.start({ namespace: ['x', 'y'] });
    expect(['x/a', 'y/a', 'z/a'].map((key) => h.widget(key).status)).toEqual([{ sees: 2 }, { sees: 2 }, undefined]);
    await h.add('new/a');
    transport.expireWatches();
    await h.remove('y/a');
    await h.advance(60 * SECOND);
    expect([gone.mock.calls, events.mock.calls]).toMatchObject([[[{ namespace: 'y' }]], [['new']]]);
    const asked = h.server.requests.filter(({ resource }) => resource === 'widgets').map(({ namespace }) => namespace);
    expect(new Set(asked)).toEqual(new Set(['x', 'y']));
  });
});
