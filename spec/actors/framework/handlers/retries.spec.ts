import { describe, expect, it, vi } from 'vitest';
import { oneByOne, PermanentError, TemporaryError } from '../../../../bootstrap/library/kernel.js';
import { DIFF_BASE, fails, gate, HOUR, nothing, operate, PROGRESS, SECOND } from '../../../support/widgets.js';

/** The seconds at which a create handler that always throws is tried within 200 s. */
async function attemptsOf(error: unknown, options = {}) {
  const times: number[] = [];
  const h = await operate((widgets) =>
    widgets.onCreate('make', () => (times.push(h.seconds), fails(error)()), options),
  );
  await h.add();
  await h.advance(200 * SECOND);
  return { h, times };
}

describe('handlers', () => {
  it('R20 R21 runs them in declared order in one cycle, which stores no progress', async () => {
    const trace: string[] = [];
    const h = await operate((widgets) =>
      ['z', 'a', 'm'].map((id) => widgets.onCreate(id, async () => void trace.push(id))),
    );
    await h.add();
    expect(trace).toEqual(['z', 'a', 'm']);
    expect(h.written()).toEqual(['patch widgets']);
    expect(Object.keys(h.widget().metadata.annotations)).toEqual([DIFF_BASE]);
  });

  it('R20 can run one a cycle, fewest retries first, with progress written in between', async () => {
    const trace: string[] = [];
    const handler =
      (id: string) =>
      ({ retries }: any) => {
        trace.push(id);
        if (id === 'a' && retries < 2) throw new TemporaryError('again', { delayMs: 0 });
      };
    const h = await operate((widgets) => widgets.onCreate('a', handler('a')).onCreate('b', handler('b')), {
      order: oneByOne,
    });
    h.server.observe(({ client, object }) => client && object.kind === 'Widget' && trace.push('|'));
    await h.add();
    expect(trace.join('')).toBe('a|b|a|a|');
  });

  it('R21 stores progress while a cause is unfinished, and continues from it after a crash', async () => {
    const done = vi.fn();
    const slow = vi.fn().mockRejectedValueOnce(new TemporaryError('not yet', { delayMs: 30 * SECOND }));
    const h = await operate((widgets) => widgets.onCreate('done', done).onCreate('slow', slow));
    await h.add();
    const started = '2031-04-09T09:00:00.000Z';
    expect(h.record(PROGRESS)).toMatchObject({
      done: { purpose: 'create', started, stopped: started, retries: 1, success: true, failure: false },
      slow: {
        purpose: 'create',
        started,
        delayed: '2031-04-09T09:00:30.000Z',
        retries: 1,
        success: false,
        message: 'not yet',
      },
    });
    h.replica.crash();
    await h.advance(10 * SECOND);
    await h.start();
    await h.advance(19 * SECOND);
    expect(slow).toHaveBeenCalledTimes(1);
    await h.advance(SECOND);
    expect(slow.mock.calls[1][0]).toMatchObject({ retries: 1, started: new Date(started) });
    expect(done).toHaveBeenCalledTimes(1);
    expect(h.record(PROGRESS)).toBeUndefined();
  });

  it('R22 runs a handler again if a crash fell between its effect and its record', async () => {
    const create = vi.fn().mockReturnValueOnce(gate().opened);
    const h = await operate((widgets) => widgets.onCreate('make', create));
    await h.add();
    h.replica.crash();
    await h.start();
    await h.restart();
    expect(create).toHaveBeenCalledTimes(2);
  });

  it("R22 writes a handler's result before the record that it has finished", async () => {
    const h = await operate((widgets) => widgets.onCreate('make', () => 'made'));
    h.replica.transport.fail({ subresource: 'status' }, { refuse: 422 });
    await h.add();
    expect(h.record(DIFF_BASE)).toBeUndefined();
    await h.advance(SECOND);
    expect([h.widget().status, h.record(DIFF_BASE)]).toEqual([{ make: 'made' }, { spec: { size: 1 } }]);
  });

  it('R22 repeats nothing when only the answer to a write was lost', async () => {
    const create = vi.fn(({ patch }) =>
      patch.edit((draft: any) => (draft.status = { count: (draft.status?.count ?? 0) + 1 })),
    );
    const h = await operate((widgets) => widgets.onCreate('make', create));
    h.replica.transport.fail({ subresource: 'status' }, { loseReply: true });
    await h.add();
    await h.advance(60 * SECOND);
    expect([create.mock.calls.length, h.widget().status]).toEqual([1, { count: 1 }]);
  });

  it.each([
    ['a temporary error', new TemporaryError('x', { delayMs: 90 * SECOND }), { errors: 'permanent' }, [0, 90, 180]],
    ['one without a delay', new TemporaryError('x'), { backoffMs: SECOND }, [0, 60, 120, 180]],
    ['a permanent error', new PermanentError('x'), {}, [0]],
    ['any other', new Error('x'), {}, [0, 60, 120, 180]],
    ['any other, with a backoff', 'text', { backoffMs: 150 * SECOND }, [0, 150]],
    ['any other, taken as permanent', new Error('x'), { errors: 'permanent' }, [0]],
    ['any other, ignored', new Error('x'), { errors: 'ignored' }, [0]],
  ])('R23 retries, or not, after %s', async (_, error, options, expected) => {
    const { h, times } = await attemptsOf(error, options);
    expect(times).toEqual(expected);
    expect(h.record(DIFF_BASE) !== undefined).toBe(expected.length === 1);
  });

  it('R23 tries a handler that failed permanently again for a new cause', async () => {
    const update = vi.fn(fails(new PermanentError('no')));
    const h = await operate((widgets) => widgets.onUpdate('change', update));
    await h.add();
    for (const size of [2, 3]) await h.edit({ spec: { size } });
    await h.advance(HOUR);
    expect(update).toHaveBeenCalledTimes(2);
  });

  it('R24 gives up after its attempts', async () => {
    const { h, times } = await attemptsOf(new Error('x'), { attempts: 2 });
    expect(times).toEqual([0, 60]);
    expect(h.said('error')).toEqual([expect.stringContaining('gave up after attempt 2')]);
  });

  it('R24 gives up at once when the next attempt could not start in time, or downtime has used the time up', async () => {
    const create = vi.fn(fails(new Error('x')));
    const h = await operate((widgets) => widgets.onCreate('make', create, { timeoutMs: 100 * SECOND }));
    await h.add('a');
    await h.advance(60 * SECOND);
    expect(h.record(DIFF_BASE)).toBeDefined();
    await h.add('b');
    await h.stop();
    await h.advance(HOUR);
    await h.start();
    expect(h.record(DIFF_BASE, 'b')).toBeDefined();
    expect(create).toHaveBeenCalledTimes(3);
  });

  it("R24 runs the others after one fails, and still writes the failed one's patch", async () => {
    const h = await operate((widgets) =>
      widgets
        .onCreate('bad', ({ patch }) => (patch.status({ got: 'this far' }), fails(new Error('x'))()))
        .onCreate('good', () => 'fine'),
    );
    await h.add();
    expect(h.widget().status).toEqual({ got: 'this far', good: 'fine' });
  });

  it('R37 runs a cycle for an event during a delay, and keeps the deadline of the handler that waits', async () => {
    const [times, raw] = [[] as number[], vi.fn(nothing)];
    const h = await operate((widgets) =>
      widgets.onEvent(raw).onCreate('make', () => (times.push(h.seconds), fails(new Error('x'))())),
    );
    await h.add();
    await h.advance(45 * SECOND);
    raw.mockClear();
    h.takeWrites();
    await h.edit({ status: { poked: true } });
    expect([raw.mock.calls.length, h.written()]).toEqual([1, []]);
    await h.advance(45 * SECOND);
    expect(times).toEqual([0, 60]);
  });
});
