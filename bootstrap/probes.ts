// Serves /healthz, /readyz and /metrics (O28).
import { once } from 'node:events';
import { createServer, type Server, type ServerResponse } from 'node:http';
import { messageOf } from '../protocols/runtime/log.js';

export interface Probed {
  readonly isAlive: boolean;
  readonly isReady: boolean;
}

export interface ProbeOptions {
  readonly port: number;
  /** All addresses in a pod; loopback elsewhere, so that a laptop offers nothing to its network. */
  readonly inPod: boolean;
  readonly metrics?: { readonly contentType: string; scrape(): Promise<string> };
  /** Runs further checks, and names those that fail. It never rejects. */
  readonly failing?: (kind: 'liveness' | 'readiness') => Promise<string[]>;
}

/** Resolves to the listening server. */
export async function serveProbes(probed: Probed, { port, inPod, metrics, failing }: ProbeOptions): Promise<Server> {
  const server = createServer(({ url = '' }, response) => {
    const path = url.split('?', 1)[0];
    if (path === '/healthz') void verdict(response, probed.isAlive, failing?.('liveness'));
    else if (path === '/readyz') void verdict(response, probed.isReady, failing?.('readiness'));
    else if (path === '/metrics' && metrics) {
      metrics.scrape().then(
        (text) => response.writeHead(200, { 'Content-Type': metrics.contentType }).end(text),
        (error) => response.writeHead(500).end(`${messageOf(error)}\n`),
      );
    } else response.writeHead(404).end('not found\n');
  });
  try {
    await once(server.listen(port, inPod ? undefined : '127.0.0.1'), 'listening');
  } catch (error) {
    throw new Error(
      `Cannot listen on port ${port} (${(error as NodeJS.ErrnoException).code}); is METRICS_PORT in use?`,
      { cause: error },
    );
  }
  return server;
}

export function closeServer(server: Server): void {
  server.close().closeAllConnections();
}

async function verdict(response: ServerResponse, ok: boolean, failing?: Promise<string[]>): Promise<void> {
  const names = (await failing) ?? [];
  if (names.length > 0) response.writeHead(503).end(`not ok: ${names.join(', ')}\n`);
  else response.writeHead(ok ? 200 : 503).end(ok ? 'ok\n' : 'not ok\n');
}
