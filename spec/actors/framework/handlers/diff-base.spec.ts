import fc from 'fast-check';
import { describe, expect, it, vi } from 'vitest';
import { differences, essenceOf } from '../../../../actors/framework/object/essence.js';
import { ABSENT, createOperator, PermanentError, TemporaryError } from '../../../../bootstrap/library/kernel.js';
import {
  DIFF_BASE,
  fails,
  gate,
  harnessFor,
  HOUR,
  nothing,
  operate,
  prepare,
  PROGRESS,
  SECOND,
  Widgets,
} from '../../../support/widgets.js';

const KOPF = { records: { diffBase: 'status.diffBase', progress: 'status.kopf.progress' } };
const later = () => new TemporaryError('later', { delayMs: 10 * SECOND });

describe('the essence', () => {
  it('R13 keeps content, labels, annotations and named fields, and drops bookkeeping', () => {
    const annotations = {
      mine: '1',
      'kubectl.kubernetes.io/last-applied-configuration': '{}',
      'kopf.zalando.org/handler': '{}',
      'other.io/kopf-managed': 'yes',
      'other.io/handler': '{}',
      [DIFF_BASE]: '{}',
      [PROGRESS]: '{}',
    };
    const metadata = { name: 'a', uid: '1', finalizers: ['x'], labels: { l: '1' }, annotations };
    const body = { ...Widgets, metadata, spec: { size: 1 }, data: {}, status: { named: 1, other: 2 } };
    expect(essenceOf(body, { named: [['status', 'named']], records: [] })).toEqual({
      metadata: { labels: { l: '1' }, annotations: { mine: '1' } },
      ...{ spec: { size: 1 }, data: {}, status: { named: 1 } },
    });
  });

  it('R13 counts empty maps as absent, and leaves records out even of a status that is named whole', () => {
    const body = {
      metadata: { labels: {}, annotations: { [DIFF_BASE]: '{}' } },
      status: { base: '{}', kopf: { dummy: 'x' } },
    };
    expect(essenceOf(body, { named: [['status']], records: [['status', 'base']] })).toEqual({});
  });

  it('R15 compares maps by key and lists whole, and takes null for absent', () => {
    expect(
      differences({ a: 1, b: { c: [1, 2], d: 1 }, n: null }, { b: { d: 1, c: [1, 3], e: { f: 1 } }, m: null }),
    ).toEqual([
      { operation: 'remove', path: ['a'], before: 1 },
      { operation: 'change', path: ['b', 'c'], before: [1, 2], after: [1, 3] },
      { operation: 'add', path: ['b', 'e'], after: { f: 1 } },
    ]);
  });
});

describe('the diff base', () => {
  it.each([
    ['an annotation', {}, (h: any) => h.record(DIFF_BASE)],
    ['status', KOPF, (h: any) => h.widget().status.diffBase && JSON.parse(h.widget().status.diffBase)],
  ])(
    'R14 is kept in %s, and advances when every handler has succeeded or failed for good',
    async (_, settings, base) => {
      const slow = vi.fn().mockRejectedValueOnce(later());
      const h = await operate(
        (widgets) => widgets.onCreate('bad', fails(new PermanentError('no'))).onCreate('slow', slow),
        settings,
      );
      await h.add();
      expect(base(h)).toBeUndefined();
      await h.advance(10 * SECOND);
      expect(base(h)).toEqual({ spec: { size: 1 } });
      await h.edit({ spec: { size: 2 } });
      expect(base(h)).toEqual({ spec: { size: 2 } });
    },
  );

  it('R14 is not kept by a controller without change handlers', async () => {
    const h = await operate((widgets) => widgets.onEvent(nothing));
    await h.add();
    expect(h.written()).toEqual([]);
  });

  it('R14 refuses, before any handler runs, an object whose base would not fit in an annotation', async () => {
    const create = vi.fn();
    const h = await operate((widgets) => widgets.onCreate('make', create));
    await h.add('a', { text: 'x'.repeat(300_000) });
    await h.advance(HOUR);
    expect(h.events).toMatchObject([{ reason: 'TooLarge' }]);
    expect(create).not.toHaveBeenCalled();
    await h.edit({ spec: { text: 'short' } });
    expect(create).toHaveBeenCalledTimes(1);
  });

  it('R33 says so, and does not loop, when the schema prunes the records', async () => {
    let runs = 0;
    const schema = {
      type: 'object',
      properties: { status: { type: 'object', properties: { runs: { type: 'integer' } } } },
    };
    const h = await operate((widgets) => widgets.onEvent(nothing).onCreate('runs', () => ++runs), {
      ...KOPF,
      crd: { schema },
    });
    await h.add();
    await h.advance(HOUR);
    expect(runs).toBe(1);
    expect(h.events).toMatchObject([{ reason: 'Pruned', message: expect.stringContaining('status.diffBase') }]);
  });

  it('R16 runs a field handler only for its field, with values and a diff relative to it', async () => {
    const [calls, fromNothing] = [[] as unknown[], vi.fn()];
    const h = await operate((widgets) =>
      widgets
        .onField('disk', 'spec.storage.disk', ({ before, after, diff }) => void calls.push([before, after, diff]))
        .onField('first', ['spec', 'storage', 'disk', 'gb'], fromNothing, { from: ABSENT, to: 1 }),
    );
    await h.add();
    await h.edit({ spec: { size: 2 } });
    await h.edit({ spec: { storage: { disk: { gb: 1 } } } });
    await h.edit({ spec: { storage: { disk: { gb: 2 } } } });
    await h.edit({ spec: { storage: null } });
    await h.edit({ spec: { storage: { disk: { gb: 3 } } } });
    expect(calls.slice(0, 3)).toEqual([
      [undefined, { gb: 1 }, [{ operation: 'add', path: [], after: { gb: 1 } }]],
      [{ gb: 1 }, { gb: 2 }, [{ operation: 'change', path: ['gb'], before: 1, after: 2 }]],
      [{ gb: 2 }, undefined, [{ operation: 'remove', path: [], before: { gb: 2 } }]],
    ]);
    expect(fromNothing).toHaveBeenCalledTimes(1);
  });

  it('R13 R26 makes an update of a status field that a handler names, even during a backoff', async () => {
    const phase = vi.fn();
    const h = await operate((widgets) => widgets.onField('seen', 'status.phase', phase));
    await h.add();
    h.replica.transport.fail({ verb: 'patch' }, { refuse: 422 });
    await h.edit({ spec: { size: 2 } });
    await h.edit({ status: { phase: 'Up' } });
    expect(phase.mock.calls).toMatchObject([[{ after: 'Up' }]]);
  });

  it.each([[{}], [KOPF]])('R17 costs no write at rest, across lists and restarts (%o)', async (settings) => {
    const update = vi.fn();
    const h = await operate(
      (widgets) =>
        widgets
          .onCreate('make', () => 'made')
          .onUpdate('change', update)
          .onResume('resume', () => 'resumed')
          .onDelete('unmake', nothing)
          .timer('tick', () => 'ticked', { intervalMs: 60 * SECOND })
          .declare({}),
      settings,
    );
    await h.add();
    const { transport } = await h.restart();
    h.takeWrites();
    transport.expireWatches();
    await h.advance(HOUR);
    await h.restart();
    await h.advance(HOUR);
    expect(h.written()).toEqual([]);
    expect(update).not.toHaveBeenCalled();
  });

  it("R17 takes no notice of another operator's records on the same object", async () => {
    const update = vi.fn();
    const [one, other] = ['one.example.com', 'other.example.com'].map((name) => createOperator(name));
    for (const operator of [one, other])
      operator.controller(Widgets).onCreate('make', nothing).onUpdate('change', update);
    const h = harnessFor(one);
    await h.start();
    await h.start({ operator: other });
    await h.add();
    expect(Object.keys(h.widget().metadata.annotations)).toHaveLength(2);
    expect(update).not.toHaveBeenCalled();
  });
});

describe('an edit while a cause is half handled', () => {
  it('R18 runs a finished create handler again, while the other keeps its delay', async () => {
    const sizes: number[] = [];
    const slow = vi.fn().mockRejectedValueOnce(later());
    const h = await operate((widgets) =>
      widgets.onCreate('quick', ({ body }) => void sizes.push(body.spec.size)).onCreate('slow', slow),
    );
    await h.add();
    await h.edit({ spec: { size: 2 } });
    expect([sizes, slow.mock.calls.length]).toEqual([[1, 2], 1]);
    await h.advance(HOUR);
    expect([sizes, slow.mock.calls.length, h.record(DIFF_BASE)]).toEqual([[1, 2], 2, { spec: { size: 2 } }]);
  });

  it('R18 undoes an edit that is taken back, in the handlers that saw it', async () => {
    const changes: unknown[] = [];
    const h = await operate((widgets) =>
      widgets
        .onField('quick', 'spec.size', ({ before, after }) => void changes.push([before, after]))
        .onUpdate('slow', fails(later())),
    );
    await h.add();
    await h.edit({ spec: { size: 2 } });
    await h.edit({ spec: { colour: 'red' } });
    await h.restart();
    await h.edit({ spec: { size: 1, colour: null } });
    expect(changes).toEqual([
      [1, 2],
      [2, 1],
    ]);
    expect(h.record(PROGRESS)).toBeUndefined();
  });

  it('R18 R32 keeps the record of a handler during which the object was edited, and makes an update of the edit', async () => {
    const held = gate();
    const [create, update] = [vi.fn(() => held.opened), vi.fn()];
    const h = await operate((widgets) => widgets.onCreate('make', create).onUpdate('change', update));
    await h.add();
    await h.edit({ spec: { size: 2 } });
    held.open();
    await h.advance(0);
    expect(create).toHaveBeenCalledTimes(1);
    expect(update.mock.calls).toMatchObject([[{ before: { spec: { size: 1 } }, after: { spec: { size: 2 } } }]]);
  });

  it('R18 R21 hands each handler an unbroken chain of changes that ends at the last edit, through any failures and restarts', async () => {
    const step = fc.oneof(fc.nat(2), fc.constantFrom('wait', 'restart', 'break x', 'break y', 'mend x', 'mend y'));
    const property = fc.asyncProperty(fc.array(step, { minLength: 5, maxLength: 20 }), async (steps) => {
      const [applied, broken, gaps] = [{ x: 0, y: 0 }, new Set<string>(), [] as unknown[]];
      const handler =
        (id: 'x' | 'y') =>
        ({ before, after }: any) => {
          if (broken.has(id)) throw later();
          if (before !== applied[id]) gaps.push([id, before, applied[id]]);
          applied[id] = after;
        };
      const h = prepare((widgets) =>
        widgets.onField('x', 'spec.size', handler('x')).onField('y', 'spec.size', handler('y')),
      );
      await h.add('a', { size: 0 });
      await h.start();
      for (const step of steps) {
        if (typeof step === 'number') await h.edit({ spec: { size: step } });
        else if (step === 'wait') await h.advance(10 * SECOND);
        else if (step === 'restart') await h.restart();
        else broken[step.startsWith('break') ? 'add' : 'delete'](step.at(-1)!);
      }
      broken.clear();
      await h.advance(10 * SECOND);
      await h.stop();
      const { size } = h.widget().spec;
      expect([gaps, applied, h.record(PROGRESS)]).toEqual([[], { x: size, y: size }, undefined]);
    });
    await fc.assert(property, { seed: 18, numRuns: 100 });
  });
});

describe("kopf's records", () => {
  it('R19 carries on from them without handling the object again', async () => {
    const [done, waiting] = [vi.fn(), vi.fn()];
    const h = prepare(
      (widgets) => widgets.onCreate('done', done).onCreate('waiting', waiting).onUpdate('done', done),
      KOPF,
    );
    await h.add('a');
    await h.edit({
      status: { diffBase: '{"spec": {"size": 1}}\n', kopf: { progress: {}, dummy: '2031-01-01T00:00:00' } },
    });
    await h.add('b');
    const common = { started: '2031-04-09T08:00:00.000000', purpose: 'create', failure: false };
    const progress = {
      done: { ...common, retries: 1, success: true },
      waiting: { ...common, retries: 4, success: false, delayed: '2031-04-09T09:00:30.000000' },
    };
    await h.edit({ status: { kopf: { progress } } }, 'b');
    await h.start();
    await h.advance(29 * SECOND);
    expect(waiting).not.toHaveBeenCalled();
    await h.advance(SECOND);
    expect(waiting.mock.calls).toMatchObject([[{ name: 'b', retries: 4 }]]);
    expect(done).not.toHaveBeenCalled();
    expect(h.widget('b').status).toEqual({ diffBase: '{"spec":{"size":1}}' });
  });

  const inAnnotation = (prefix: string) => ({
    diffBase: ['metadata', 'annotations', `${prefix}/last-handled-configuration`],
  });
  const record = (fields: object) =>
    JSON.stringify({
      started: '2031-04-09T08:00:00.123456+00:00',
      purpose: 'update',
      retries: 1,
      success: true,
      failure: false,
      ...fields,
    });

  it.each([
    ['kopf.zalando.org', inAnnotation('kopf.zalando.org')],
    ['kopf.zalando.org', { ...inAnnotation('kopf.zalando.org'), progress: 'status.kopf.progress' }],
    ['ops.example.org', inAnnotation('ops.example.org')],
  ])('R19 carries on in mid-retry from progress in annotations under %s: %#', async (prefix, records) => {
    const [done, long] = [vi.fn(), 'a_long_name_'.repeat(6)];
    const waiting = vi.fn().mockRejectedValueOnce(later());
    const h = prepare(
      (widgets) =>
        widgets
          .onUpdate('done', done)
          .onUpdate(long, done)
          .onField('sized', 'spec.size', done)
          .onUpdate('waiting', waiting),
      { records },
    );
    const marker = { [`${prefix}/kopf-managed`]: 'yes' };
    const annotations = {
      ...marker,
      [`${prefix}/last-handled-configuration`]: '{"spec":{"size":1}}\n',
      [`${prefix}/done`]: record({}),
      [`${prefix}/${long.slice(0, 56)}-AbCdEf`]: record({}),
      [`${prefix}/sized.spec.size`]: record({}),
      [`${prefix}/not_ported`]: record({ success: false }),
      [`${prefix}/waiting`]: record({ retries: 4, success: false, delayed: '2031-04-09T09:00:30.000000+00:00' }),
    };
    await h.add('a', { size: 2 }, { annotations });
    await h.start();
    await h.advance(30 * SECOND);
    await h.restart();
    await h.advance(HOUR);
    expect(waiting.mock.calls).toMatchObject([[{ retries: 4 }], [{ retries: 5 }]]);
    expect(done).not.toHaveBeenCalled();
    expect(h.widget().metadata.annotations).toEqual({
      ...marker,
      [`${prefix}/last-handled-configuration`]: '{"spec":{"size":2}}',
    });
  });

  it('R19 leaves those of a kopf operator that runs beside it', async () => {
    const [make, annotations] = [vi.fn(), { 'kopf.zalando.org/make': record({ purpose: 'create' }) }];
    const h = await operate((widgets) => widgets.onCreate('make', make));
    await h.add('a', {}, { annotations });
    expect(make).toHaveBeenCalledTimes(1);
    expect(h.widget().metadata.annotations).toMatchObject(annotations);
  });

  it.each(['{not json', '[]', '7', '{"make":{"purpose":"create","started":"never","success":true}}'])(
    'R19 counts unreadable records as absent: %s',
    async (text) => {
      const create = vi.fn();
      const h = await operate((widgets) => widgets.onCreate('make', create));
      await h.add('a', {}, { annotations: { [DIFF_BASE]: text.slice(0, 9), [PROGRESS]: text } });
      expect(create).toHaveBeenCalledTimes(1);
      expect(h.widget().metadata.annotations).toEqual({ [DIFF_BASE]: '{"spec":{}}' });
    },
  );
});
