import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { connect, createServer as createTcpServer, type AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Duplex } from 'node:stream';
import { onTestFinished } from 'vitest';
import type { HttpRequest, Transport } from '../../../protocols/kubernetes/transport.js';
import { issuedByIntermediate } from '../../support/certificates.js';

/** A server that answers with the Authorization header, unless `handle` is given. */
export async function listening(
  handle = (request: IncomingMessage, response: ServerResponse): unknown => response.end(request.headers.authorization),
) {
  const server = createServer(handle);
  const seen = { connections: 0 };
  server.on('connection', () => seen.connections++);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return { server, seen, url: `http://127.0.0.1:${(server.address() as AddressInfo).port}` };
}

/** The same over TLS. `cluster` is its entry for a kubeconfig, whose authority is an intermediate one. */
export async function listeningSecurely(
  handle = (request: IncomingMessage, response: ServerResponse): unknown => response.end(request.headers.authorization),
) {
  const folder = mkdtempSync(join(tmpdir(), 'listening-'));
  const { cert, key, ca } = issuedByIntermediate(folder);
  const server = createTlsServer({ cert: readFileSync(cert), key: readFileSync(key) }, handle);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => (server.close().closeAllConnections(), rmSync(folder, { recursive: true })));
  const url = `https://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return { url, ca, cluster: { server: url, 'certificate-authority': ca } };
}

/** An HTTP proxy that tunnels to the port that is asked for, on loopback whatever the host. */
export async function proxying() {
  const proxy = await listening();
  const tunnels: IncomingMessage[] = [];
  proxy.server.on('connect', (request, client) => {
    tunnels.push(request);
    client.write('HTTP/1.1 200 OK\r\n\r\n');
    tunnel(client, Number(request.url!.split(':').at(-1)));
  });
  return { ...proxy, tunnels };
}

/** Resolves to the answer or the error. */
export const ask = (transport: Transport, request: Partial<HttpRequest> = {}): Promise<any> =>
  new Promise((done) =>
    transport.request({ method: 'GET', path: '/api', ...request }, { answered: done, failed: done }),
  );

/** A SOCKS5 proxy without a password, which also tunnels on loopback only. Resolves to its URL. */
export async function socksProxying() {
  const server = createTcpServer(async (client) => {
    await once(client, 'data');
    client.write(Buffer.from([5, 0]));
    const [request] = await once(client, 'data');
    client.write(Buffer.from([5, 0, 0, 1, 0, 0, 0, 0, 0, 0]));
    tunnel(client, request.readUInt16BE(request.length - 2));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return `socks5://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

function tunnel(client: Duplex, port: number) {
  const upstream = connect(port, '127.0.0.1');
  for (const socket of [client, upstream]) socket.on('error', () => (client.destroy(), upstream.destroy()));
  client.pipe(upstream).pipe(client);
}
