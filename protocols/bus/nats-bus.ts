// The bus over NATS. Subjects hold only the installation and addresses, both as safe tokens:
//
//   poolkeeper.INSTALLATION.to.ADDRESS           requests and sends
//   poolkeeper.INSTALLATION.reply.ADDRESS.ID     replies
//   poolkeeper.INSTALLATION.member.ADDRESS       announcements; an empty one is a withdrawal
import type { Msg, NatsConnection } from 'nats';
import { Refusal } from '../messages/message.js';
import { settlesWithin } from '../runtime/clock.js';
import { messageOf } from '../runtime/log.js';
import type { Runtime } from '../runtime/runtime.js';
import {
  type Bus,
  checkSize,
  MAX_MESSAGE_BYTES,
  notConnected,
  type Receiver,
  type Roster,
  type RosterWatcher,
} from './bus.js';
import { isAddress, newAddress, safeToken } from './names.js';
import { stayConnected } from './nats-connection.js';
import type { NatsBusOptions } from './nats-options.js';
import { NatsRoster } from './nats-roster.js';
import { OpenRequests } from './open-requests.js';

const FAREWELL_MS = 500;
const NO_RESPONDERS = 503;

const lastToken = (subject: string): string => subject.slice(subject.lastIndexOf('.') + 1);

export class NatsBus implements Bus {
  readonly address: string;
  readonly #runtime: Runtime;
  readonly #prefix: string;
  readonly #bucket: string;
  readonly #requests: OpenRequests;
  readonly #watchers = new Set<RosterWatcher>();
  readonly #closing = new AbortController();
  #session: { connection: NatsConnection; roster: NatsRoster } | undefined;
  #maxBytes = MAX_MESSAGE_BYTES;
  #receiver: Receiver | undefined;

  constructor(options: NatsBusOptions, runtime: Runtime) {
    const installation = safeToken(options.installation);
    this.address = newAddress(options.member, runtime.random);
    this.#runtime = runtime;
    this.#prefix = `poolkeeper.${installation}`;
    this.#bucket = `poolkeeper-${installation}`;
    this.#requests = new OpenRequests(runtime.clock);
    const events = { opened: (connection: NatsConnection) => this.#opened(connection), lost: () => this.#lost() };
    void stayConnected(options, runtime, events, this.#closing.signal);
  }

  get connected(): boolean {
    return this.#session?.connection.isClosed() === false;
  }

  listen(receiver: Receiver): void {
    const isFirst = !this.#receiver;
    this.#receiver = receiver;
    if (isFirst && this.connected) this.#subscribeToMessages();
  }

  request(to: string, payload: string, timeoutMs: number): Promise<string> {
    return this.#requests.start(timeoutMs, (id) =>
      this.#post(to, payload, `${this.#prefix}.reply.${this.address}.${id}`),
    );
  }

  send(to: string, payload: string): void {
    this.#post(to, payload);
  }

  announce(record: string): void {
    this.#publish(`${this.#prefix}.member.${this.address}`, record);
    void this.#session?.roster.write(this.address, record);
  }

  async withdraw(): Promise<void> {
    const sayFarewell = (): void => this.#publish(`${this.#prefix}.member.${this.address}`, '');
    if (!this.#session) return;
    sayFarewell();
    await settlesWithin(this.#runtime.clock, FAREWELL_MS, this.#session.roster.write(this.address, undefined));
    // Once more, for a newcomer that missed the first and found the record just before it went.
    sayFarewell();
  }

  watch(watcher: RosterWatcher): () => void {
    this.#watchers.add(watcher);
    return () => void this.#watchers.delete(watcher);
  }

  roster(): Promise<Roster> {
    return this.#session?.roster.read() ?? Promise.reject(notConnected());
  }

  async close(): Promise<void> {
    this.#closing.abort();
    const connection = this.#session?.connection;
    if (!connection || connection.isClosed()) return;
    await settlesWithin(this.#runtime.clock, FAREWELL_MS, connection.flush());
    await settlesWithin(this.#runtime.clock, FAREWELL_MS, connection.close());
  }

  #opened(connection: NatsConnection): void {
    this.#session = { connection, roster: new NatsRoster(connection, this.#bucket, this.#runtime.log) };
    this.#maxBytes = Math.min(MAX_MESSAGE_BYTES, connection.info?.max_payload ?? Infinity);
    if (this.#receiver) this.#subscribeToMessages();
    this.#subscribe(`reply.${this.address}.*`, (message) => {
      const id = Number(lastToken(message.subject));
      if (message.data.length === 0 && message.headers?.code === NO_RESPONDERS) this.#requests.nobodyListens(id);
      else this.#requests.answered(id, message.string());
    });
    this.#subscribe('member.*', (message) => {
      const address = lastToken(message.subject);
      if (isAddress(address)) this.#tellWatchers((watcher) => watcher.heard(address, message.string() || undefined));
    });
    this.#tellWatchers((watcher) => watcher.connectionChanged(true));
  }

  #lost(): void {
    this.#session = undefined;
    this.#requests.connectionLost();
    this.#tellWatchers((watcher) => watcher.connectionChanged(false));
  }

  #subscribeToMessages(): void {
    this.#subscribe(`to.${this.address}`, (message) => {
      const replyTo = message.reply;
      const reply = (payload: string): void => {
        checkSize(payload, this.#maxBytes);
        this.#publish(replyTo!, payload);
      };
      this.#receiver?.(message.string(), replyTo ? reply : undefined);
    });
  }

  #subscribe(suffix: string, receive: (message: Msg) => void): void {
    this.#session?.connection.subscribe(`${this.#prefix}.${suffix}`, {
      callback: (error, message) => error || this.#guard(() => receive(message)),
    });
  }

  #tellWatchers(tell: (watcher: RosterWatcher) => void): void {
    for (const watcher of [...this.#watchers]) this.#guard(() => tell(watcher));
  }

  /** An error that reaches the client stops its reader, and leaves the connection open and deaf. */
  #guard(work: () => void): void {
    try {
      work();
    } catch (error) {
      this.#runtime.log.error({ error: messageOf(error) }, 'Failed to handle something from NATS');
    }
  }

  #post(to: string, payload: string, reply?: string): void {
    if (!this.connected) throw notConnected();
    if (!isAddress(to)) throw new Refusal('no-route', 'That is not the address of a member');
    checkSize(payload, this.#maxBytes);
    this.#publish(`${this.#prefix}.to.${to}`, payload, reply);
  }

  #publish(subject: string, payload: string, reply?: string): void {
    // Buffer takes small sizes from a pool, where the client's TextEncoder allocates each.
    if (this.connected) this.#session!.connection.publish(subject, Buffer.from(payload), reply ? { reply } : undefined);
  }
}
