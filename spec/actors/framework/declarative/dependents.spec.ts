import { describe, expect, it, vi } from 'vitest';
import { createOperator, defineKind, dependent } from '../../../../bootstrap/library/kernel.js';
import { ConfigMaps, harnessFor, HOUR, operate, prepare, SECOND, summary, Widgets } from '../../../support/widgets.js';

const Gadgets = defineKind('example.com/v1', 'Gadget');
const build = () => ({ data: { size: '1' } });
const depending = (dependents: (context: any) => any[], rest = {}) =>
  operate((widgets) => widgets.declare({ dependents, ...rest }));
const map = (name: string | undefined, options = {}) => dependent(ConfigMaps, { name, build, ...options });

describe('dependents', () => {
  it("R51 by default take the owner's name, are created, owned and watched, and neither updated nor checked", async () => {
    const h = await depending(() => [dependent(ConfigMaps, { build })]);
    const { metadata } = await h.add('team/a');
    expect(h.get(ConfigMaps, 'team/a').metadata.ownerReferences).toEqual([
      { ...Widgets, name: 'a', uid: metadata.uid, controller: true },
    ]);
    expect(h.widget('team/a').status).toEqual(summary('Ready'));
    await h.patch(ConfigMaps, 'team/a', { data: { size: 'edited' } });
    expect(h.get(ConfigMaps, 'team/a').data.size).toBe('edited');
    await h.delete(ConfigMaps, 'team/a');
    expect(h.get(ConfigMaps, 'team/a').data.size).toBe('1');
    await h.remove('team/a');
    expect(h.get(ConfigMaps, 'team/a')).toBeUndefined();
  });

  it('R51 are updated only when that makes a difference', async () => {
    const h = await depending(({ body }) => [
      map('m', { update: (draft: any) => (draft.data.size = `${body.spec.size}`) }),
    ]);
    await h.add();
    h.takeWrites();
    await h.edit({ spec: { colour: 'red' } });
    expect(h.written()).toEqual(['patch widgets/status']);
    await h.edit({ spec: { size: 2 } });
    expect([h.written(), h.get(ConfigMaps, 'm').data]).toEqual([
      ['patch configmaps', 'patch widgets/status'],
      { size: '2' },
    ]);
  });

  it('R51 R53 can be left to someone else to create, who wakes the owner by doing so', async () => {
    const h = await depending(() => [map('theirs', { created: false, checked: true }), map('free', { owned: false })]);
    await h.add();
    expect([h.widget().status.reason, h.get(ConfigMaps, 'free').metadata.ownerReferences]).toEqual([
      'Pending',
      undefined,
    ]);
    await h.create(ConfigMaps, 'theirs', {});
    expect(h.widget().status.reason).toBe('Ready');
  });

  it('R51 R57 can go unwatched, and are then polled until they are ready', async () => {
    const h = await depending(() => [map('m', { watched: false, created: false, checked: true })]);
    await h.add();
    await h.advance(HOUR);
    await h.create(ConfigMaps, 'm', {});
    expect(h.widget().status.reason).toBe('Pending');
    await h.advance(30 * SECOND);
    const reads = h.server.count({ resource: 'configmaps' });
    await h.advance(HOUR);
    expect([h.widget().status.reason, h.server.count({ resource: 'configmaps', verb: 'get' })]).toEqual([
      'Ready',
      reads,
    ]);
  });

  it.each([
    [['m'], ConfigMaps, { found: 'm' }],
    [['m', 'n'], ({ name }: any) => name === 'n', { found: 'n' }],
    [['m', 'n'], ConfigMaps, { reason: 'Failed', message: 'expected one dependent, but 2 are of the kind ConfigMap' }],
    [['m'], Gadgets, { reason: 'Failed', message: 'expected one dependent, but 0 are of the kind Gadget' }],
  ])('R51 are looked up by kind or predicate, which must name exactly one: %#', async (names, which, expected) => {
    const h = await depending(() => names.map((name) => map(name)), {
      status: ({ lookUp }: any) => ({ found: lookUp(which).object.metadata.name }),
    });
    await h.add();
    expect(h.widget().status).toMatchObject(expected);
  });

  it('R51 are not given an owner that the garbage collector would not find', async () => {
    const h = await depending(() => [map('m', { namespace: 'kube-system' })]);
    await h.add();
    expect([h.widget().status.message, h.get(ConfigMaps, 'kube-system/m')]).toEqual([
      expect.stringContaining('set owned: false'),
      undefined,
    ]);
  });

  it('R52 R55 R57 stop at the first error, are all still assessed, and are retried', async () => {
    const h = await depending(() => ['x', 'y', 'z'].map((name) => map(name, { checked: true })));
    const mend = h.replica.transport.fail({ verb: 'create', name: 'y' }, { refuse: 403 }, Infinity);
    await h.add();
    await h.advance(HOUR);
    expect(h.widget().status).toMatchObject({
      reason: 'Failed',
      message: expect.stringMatching(/^failed to create or update 'y' ConfigMap: ./),
      conditions: [
        { type: 'Ready', status: 'False' },
        { type: 'Ready' },
        { type: 'Failed', message: expect.stringContaining('Forbidden') },
        { type: 'Pending' },
      ],
    });
    mend();
    await h.advance(30 * SECOND);
    expect(h.widget().status.reason).toBe('Ready');
  });

  it('R52 R35 are created once, and may exist already, however the watch lags', async () => {
    const h = await depending(({ body }) => body.spec.maps.map((name: string) => map(name, { checked: true })));
    await h.add('a', { maps: ['first'] });
    h.replica.transport.silenceWatches({ resource: 'configmaps' });
    await h.create(ConfigMaps, 'theirs', {});
    h.takeWrites();
    await h.edit({ spec: { maps: ['ours', 'theirs'] } });
    await h.edit({ spec: { again: true } });
    const creates = h.takeWrites().filter(({ verb }) => verb === 'create');
    expect(creates.map(({ name, code }) => [name, code])).toEqual([
      ['ours', 201],
      ['theirs', 409],
    ]);
    expect(h.widget().status.reason).toBe('Ready');
  });

  it('R52 are reported and left alone when another owner controls them, until that owner goes', async () => {
    const h = await depending(({ name }) => [map('shared', { update: (draft: any) => (draft.data.by = name) })]);
    await h.add('a');
    await h.edit({ spec: { size: 2 } });
    await h.add('b');
    expect(h.widget('b').status).toMatchObject({
      reason: 'Failed',
      message: expect.stringContaining("controlled by Widget 'a'"),
    });
    expect(h.get(ConfigMaps, 'shared').data.by).toBe('a');
    await h.remove('a');
    expect(h.widget('b').status).toEqual(summary('Ready'));
  });

  it("R52 are reported and left alone when they are nobody's, until they go", async () => {
    const h = await depending(() => [map('m', { update: (draft: any) => (draft.data = { size: '1' }) })]);
    const theirs = await h.create(ConfigMaps, 'm', { data: { orders: 'precious' } });
    await h.add();
    await h.advance(HOUR);
    const message = expect.stringMatching(/'m' ConfigMap: it already exists and is not owned.*adopt: true/);
    expect(h.get(ConfigMaps, 'm')).toEqual(theirs);
    expect([h.widget().status, ...h.events]).toMatchObject([
      { reason: 'Failed', message },
      { type: 'Warning', message },
    ]);
    await h.delete(ConfigMaps, 'm');
    expect(h.widget().status.reason).toBe('Ready');
  });

  it.each([
    [{ adopt: true }, 1],
    [{ owned: false }, undefined],
    [{ created: false }, undefined],
  ])('R52 update an object that exists with %o', async (options, owners) => {
    const h = await depending(() => [map('m', { ...options, update: (draft: any) => (draft.data.size = '1') })]);
    await h.create(ConfigMaps, 'm', { data: { theirs: 'kept' } });
    await h.add();
    const { data, metadata } = h.get(ConfigMaps, 'm');
    expect([data, metadata.ownerReferences?.length, h.events]).toEqual([{ theirs: 'kept', size: '1' }, owners, []]);
    expect(h.written()).toEqual(['patch configmaps', 'patch widgets/status']);
  });

  it('R52 make do with an object that they would not change, and say that it is not theirs', async () => {
    const h = await depending(() => [map('m')]);
    const theirs = await h.create(ConfigMaps, 'm', {});
    await h.add();
    expect([h.get(ConfigMaps, 'm'), h.widget().status.reason]).toEqual([theirs, 'Ready']);
    expect(h.events).toMatchObject([{ type: 'Warning', reason: 'NotOwned' }]);
  });

  it('R52 are never adopted from another controller', async () => {
    const h = await depending(() => [map('m', { adopt: true })]);
    for (const key of 'ab') await h.add(key);
    expect(h.widget('b').status.message).toContain("controlled by Widget 'a'");
  });

  it('R32 are updated from the newer body after a conflict, which is no failure', async () => {
    const h = await depending(({ body }) => [
      map('m', { update: (draft: any) => (draft.data.size = `${body.spec.size}`) }),
    ]);
    await h.add();
    await h.advance(SECOND);
    h.replica.transport.silenceWatches({ resource: 'configmaps' });
    await h.patch(ConfigMaps, 'm', { data: { theirs: 'kept' } });
    h.takeWrites();
    await h.edit({ spec: { size: 2 } });
    expect([h.get(ConfigMaps, 'm').data, h.written()]).toEqual([
      { size: '2', theirs: 'kept' },
      ['patch configmaps', 'patch configmaps', 'patch widgets/status'],
    ]);
  });
});

describe('watches of dependents', () => {
  it('R53 start once, before the first create, serve every controller, and stop with the last need', async () => {
    const operator = createOperator('example.com');
    operator.controller(Widgets).declare({ dependents: () => [map(undefined)] });
    operator.controller(Gadgets).declare({ dependents: () => [map(undefined)] });
    const h = harnessFor(operator);
    for (const key of 'abc') await h.add(key);
    await h.create(Gadgets, 'g', {});
    const { transport } = await h.start();
    const verbs = h.server.requests.filter(({ resource }) => resource === 'configmaps').map(({ verb }) => verb);
    expect([verbs[0], verbs.filter((verb) => verb !== 'create')]).toEqual(['list', ['list', 'watch']]);
    for (const key of 'ag') await h.delete(ConfigMaps, key);
    expect(h.server.list(ConfigMaps)).toHaveLength(4);
    for (const key of 'abc') await h.remove(key);
    expect(transport.openWatches).toBe(3);
    await h.delete(Gadgets, 'g');
    expect(transport.openWatches).toBe(2);
  });

  it('R53 R48 show in status why they cannot start, and are retried', async () => {
    const h = await depending(() => [
      map('m', { checked: true }),
      dependent(Gadgets, { build: () => ({}), checked: true }),
    ]);
    const grant = h.replica.transport.fail({ resource: 'configmaps', verb: 'list' }, { refuse: 403 }, Infinity);
    await h.add();
    await h.advance(HOUR);
    expect(h.widget().status.conditions).toMatchObject([
      { type: 'Ready', status: 'False' },
      { type: 'Failed' },
      { type: 'Failed', message: expect.stringContaining('Gadget') },
    ]);
    grant();
    h.server.define(Gadgets);
    await h.advance(60 * SECOND);
    expect(h.widget().status.reason).toBe('Ready');
  });

  it('R53 wake the owner that a controller reference or a mapping names', async () => {
    const dependents = vi.fn(() => [map('m')]);
    const h = prepare((widgets) =>
      widgets
        .declare({ dependents })
        .watch(Gadgets, ({ metadata }) => [{ name: metadata.labels!.for, namespace: 'default' }]),
    );
    await h.start();
    const { metadata } = await h.add();
    await h.create(ConfigMaps, 'undeclared', {
      metadata: { ownerReferences: [{ ...Widgets, name: 'a', uid: metadata.uid, controller: true }] },
    });
    await h.create(Gadgets, 'g', { metadata: { labels: { for: 'a' } } });
    await h.create(ConfigMaps, 'unrelated', {});
    expect(dependents).toHaveBeenCalledTimes(3);
  });
});
