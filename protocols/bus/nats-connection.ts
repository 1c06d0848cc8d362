// Keeps one connection to NATS open for ever. The client's own reconnection is off: it hides why an attempt failed,
// gives up after two refused log-ins, and queues what is published meanwhile only to drop it.
import { readFileSync } from 'node:fs';
import {
  credsAuthenticator,
  DebugEvents,
  ErrorCode,
  Events,
  NatsError,
  type ConnectionOptions,
  type NatsConnection,
} from 'nats';
import { sleep } from '../runtime/clock.js';
import { messageOf } from '../runtime/log.js';
import type { Runtime } from '../runtime/runtime.js';
import type { NatsBusOptions, NatsCredentials } from './nats-options.js';
import { connectToServer } from './nats-transport.js';

export interface ConnectionEvents {
  opened(connection: NatsConnection): void;
  lost(): void;
}

const CONNECT_TIMEOUT_MS = 2000;
/** With two pings unanswered, a silent server is given up after three of these. */
const PING_INTERVAL_MS = 1000;
const RETRY_MS = 200;
/** A server that refuses the log-in has to hash a password for each attempt. */
const RETRY_LOGIN_MS = 2000;
const REPEAT_WARNING_MS = 30_000;

/** Never rejects. It resolves after the signal aborts and the caller has closed the last connection. */
export async function stayConnected(
  options: NatsBusOptions,
  { clock, random, log }: Runtime,
  events: ConnectionEvents,
  signal: AbortSignal,
): Promise<void> {
  const warnedAt = new Map<string, number>();
  const warn = (server: string, error: string, message: string): void => {
    const [key, now] = [`${server} ${error}`, clock.monotonic()];
    for (const [old, at] of warnedAt) if (now - at > REPEAT_WARNING_MS) warnedAt.delete(old);
    if (warnedAt.has(key) || signal.aborted) return;
    warnedAt.set(key, now);
    log.warn({ server, error }, message);
  };

  const { servers } = options;
  // A server with `handshake_first` waits for TLS where others greet, and nothing but its silence says so.
  const tlsFirst = new Set<string>();
  for (let turn = Math.floor(random.fraction() * servers.length); !signal.aborted; turn++) {
    const server = servers[turn % servers.length]!;
    let retryMs = RETRY_MS / servers.length;
    try {
      const connection = await connectToServer(connectionOptions(options, server, tlsFirst.has(server)));
      if (signal.aborted) return await connection.close();
      log.info({ server }, 'Connected to NATS');
      const silent = untilSilent(connection, (error) => warn(server, error, 'NATS refused an operation'));
      events.opened(connection);
      const error = await Promise.race([silent, connection.closed()]);
      void connection.close();
      events.lost();
      if (!signal.aborted) log.warn({ server, error: error?.message }, 'Lost the connection to NATS');
    } catch (error) {
      const wasSilent = error instanceof NatsError && error.code === ErrorCode.Timeout;
      if (!tlsFirst.delete(server) && wasSilent && options.tls) tlsFirst.add(server);
      warn(server, explain(error), 'Cannot connect to NATS; still trying');
      if (error instanceof NatsError && error.isAuthError()) retryMs = RETRY_LOGIN_MS;
    }
    await sleep(clock, retryMs * (1 - random.fraction() / 2), signal);
  }
}

function connectionOptions(
  { member, credentials, tls }: NatsBusOptions,
  server: string,
  handshakeFirst: boolean,
): ConnectionOptions {
  return {
    servers: server,
    name: `poolkeeper ${member}`,
    reconnect: false,
    // The system's resolver knows a Pod's search domains; the client's does not.
    resolve: false,
    timeout: CONNECT_TIMEOUT_MS,
    pingInterval: PING_INTERVAL_MS,
    maxPingOut: 2,
    noAsyncTraces: true,
    ...(tls && { tls: { ...tls, handshakeFirst } }),
    ...login(credentials),
  };
}

function login(credentials: NatsCredentials | undefined): ConnectionOptions {
  if (!credentials) return {};
  if ('token' in credentials) return { token: credentials.token };
  if ('user' in credentials) return { user: credentials.user, pass: credentials.password };
  const authenticator = credsAuthenticator(readFileSync(credentials.file));
  try {
    authenticator('a trial nonce');
  } catch {
    throw new Error('The credentials file does not hold a user JWT and a seed');
  }
  return { authenticator };
}

function explain(error: unknown): string {
  if (error instanceof NatsError && error.message === 'tls') return 'TLS is required, and the server does not offer it';
  return messageOf(error);
}

/**
 * Reports the server's errors, and resolves if it stops answering pings. `closed()` cannot tell that: it waits for
 * the socket to take what is queued, which a silent server never lets it do.
 */
async function untilSilent(connection: NatsConnection, report: (error: string) => void): Promise<Error | undefined> {
  for await (const { type, data, permissionContext: denied } of connection.status()) {
    if (type === DebugEvents.StaleConnection) return new Error('The server stopped answering');
    if (type !== Events.Error) continue;
    // The first tokens say which permission is missing; the rest differ from message to message.
    report(denied ? `no permission for ${denied.operation} on ${denied.subject.split('.', 3).join('.')}` : `${data}`);
  }
  return undefined;
}
