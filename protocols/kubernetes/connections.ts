// The kept connections to one API server, direct or through a proxy. Each is an undici dispatcher that carries one
// exchange at a time. undici's own Pool neither says whether a connection was used before, nor drops only idle ones.
import type { Dispatcher } from 'undici';
import buildConnector from 'undici/lib/core/connect.js';
import Client from 'undici/lib/dispatcher/client.js';
import { secureContextOf, type Certificates } from '../runtime/tls.js';
import type { ClusterEntry } from './kubeconfig.js';
import { Pinger } from './pinger.js';
import { proxyAddress } from './proxy.js';

/** Below the idle limits of the API server (90 s) and of common load balancers (60 s), so that we close first. */
const IDLE_MS = 50_000;
const LIMITS = { keepAliveTimeout: IDLE_MS, keepAliveMaxTimeout: IDLE_MS, maxHeaderSize: 64 * 1024 };
const TCP_KEEP_ALIVE_MS = 1000;

export class Connections {
  /** The most recently used comes last and is taken first, so that those that are not needed time out. */
  readonly #idle: Dispatcher[] = [];

  private constructor(
    private readonly open: (elsewhere?: string) => Dispatcher,
    private readonly pinger?: Pinger,
  ) {}

  static async to(cluster: ClusterEntry, certificates: Certificates): Promise<Connections> {
    const tls = {
      secureContext: cluster.server.startsWith('https:') ? await secureContextOf(certificates) : undefined,
      keepAliveInitialDelay: TCP_KEEP_ALIVE_MS,
      ...(cluster['tls-server-name'] && { servername: cluster['tls-server-name'] }),
      ...(cluster['insecure-skip-tls-verify'] === true && { rejectUnauthorized: false }),
    };
    if (cluster['proxy-url']) {
      const uri = proxyAddress(cluster['proxy-url']);
      // The whole of undici, with fetch, caches and mocks, is loaded only here.
      const { ProxyAgent } = await import('undici');
      return new Connections(() => new ProxyAgent({ ...LIMITS, uri, requestTls: tls, connections: 1 }));
    }
    const [{ origin }, connect] = [new URL(cluster.server), buildConnector(tls)];
    const pinger = origin.startsWith('https:') ? new Pinger(origin, tls) : undefined;
    return new Connections((elsewhere) => new Client(elsewhere ?? origin, { ...LIMITS, connect }), pinger);
  }

  /** The taker gives it back with `keep`, or destroys it. One to another origin, for a redirect, is not to be kept. */
  take(elsewhere?: string): { connection: Dispatcher; wasKept: boolean } {
    const kept = elsewhere ? undefined : this.#idle.pop();
    return { connection: kept ?? this.open(elsewhere), wasKept: kept !== undefined };
  }

  keep(connection: Dispatcher): void {
    this.#idle.push(connection);
  }

  ping(): Promise<void> {
    return this.pinger?.ping() ?? Promise.reject(new Error('a ping needs a direct connection with TLS'));
  }

  closeIdle(): void {
    this.pinger?.close();
    for (const connection of this.#idle.splice(0)) void connection.destroy();
  }
}
