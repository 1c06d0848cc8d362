// JSON requests over NATS between a coordinator and its workers, under `poolkeeper-load.GROUP.`. No replica listens
// there, and it needs no JetStream.
import { ErrorCode, NatsError, type Msg, type NatsConnection } from 'nats';
import { safeToken } from '../../protocols/bus/names.js';
import { stayConnected } from '../../protocols/bus/nats-connection.js';
import type { NatsOptions } from '../../protocols/bus/nats-options.js';
import { settlesWithin, waitUntil } from '../../protocols/runtime/clock.js';
import { messageOf, silentLogger, type LogFields } from '../../protocols/runtime/log.js';
import type { Runtime } from '../../protocols/runtime/runtime.js';

/** Nobody answered, as opposed to an answer that was an error. */
export class Unanswered extends Error {}

type Reply<T> = { value: T } | { error: string };

const CONNECT_MS = 5000;
const encode = (body: unknown): Buffer => Buffer.from(JSON.stringify(body));

export class Channel {
  readonly #handlers = new Map<string, (body: never) => unknown>();
  readonly #closing = new AbortController();
  #connection?: NatsConnection;

  private constructor(
    private readonly prefix: string,
    private readonly runtime: Runtime,
  ) {}

  /** Throws if NATS cannot be reached. Afterwards it reconnects by itself. */
  static async open(options: NatsOptions, group: string, runtime: Runtime): Promise<Channel> {
    const channel = new Channel(`poolkeeper-load.${safeToken(group)}`, runtime);
    let cause: unknown = 'no answer';
    const log = { ...silentLogger, warn: ({ error }: LogFields) => void (cause = error) };
    const events = {
      opened(connection: NatsConnection): void {
        channel.#connection = connection;
        for (const subject of channel.#handlers.keys()) channel.#subscribe(subject);
      },
      lost: () => (channel.#connection = undefined),
    };
    void stayConnected(
      { ...options, installation: group, member: 'load' },
      { ...runtime, log },
      events,
      channel.#closing.signal,
    );
    if (await waitUntil(runtime.clock, () => channel.#isOpen(), CONNECT_MS)) return channel;
    await channel.close();
    throw new Error(`cannot reach NATS at ${options.servers.join(', ')}: ${String(cause)}`);
  }

  /** What the handler returns or throws is the answer. A second handler for a subject replaces the first. */
  serve<Body>(subject: string, handler: (body: Body) => unknown): void {
    const isNew = !this.#handlers.has(subject);
    this.#handlers.set(subject, handler);
    if (isNew && this.#isOpen()) this.#subscribe(subject);
  }

  /** It may be lost. */
  tell(subject: string, body: unknown): void {
    if (this.#isOpen()) this.#connection!.publish(`${this.prefix}.${subject}`, encode(body));
  }

  async ask<T>(subject: string, body: unknown, timeout: number): Promise<T> {
    if (!this.#isOpen()) throw new Unanswered('NATS is not connected');
    const answer = await this.#connection!.request(`${this.prefix}.${subject}`, encode(body), { timeout }).catch(
      (error: unknown) => {
        const isAbsent = error instanceof NatsError && error.code === ErrorCode.NoResponders;
        throw new Unanswered(isAbsent ? 'it is not on NATS any more' : `no answer over NATS (${messageOf(error)})`);
      },
    );
    const reply = answer.json<Reply<T>>();
    if ('error' in reply) throw new Error(reply.error);
    return reply.value;
  }

  /** Does nothing if there is no such bucket, or no JetStream. */
  async deleteBucket(name: string): Promise<void> {
    const manager = await this.#connection?.jetstreamManager({ checkAPI: false, timeout: 2000 });
    await manager?.streams.delete(`KV_${name}`).catch(() => undefined);
  }

  async close(): Promise<void> {
    this.#closing.abort();
    if (this.#isOpen()) await settlesWithin(this.runtime.clock, 1000, this.#connection!.drain());
  }

  #isOpen(): boolean {
    return this.#connection?.isClosed() === false && !this.#connection.isDraining();
  }

  #subscribe(subject: string): void {
    this.#connection!.subscribe(`${this.prefix}.${subject}`, {
      callback: (error, message) => error || void this.#answer(subject, message).catch(() => undefined),
    });
  }

  async #answer(subject: string, message: Msg): Promise<void> {
    let reply: Reply<unknown>;
    try {
      reply = { value: await this.#handlers.get(subject)!(message.json<never>()) };
    } catch (error) {
      reply = { error: messageOf(error) };
    }
    message.respond(encode(reply));
  }
}
