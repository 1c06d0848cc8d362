// Where NATS is and how to log in. No error here quotes a setting that may hold a secret.
import { accessSync, constants } from 'node:fs';

export type NatsCredentials =
  { readonly file: string } | { readonly user: string; readonly password: string } | { readonly token: string };

/** Files are read at each connection, so they can be rotated. */
export interface NatsTls {
  readonly caFile?: string;
  readonly certFile?: string;
  readonly keyFile?: string;
}

export interface NatsOptions {
  /** Each as `host:port`. */
  readonly servers: readonly string[];
  readonly credentials?: NatsCredentials | undefined;
  /** If set, a server without TLS is refused. */
  readonly tls?: NatsTls | undefined;
}

export interface NatsBusOptions extends NatsOptions {
  /** Replicas meet only those of the same installation. Any text will do. */
  readonly installation: string;
  /** The name of this replica. */
  readonly member: string;
}

type Env = Readonly<Record<string, string | undefined>>;

interface Server {
  readonly address: string;
  readonly secure: boolean;
  readonly credentials: NatsCredentials | undefined;
}

const DEFAULT_PORT = 4222;

/** Nothing without NATS_URL. Throws a one-line error that names the variable at fault. */
export function natsOptionsFrom(env: Env): NatsOptions | undefined {
  if (!env.NATS_URL?.trim()) return undefined;
  const urls = env.NATS_URL.split(/[\s,]+/).filter(Boolean);
  if (urls.length === 0) throw new Error('NATS_URL names no server');
  const servers = urls.map(parseServer);
  return {
    servers: servers.map(({ address }) => address),
    credentials: credentialsFrom(env, servers),
    tls: tlsFrom(env, servers),
  };
}

function parseServer(text: string, index: number): Server {
  try {
    const url = new URL(text.includes('://') ? text : `nats://${text}`);
    const hasExtras = url.pathname.length > 1 || url.search !== '' || url.hash !== '';
    if (!['nats:', 'tls:'].includes(url.protocol) || !url.hostname || url.port === '0' || hasExtras) throw new Error();
    const [user, password] = [decodeURIComponent(url.username), decodeURIComponent(url.password)];
    return {
      address: `${url.hostname}:${url.port || DEFAULT_PORT}`,
      secure: url.protocol === 'tls:',
      credentials: password ? { user, password } : user ? { token: user } : undefined,
    };
  } catch {
    throw new Error(`NATS_URL: server ${index + 1} is not of the form nats://host:port or tls://host:port`);
  }
}

function credentialsFrom(env: Env, servers: readonly Server[]): NatsCredentials | undefined {
  const { NATS_USER: user, NATS_PASSWORD: password, NATS_TOKEN: token } = env;
  if (!user !== !password) throw new Error('NATS_USER and NATS_PASSWORD must be set together');
  const inUrls = servers.flatMap(({ credentials }) => credentials ?? []);
  if (new Set(inUrls.map((credentials) => JSON.stringify(credentials))).size > 1)
    throw new Error('NATS_URL: the servers must all have the same credentials');

  const file = readableFile(env, 'NATS_CREDS');
  const ways = Object.entries({
    NATS_CREDS: file ? { file } : undefined,
    NATS_USER: user && password ? { user, password } : undefined,
    NATS_TOKEN: token ? { token } : undefined,
    NATS_URL: inUrls[0],
  }).filter(([, credentials]) => credentials);
  if (ways.length > 1) throw new Error(`${ways.map(([name]) => name).join(' and ')} each give credentials; use one`);
  return ways[0]?.[1];
}

function tlsFrom(env: Env, servers: readonly Server[]): NatsTls | undefined {
  if (!env.NATS_CERT !== !env.NATS_KEY) throw new Error('NATS_CERT and NATS_KEY must be set together');
  const [caFile, certFile, keyFile] = ['NATS_CA', 'NATS_CERT', 'NATS_KEY'].map((name) => readableFile(env, name));
  if (!caFile && !certFile && !servers.some(({ secure }) => secure)) return undefined;
  return { ...(caFile && { caFile }), ...(certFile && { certFile, keyFile }) };
}

function readableFile(env: Env, name: string): string | undefined {
  const path = env[name];
  if (!path) return undefined;
  try {
    accessSync(path, constants.R_OK);
    return path;
  } catch (error) {
    // The value may be the secret itself, set in place of its path.
    throw new Error(`${name} must be the path of a readable file (${(error as NodeJS.ErrnoException).code})`);
  }
}
