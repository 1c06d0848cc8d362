import { describe, expect, it, vi } from 'vitest';
import { PermanentError, TemporaryError } from '../../../../bootstrap/library/kernel.js';
import { ConfigMaps, fails, HOUR, operate, SECOND } from '../../../support/widgets.js';

describe('onReconcile', () => {
  it('R83 runs on a start, a change and a watch, keeps no record, and writes only what differs', async () => {
    const run = vi.fn(({ body, cache }) => `${body.spec.size} ${cache(ConfigMaps).get('plan', 'default')?.data.quota}`);
    const h = await operate((widgets) =>
      widgets.onReconcile('seen', run).watch(ConfigMaps, () => [{ name: 'a', namespace: 'default' }]),
    );
    await h.add();
    await h.create(ConfigMaps, 'plan', { data: { quota: '7' } });
    expect(h.widget().status).toEqual({ seen: '1 7' });
    await h.edit({ spec: { size: 2 } });
    expect([h.widget().status, h.widget().metadata.annotations]).toEqual([{ seen: '2 7' }, undefined]);
    h.takeWrites();
    await h.restart();
    await h.advance(HOUR);
    expect([run.mock.calls.length, h.written()]).toEqual([4, []]);
  });

  it('R83 passes over objects that do not match or are being deleted', async () => {
    const run = vi.fn();
    const h = await operate((widgets) => widgets.onReconcile('x', run, { labels: { on: 'yes' } }));
    await h.add('a', {}, { finalizers: ['example.com/theirs'] });
    await h.remove();
    await h.edit({ metadata: { labels: { on: 'yes' } } });
    expect(run).not.toHaveBeenCalled();
  });

  it.each([
    [new Error('x'), 6],
    [new TemporaryError('x', { delayMs: 10 * SECOND }), 2],
    [new PermanentError('x'), 1],
  ])('R83 is retried by its error, and does not stop the next: %#', async (error, runs) => {
    const run = vi.fn(fails(error));
    const h = await operate((widgets) => widgets.onReconcile('x', run).onReconcile('next', () => true));
    await h.add();
    await h.advance(12 * SECOND);
    expect([run.mock.calls.length, h.widget().status]).toEqual([runs, { next: true }]);
  });
});
