import { describe, expect, it, vi } from 'vitest';
import { TerminalError } from '../../../actors/kernel/errors.js';
import { shardOf } from '../../../actors/sharding/shards.js';
import { ApiError } from '../../../protocols/kubernetes/errors.js';
import { Refusal } from '../../../protocols/messages/message.js';
import { sleep } from '../../../protocols/runtime/clock.js';
import { Limiter } from '../../../protocols/runtime/limiter.js';
import { fails, gate, HOUR, operateCore, SECOND, Widgets } from '../../support/widgets.js';

const Ping = { name: 'ping' };
const answering = (handle) => [{ type: Ping, handle }];

describe('object actors', () => {
  it('R2 never overlaps the passes and messages of one object, and lets no slow object hold up another', async () => {
    const slow = gate();
    const trace: string[] = [];
    const h = await operateCore({
      receives: answering(() => trace.push('message')),
      reconcile: async ({ object: { metadata } }) => {
        trace.push(`begin ${metadata.name}`);
        if (metadata.name === 'a') await slow.opened;
        trace.push(`end ${metadata.name}`);
      },
    });
    await h.add('a');
    const reply = h.controller.ask(Ping, 'default/a');
    await h.add('b');
    expect(trace).toEqual(['begin a', 'begin b', 'end b']);
    slow.open();
    await h.until(reply);
    expect(trace.slice(3)).toEqual(['end a', 'message']);
  });

  it('R2 merges what is told during a turn, and hands it over before the next reconcile', async () => {
    const held = gate();
    const seen: number[][] = [];
    const h = await operateCore({
      memory: () => [],
      receives: [{ type: Ping, merge: (a: any, b: any) => a + b, handle: ({ memory }, sum) => memory.push(sum) }],
      reconcile: async ({ memory }) => void (await held.opened, seen.push([...memory])),
    });
    await h.add();
    h.controller.wake('default/a');
    for (let count = 0; count < 200; count++) h.controller.wake({ key: 'default/a', type: Ping, body: 1 });
    held.open();
    await h.advance(0);
    expect(seen).toEqual([[], [200]]);
  });

  it('R36 keeps the time that was asked for while a periodic reconcile waits for a slot', async () => {
    const limiter = new Limiter(4, 1, 2);
    let reconciles = 0;
    const h = await operateCore({
      limiter,
      intervalMs: SECOND,
      reconcile: async (turn) => void (reconciles++, turn.wakeIn(5 * SECOND)),
    });
    await h.add();
    // One chore and a bind leave no room for another chore.
    for (const priority of ['background', 'urgent'] as const) limiter.enter({ priority }, () => {});
    await h.advance(4 * SECOND);
    expect(reconciles).toBe(1);
    await h.advance(SECOND);
    expect(reconciles).toBe(2);
  });

  it('R4 wakes by topic only those whose last reconcile depended on it', async () => {
    const seen: string[] = [];
    const h = await operateCore({
      reconcile: async (turn) => void (seen.push(turn.key), turn.dependOn(`size ${turn.object.spec.size}`)),
    });
    for (const name of 'ab') await h.add(name, { size: 1 });
    await h.edit({ spec: { size: 2 } });
    seen.length = 0;
    h.controller.wake({ topic: 'size 1' });
    await h.advance(0);
    expect(seen).toEqual(['default/b']);
  });

  it('R26 acts on the result of a reconcile: it requeues, retries, or waits for a change', async () => {
    const failure = (canRetry) => Object.assign(new Error('broken'), { reason: 'Broken', canRetry });
    const results = [{ requeueAfterMs: 10 * SECOND }, { failure: failure(true) }, { failure: failure(false) }];
    const times: number[] = [];
    const h = await operateCore({ reconcile: async () => results[times.push(Math.ceil(h.seconds)) - 1] });
    await h.add();
    await h.advance(HOUR);
    expect(times).toEqual([0, 10, 11]);
    expect(h.said('warn')).toEqual(['broken']);
  });

  it('R2 runs no more objects at once than its limit', async () => {
    const held = gate();
    const reconcile = vi.fn(() => held.opened);
    const h = await operateCore({ reconcile, concurrency: 3 });
    for (const name of 'abcde') await h.add(name);
    expect(reconcile).toHaveBeenCalledTimes(3);
    held.open();
    await h.advance(0);
    expect(reconcile).toHaveBeenCalledTimes(5);
  });

  it('R3 R5 finishes an object as gone, and gives its namesake fresh memory, though the deletion was never seen', async () => {
    const trace: unknown[] = [];
    const h = await operateCore({
      memory: () => ({ passes: 0 }),
      reconcile: async ({ object, memory }) => void trace.push(['pass', object.spec.size, ++memory.passes]),
      gone: ({ object, memory }) => void trace.push(['gone', object.spec.size, memory.passes]),
      released: (memory) => void trace.push(['released', memory.passes]),
    });
    await h.add('a', { size: 1 });
    await h.edit({ spec: { size: 2 } });
    h.replica.transport.silenceWatches();
    await h.remove();
    await h.add('a', { size: 9 });
    h.server.compact();
    await h.advance(100 * SECOND);
    expect(trace).toEqual([
      ['pass', 1, 1],
      ['pass', 2, 2],
      ['gone', 2, 2],
      ['released', 2],
      ['pass', 9, 1],
    ]);
  });

  it('R4 collapses the events of a pass into one more pass on the newest body, without delay', async () => {
    const held = gate();
    const seen: number[] = [];
    const h = await operateCore({ reconcile: ({ object }) => (seen.push(object.spec.size), held.opened) });
    await h.add();
    for (let size = 2; size <= 100; size++) await h.edit({ spec: { size } });
    held.open();
    await h.advance(0);
    expect(seen).toEqual([1, 100]);
  });

  it('R4 keeps a deletion that arrives during a pass, and bounds the messages that wait', async () => {
    const held = gate();
    const gone = vi.fn();
    const h = await operateCore({ reconcile: () => held.opened, gone, receives: answering(() => 'done') });
    await h.add();
    const asked = Array.from({ length: 200 }, () => h.controller.ask(Ping, 'default/a'));
    const replies = Promise.all(asked.map((reply) => reply.catch((error: any) => error.reason)));
    await h.remove();
    held.open();
    expect(new Set(await h.until(replies))).toEqual(new Set(['busy', 'not-here']));
    expect(gone).toHaveBeenCalledTimes(1);
  });

  it('R8 starts no pass before the caches that it needs have loaded', async () => {
    const other = gate();
    const reconcile = vi.fn(async () => undefined);
    const h = await operateCore({ reconcile, needs: [{ loaded: other.opened }] });
    await h.add();
    expect(reconcile).not.toHaveBeenCalled();
    other.open();
    await h.advance(0);
    expect(reconcile).toHaveBeenCalledTimes(1);
  });

  it('R60 takes on and gives up many objects a slice at a time, and answers for any of them meanwhile', async () => {
    const [memory, released, seen] = [vi.fn(), vi.fn(), new Set<string>()];
    const h = await operateCore({
      memory,
      released,
      receives: answering(() => 'here'),
      reconcile: async ({ key }) => void seen.add(key),
    });
    const { group } = h.replica;
    await group.pause();
    for (let index = 0; index < 1200; index++)
      h.server.create({ ...Widgets, metadata: { name: `w${index}`, namespace: 'default' } });
    await h.advance(0);
    group.resume();
    expect(memory.mock.calls.length).toBeLessThan(1200);
    expect(await h.until(h.controller.ask(Ping, 'default/w1199'))).toBe('here');
    expect([memory.mock.calls.length, seen.size]).toEqual([1200, 1200]);

    seen.clear();
    void group.pause();
    group.resume();
    await h.advance(0);
    expect([released.mock.calls.length, seen.size]).toEqual([1200, 1200]);
  });

  it('starts the urgent objects that it gains before the others, and each of them oldest first', async () => {
    const started: string[] = [];
    const h = await operateCore({
      priority: ({ key }) => (key.includes('urgent') ? 'urgent' : 'normal'),
      memory: ({ object }) => started.push(object.metadata.name),
      reconcile: () => undefined,
    });
    await h.replica.group.pause();
    for (const name of ['b', 'urgent-b', 'a', 'urgent-a']) await h.add(name).then(() => h.advance(SECOND));
    h.replica.group.resume();
    await h.advance(0);
    expect(started).toEqual(['urgent-b', 'urgent-a', 'b', 'a']);
  });

  it('R2 does not keep a message waiting behind a pass whose requests queue behind housekeeping', async () => {
    const h = await operateCore({
      priority: () => 'background',
      receives: answering((turn) => turn.object.status),
      reconcile: async (turn) => {
        for (const step of [1, 2]) await turn.writeStatus({ step });
      },
    });
    await h.add('warm-up');
    h.replica.transport.fail({ verb: 'get', name: 'slow' }, { delayMs: 20 * SECOND }, Infinity);
    const slow = { ...Widgets, name: 'slow', namespace: 'default' };
    const reads = Promise.all(Array.from({ length: 40 }, () => h.replica.kernel.api.get(slow)));
    await h.advance(0);
    await h.add();
    expect(h.widget().status).toBeUndefined();
    const reply = h.controller.ask(Ping, 'default/a');
    expect([await h.until(reply), h.seconds]).toEqual([{ step: 2 }, 0]);
    await h.until(reads);
  });

  it('R48 lets go of an object whose gone hook fails for good', async () => {
    const released = vi.fn();
    const h = await operateCore({ reconcile: async () => {}, gone: fails(new TerminalError('No', 'no')), released });
    await h.add();
    await h.remove();
    expect(released).toHaveBeenCalledTimes(1);
  });
});

describe('backoff', () => {
  async function failing(error: unknown = new Error('broken')) {
    const times: number[] = [];
    const state = { isBroken: true };
    const h = await operateCore({
      reconcile: async ({ object }) => {
        if (object.metadata.name !== 'a') return;
        times.push(h.seconds);
        if (state.isBroken) throw error;
      },
    });
    await h.add();
    return { h, times, state, waits: () => times.slice(1).map((time, index) => time - times[index]) };
  }

  it('R26 waits 1, 1, 2, 3, 5 ... up to 610 s with jitter, and starts over after a clean pass', async () => {
    const { h, times, state, waits } = await failing();
    await h.advance(HOUR);
    const steps = [1, 1, 2, 3, 5, 8, 13, 21, 34, 55, 89, 144, 233, 377, 610, 610];
    steps.forEach((step, index) => {
      expect(waits()[index]).toBeLessThan(step);
      expect(waits()[index]).toBeGreaterThanOrEqual(0.8 * step);
    });
    state.isBroken = false;
    await h.advance(HOUR);
    [state.isBroken, times.length] = [true, 0];
    await h.edit({ spec: { size: 2 } });
    await h.advance(SECOND);
    expect(times).toHaveLength(2);
  });

  it('R26 is ended by an edit, a dependency or a deletion, but not by a change of status', async () => {
    const { h, times } = await failing();
    await h.edit({ metadata: { finalizers: ['example.com/other'] } });
    await h.advance(HOUR);
    times.length = 0;
    await h.edit({ status: { phase: 'new' } });
    expect(times).toHaveLength(0);
    await h.edit({ spec: { size: 2 } });
    h.controller.wake('default/a');
    await h.advance(0);
    await h.remove();
    expect(times).toHaveLength(3);
  });

  it('R26 retries at least every 30 s for what no watch reports', async () => {
    const { h, waits } = await failing(new ApiError('not granted', 403, 'Forbidden'));
    await h.advance(HOUR);
    expect(Math.max(...waits())).toBeLessThanOrEqual(30);
  });

  it('R26 is ended by a change of placement if a message had found no owner, and otherwise not', async () => {
    const errors: Record<string, Error> = { a: new Refusal('no-route', 'nobody'), b: new Error('broken') };
    const reconcile = vi.fn(({ object }) => Promise.reject(errors[object.metadata.name]));
    const h = await operateCore({ reconcile });
    for (const name of 'ab') await h.add(name);
    reconcile.mockClear();
    const elsewhere = [shardOf('default/c')];
    await h.replica.group.pause(elsewhere);
    h.replica.group.resume(elsewhere);
    await h.advance(0);
    expect(reconcile.mock.calls.map(([{ key }]) => key)).toEqual(['default/a']);
  });

  it('R26 survives anything that is thrown', async () => {
    const { h, times } = await failing(null);
    await h.advance(2 * SECOND);
    expect(times.length).toBeGreaterThan(2);
  });
});

describe('wake-ups', () => {
  it('R36 R38 wakes at the earliest time asked for, however far off, and writes nothing to do so', async () => {
    const times: number[] = [];
    const h = await operateCore({
      reconcile: async (turn) => {
        if (times.push(h.seconds) === 1) for (const hours of [3, 1, 2]) turn.wakeIn(hours * HOUR);
      },
    });
    await h.add();
    await h.advance(4 * HOUR);
    expect(times).toEqual([0, 3600]);
    expect(h.written()).toEqual([]);
  });

  it('R36 takes a delay of zero to mean at once, after the other objects', async () => {
    const order: string[] = [];
    const start = gate();
    const h = await operateCore({
      concurrency: 1,
      needs: [{ loaded: start.opened }],
      reconcile: async (turn) => void (order.push(turn.object.metadata.name) < 5 && turn.wakeIn(0)),
    });
    for (const name of 'ab') await h.add(name);
    start.open();
    await h.advance(0);
    expect(order.join('')).toBe('ababab');
  });
});

describe('writing', () => {
  it('R31 sends nothing for a write that changes nothing, and is not woken by its own', async () => {
    const reconcile = vi.fn(async (turn) => {
      await turn.write(turn.object);
      await turn.writeStatus({ seen: true });
      await turn.writeStatus({ seen: true });
    });
    const h = await operateCore({ reconcile });
    await h.add();
    expect(h.written()).toEqual(['patch widgets/status']);
    expect(reconcile).toHaveBeenCalledTimes(1);
  });

  it('R32 decides again after a conflict, with no warning', async () => {
    const held = gate();
    const h = await operateCore({
      reconcile: async (turn) => {
        await held.opened;
        if (!turn.object.status?.holder) await turn.writeStatus({ holder: 'us' });
      },
    });
    await h.add();
    h.replica.transport.silenceWatches();
    await h.edit({ status: { holder: 'them' } });
    held.open();
    await h.advance(0);
    expect(h.widget().status).toEqual({ holder: 'them' });
    expect(h.takeWrites().map(({ code }) => code)).toEqual([409]);
    expect(h.said('warn')).toEqual([]);
  });

  it('R33 warns once of a field that the server drops, and does not write it again', async () => {
    const schema = {
      type: 'object',
      properties: {
        spec: { type: 'object', properties: { size: { type: 'integer' } } },
        status: { type: 'object', properties: { kept: { type: 'integer' } } },
      },
    };
    const h = await operateCore(
      { reconcile: (turn) => turn.writeStatus({ kept: 1, dropped: 1 }), intervalMs: SECOND },
      { schema },
    );
    await h.add();
    await h.advance(60 * SECOND);
    expect(h.written()).toEqual(['patch widgets/status']);
    expect(h.said('warn')).toEqual([expect.stringContaining('did not store')]);
    expect(h.logs.find(({ level }) => level === 'warn')!.fields.fields).toEqual(['/status/dropped']);
  });

  it('R33 takes a 404 for the end of the object, not for an error', async () => {
    const held = gate();
    const gone = vi.fn();
    const h = await operateCore({ reconcile: (turn) => held.opened.then(() => turn.writeStatus({ a: 1 })), gone });
    await h.add();
    h.replica.transport.silenceWatches();
    await h.remove();
    held.open();
    await h.advance(0);
    expect(gone).toHaveBeenCalledTimes(1);
    expect(h.said('warn')).toEqual([]);
  });

  it('R34 shows no pass a body older than its own write while the watch lags', async () => {
    const seen: number[] = [];
    const h = await operateCore({
      reconcile: async (turn) => {
        const count = turn.object.status?.count ?? 0;
        if (seen.push(count) > 5) return;
        await turn.writeStatus({ count: count + 1 });
        turn.wakeIn(700);
      },
    });
    h.replica.transport.watchLagMs = 2 * SECOND;
    await h.add();
    await h.advance(20 * SECOND);
    expect(seen).toEqual([0, 1, 2, 3, 4, 5]);
  });

  it('R34 reads afresh when the watch has not shown a write within 5 s', async () => {
    const held = gate();
    const seen: number[] = [];
    const h = await operateCore({
      reconcile: (turn) => (seen.push(turn.object.spec.size), held.opened.then(() => turn.writeStatus({ a: 1 }))),
    });
    await h.add();
    h.replica.transport.silenceWatches();
    held.open();
    await h.advance(0);
    await h.edit({ spec: { size: 2 } });
    await h.advance(4999);
    expect(seen).toEqual([1]);
    await h.advance(1);
    expect(seen).toEqual([1, 2]);
  });

  it('R34 calls that read off if the watch catches up while it queues', async () => {
    const seen: number[] = [];
    const h = await operateCore({
      reconcile: (turn) => (seen.push(turn.object.spec.size), turn.writeStatus({ a: 1 })),
    });
    h.replica.transport.watchLagMs = 12 * SECOND;
    h.replica.transport.fail({ name: 'slow' }, { delayMs: HOUR }, Infinity);
    await h.add();
    await h.advance(13 * SECOND);
    for (let queued = 0; queued < 200; queued++)
      h.store.read({ name: 'slow', namespace: 'default' }, { priority: 'background' }).catch(() => undefined);
    await h.edit({ spec: { size: 2 } });
    await h.advance(13 * SECOND);
    expect(seen).toEqual([1, 2]);
  });

  it('R35 counts a confirmed create and delete before the watch reports them', async () => {
    const h = await operateCore({ reconcile: async () => undefined });
    h.replica.transport.watchLagMs = 2 * SECOND;
    const made = await h.store.create({ ...Widgets, metadata: { name: 'child', namespace: 'default' } });
    expect(h.store.get('default/child')).toEqual(made);
    await h.advance(SECOND);
    await h.store.delete(made.metadata);
    for (let step = 0; step < 10; step++) {
      expect(h.store.size).toBe(0);
      await h.advance(500);
    }
  });
});

describe('shutdown', () => {
  it('R61 takes no new work, lets a running pass write, and flushes its events', async () => {
    const begun: string[] = [];
    const h = await operateCore({
      reconcile: async (turn) => {
        begun.push(turn.object.metadata.name);
        await sleep(h.clock, 2 * SECOND);
        await turn.writeStatus({ done: true });
        turn.post({ type: 'Normal', reason: 'Done', message: 'done' });
      },
    });
    h.replica.transport.fail({ resource: 'events' }, { delayMs: SECOND });
    await h.add('a');
    const stopped = h.replica.kernel.stop().then(() => h.events.length);
    await h.add('b');
    expect(await h.until(stopped)).toBe(1);
    expect(begun).toEqual(['a']);
    expect(h.widget().status).toEqual({ done: true });
    expect(h.replica.transport.openWatches).toBe(0);
  });

  it('R61 aborts a pass that outstays the grace time, and ends even if it never does', async () => {
    let signal!: AbortSignal;
    const h = await operateCore({ reconcile: (turn) => ((signal = turn.signal), gate().opened) });
    await h.add();
    await h.stop();
    expect(signal.aborted).toBe(true);
    expect(h.seconds).toBeLessThan(15);
  });
});
