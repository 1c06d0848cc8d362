import { describe, expect, it, vi } from 'vitest';
import { shardOf } from '../../../actors/sharding/shards.js';
import { createOperator, defineKind } from '../../../bootstrap/library/kernel.js';
import { sleep } from '../../../protocols/runtime/clock.js';
import {
  DIFF_BASE,
  FINALIZER,
  gate,
  harnessFor,
  HOUR,
  nothing,
  operate,
  prepare,
  SECOND,
  widgetOperator,
  Widgets,
} from '../../support/widgets.js';

/** Replicas on one bus, each of which notes what it does under its own name. */
function fleet() {
  const trace: string[] = [];
  const h = prepare((widgets) => widgets.onEvent(nothing), { sharded: true });
  const start = (identity: string, options = {}) => {
    const note = ({ cause, name }: any) => void trace.push(`${identity} ${cause} ${name}`);
    const operator = widgetOperator((widgets) =>
      widgets
        .onCreate('note', note)
        .onUpdate('note', note)
        .onResume('resume', note)
        .daemon('wait', async ({ sleep, stopped, name }) => {
          await sleep(HOUR);
          trace.push(`${identity} ${stopped.reason} ${name}`);
        }),
    );
    return h.start({ identity, operator, ...options });
  };
  return { h, start, take: () => trace.splice(0) };
}

const names = Array.from({ length: 24 }, (_, index) => `w${index}`);

describe('declaring', () => {
  it('R1 names a controller after its kind, takes a kind known only at run time, and shares no state', async () => {
    const [operator, idle] = [createOperator('example.com'), createOperator('example.com')];
    const counts: unknown[] = [];
    const count = ({ memo }: any) => void counts.push((memo.count = (memo.count ?? 0) + 1));
    const kind = defineKind('example.com/v1', ['Gad', 'get'].join(''));
    operator.controller(kind).onDelete('count', count);
    operator.controller(kind, { name: 'second' }).onDelete('count', count);
    idle.controller(kind).onDelete('never', nothing);
    const h = harnessFor(operator);
    await h.start();
    await h.create(kind, 'a', { anything: true });
    expect(h.get(kind, 'a')!.metadata.finalizers!.toSorted()).toEqual([
      'gadget-controller.example.com/finalizer',
      'second.example.com/finalizer',
    ]);
    await h.delete(kind, 'a');
    expect([h.get(kind, 'a'), counts]).toEqual([undefined, [1, 1]]);
  });

  it.each([
    [(widgets: any) => widgets.onCreate('a', nothing).onCreate('a', nothing), "two handlers with the id 'a'"],
    [(widgets: any) => widgets.onUpdate('a', nothing).onResume('a', nothing), "two handlers with the id 'a'"],
    [(widgets: any) => widgets.onCreate('a'), 'needs a function'],
    [(widgets: any) => widgets.onCreate('a', nothing, { attempts: 0 }), 'attempts must be a number of at least 1'],
    [(widgets: any) => widgets.timer('a', nothing, {}), 'needs intervalMs'],
    [(widgets: any) => widgets.timer('a', nothing, { intervalMs: NaN }), 'intervalMs must be'],
    [(widgets: any) => widgets.onField('a', 'spec..size', nothing), 'not a field path'],
    [(widgets: any) => widgets.declare({}).declare({}), 'has a declaration already'],
    [() => createOperator('My Operator').controller(Widgets), 'cannot prefix an annotation'],
    [() => createOperator('a.b').controller(Widgets, { records: { diffBase: 'spec.base' } }), 'neither under status'],
  ])('refuses a mistake where it is made: %#', (declare, message) => {
    expect(() => widgetOperator(declare)).toThrow(message);
  });

  it('serves one namespace if told to', async () => {
    const h = prepare((widgets) => widgets.onCreate('made', () => true));
    await h.start({ namespace: 'team' });
    for (const key of ['team/a', 'other/a']) await h.add(key);
    expect([h.widget('team/a').status, h.widget('other/a').status]).toEqual([{ made: true }, undefined]);
  });

  it('R26 picks its kind up again when the CRD is deleted and reinstalled', async () => {
    const cleanUp = vi.fn();
    const h = await operate((widgets) => widgets.onCreate('made', () => true).onDelete('unmake', cleanUp));
    await h.add();
    h.server.undefine(Widgets);
    await h.advance(HOUR);
    expect([cleanUp.mock.calls.length, h.replica.kernel.isAlive]).toEqual([1, true]);
    expect(h.said('warn').filter((line) => line.startsWith('Cannot watch Widget'))).toHaveLength(1);
    h.server.define(Widgets);
    await h.add();
    await h.advance(30 * SECOND);
    expect(h.widget().status).toEqual({ made: true });
  });
});

describe('pause and peers', () => {
  it('R58 R42 does nothing while paused, and afterwards handles what changed meanwhile', async () => {
    const { h, start, take } = fleet();
    const { group } = await start('one');
    await h.add('a');
    await h.until(group.pause());
    expect(take()).toEqual(['one create a', 'one pause a']);
    h.takeWrites();
    await h.edit({ spec: { size: 2 } });
    await h.add('b');
    await h.advance(60 * SECOND);
    expect([take(), h.written()]).toEqual([[], []]);
    group.resume();
    await h.advance(5 * SECOND);
    expect(take().sort()).toEqual(['one create b', 'one update a', 'one update a']);
  });

  it('R58 pauses one shard and no other', async () => {
    const h = await operate((widgets) => widgets.onCreate('made', () => true));
    await h.replica.group.pause([shardOf('default/a')]);
    for (const key of 'ab') await h.add(key);
    expect([h.widget('a').status, h.widget('b').status]).toEqual([undefined, { made: true }]);
  });

  it.each(['stop', 'crash'] as const)(
    'R59 yields to a peer of higher priority, and resumes with no event after its %s',
    async (end) => {
      const { h, start, take } = fleet();
      await start('cluster');
      await h.add();
      const laptop = await start('laptop', { priority: 100 });
      await h.edit({ spec: { size: 2 } });
      expect(take()).toEqual(['cluster create a', 'cluster pause a', 'laptop resume a', 'laptop update a']);
      await laptop[end]();
      await h.advance(5 * SECOND);
      expect(take()).toEqual([...(end === 'stop' ? ['laptop shutdown a'] : []), 'cluster resume a']);
    },
  );

  it('R60 R5 divides objects between equals, and the new owner resumes those that move', async () => {
    const { h, start, take } = fleet();
    await start('one');
    for (const name of names) await h.add(name);
    take();
    await start('two');
    const moved = take();
    const those = (prefix: string) =>
      moved
        .filter((line) => line.startsWith(prefix))
        .map((line) => line.split(' ')[2])
        .sort();
    expect(those('two resume')).toEqual(those('one handover'));
    expect(moved).toHaveLength(2 * those('two resume').length);
    for (const name of names) await h.edit({ spec: { size: 2 } }, name);
    const updates = take().map((line) => line.split(' '));
    expect(updates.map(([, , name]) => name)).toEqual(names);
    expect(new Set(updates.map(([identity]) => identity))).toEqual(new Set(['one', 'two']));
  });

  it.each([
    [false, ['one create a']],
    [true, []],
  ])('R60 keeps its share when cut off from the bus, unless told to stop (%s)', async (stopWhenCutOff, expected) => {
    const { h, start, take } = fleet();
    await start('one', { stopWhenCutOff });
    h.network!.down();
    await h.advance(30 * SECOND);
    await h.add();
    expect(take()).toEqual(expected);
  });

  it('R60 R21 repeats no handler on a new owner whose cache lags behind the old one', async () => {
    const { h, start, take } = fleet();
    const active = await start('active', { priority: 1 });
    const standby = await start('standby');
    await h.add();
    await h.advance(SECOND);
    active.transport.latencyMs = 100;
    await h.edit({ spec: { size: 2 } });
    standby.transport.silenceWatches();
    await h.advance(SECOND);
    await active.stop();
    await h.advance(5 * SECOND);
    expect(take()).toEqual(['active create a', 'active update a', 'active shutdown a', 'standby resume a']);
  });

  it("R60 does not lay a frozen replica's stale records over those of the new owner", async () => {
    const held = gate();
    const h = await operate((widgets) => widgets.onCreate('by', () => held.opened.then(() => 'frozen')));
    await h.add();
    await h.start({ operator: widgetOperator((widgets) => widgets.onCreate('by', () => 'successor')) });
    await h.edit({ spec: { size: 2 } });
    held.open();
    await h.advance(0);
    expect([h.widget().status, h.record(DIFF_BASE)]).toEqual([{ by: 'successor' }, { spec: { size: 2 } }]);
  });

  it('R61 stops daemons first, records the handler that is running, starts no other, and leaves the finalizer', async () => {
    const trace: string[] = [];
    const h = await operate((widgets) =>
      widgets
        .onCreate('first', () => sleep(h.clock, 2 * SECOND).then(() => void trace.push('first')))
        .onCreate('second', () => void trace.push('second'))
        .daemon('wait', ({ sleep }) => sleep(HOUR).then(() => void trace.push('daemon'))),
    );
    await h.add();
    await h.stop();
    expect([trace.splice(0), h.widget().metadata.finalizers]).toEqual([['daemon', 'first'], [FINALIZER]]);
    await h.start();
    expect(trace).toEqual(['second']);
  });
});
