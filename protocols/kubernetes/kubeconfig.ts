// Finds out which server to talk to and as whom, by kubectl's rules. KubeConfig of @kubernetes/client-node is not
// used for this: it loads every generated client, ignores `tokenFile`, and falls back to localhost:8080.
import { existsSync, readFileSync } from 'node:fs';
import { isIPv6 } from 'node:net';
import { homedir } from 'node:os';
import { delimiter, dirname, join, resolve } from 'node:path';
import { isObject } from '../json/value.js';
import { messageOf } from '../runtime/log.js';
import { proxyFromEnvironment } from './proxy.js';

export interface ClusterEntry {
  server: string;
  'certificate-authority'?: string;
  'certificate-authority-data'?: string;
  'insecure-skip-tls-verify'?: boolean;
  'tls-server-name'?: string;
  'proxy-url'?: string;
  extensions?: { name: string; extension: unknown }[] | null;
}

export interface UserEntry {
  token?: string;
  tokenFile?: string;
  username?: string;
  password?: string;
  as?: string;
  'as-uid'?: string;
  'as-groups'?: string[];
  'as-user-extra'?: Record<string, string[]> | null;
  'client-certificate'?: string;
  'client-certificate-data'?: string;
  'client-key'?: string;
  'client-key-data'?: string;
  exec?: {
    command: string;
    apiVersion?: string;
    args?: string[];
    env?: { name: string; value: string }[] | null;
    interactiveMode?: string;
    provideClusterInfo?: boolean;
  };
  'auth-provider'?: { name: string; config?: Record<string, string> };
}

export interface Target {
  readonly cluster: ClusterEntry;
  readonly user: UserEntry;
  /** The file that defines the user, and under which name. Refreshed tokens are written back there. */
  readonly userSource?: { readonly path: string; readonly name: string };
  readonly namespace?: string;
  readonly context?: string;
  readonly inCluster: boolean;
}

export interface TargetOptions {
  /** A path. Without it: `KUBECONFIG`, then `~/.kube/config`, then the Pod's service account. */
  readonly kubeconfig?: string;
  readonly context?: string;
  /** Without `kubeconfig` or `context`, no stored credentials are sent to this server. */
  readonly server?: string;
  readonly token?: string;
  /** The path of a PEM file. */
  readonly certificateAuthority?: string;
  readonly insecureSkipTlsVerify?: boolean;
  readonly env?: NodeJS.ProcessEnv;
  readonly serviceAccountFolder?: string;
}

/** Its message is one line, fit to show as it is. */
export class ConnectError extends Error {
  override readonly name = 'ConnectError';
}

type Section = 'context' | 'cluster' | 'user';

interface ConfigFile {
  readonly path: string;
  readonly content: Record<string, unknown>;
}

const SERVICE_ACCOUNT_FOLDER = '/var/run/secrets/kubernetes.io/serviceaccount';

export async function findTarget(options: TargetOptions): Promise<Target> {
  const found = await stored(options);
  const cluster = { ...found.cluster, server: options.server ?? found.cluster.server };
  if (options.certificateAuthority) {
    cluster['certificate-authority'] = options.certificateAuthority;
    cluster['certificate-authority-data'] = undefined;
  }
  if (options.insecureSkipTlsVerify) cluster['insecure-skip-tls-verify'] = true;
  if (!/^https?:\/\//.test(cluster.server) || !URL.canParse(cluster.server)) {
    throw new ConnectError(`The API server's address ${JSON.stringify(cluster.server)} is not an http or https URL`);
  }
  cluster['proxy-url'] ||= proxyFromEnvironment(cluster.server, options.env ?? process.env);
  const user = options.token ? { token: options.token } : found.user;
  return { ...found, cluster, user: cluster.server.startsWith('https:') ? user : withoutCredentials(user) };
}

/** As with kubectl, nothing secret goes over plain HTTP, where `kubectl proxy` adds its own credentials. */
function withoutCredentials(user: UserEntry): UserEntry {
  return Object.fromEntries(Object.entries(user).filter(([key]) => key === 'as' || key.startsWith('as-')));
}

async function stored(options: TargetOptions): Promise<Target> {
  const { kubeconfig, context, server, env = process.env } = options;
  if (server && !kubeconfig && !context) return { cluster: { server }, user: {}, inCluster: false };
  const named = kubeconfig ? [kubeconfig] : (env.KUBECONFIG ?? '').split(delimiter).filter(Boolean);
  const candidates = named.length > 0 ? named : [join(env.HOME ?? homedir(), '.kube', 'config')];
  const paths = candidates.filter((path) => existsSync(path));
  if (paths.length > 0) return fromFiles(await Promise.all(paths.map(readConfig)), paths.join(delimiter), context);
  if (named.length > 0) throw new ConnectError(`The kubeconfig ${named.join(delimiter)} does not exist`);
  if (env.KUBERNETES_SERVICE_HOST && !context) return fromPod(env, options.serviceAccountFolder);
  throw new ConnectError('No Kubernetes configuration found: set KUBECONFIG, write ~/.kube/config, or run in a Pod');
}

function fromPod(env: NodeJS.ProcessEnv, folder = SERVICE_ACCOUNT_FOLDER): Target {
  const { KUBERNETES_SERVICE_HOST: host = '', KUBERNETES_SERVICE_PORT: port = '443' } = env;
  const [tokenFile, namespaceFile] = [join(folder, 'token'), join(folder, 'namespace')];
  if (!existsSync(tokenFile)) {
    throw new ConnectError(`The Pod has no service account token at ${tokenFile}: set automountServiceAccountToken`);
  }
  const server = `https://${isIPv6(host) ? `[${host}]` : host}:${port}`;
  return {
    cluster: { server, 'certificate-authority': join(folder, 'ca.crt') },
    user: { tokenFile },
    namespace: existsSync(namespaceFile) ? readFileSync(namespaceFile, 'utf8').trim() : undefined,
    inCluster: true,
  };
}

async function readConfig(path: string): Promise<ConfigFile> {
  const { parse } = await import('yaml');
  try {
    const content: unknown = parse(readFileSync(path, 'utf8'), { logLevel: 'error', uniqueKeys: false }) ?? {};
    if (!isObject(content)) throw new Error('it is not a YAML map');
    return { path: resolve(path), content };
  } catch (error) {
    // Only the first line: the rest quotes the file, which holds secrets.
    throw new ConnectError(`The kubeconfig ${path} cannot be read: ${messageOf(error).split('\n')[0]}`);
  }
}

/** Of several files, the first that has a setting wins. */
function fromFiles(files: ConfigFile[], source: string, wanted: string | undefined): Target {
  const context = wanted ?? files.map(({ content }) => content['current-context'] as string).find(Boolean);
  if (!context) throw new ConnectError(`The kubeconfig ${source} has no current-context`);
  const find = (section: Section, name: string): { path: string; settings: Record<string, unknown> } => {
    for (const { path, content } of files) {
      const list = content[`${section}s`];
      const item: unknown = Array.isArray(list) && list.find((each) => isObject(each) && each.name === name);
      if (isObject(item)) return { path, settings: isObject(item[section]) ? item[section] : {} };
    }
    throw new ConnectError(`The kubeconfig ${source} has no ${section} named ${JSON.stringify(name)}`);
  };
  const entry = <T>(section: Section, name: string): T => {
    const { path, settings } = find(section, name);
    return withAbsolutePaths(settings, dirname(path)) as T;
  };
  const { cluster, user, namespace } = entry<{ cluster: string; user?: string; namespace?: string }>(
    'context',
    context,
  );
  return {
    cluster: entry('cluster', cluster),
    user: user ? entry('user', user) : {},
    userSource: user ? { path: find('user', user).path, name: user } : undefined,
    namespace: namespace || undefined,
    context,
    inCluster: false,
  };
}

function withAbsolutePaths(entry: Record<string, unknown>, folder: string): Record<string, unknown> {
  for (const key of ['certificate-authority', 'client-certificate', 'client-key', 'tokenFile']) {
    if (typeof entry[key] === 'string' && entry[key]) entry[key] = resolve(folder, entry[key]);
  }
  const { exec } = entry;
  if (isObject(exec) && typeof exec.command === 'string' && exec.command.includes('/')) {
    exec.command = resolve(folder, exec.command);
  }
  return entry;
}

/** A kubeconfig with one context. */
export function kubeconfigText(cluster: ClusterEntry, user: UserEntry, name = 'local'): string {
  const config = {
    apiVersion: 'v1',
    kind: 'Config',
    'current-context': name,
    clusters: [{ name, cluster }],
    users: [{ name, user }],
    contexts: [{ name, context: { cluster: name, user: name } }],
  };
  return `${JSON.stringify(config, null, 2)}\n`;
}
