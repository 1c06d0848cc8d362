// The roster in a JetStream key-value bucket, for the life of one connection. It is written and read, never watched:
// a watcher misses writes after a restart without an error, and stalls while the servers elect a leader. Members hear
// each other over core NATS instead, and the bucket only tells a newcomer whom to expect.
import { type KV, type NatsConnection, NatsError, StorageType } from 'nats';
import { type Logger, messageOf } from '../runtime/log.js';
import { type Roster, ROSTER_TTL_MS } from './bus.js';
import { isAddress } from './names.js';

const TIMEOUT_MS = 1000;
const MAX_BUCKET_BYTES = 4 * 1024 * 1024;
const NO_LEADER = 10008;

export class NatsRoster {
  readonly #connection: NatsConnection;
  readonly #name: string;
  readonly #log: Logger;
  #bucket: Promise<KV> | undefined;
  #lastWrite: Promise<void> = Promise.resolve();
  #failing = false;

  constructor(connection: NatsConnection, name: string, log: Logger) {
    this.#connection = connection;
    this.#name = name;
    this.#log = log;
  }

  /** Stores or removes a record, and creates the bucket if it is missing. The caller may ignore the result. */
  write(address: string, record: string | undefined): Promise<void> {
    const bucket = (this.#bucket ??= this.#create());
    // A removal must not overtake the write before it.
    const turn = record === undefined ? this.#lastWrite.catch(() => undefined).then(() => bucket) : bucket;
    const write = turn.then(
      async (kv) => void (await (record === undefined ? kv.delete(address) : kv.put(address, record))),
    );
    write.then(
      () => (this.#failing = false),
      (error) => this.#failed(bucket, error),
    );
    return (this.#lastWrite = write);
  }

  /** Creates nothing, so it serves an onlooker too. */
  async read(): Promise<Roster> {
    await this.#lastWrite;
    const manager = await this.#connection.jetstreamManager({ timeout: TIMEOUT_MS, checkAPI: false });
    const prefix = `$KV.${this.#name}.`;
    const stream = `KV_${this.#name}`;
    const info = await manager.streams.info(stream, { subjects_filter: `${prefix}*` }).catch(unlessMissing);
    if (!info) return { entries: [], ageMs: 0 };

    // These go to the stream's leader, which has every write that it acknowledged.
    const messages = await Promise.all(
      Object.keys(info.state.subjects ?? {}).map((subject) =>
        manager.streams.getMessage(stream, { last_by_subj: subject }).catch(unlessMissing),
      ),
    );
    const stored = messages.filter((message) => message !== undefined);
    const createdAt = Date.parse(info.created);
    const newest = Math.max(createdAt, ...stored.map(({ time }) => time.getTime()));
    const entries = stored
      .map((message) => ({
        address: message.subject.slice(prefix.length),
        record: message.string(),
        ageMs: newest - message.time.getTime(),
      }))
      .filter(({ address, record }) => isAddress(address) && record !== '');
    return { entries, ageMs: newest - createdAt };
  }

  /** Takes the best bucket that the servers allow: many have only one kind of storage, or fewer than three members. */
  async #create(): Promise<KV> {
    const { views } = this.#connection.jetstream({ timeout: TIMEOUT_MS });
    const settings = { history: 1, ttl: ROSTER_TTL_MS, max_bytes: MAX_BUCKET_BYTES, allow_direct: false };
    let refusal: unknown;
    for (const replicas of this.#connection.info?.cluster ? [3, 1] : [1]) {
      for (const storage of [StorageType.Memory, StorageType.File]) {
        try {
          return await views.kv(this.#name, { ...settings, replicas, storage });
        } catch (error) {
          if (!(error instanceof NatsError) || !error.api_error || error.api_error.err_code === NO_LEADER) throw error;
          refusal = error;
        }
      }
    }
    throw refusal;
  }

  #failed(bucket: Promise<KV>, error: unknown): void {
    if (this.#bucket === bucket) this.#bucket = undefined;
    if (this.#failing || this.#connection.isClosed()) return;
    this.#failing = true;
    this.#log.warn(
      { bucket: this.#name, error: messageOf(error) },
      'Cannot write to JetStream; members still hear each other, but a start with no other member running is slower',
    );
  }
}

function unlessMissing(error: unknown): undefined {
  if (error instanceof NatsError && error.api_error?.code === 404) return undefined;
  throw error;
}
