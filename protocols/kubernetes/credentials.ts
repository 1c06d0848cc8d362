// Keeps the headers and the connections of a target current while tokens and certificates rotate (R72).
import { readFile } from 'node:fs/promises';
import { settlesWithin, type Clock } from '../runtime/clock.js';
import { messageOf } from '../runtime/log.js';
import { pem } from '../runtime/tls.js';
import { Connections } from './connections.js';
import type { Plugin, Secrets } from './credential-plugins.js';
import type { Target, UserEntry } from './kubeconfig.js';

export interface Identity {
  readonly connections: Connections;
  readonly headers: Readonly<Secrets['headers']>;
}

const FRESH_FOR_MS = 30_000;
/** A server that refuses every token must not make each request start an exec plugin. */
const RENEW_AT_MOST_EVERY_MS = 1000;
const PLUGIN_TIMEOUT_MS = 120_000;

export class Credentials {
  #identity: Identity | undefined;
  #tls = '';
  #loadedAt = -Infinity;
  #renewedAt = -Infinity;
  #loading: Promise<void> | undefined;
  #failure: string | undefined;
  #plugin: Plugin | undefined;

  constructor(
    private readonly target: Target,
    private readonly clock: Clock,
  ) {}

  /** Whether reading them again could give something else. */
  get isRenewable(): boolean {
    const { user } = this.target;
    return Boolean(user.tokenFile || user.exec || user['auth-provider'] || user['client-certificate']);
  }

  /** @param refused an identity that the server has just answered with 401 */
  async current(refused?: Identity): Promise<Identity> {
    const now = this.clock.monotonic();
    if (refused && refused === this.#identity && now - this.#renewedAt >= RENEW_AT_MOST_EVERY_MS) {
      [this.#renewedAt, this.#loadedAt, this.#plugin] = [now, -Infinity, undefined];
    }
    if (now - this.#loadedAt >= FRESH_FOR_MS) {
      await (this.#loading ??= this.#refresh().finally(() => (this.#loading = undefined)));
    }
    if (refused && this.#failure)
      throw new Error(`the credentials were refused, and renewing them failed: ${this.#failure}`);
    return this.#identity!;
  }

  closeIdle(): void {
    this.#identity?.connections.closeIdle();
  }

  /** A failure, such as a file that is missing in mid-rotation, leaves the last credentials in use. */
  async #refresh(): Promise<void> {
    try {
      [this.#identity, this.#failure] = [await this.#load(), undefined];
    } catch (error) {
      if (!this.#identity) throw error;
      this.#failure = messageOf(error);
    }
    this.#loadedAt = this.clock.monotonic();
  }

  async #load(): Promise<Identity> {
    const { cluster, user } = this.target;
    const secrets: Secrets = {
      headers: await headersOf(user),
      ca: await pem(cluster['certificate-authority-data'], cluster['certificate-authority']),
      cert: await pem(user['client-certificate-data'], user['client-certificate']),
      key: await pem(user['client-key-data'], user['client-key']),
    };
    if (!secrets.headers.Authorization && (user.exec || user['auth-provider'])) await this.#askPlugin(secrets);
    const { headers, ...tls } = secrets;
    if (this.#identity && JSON.stringify(tls) === this.#tls) return { ...this.#identity, headers };
    const connections = await Connections.to(cluster, tls);
    this.closeIdle();
    this.#tls = JSON.stringify(tls);
    return { headers, connections };
  }

  async #askPlugin(secrets: Secrets): Promise<void> {
    const { user } = this.target;
    try {
      const asking = (this.#plugin ??= await (await import('./credential-plugins.js')).pluginFor(this.target))(secrets);
      if (!(await settlesWithin(this.clock, PLUGIN_TIMEOUT_MS, asking))) throw new Error('it did not answer in time');
      await asking;
    } catch (error) {
      const name = user.exec?.command ?? user['auth-provider']?.name;
      throw new Error(`the credential plugin ${name} failed: ${messageOf(error).trim()}`, { cause: error });
    }
  }
}

/** The API server decodes it. `encodeURIComponent` leaves parentheses, which a header's name may not hold. */
const headerKey = (key: string): string => encodeURIComponent(key).replaceAll('(', '%28').replaceAll(')', '%29');

async function headersOf(user: UserEntry): Promise<Secrets['headers']> {
  const token = user.tokenFile ? (await readFile(user.tokenFile, 'utf8')).trim() : user.token;
  const basic = user.username && Buffer.from(`${user.username}:${user.password ?? ''}`).toString('base64');
  return {
    ...(basic && { Authorization: `Basic ${basic}` }),
    ...(token && { Authorization: `Bearer ${token}` }),
    ...(user.as && { 'Impersonate-User': user.as }),
    ...(user['as-uid'] && { 'Impersonate-Uid': user['as-uid'] }),
    ...(user['as-groups']?.length && { 'Impersonate-Group': user['as-groups'] }),
    ...Object.fromEntries(
      Object.entries(user['as-user-extra'] ?? {}).map(([key, values]) => [
        `Impersonate-Extra-${headerKey(key)}`,
        values,
      ]),
    ),
  };
}
