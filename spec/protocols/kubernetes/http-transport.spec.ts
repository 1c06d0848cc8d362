import { once } from 'node:events';
import type { ServerResponse } from 'node:http';
import { text } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import { describe, expect, it, vi } from 'vitest';
import { connect } from '../../../protocols/kubernetes/connect.js';
import { Credentials } from '../../../protocols/kubernetes/credentials.js';
import { HttpTransport } from '../../../protocols/kubernetes/http-transport.js';
import { systemClock } from '../../../protocols/runtime/clock.js';
import { ask, listening, proxying } from './listening.js';

describe.each(['directly', 'through a proxy'])('an exchange %s', (route) => {
  async function transportTo(server: string, user = {}) {
    const proxy = route === 'directly' ? undefined : await proxying();
    const target = { cluster: { server, 'proxy-url': proxy?.url }, user, inCluster: false };
    return Object.assign(new HttpTransport(server, new Credentials(target, systemClock)), { proxy });
  }

  it('is kept apart from large ones that run at once, and its connection is used again', async () => {
    const { url, seen } = await listening(async (request, response) => response.end(await text(request)));
    const transport = await transportTo(url);
    for (const marks of ['äöüß', '日本語字']) {
      const bodies = [...marks].map((mark) => mark.repeat(200_001));
      const answers = await Promise.all(bodies.map((body) => ask(transport, { method: 'DELETE', body })));
      expect(answers.map(({ body }, index) => body === bodies[index])).toEqual([true, true, true, true]);
    }
    expect(seen.connections).toBe(4);
  });

  it('follows a 307 with its method and body, gives its token to no other host, and ends a loop', async () => {
    const echo = async (request, response) =>
      response.end(JSON.stringify([request.method, request.url, await text(request), request.headers.authorization]));
    const other = await listening(echo);
    const targets = {
      '/near': '/echo?a=1',
      '/port': `${other.url}/echo`,
      '/host': `${other.url.replace('127.0.0.1', 'localhost')}/echo`,
      '/loop': '/loop',
      '/tls': 'https://127.0.0.1:1/',
    };
    const { url } = await listening((request, response) =>
      targets[request.url!]
        ? response.writeHead(307, { Location: targets[request.url!] }).end()
        : echo(request, response),
    );
    const transport = await transportTo(url, { token: 't' });
    const answers = await Promise.all(
      Object.keys(targets).map((path) => ask(transport, { method: 'POST', path, body: '{}' })),
    );
    expect(answers.map(({ code, body }) => (code === 200 ? JSON.parse(body) : code))).toEqual([
      ['POST', '/echo?a=1', '{}', 'Bearer t'],
      ['POST', '/echo', '{}', 'Bearer t'],
      ['POST', '/echo', '{}', null],
      307,
      307,
    ]);
  });

  it('sends the host, a header for each of several values, and a number from a kubeconfig as text', async () => {
    const { url } = await listening(({ headersDistinct: sent }, response) =>
      response.end(JSON.stringify([sent.host, sent['impersonate-group'], sent['impersonate-uid']])),
    );
    const { body } = await ask(await transportTo(url, { 'as-groups': ['a', 'b'], 'as-uid': 1000 }));
    expect(JSON.parse(body)).toEqual([[new URL(url).host], ['a', 'b'], ['1000']]);
  });

  it.each([{ path: '/a b' }, { path: '/a\r\nX: y' }, { path: '/', token: 'secret\r\nX: y' }])(
    'refuses %j before it connects, and quotes no value',
    async ({ path, token }) => {
      const { url, seen } = await listening();
      const { fate, message } = await ask(await transportTo(url, { token }), { path });
      expect(message).toMatch(/^(?!.*secret)invalid (request path|Authorization header)/s);
      expect([fate, seen.connections]).toEqual(['unsent', 0]);
    },
  );

  it('opens a new connection after the server has asked to close, or has closed, the last', async () => {
    const { url, seen, server } = await listening(({ url }, response) =>
      response.writeHead(200, url === '/close' ? { Connection: 'close' } : {}).end('a'),
    );
    const transport = await transportTo(url);
    server.on('connection', (socket) => socket.on('close', () => server.emit('hung-up')));
    await Promise.all([ask(transport, { path: '/close' }), once(server, 'hung-up')]);
    server.once('request', ({ socket }, response) => response.on('finish', () => socket.end()));
    await Promise.all([ask(transport), once(server, 'hung-up')]);
    expect([await ask(transport), seen.connections]).toEqual([{ code: 200, body: 'a', date: expect.any(Number) }, 3]);
  });

  it('says what may have become of a request that got no whole answer, and never sends it again', async () => {
    const heard: unknown[] = [];
    const { url, server } = await listening(({ url, socket }, response) => {
      heard.push(url);
      if (url === '/api') response.end();
      else socket.end(url === '/half' ? 'HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nhalf' : '');
    });
    const transport = await transportTo(url);
    const fateOf = async (path: string) => (await ask(transport, { path })).fate;
    const afterAnother = async (path: string) => (await ask(transport), fateOf(path));
    expect(await fateOf('/none')).toBe('unknown');
    expect(await afterAnother('/none')).toBe('stale');
    expect(await afterAnother('/half')).toBe('unknown');
    expect(heard).toEqual(['/none', '/api', '/none', '/api', '/half']);
    (transport.proxy?.server ?? server).close();
    expect(await fateOf('/api')).toBe('unsent');
  });

  it('says nothing more once cancelled, and a late cancel does not touch the next exchange', async () => {
    const { url, server, seen } = await listening(({ url }, response) =>
      url === '/api' ? response.end('a') : response.write('a') && response.write('b'),
    );
    const transport = await transportTo(url);
    const listener = { data: vi.fn(), ended: vi.fn(), failed: vi.fn(), answered: vi.fn() };
    const endless = transport.stream({ method: 'GET', path: '/' }, { ...listener, opened: () => endless.cancel() });
    await once((await once(server, 'request'))[1], 'close');
    for (const call of Object.values(listener)) expect(call).not.toHaveBeenCalled();

    let late!: { cancel(): void };
    await new Promise(
      (answered) => (late = transport.request({ method: 'GET', path: '/api' }, { ...listener, answered })),
    );
    server.prependOnceListener('request', () => late.cancel());
    expect([await ask(transport), seen.connections]).toEqual([{ code: 200, body: 'a', date: expect.any(Number) }, 2]);
  });

  it('reads a head of up to 64 KiB', async () => {
    const { url } = await listening(({ url }, response) =>
      response.setHeader('Warning', 'x'.repeat(Number(url!.slice(1)) * 1024)).end(),
    );
    const transport = await transportTo(url);
    expect((await ask(transport, { path: '/63' })).code).toBe(200);
    expect((await ask(transport, { path: '/65' })).message).toMatch(/overflow/i);
  });
});

describe('the HTTP transport', () => {
  it('keeps one connection, frames the body of a DELETE, and reads Retry-After', async () => {
    const { url, seen } = await listening(({ url, headers }, response) =>
      response.writeHead(429, { 'Retry-After': 3 }).end(`${url} ${headers['content-length']}`),
    );
    const { transport } = await connect({ server: `${url}/prefix/` });
    for (let i = 0; i < 10; i++) {
      const answer = await ask(transport, { method: 'DELETE', body: '"ü"', query: { a: 'b=c&d', e: undefined } });
      expect(answer).toEqual({
        code: 429,
        body: '/prefix/api?a=b%3Dc%26d 4',
        retryAfterSeconds: 3,
        date: expect.closeTo(Date.now(), -5),
      });
    }
    expect(seen.connections).toBe(1);
  });

  it('tells a stale connection from a refused one, and drops the other kept ones with it', async () => {
    const { url, server, seen } = await listening();
    const { transport } = await connect({ server: url });
    await Promise.all([ask(transport), ask(transport), ask(transport)]);
    server.prependOnceListener('request', ({ socket }) => socket.resetAndDestroy());
    expect((await ask(transport)).fate).toBe('stale');
    expect([(await ask(transport)).code, seen.connections]).toEqual([200, 4]);
    server.close();
    transport.closeIdle();
    expect((await ask(transport)).fate).toBe('unsent');
  });

  it('stops reading an answer that has no end', async () => {
    const chunk = Buffer.alloc(2 ** 20, 'x');
    const { url } = await listening((_, response) => response.on('drain', () => response.write(chunk)).write(chunk));
    expect((await ask((await connect({ server: url })).transport)).fate).toBe('oversized');
  });

  it('asks for gzip except on a stream, and holds what it unpacks to the same limit', async () => {
    const packed = {
      '/api': gzipSync('ü'),
      '/huge': gzipSync(Buffer.alloc(2 ** 26 + 1), { level: 1 }),
      '/cut': gzipSync('ü').subarray(0, 12),
    };
    const { url } = await listening(({ url, headers }, response) =>
      headers['accept-encoding'] === 'gzip'
        ? response.setHeader('Content-Encoding', 'gzip').end(packed[url!])
        : response.end('plain'),
    );
    const { transport } = await connect({ server: url });
    expect((await ask(transport)).body).toBe('ü');
    expect((await ask(transport, { path: '/huge' })).fate).toBe('oversized');
    expect((await ask(transport, { path: '/cut' })).fate).toBe('unknown');
    const streamed = new Promise((data, failed) =>
      transport.stream({ method: 'GET', path: '/api' }, { opened() {}, data, failed, answered: failed, ended() {} }),
    );
    expect(await streamed).toBe('plain');
  });

  it('R63: joins characters that chunks split, and reports a stream that breaks', async () => {
    const bytes = Buffer.from('a😀');
    let open!: ServerResponse;
    const { url } = await listening((_, response) => (open = response).write(bytes.subarray(0, 3)));
    const { transport } = await connect({ server: url });
    const heard: string[] = [];
    const data = (text: string) => (heard.push(text) === 1 ? open.write(bytes.subarray(3)) : open.destroy());
    await new Promise((failed, wrong) =>
      transport.stream({ method: 'GET', path: '/' }, { opened() {}, data, failed, answered: wrong, ended: wrong }),
    );
    expect(heard).toEqual(['a', '😀']);
  });
});
