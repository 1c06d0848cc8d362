import { describe, expect, it } from 'vitest';
import { EventRecorder } from '../../../actors/kernel/events.js';
import { cutMiddle } from '../../../protocols/runtime/text.js';
import { fails, nothing, operate, SECOND } from '../../support/widgets.js';

const note = (message: string) => ({ type: 'Normal', reason: 'Noted', message }) as const;

describe('logs', () => {
  it('R44 names the object on every line, reports outcomes at info or above, and says nothing of idle cycles', async () => {
    const h = await operate((widgets) => widgets.onCreate('make', ({ log }) => log.info({}, 'working')));
    const { metadata } = await h.add();
    const object = { apiVersion: 'example.com/v1', kind: 'Widget', namespace: 'default', name: 'a', uid: metadata.uid };
    expect(h.logs).toMatchObject([
      { level: 'info', message: 'working', fields: { object } },
      { level: 'info', message: "Handler 'make' succeeded", fields: { object } },
    ]);
    await h.edit({ status: { idle: true } });
    expect(h.logs).toHaveLength(2);
  });

  it('R44 logs no body, not even one that an error carries', async () => {
    const h = await operate((widgets) =>
      widgets
        .onCreate('make', ({ body }) => fails(Object.assign(new Error('refused'), { body }))())
        .declare({
          dependents: ({ body }) => fails(Object.assign(new TypeError('a bug'), { body }))(),
        }),
    );
    await h.add('a', { password: 'hunter2' });
    expect(h.said('warn').join()).toContain('refused');
    expect(h.said('error')).toContain('A reconcile crashed');
    expect(JSON.stringify(h.logs)).not.toContain('hunter2');
  });
});

describe('Kubernetes events', () => {
  it('R45 R46 posts what a handler asks, naming the object by uid, in its namespace', async () => {
    const h = await operate((widgets) => widgets.onCreate('make', ({ post }) => post(note('hello'))));
    const { metadata } = await h.add('team/a');
    expect(h.events).toMatchObject([
      { ...note('hello'), metadata: { namespace: 'team' }, involvedObject: { name: 'a', uid: metadata.uid } },
    ]);
  });

  it('R45 posts log lines from a chosen level up', async () => {
    const h = await operate((widgets) => widgets.onCreate('good', nothing).onCreate('bad', fails(new Error('no'))), {
      postLogsFrom: 'warn',
    });
    await h.add();
    expect(h.events).toMatchObject([{ type: 'Warning', message: expect.stringContaining("'bad' failed") }]);
  });

  it('R45 neither delays nor fails a cycle', async () => {
    const h = await operate((widgets) => widgets.onCreate('make', ({ post }) => (post(note('hello')), 'made')));
    h.replica.transport.fail({ resource: 'events' }, { delayMs: 5 * SECOND, refuse: 403 });
    await h.add();
    expect(h.widget().status).toEqual({ make: 'made' });
    await h.advance(10 * SECOND);
    expect(h.said('warn')).toEqual([expect.stringContaining('Could not post an event')]);
  });

  it('R45 folds repeats, and limits what one object may say', async () => {
    const h = await operate((widgets) =>
      widgets.onCreate('make', ({ name, post }) => {
        for (let count = 0; count < 500; count++) post(note(name === 'same' ? 'again' : `number ${count}`));
      }),
    );
    await h.add('same');
    expect(h.events).toHaveLength(1);
    await h.add('varied');
    expect(h.events).toHaveLength(31);
  });

  it('R45 bounds its queue', async () => {
    const { replica } = await operate((widgets) => widgets.onEvent(nothing));
    let sent = 0;
    const stalled: any = { create: () => (sent++, new Promise(nothing)) };
    const recorder = new EventRecorder(stalled, replica.kernel.runtime, { component: 'c', instance: 'i' });
    for (let uid = 0; uid < 5000; uid++)
      recorder.post({ kind: 'Widget', metadata: { name: 'a', uid } } as any, note('x'));
    expect(sent).toBe(2000);
  });

  it('R46 puts the event of a cluster-scoped object in default, cuts a long message, and posts none about an Event', async () => {
    const long = `start ${'é'.repeat(2000)} end`;
    const h = await operate((widgets) => widgets.onCreate('make', ({ post }) => post(note(long))), {
      crd: { namespaced: false },
    });
    await h.add();
    h.replica.kernel.events.post(h.events[0], note('about an event'));
    await h.advance(0);
    expect(h.events).toMatchObject([
      { metadata: { namespace: 'default' }, message: expect.stringMatching(/^start é+\.\.\.é+ end$/) },
    ]);
    expect(Buffer.byteLength(h.events[0].message)).toBeLessThanOrEqual(1024);
    expect(cutMiddle('x'.repeat(1024), 1024)).toHaveLength(1024);
  });
});
