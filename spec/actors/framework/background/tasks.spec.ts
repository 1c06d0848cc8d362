import { describe, expect, it, vi } from 'vitest';
import { PermanentError, PRESENT, TemporaryError } from '../../../../bootstrap/library/kernel.js';
import { sleep } from '../../../../protocols/runtime/clock.js';
import { fails, FINALIZER, gate, HOUR, operate, SECOND } from '../../../support/widgets.js';

/** A timer on one object that notes the second at which each run begins. */
async function timed(options: any, run: (context: any) => unknown = () => undefined) {
  const times: number[] = [];
  const h = await operate((widgets) =>
    widgets.timer('tick', (context) => (times.push(h.seconds), run(context)), options),
  );
  await h.add();
  return { h, times };
}

const takes =
  (seconds: number) =>
  async ({ sleep }: any) =>
    void (await sleep(seconds * SECOND));

describe('timers', () => {
  it('R39 start after their initial delay, see the newest body, and write their own patch', async () => {
    const initialDelayMs = (body: any) => body.spec.size * 3 * SECOND;
    const { h, times } = await timed({ intervalMs: 10 * SECOND, initialDelayMs }, ({ body }) => body.spec.size);
    await h.advance(5 * SECOND);
    expect(h.widget().status).toEqual({ tick: 1 });
    await h.edit({ spec: { size: 2 } });
    await h.advance(10 * SECOND);
    expect([times, h.widget().status]).toEqual([[3, 13], { tick: 2 }]);
  });

  it("R39 write through the object's actor, so never in the middle of a cycle", async () => {
    const held = gate();
    const h = await operate((widgets) =>
      widgets.timer('tick', () => 'ticked', { intervalMs: HOUR }).onCreate('make', () => held.opened),
    );
    await h.add();
    expect(h.widget().status).toBeUndefined();
    held.open();
    await h.advance(0);
    expect(h.widget().status).toEqual({ tick: 'ticked' });
    expect(h.takeWrites().filter(({ code }) => code !== 200)).toEqual([]);
  });

  it.each([
    ['an interval after the last run ended', { intervalMs: 10 * SECOND }, 3, [0, 13, 26, 39]],
    ['on a grid', { intervalMs: 10 * SECOND, sharp: true }, 3, [0, 10, 20, 30, 40]],
    ['on a grid, without overlapping', { intervalMs: 10 * SECOND, sharp: true }, 15, [0, 20, 40]],
  ])('R40 repeat %s', async (_, options, seconds, expected) => {
    const { h, times } = await timed(options, takes(seconds));
    await h.advance(45 * SECOND);
    expect(times).toEqual(expected);
  });

  it.each([
    [{ intervalMs: 4 * SECOND }, [15, 19, 30, 34, 38]],
    [{}, [15, 30]],
  ])('R40 wait until the essence has been idle, whatever status does (%o)', async (options, expected) => {
    const { h, times } = await timed({ idleMs: 10 * SECOND, ...options });
    await h.advance(5 * SECOND);
    await h.edit({ spec: { size: 2 } });
    await h.advance(5 * SECOND);
    await h.edit({ status: { busy: true } });
    await h.advance(10 * SECOND);
    await h.edit({ spec: { size: 3 } });
    await h.advance(20 * SECOND);
    expect(times).toEqual(expected);
  });

  it('R40 wait the retry delay in place of the interval, and count attempts from the last success', async () => {
    const { h, times } = await timed({ intervalMs: 10 * SECOND, attempts: 2 }, ({ retries }) => {
      if (retries === 0) throw new TemporaryError('again', { delayMs: SECOND });
    });
    await h.advance(15 * SECOND);
    expect(times).toEqual([0, 1, 11, 12]);
  });

  it('R32 run again, rather than resend, when an exclusive patch meets a conflict', async () => {
    const { h } = await timed({ intervalMs: HOUR, initialDelayMs: SECOND }, ({ body, patch }) => {
      patch.exclusive();
      if (!body.status?.holder) patch.status({ holder: 'us' });
    });
    h.replica.transport.silenceWatches();
    await h.edit({ status: { holder: 'them' } });
    await h.advance(60 * SECOND);
    expect(h.widget().status).toEqual({ holder: 'them' });
  });
});

describe('daemons', () => {
  it('R39 see each new body, and can write as they go', async () => {
    const h = await operate((widgets) =>
      widgets.daemon('follow', async (context) => {
        while (await context.sleep(SECOND)) {
          context.patch.status({ size: context.body.spec.size });
          await context.flush();
        }
      }),
    );
    await h.add();
    await h.edit({ spec: { size: 7 } });
    await h.advance(SECOND);
    expect(h.widget().status).toEqual({ size: 7 });
  });

  it('R41 R27 restart after a temporary error, and never after returning or failing for good, which frees the object', async () => {
    const returns = vi.fn().mockRejectedValueOnce(new TemporaryError('again', { delayMs: 5 * SECOND }));
    const breaks = vi.fn(fails(new PermanentError('no')));
    const h = await operate((widgets) =>
      widgets.daemon('returns', returns).timer('breaks', breaks, { intervalMs: SECOND }),
    );
    await h.add();
    expect(h.widget().metadata.finalizers).toEqual([FINALIZER]);
    await h.advance(5 * SECOND);
    expect(h.widget().metadata.finalizers).toBeUndefined();
    await h.until(h.replica.group.pause());
    h.replica.group.resume();
    await h.edit({ spec: { size: 2 } });
    await h.advance(HOUR);
    expect([returns.mock.calls.length, breaks.mock.calls.length]).toEqual([2, 1]);
  });

  it('R42 are told why they stop, and start again after a mismatch or a pause', async () => {
    const trace: string[] = [];
    const wait = async ({ sleep, stopped }: any) =>
      void (trace.push('start'), await sleep(HOUR), trace.push(stopped.reason));
    const h = await operate((widgets) => widgets.daemon('wait', wait, { labels: { on: PRESENT } }));
    const add = () => h.add('a', {}, { labels: { on: '' } });
    await add();
    await h.edit({ metadata: { labels: null } });
    expect(h.widget().metadata.finalizers).toBeUndefined();
    await h.edit({ metadata: { labels: { on: '' } } });
    await h.until(h.replica.group.pause());
    h.replica.group.resume();
    await h.advance(0);
    await h.remove();
    await add();
    h.replica.transport.silenceWatches();
    await h.edit({ metadata: { finalizers: null } });
    await h.remove();
    h.replica.transport.expireWatches();
    await h.advance(5 * SECOND);
    await add();
    await h.stop();
    expect(trace).toEqual(['mismatch', 'pause', 'deletion', 'gone', 'shutdown'].flatMap((reason) => ['start', reason]));
  });

  it('R43 get their grace time, are aborted, and are then abandoned and may not write', async () => {
    const [stages, held] = [{} as Record<string, number>, gate()];
    let late!: Promise<void>;
    const stubborn = ({ stopped, signal, patch, flush }: any) => {
      stopped.onabort = () => (stages.stop = h.seconds);
      signal.onabort = () => (stages.abort = h.seconds);
      return (late = held.opened.then(() => (patch.status({ late: true }), flush())));
    };
    const h = await operate((widgets) =>
      widgets
        .daemon('stubborn', stubborn, { graceMs: 5 * SECOND, cancelTimeoutMs: 10 * SECOND })
        .onDelete('unmake', () => void (stages.cleanup = h.seconds)),
    );
    await h.add('a', {}, { finalizers: ['example.com/other'] });
    await h.remove();
    await h.advance(14 * SECOND);
    expect(h.widget().metadata.finalizers).toContain(FINALIZER);
    await h.advance(SECOND);
    expect(h.widget().metadata.finalizers).not.toContain(FINALIZER);
    expect([stages, h.said('warn')]).toEqual([
      { stop: 0, cleanup: 0, abort: 5 },
      [expect.stringContaining('abandoned')],
    ]);
    held.open();
    await expect(late).rejects.toThrow('abandoned');
    await h.advance(0);
    expect(h.widget().status).toBeUndefined();
  });

  it('R43 R29 hold the finalizer for as long as they run if they have no timeout, with a line every 60 s', async () => {
    const [cleanUp, aborted] = [vi.fn(), vi.fn()];
    const h = await operate((widgets) =>
      widgets
        .daemon('slow', ({ signal }) => ((signal.onabort = aborted), sleep(h.clock, 200 * SECOND)))
        .onDelete('unmake', cleanUp),
    );
    await h.add();
    await h.remove();
    await h.advance(199 * SECOND);
    expect(h.said('info').filter((line) => line.startsWith('Still waiting'))).toHaveLength(3);
    expect(h.widget()).toBeDefined();
    await h.advance(SECOND);
    expect([h.widget(), cleanUp.mock.calls.length, aborted.mock.calls.length]).toEqual([undefined, 1, 0]);
  });

  it('R61 cannot hold up a shutdown', async () => {
    const h = await operate((widgets) => widgets.daemon('deaf', () => gate().opened));
    await h.add();
    await h.stop();
    expect([h.seconds, h.said('warn')]).toEqual([5, [expect.stringContaining('abandoned')]]);
  });
});
