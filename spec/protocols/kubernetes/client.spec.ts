import { describe, expect, it } from 'vitest';
import { isAborted, isKindNotServed, isTooLarge } from '../../../protocols/kubernetes/errors.js';
import { TransportError } from '../../../protocols/kubernetes/transport.js';
import { at, failure, NAMESPACE, setUp, WIDGET, widget } from './support.js';

const GADGET = { apiVersion: WIDGET.apiVersion, kind: 'Gadget' };
const WIDGETS = { resource: 'widgets' };

/** Has requests on widgets answered from a list, while it lasts. */
function answering(wire: ReturnType<typeof setUp>['wire'], answers: ([number, unknown] | TransportError)[]) {
  wire.script = ({ path }, listener) => {
    const next = path.includes('/widgets') && answers.shift();
    if (!next) return false;
    queueMicrotask(() =>
      Array.isArray(next) ? listener.answered({ code: next[0], body: JSON.stringify(next[1]) }) : listener.failed(next),
    );
    return true;
  };
}

describe('lists', () => {
  const page = (names: string[], token = ''): [number, unknown] => [
    200,
    { metadata: { continue: token }, items: names.map((name) => ({ metadata: { name, managedFields: [] } })) },
  ];

  it('R62: go on past an empty page, and fill in the type', async () => {
    const { api, wire } = setUp();
    answering(wire, [page(['a'], 'one'), page([], 'two'), page(['b'])]);
    expect(await api.list(WIDGET)).toEqual(['a', 'b'].map((name) => ({ ...WIDGET, metadata: { name } })));
    const queries = wire.sent.slice(1).map(({ query }) => query);
    expect(queries).toEqual([undefined, 'one', 'two'].map((token) => ({ limit: '500', continue: token })));
  });

  it('R62: ask for smaller pages when one is too long to read', async () => {
    const { api, wire } = setUp();
    const oversized = new TransportError('too long', 'oversized');
    answering(wire, [oversized, page(['a'], 'one'), oversized, page(['b'])]);
    expect(await api.list(WIDGET)).toHaveLength(2);
    expect(wire.sent.slice(1).map(({ query }) => query!.limit)).toEqual(['500', '100', '100', '20']);
  });

  it('R62: start again on an expired token, and retry only the page that failed', async () => {
    const { api, wire, within } = setUp();
    answering(wire, [page(['old'], 'one'), [410, {}], page(['a'], 'two'), [500, {}], page(['b'])]);
    expect((await within(1000, api.list(WIDGET))).map(({ metadata }) => metadata.name)).toEqual(['a', 'b']);
  });
});

describe('retries', () => {
  it('R70: come after 1, 1, 2, 3, 5, 8, 13 and 21 s, and then stop', async () => {
    const { api, line, server, within } = setUp();
    line.fail(WIDGETS, { refuse: 503 }, Infinity);
    expect((await within(600_000, failure(api.get(at('a'))))).code).toBe(503);
    const times = server.requests.slice(1).map(({ at }) => at);
    expect(times).toHaveLength(9);
    [1, 1, 2, 3, 5, 8, 13, 21].forEach((seconds, i) => {
      expect((times[i + 1]! - times[i]!) / 1000 / seconds).toSatisfy((share: number) => share >= 0.8 && share <= 1);
    });
  });

  it('R70: wait at least as long as Retry-After says, even for a create with generateName', async () => {
    const { api, line, server, within } = setUp();
    line.fail(WIDGETS, { refuse: 429, retryAfterSeconds: 7 });
    await within(10_000, api.create(widget('', { generateName: 'g-' })));
    expect(server.requests.at(-1)!.at).toBeGreaterThanOrEqual(7000);
  });

  it('R70: are made when a name that the server drew was taken', async () => {
    const { api, wire, within } = setUp();
    answering(wire, [[409, { kind: 'Status', reason: 'AlreadyExists', details: { retryAfterSeconds: 1 } }]]);
    expect((await within(2000, api.create(widget('', { generateName: 'g-' })))).metadata.name).toMatch(/^g-/);
  });

  it.each([400, 401, 403, 409, 415, 422])('R69, R70: are not made for %i', async (code) => {
    const { api, line, server } = setUp();
    line.fail(WIDGETS, { refuse: code });
    expect(await failure(api.create(widget('a')))).toMatchObject({ code, mayHaveApplied: false });
    expect(server.count(WIDGETS)).toBe(1);
  });

  it('R82: are not made for an object that is too large, although that is a 500', async () => {
    const { api, server } = setUp();
    expect(isTooLarge(await failure(api.create({ ...widget('a'), spec: 'x'.repeat(1_600_000) })))).toBe(true);
    expect(server.requests.slice(1).map(({ code }) => code)).toEqual([500]);
  });

  it('can be turned off', async () => {
    const { api, line } = setUp({ retries: 0 });
    line.disconnect();
    expect(await failure(api.get(at('a')))).toMatchObject({ code: 0, message: expect.stringContaining('refused') });
  });

  it.each([true, 500, 'hang'] as const)(
    'R71: say that a repeated write may have landed (lost: %s)',
    async (loseReply) => {
      const { api, line, server, within } = setUp();
      line.fail({ verb: 'create' }, { loseReply });
      line.fail({ verb: 'patch' }, { loseReply });
      const creating = await within(40_000, failure(api.create(widget('a'))));
      expect(creating).toMatchObject({ reason: 'AlreadyExists', mayHaveApplied: true });
      const { resourceVersion } = server.get(at('a'))!.metadata;
      const patching = await within(40_000, failure(api.patch(at('a'), { metadata: { resourceVersion }, spec: 1 })));
      expect(patching).toMatchObject({ reason: 'Conflict', mayHaveApplied: true });
    },
  );

  it('R71: never repeat a create with generateName, or an unguarded patch, that may have landed', async () => {
    const { api, line, server } = setUp();
    server.create(widget('a'));
    line.fail(WIDGETS, { loseReply: true }, Infinity);
    expect((await failure(api.create(widget('', { generateName: 'g-' })))).mayHaveApplied).toBe(true);
    expect((await failure(api.patch(at('a'), { spec: 1 }))).mayHaveApplied).toBe(true);
    expect(server.count(WIDGETS)).toBe(2);
  });

  it('R71: do repeat any write that never left', async () => {
    const { api, wire, within } = setUp();
    answering(wire, [new TransportError('refused', 'unsent')]);
    expect((await within(1000, api.create(widget('', { generateName: 'g-' })))).metadata.name).toMatch(/^g-/);
  });

  it('come at once after a stale connection, but not twice in a row', async () => {
    const { api, wire, within } = setUp();
    answering(wire, [new TransportError('reset', 'stale'), new TransportError('reset', 'stale')]);
    await within(1000, api.get(at('a')));
    expect(wire.sent.slice(1).map(({ at }) => at > 0)).toEqual([false, false, true]);
  });
});

describe('requests in flight', () => {
  it('R70: are bounded, and urgent ones pass the queue', async () => {
    const { api, line, clock, wire, gauges } = setUp();
    await api.resolve(WIDGET);
    line.latencyMs = 10;
    const calls = Array.from({ length: 100 }, (_, n) => api.get(at(`n${n}`)));
    await clock.settle();
    expect(wire.sent.length - 1).toBeLessThanOrEqual(32);
    expect(gauges.get('poolkeeper_api_requests_waiting')!()).toBe(101 - wire.sent.length);
    calls.push(api.get(at('urgent'), { priority: 'urgent' }));
    await clock.settle();
    expect(wire.sent.at(-1)!.path).toMatch(/urgent$/);
    await clock.advance(1000);
    expect(await Promise.all(calls)).toHaveLength(101);
  });

  it('an abort stops a call that waits, but not one on the wire', async () => {
    const { api, line, clock, server, within } = setUp({ maxInFlight: 1 });
    await api.resolve(WIDGET);
    line.latencyMs = 10;
    const abort = new AbortController();
    const [first, second] = [api.create(widget('a'), abort), failure(api.create(widget('b'), abort))];
    await clock.settle();
    abort.abort();
    expect(isAborted(await second)).toBe(true);
    await within(100, first);
    expect(server.list(WIDGET)).toHaveLength(1);
  });

  it('close ends calls that run, wait and pause, and leaves no timer', async () => {
    const { api, line, clock } = setUp({ maxInFlight: 1 });
    line.fail({ name: 'pausing' }, { refuse: 500 });
    line.fail({ name: 'running' }, { loseReply: 'hang' });
    const calls = ['pausing', 'running', 'waiting'].map((name) => failure(api.create(widget(name))));
    await clock.settle();
    api.close();
    const outcomes = (await Promise.all(calls)).map((error) => [isAborted(error), error.mayHaveApplied]);
    expect(outcomes).toEqual([
      [true, true],
      [true, true],
      [true, false],
    ]);
    expect(clock.timers).toBe(0);
  });

  it('are counted and timed', async () => {
    const { api, counted } = setUp();
    await failure(api.patch(at('a'), {}, { subresource: 'status' }));
    expect(counted.slice(2)).toEqual([
      'poolkeeper_api_requests_total patch widgets.example.com/status 404',
      'poolkeeper_api_request_duration_seconds patch widgets.example.com/status',
    ]);
  });
});

describe('discovery', () => {
  it('R73: is asked once for concurrent callers, and not again', async () => {
    const { api, server, clock } = setUp();
    await Promise.all([api.get(at('a')), api.list(WIDGET), api.resolve(WIDGET)]);
    await clock.advance(86_400_000);
    await api.get(at('a'));
    expect(server.count({ resource: 'discovery' })).toBe(1);
  });

  it('O31: is asked again for an unknown kind, but not for every call', async () => {
    const { api, server, clock } = setUp();
    for (let i = 0; i < 20; i++) expect(isKindNotServed(await failure(api.list(GADGET)))).toBe(true);
    expect(server.requests).toHaveLength(1);
    server.define(GADGET);
    await clock.advance(1000);
    expect(await api.list(GADGET)).toEqual([]);
  });

  it('R73: one broken group stops no other', async () => {
    const { api, line } = setUp({ retries: 0 });
    line.fail({ apiVersion: WIDGET.apiVersion }, { refuse: 503 }, Infinity);
    expect((await failure(api.list(WIDGET))).code).toBe(503);
    expect(await api.get({ ...NAMESPACE, name: 'default' })).toBeDefined();
  });

  it('R74: follows a kind that goes, or comes back with another plural', async () => {
    const { api, server, clock } = setUp();
    await api.resolve(WIDGET);
    server.undefine(WIDGET);
    await clock.settle();
    server.define(WIDGET, { plural: 'widgetry' });
    await api.create(widget('a'));
    server.undefine(WIDGET);
    await clock.advance(1000);
    expect(isKindNotServed(await failure(api.get(at('a'))))).toBe(true);
  });

  it('I4: a 404 that names no object is never taken for absence', async () => {
    const { api, server, wire, within } = setUp();
    server.create(widget('a'));
    answering(wire, [[404, 'no route to the backend']]);
    expect(await within(1000, api.get(at('a')))).toBeDefined();
  });
});

describe('paths and bodies', () => {
  it.each(['', '.', '..', 'a/b', '../secrets', '\ud800', 'x'.repeat(2000), 7])(
    'refuse the segment %#',
    async (bad: any) => {
      const { api, server } = setUp();
      for (const call of [
        api.get(at(bad)),
        api.delete(at(bad)),
        api.create(widget(bad)),
        api.patch({ ...at('a'), namespace: bad }, {}),
        api.list(WIDGET, { namespace: bad }),
      ].map(failure)) {
        expect(await call).toMatchObject({
          code: 400,
          message: expect.stringMatching(/^The name(space)? .* is not valid/),
        });
      }
      expect(server.count(WIDGETS)).toBe(0);
    },
  );

  it.each(['', '../v1', 'a/b/c', 'v1?x', undefined])('refuse the apiVersion %s', async (apiVersion: any) => {
    const { api, server } = setUp();
    expect((await failure(api.get({ ...at('a'), apiVersion }))).message).toMatch(/^apiVersion .* is not valid/);
    expect(server.requests).toEqual([]);
  });

  it('escape names, and need a namespace for a namespaced kind', async () => {
    const { api, wire } = setUp();
    await api.get(at('a?b#c %2f'));
    expect(wire.sent.at(-1)!.path).toBe('/apis/example.com/v1/namespaces/default/widgets/a%3Fb%23c%20%252f');
    expect((await failure(api.get({ ...WIDGET, name: 'a' }))).message).toMatch(/namespaced, but no namespace/);
    expect((await failure(api.create(widget('a', { namespace: undefined })))).code).toBe(400);
  });

  it('R76: a delete always says how it propagates', async () => {
    const { api, wire } = setUp();
    await api.delete(at('a'), { uid: 'u' });
    expect(JSON.parse(wire.sent.at(-1)!.body!)).toMatchObject({
      propagationPolicy: 'Background',
      preconditions: { uid: 'u' },
    });
  });

  it('a success that is not Kubernetes JSON is an error', async () => {
    const { api, wire } = setUp({ retries: 0 });
    answering(wire, [
      [200, '<html>'],
      [200, {}],
    ]);
    for (const call of [api.get(at('a')), api.list(WIDGET)].map(failure)) expect((await call).code).toBe(0);
  });
});
