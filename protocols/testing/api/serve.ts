// Puts an in-memory API behind HTTP on loopback, so that another process can use it like any cluster.
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { kubeconfigText } from '../../kubernetes/kubeconfig.js';
import type { HttpRequest, HttpResponse, StreamListener, Transport } from '../../kubernetes/transport.js';
import { refusal, responseOf } from './refusals.js';
import { MOST_BODY_BYTES } from './router.js';
import type { MemoryApiServer } from './server.js';
import type { MemoryTransport, TransportOptions } from './transport.js';

export interface ServedApi {
  readonly url: string;
  /** The path of a kubeconfig, which `close` removes. */
  readonly kubeconfig: string;
  /** What the requests go through, for injecting faults. */
  readonly transport: MemoryTransport;
  close(): Promise<void>;
}

const METHODS: readonly unknown[] = ['GET', 'POST', 'PUT', 'PATCH', 'DELETE'];

/** Other users of the machine are kept out by a secret prefix in the URL, as kubectl sends no token over plain HTTP. */
export async function serve(
  api: MemoryApiServer,
  options: TransportOptions & { port?: number } = {},
): Promise<ServedApi> {
  const transport = api.transport(options);
  const token = randomBytes(16).toString('hex');
  const server = createServer({ keepAliveTimeout: 90_000 }, (incoming, outgoing) => {
    const chunks: Buffer[] = [];
    let bytes = 0;
    incoming.on('data', (chunk: Buffer) => (bytes += chunk.length) <= MOST_BODY_BYTES && chunks.push(chunk));
    incoming.on('end', () => {
      if (!incoming.url?.startsWith(`/${token}/`)) reply(outgoing, responseOf(refusal(401, 'Unauthorized')));
      else if (!METHODS.includes(incoming.method)) reply(outgoing, responseOf(refusal(405, 'method not allowed')));
      else if (bytes > MOST_BODY_BYTES) reply(outgoing, responseOf(refusal(413, 'Request entity too large')));
      else forward(transport, requestOf(incoming, token, Buffer.concat(chunks).toString()), outgoing);
    });
  });
  await once(server.listen(options.port ?? 0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/${token}`;
  const folder = await mkdtemp(join(tmpdir(), 'poolkeeper-memory-'));
  const kubeconfig = join(folder, 'kubeconfig');
  // @kubernetes/client-node refuses plain HTTP without this setting.
  await writeFile(kubeconfig, kubeconfigText({ server: url, 'insecure-skip-tls-verify': true }, {}), { mode: 0o600 });
  const close = async (): Promise<void> => {
    server.close();
    server.closeAllConnections();
    await rm(folder, { recursive: true, force: true });
  };
  return { url, kubeconfig, transport, close };
}

function requestOf({ method, url = '', headers }: IncomingMessage, token: string, body: string): HttpRequest {
  const [path = '', search] = url.slice(token.length + 1).split(/\?(.*)/);
  return {
    method: method as HttpRequest['method'],
    path,
    query: Object.fromEntries(new URLSearchParams(search)),
    body: body || undefined,
    contentType: headers['content-type']?.split(';')[0],
  };
}

function forward(transport: Transport, request: HttpRequest, outgoing: ServerResponse): void {
  const listener: StreamListener = {
    answered: (response) => reply(outgoing, response),
    failed: () => outgoing.destroy(),
    opened: (date) => outgoing.writeHead(200, headersAt(date)).flushHeaders(),
    data: (text) => outgoing.write(text),
    ended: () => outgoing.end(),
  };
  const isWatch = request.method === 'GET' && ['true', '1'].includes(request.query?.watch ?? '');
  const exchange = isWatch ? transport.stream(request, listener) : transport.request(request, listener);
  outgoing.on('close', () => exchange.cancel());
}

function reply(outgoing: ServerResponse, { code, body, retryAfterSeconds, date }: HttpResponse): void {
  outgoing
    .writeHead(code, { ...headersAt(date), ...(retryAfterSeconds && { 'Retry-After': retryAfterSeconds }) })
    .end(body);
}

function headersAt(date: number | undefined): Record<string, string> {
  return { 'Content-Type': 'application/json', ...(date !== undefined && { Date: new Date(date).toUTCString() }) };
}
