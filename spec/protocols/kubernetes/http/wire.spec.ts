// Node's own client is the reference: the direct wire has to behave as the one that is built on it.
import { once } from 'node:events';
import { Agent } from 'node:http';
import { text } from 'node:stream/consumers';
import { describe, expect, it, vi } from 'vitest';
import { AgentWire } from '../../../../protocols/kubernetes/http/agent-wire.js';
import { DirectWire } from '../../../../protocols/kubernetes/http/direct-wire.js';
import type { Wire, WireRequest } from '../../../../protocols/kubernetes/http/wire.js';
import { listening } from '../listening.js';

const GET = { method: 'GET', target: '/', headers: {} } as const;

function exchange(wire: Wire, request: Partial<WireRequest> = {}): Promise<any> {
  return new Promise((done) => {
    const answer = { code: 0, body: '' };
    wire.send(
      { ...GET, ...request },
      {
        began: (code) => (answer.code = code),
        data: (part) => (answer.body += part),
        ended: () => done(answer),
        failed: (_, fate) => done(fate),
      },
    );
  });
}

describe.each([
  ['direct', (url: string): Wire => new DirectWire(new URL(url))],
  ['agent', (url: string): Wire => new AgentWire(new URL(url), new Agent({ keepAlive: true }))],
])('the %s wire', (_, wireTo) => {
  it('keeps large exchanges that run at once apart, and uses their connections again', async () => {
    const { url, seen } = await listening(async (request, response) => response.end(await text(request)));
    const wire = wireTo(url);
    for (const marks of ['äöüß', '日本語字']) {
      const bodies = [...marks].map((mark) => mark.repeat(200_001));
      const answers = await Promise.all(bodies.map((body) => exchange(wire, { method: 'DELETE', body })));
      expect(answers.map(({ body }, index) => body === bodies[index])).toEqual([true, true, true, true]);
    }
    expect(seen.connections).toBe(4);
  });

  it('sends the host, a header for each of several values, and a number from a kubeconfig as text', async () => {
    const { url } = await listening(({ headersDistinct: { host, group, uid } }, response) =>
      response.end(JSON.stringify({ host, group, uid })),
    );
    const { body } = await exchange(wireTo(url), { headers: { Group: ['a', 'b'], Uid: 1000 as any } });
    expect(JSON.parse(body)).toEqual({ host: [new URL(url).host], group: ['a', 'b'], uid: ['1000'] });
  });

  it.each([{ target: '/a b' }, { target: '/a\r\nX: y' }, { headers: { Authorization: 'secret\r\nX: y' } }])(
    'refuses %j before it connects, and quotes no value',
    async (request) => {
      const { url, seen } = await listening();
      await expect(exchange(wireTo(url), request)).rejects.toThrow(/^(?!.*secret).*character/s);
      expect(seen.connections).toBe(0);
    },
  );

  it('opens a new connection after the server has asked to close, or has closed, the last', async () => {
    const { url, seen, server } = await listening(({ url }, response) =>
      response.writeHead(200, url === '/close' ? { Connection: 'close' } : {}).end('a'),
    );
    const wire = wireTo(url);
    server.on('connection', (socket) => socket.on('close', () => server.emit('hung-up')));
    await Promise.all([exchange(wire, { target: '/close' }), once(server, 'hung-up')]);
    server.once('request', ({ socket }, response) => response.on('finish', () => socket.end()));
    await Promise.all([exchange(wire), once(server, 'hung-up')]);
    expect([await exchange(wire), seen.connections]).toEqual([{ code: 200, body: 'a' }, 3]);
  });

  it('says what may have become of a request that got no whole answer', async () => {
    const { url, server } = await listening(({ url, socket }, response) => {
      if (url === '/') response.end();
      else socket.end(url === '/half' ? 'HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nhalf' : '');
    });
    const wire = wireTo(url);
    const afterAnother = async (target: string) => (await exchange(wire), exchange(wire, { target }));
    expect(await exchange(wire, { target: '/none' })).toBe('unknown');
    expect(await afterAnother('/none')).toBe('stale');
    expect(await afterAnother('/half')).toBe('unknown');
    server.close();
    expect(await exchange(wire)).toBe('unsent');
  });

  it('says nothing more after a hang-up, and a late one does not touch the next exchange', async () => {
    const { url, server, seen } = await listening(({ url }, response) =>
      url === '/' ? response.end('a') : response.write('a') && response.write('b'),
    );
    const wire = wireTo(url);
    const listener = { began: () => hangUp(), data: vi.fn(), ended: vi.fn(), failed: vi.fn() };
    const hangUp = wire.send({ ...GET, target: '/endless' }, listener);
    await once((await once(server, 'request'))[1], 'close');
    for (const call of [listener.data, listener.ended, listener.failed]) expect(call).not.toHaveBeenCalled();

    let late!: () => void;
    await new Promise<void>((ended) => (late = wire.send(GET, { ...listener, began: vi.fn(), ended })));
    const next = exchange(wire);
    late();
    expect([await next, seen.connections]).toEqual([{ code: 200, body: 'a' }, 2]);
  });
});
