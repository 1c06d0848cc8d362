// Exec plugins and auth providers. This and what it imports are loaded only for a kubeconfig that has one.
import { spawn, type SpawnOptions } from 'node:child_process';
import { readFile, writeFile } from 'node:fs/promises';
import { isObject } from '../json/value.js';
import { messageOf } from '../runtime/log.js';
import { pem, secureContextOf, type Certificates } from '../runtime/tls.js';
import type { Target, UserEntry } from './kubeconfig.js';
import { parse } from './replies.js';

export interface Secrets extends Certificates {
  headers: Record<string, string | string[]>;
}

/** Adds its token or certificate. It keeps what it has got for as long as that is valid. */
export type Plugin = (secrets: Secrets) => Promise<void>;

/** Longer than credentials are used without being asked for again. */
const REFRESH_AHEAD_MS = 40_000;

export async function pluginFor(target: Target): Promise<Plugin> {
  const { exec, 'auth-provider': authProvider } = target.user;
  if (exec) return execPlugin(target, exec);
  if (authProvider?.name === 'oidc') return oidcPlugin(target, (authProvider.config ??= {}));
  const config = new (await import('@kubernetes/client-node/dist/config.js')).KubeConfig();
  const cluster = { name: 'cluster', server: 'https://unused.invalid', skipTLSVerify: false };
  config.loadFromClusterAndUser(cluster, { name: 'user', authProvider });
  return async ({ headers }) => config.applyToHTTPSOptions({ headers });
}

async function execPlugin({ cluster }: Target, exec: NonNullable<UserEntry['exec']>): Promise<Plugin> {
  const { ExecAuth } = await import('@kubernetes/client-node/dist/exec_auth.js');
  const interactive = exec.interactiveMode !== 'Never' && process.stdin.isTTY === true;
  // A plugin says on standard error how to log in, and may then wait until that is done.
  const execFn = (command: string, args: string[] = [], options: SpawnOptions): unknown => {
    const child = spawn(command, args ?? [], {
      ...options,
      stdio: [interactive ? 'inherit' : 'ignore', 'pipe', 'pipe'],
    });
    child.stderr!.on('data', (text: string) => process.stderr.write(text));
    return child;
  };
  const plugin = Object.assign(new ExecAuth() as object, { execFn }) as unknown as InstanceType<typeof ExecAuth>;
  return (secrets) => {
    const { server, extensions } = cluster;
    const about = {
      server,
      'tls-server-name': cluster['tls-server-name'],
      'insecure-skip-tls-verify': cluster['insecure-skip-tls-verify'],
      'certificate-authority-data': secrets.ca && Buffer.from(secrets.ca).toString('base64'),
      'proxy-url': cluster['proxy-url'],
      config: extensions?.find(({ name }) => name === 'client.authentication.k8s.io/exec')?.extension,
    };
    const spec = { interactive, cluster: exec.provideClusterInfo ? about : undefined };
    const info = JSON.stringify({ apiVersion: exec.apiVersion, kind: 'ExecCredential', spec });
    const env = [...(exec.env ?? []), { name: 'KUBERNETES_EXEC_INFO', value: info }];
    return plugin.applyAuthentication({ name: 'user', exec: { ...exec, env } }, secrets);
  };
}

/** client-node's own refresh cannot work: it passes openid-client no URL, no secret and no authority. */
function oidcPlugin(target: Target, config: Record<string, string>): Plugin {
  return async ({ headers }) => {
    if (expiryOf(config['id-token']) < Date.now() + REFRESH_AHEAD_MS && config['refresh-token']) {
      const tokens = await refreshed(config);
      Object.assign(config, tokens);
      // An issuer may take each refresh token only once, and kubectl needs the next. A mounted file cannot be written.
      if (target.userSource) await store(target.userSource, tokens).catch(() => undefined);
    }
    if (!config['id-token']) throw new Error('it has neither an id-token nor a refresh-token');
    headers.Authorization = `Bearer ${config['id-token']}`;
  };
}

function expiryOf(token = ''): number {
  const claims = parse(Buffer.from(token.split('.')[1] ?? '', 'base64url').toString());
  return isObject(claims) && typeof claims.exp === 'number' ? claims.exp * 1000 : 0;
}

async function refreshed(config: Record<string, string>): Promise<Record<string, string>> {
  const [oidc, { EnvHttpProxyAgent, fetch }] = await Promise.all([import('openid-client'), import('undici')]);
  const { 'idp-issuer-url': issuer = '', 'client-id': client = '', 'client-secret': secret } = config;
  if (!URL.canParse(issuer) || !client)
    throw new Error('its token has expired, and idp-issuer-url or client-id is missing');
  const ca = await pem(config['idp-certificate-authority-data'], config['idp-certificate-authority']);
  const tls = { secureContext: await secureContextOf({ ca }) };
  const dispatcher = new EnvHttpProxyAgent({ connect: tls, requestTls: tls });
  try {
    const server = await oidc.discovery(new URL(issuer), client, secret || undefined, undefined, {
      [oidc.customFetch]: (url, options) =>
        fetch(url, { ...options, dispatcher }) as Promise<unknown> as Promise<Response>,
      // As kubectl does. Whoever names an issuer without TLS has chosen so.
      execute: issuer.startsWith('http:') ? [oidc.allowInsecureRequests] : [],
    });
    const { id_token, refresh_token } = await oidc.refreshTokenGrant(server, config['refresh-token']!);
    if (!id_token) throw new Error('the issuer gave no id_token');
    return { 'id-token': id_token, ...(refresh_token && { 'refresh-token': refresh_token }) };
  } catch (error) {
    const { error: code, cause } = error as { error?: string; cause?: unknown };
    const why = code ?? messageOf(cause instanceof Error ? cause : error);
    throw new Error(`its token has expired, and ${issuer} did not refresh it: ${why}`, { cause: error });
  } finally {
    await dispatcher.close();
  }
}

/** Everything else in the file stays as it is, comments included. */
async function store({ path, name }: NonNullable<Target['userSource']>, tokens: Record<string, string>): Promise<void> {
  const document = (await import('yaml')).parseDocument(await readFile(path, 'utf8'));
  const index = (document.toJS() as { users: { name: string }[] }).users.findIndex((user) => user.name === name);
  if (index < 0) return;
  for (const [key, token] of Object.entries(tokens))
    document.setIn(['users', index, 'user', 'auth-provider', 'config', key], token);
  await writeFile(path, document.toString({ lineWidth: 0 }));
}
