import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { onTestFinished } from 'vitest';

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
