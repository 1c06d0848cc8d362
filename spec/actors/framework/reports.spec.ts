import { describe, expect, it } from 'vitest';
import { PermanentError } from '../../../bootstrap/library/kernel.js';
import { fails, gate, HOUR, operate, SECOND } from '../../support/widgets.js';

describe('what an object shows of its handlers', () => {
  it.each([
    ['onCreate', new Error('no disk'), "Handler 'x' failed, and is retried in 60 s: no disk"],
    ['onCreate', new PermanentError('no disk'), "Handler 'x' failed permanently: no disk"],
    ['onReconcile', new Error('no disk'), "Handler 'x' failed: no disk"],
    ['daemon', new PermanentError('no disk'), "Handler 'x' failed permanently: no disk"],
  ])('R45 is a Warning when %s fails: %#', async (method, error, message) => {
    const h = await operate((widgets: any) => widgets[method]('x', fails(error)));
    await h.add();
    expect(h.events).toMatchObject([{ type: 'Warning', reason: 'HandlerFailed', message }]);
  });

  it('R45 is posted once where log lines are posted too, and not at all for an error that is ignored', async () => {
    const h = await operate(
      (widgets) =>
        widgets.onCreate('x', fails(new PermanentError('no'))).onCreate('y', fails(new Error()), { errors: 'ignored' }),
      { postLogsFrom: 'error' },
    );
    await h.add();
    expect(h.events).toMatchObject([{ type: 'Warning', reason: 'Logging' }]);
  });

  it.each([
    ["Handler 'x'", (widgets: any, hang: any) => widgets.onCreate('x', hang)],
    ["Timer 'x'", (widgets: any, hang: any) => widgets.timer('x', hang, { intervalMs: 9 * HOUR })],
    ['An event handler', (widgets: any, hang: any) => widgets.onEvent(hang)],
    ["The declaration's status", (widgets: any, hang: any) => widgets.declare({ status: hang })],
  ])('R44 is a warning at growing intervals while it hangs: %s', async (what, declare) => {
    const { open, opened } = gate();
    const h = await operate((widgets) => declare(widgets, () => opened));
    await h.add();
    await h.advance(239 * SECOND);
    open();
    await h.advance(HOUR);
    const messages = [60, 120].map((seconds) => `${what} is still running after ${seconds} s`);
    expect([h.said('warn'), h.events.map(({ message }) => message).sort()]).toEqual([messages, messages.toSorted()]);
  });

  it('R45 keeps a Warning that follows a Normal event with the same text', async () => {
    const h = await operate((widgets) =>
      widgets.onCreate('x', ({ post }) => {
        for (const type of ['Normal', 'Warning', 'Warning'] as const) post({ type, reason: 'Disk', message: '90%' });
      }),
    );
    await h.add();
    expect(h.events.map(({ type }) => type).sort()).toEqual(['Normal', 'Warning']);
  });

  it('R44 is logged with or without fields', async () => {
    const h = await operate((widgets) =>
      widgets.onEvent(({ log }) => (log.warn('plain'), log.child({ a: 1 }).warn({ b: 2 }, 'rich'))),
    );
    await h.add();
    expect(h.logs.filter(({ level }) => level === 'warn')).toMatchObject([
      { message: 'plain', fields: { object: { name: 'a' } } },
      { message: 'rich', fields: { a: 1, b: 2, object: { name: 'a' } } },
    ]);
  });
});
