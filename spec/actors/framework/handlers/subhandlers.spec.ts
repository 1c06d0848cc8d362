import { describe, expect, it, vi } from 'vitest';
import { PermanentError, TemporaryError } from '../../../../bootstrap/library/kernel.js';
import { fails, HOUR, nothing, operate, prepare, PROGRESS, SECOND } from '../../../support/widgets.js';

const later = () => new TemporaryError('later', { delayMs: 10 * SECOND });
const parent =
  (steps: object, options?: object) =>
  async ({ subhandlers }: any) => (await subhandlers(steps, options), 'done');

describe('sub-handlers', () => {
  it('R87 keep their own progress across a restart, and cost their handler no attempt', async () => {
    const [quick, deep] = [vi.fn(), vi.fn().mockRejectedValueOnce(later()).mockRejectedValueOnce(later())];
    const h = await operate((widgets) =>
      widgets.onCreate('make', parent({ slow: parent({ deep }), quick }), { attempts: 1 }),
    );
    await h.add();
    expect(h.record(PROGRESS)).toMatchObject({
      make: { retries: 0 },
      'make/quick': { success: true },
      'make/slow/deep': { retries: 1 },
    });
    await h.restart();
    await h.advance(19 * SECOND);
    expect(h.widget().status).toBeUndefined();
    await h.advance(SECOND);
    expect([quick.mock.calls.length, deep.mock.calls.map(([{ retries }]) => retries)]).toEqual([1, [0, 1, 2]]);
    expect([h.widget().status, h.record(PROGRESS)]).toEqual([{ make: 'done' }, undefined]);
  });

  it('R18 R87 run again for an edit that they have not seen', async () => {
    const sizes: number[] = [];
    const quick = ({ body }: any) => sizes.push(body.spec.size);
    const h = await operate((widgets) =>
      widgets.onCreate('make', parent({ quick, slow: vi.fn().mockRejectedValueOnce(later()) })),
    );
    await h.add();
    await h.edit({ spec: { size: 2 } });
    await h.advance(HOUR);
    expect(sizes).toEqual([1, 2]);
  });

  it('R87 fail their handler once all have finished, if one of them failed', async () => {
    const other = vi.fn().mockRejectedValueOnce(later());
    const h = await operate((widgets) =>
      widgets.onCreate('make', parent({ bad: fails(new PermanentError('no')), other })),
    );
    await h.add();
    await h.advance(HOUR);
    expect([other.mock.calls.length, h.widget().status]).toEqual([2, undefined]);
    expect(h.said('error')).toEqual([
      "Handler 'make/bad' failed permanently: no",
      "Handler 'make' failed permanently: 'make/bad' failed",
    ]);
  });

  it('R87 are refused before any runs if their records would not fit', async () => {
    const run = vi.fn(nothing);
    const h = await operate((widgets) =>
      widgets.onCreate('make', parent(Object.fromEntries(Array.from({ length: 201 }, (_, index) => [index, run])))),
    );
    await h.add();
    expect([run.mock.calls, h.said('error')]).toEqual([[], [expect.stringContaining('at most 200')]]);
  });

  it("R19 R87 carry on from kopf's", async () => {
    const [done, left] = [vi.fn(), vi.fn()];
    const diffBase = ['metadata', 'annotations', 'kopf.zalando.org/last-handled-configuration'];
    const h = prepare((widgets) => widgets.onCreate('make', parent({ done, left })), { records: { diffBase } });
    const record = JSON.stringify({ started: '2031-04-09T08:00:00', purpose: 'create', success: true });
    await h.add('a', {}, { annotations: { 'kopf.zalando.org/make.done': record } });
    await h.start();
    expect([done.mock.calls.length, left.mock.calls.length]).toEqual([0, 1]);
  });
});
