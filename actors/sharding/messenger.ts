// Carries asks and tells to the owner of a shard key, here or over the bus, and answers those that arrive.
import { type Bus, checkSize } from '../../protocols/bus/bus.js';
import {
  asRefusal,
  decodeMessage,
  decodeReply,
  encodeMessage,
  encodeRefusal,
  encodeReply,
} from '../../protocols/messages/envelope.js';
import { ApiError, isStale } from '../../protocols/kubernetes/errors.js';
import { type MessageType, Refusal, type RefusalReason } from '../../protocols/messages/message.js';
import { messageOf } from '../../protocols/runtime/log.js';
import type { Counter } from '../../protocols/runtime/metrics.js';
import type { Runtime } from '../../protocols/runtime/runtime.js';
import { shardOf } from './shards.js';

export const HERE = Symbol('here');

/** This replica, the address of another, or nobody. */
export type Owner = typeof HERE | string | undefined;

export interface MessengerOptions {
  readonly runtime: Runtime;
  readonly bus: Bus | undefined;
  readonly maxInFlight: number;
  readonly ownerOf: (shard: number) => Owner;
}

interface Service {
  readonly accepts: (body: unknown) => boolean;
  readonly handle: (body: unknown, shardKey: string) => unknown;
}

interface PendingAsk {
  readonly shard: number;
  readonly owner: Owner;
  readonly refuse: (error: unknown) => void;
}

export class Messenger {
  readonly #options: MessengerOptions;
  /** By name, then version. */
  readonly #services = new Map<string, Map<number, Service>>();
  readonly #pending = new Set<PendingAsk>();
  readonly #messages: Counter<'type' | 'outcome'>;
  readonly #refusals: Counter<'reason'>;
  #outgoing = 0;
  #incoming = 0;

  constructor(options: MessengerOptions) {
    this.#options = options;
    this.#messages = options.runtime.metrics.counter({
      name: 'poolkeeper_messages_total',
      help: 'Messages between actors: answered, sent or refused at the sender; served or rejected for another replica.',
      labels: ['type', 'outcome'],
    });
    this.#refusals = options.runtime.metrics.counter({
      name: 'poolkeeper_messages_refused_total',
      help: 'Messages that were refused to this replica or by it.',
      labels: ['reason'],
    });
    options.bus?.listen((payload, reply) => void this.#receive(payload, reply));
  }

  serve<Body>(type: MessageType<Body, unknown>, handler: (body: Body, shardKey: string) => unknown): void {
    const versions = this.#services.get(type.name) ?? new Map<number, Service>();
    if (versions.has(type.version)) throw new Error(`${type.name} version ${type.version} is served already`);
    const handle: Service['handle'] = async (body, shardKey) => {
      try {
        return await handler(body as Body, shardKey);
      } catch (error) {
        this.#logFailure(type.name, shardKey, error);
        throw error;
      }
    };
    versions.set(type.version, { accepts: type.accepts, handle });
    this.#services.set(type.name, versions);
  }

  ask<Body, Reply>(type: MessageType<Body, Reply>, shardKey: string, body: Body, timeoutMs: number): Promise<Reply> {
    return new Promise((resolve, reject) => {
      const shard = shardOf(shardKey);
      const owner = this.#options.ownerOf(shard);
      const refuse = (error: unknown): void => {
        if (this.#pending.delete(ask)) reject(this.#refused(type.name, 'refused', error));
      };
      const answer = (reply: unknown): void => {
        if (!this.#pending.delete(ask)) return;
        this.#messages.inc({ type: type.name, outcome: 'answered' });
        resolve(reply as Reply);
      };
      const ask: PendingAsk = { shard, owner, refuse };
      this.#pending.add(ask);
      const work =
        owner === HERE ? this.#askHere(type, shardKey, body) : this.#askPeer(owner, type, shardKey, body, timeoutMs);
      work.then(answer, refuse);
    });
  }

  tell<Body>(type: MessageType<Body, unknown>, shardKey: string, body: Body): void {
    const owner = this.#options.ownerOf(shardOf(shardKey));
    const refuse = (error: unknown): void => void this.#refused(type.name, 'refused', error);
    const sent = (): void => this.#messages.inc({ type: type.name, outcome: 'sent' });
    if (owner === HERE) return void this.#askHere(type, shardKey, body).then(sent, refuse);
    try {
      if (owner === undefined) throw noOwner();
      this.#options.bus!.send(owner, encodeMessage(type, shardKey, body));
      sent();
    } catch (error) {
      refuse(error);
    }
  }

  /** Refuses the pending asks whose shard keys have changed hands. */
  ownersChanged(): void {
    for (const { shard, owner, refuse } of this.#pending)
      if (owner !== undefined && owner !== this.#options.ownerOf(shard))
        refuse(new Refusal('not-here', 'The shard changed hands before the answer came'));
  }

  countRefusal(reason: RefusalReason): void {
    this.#refusals.inc({ reason });
  }

  async #askHere<Body>({ name, version }: MessageType<Body, unknown>, shardKey: string, body: Body): Promise<unknown> {
    return this.#service(name, version).handle(body, shardKey);
  }

  async #askPeer<Body, Reply>(
    owner: string | undefined,
    type: MessageType<Body, Reply>,
    shardKey: string,
    body: Body,
    timeoutMs: number,
  ): Promise<Reply> {
    const { bus, maxInFlight } = this.#options;
    if (owner === undefined) throw noOwner();
    if (this.#outgoing >= maxInFlight) throw new Refusal('busy', `${maxInFlight} requests await an answer already`);
    this.#outgoing++;
    try {
      return decodeReply(type, await bus!.request(owner, encodeMessage(type, shardKey, body), timeoutMs));
    } finally {
      this.#outgoing--;
    }
  }

  async #receive(payload: string, reply: ((payload: string) => void) | undefined): Promise<void> {
    const { maxInFlight, ownerOf } = this.#options;
    // Only names that are served here become labels, so a sender cannot make up series.
    let label = 'unknown';
    this.#incoming++;
    try {
      checkSize(payload);
      const { name, version, home: shardKey, body } = decodeMessage(payload);
      if (this.#services.has(name)) label = name;
      const service = this.#service(name, version);
      if (!service.accepts(body)) throw new Refusal('malformed', `The body of ${name} has the wrong shape`);
      if (ownerOf(shardOf(shardKey)) !== HERE) throw new Refusal('not-here', 'The receiver does not own that shard');
      if (this.#incoming > maxInFlight) throw new Refusal('busy', `The receiver is serving ${maxInFlight} requests`);
      const answer = await service.handle(body, shardKey);
      reply?.(encodeReply(answer));
      this.#messages.inc({ type: label, outcome: 'served' });
    } catch (error) {
      const refusal = this.#refused(label, 'rejected', error);
      try {
        reply?.(encodeRefusal(refusal));
      } catch {
        // The server takes not even a refusal, so the sender's timeout has to do.
      }
    } finally {
      this.#incoming--;
    }
  }

  /** At the receiver, which alone has the stack, and because nobody hears how a `tell` ended. */
  #logFailure(type: string, shardKey: string, error: unknown): void {
    if (error instanceof Refusal || isStale(error)) return;
    const { log } = this.#options.runtime;
    const text = `Handling the message ${type} failed: ${messageOf(error)}`;
    if (error instanceof ApiError) return log.warn({ shardKey }, text);
    // An error's other fields may hold a request or a body.
    const err = Object.assign(new Error(messageOf(error)), { stack: (error as Error | undefined)?.stack });
    log.error({ shardKey, err }, text);
  }

  #service(name: string, version: number): Service {
    const service = this.#services.get(name)?.get(version);
    if (service) return service;
    throw new Refusal('unknown-message', `Nothing serves ${JSON.stringify(name.slice(0, 80))} version ${version}`);
  }

  #refused(type: string, outcome: 'refused' | 'rejected', error: unknown): Refusal {
    const refusal = asRefusal(error);
    this.#messages.inc({ type, outcome });
    this.countRefusal(refusal.reason);
    this.#options.runtime.log.debug({ type, reason: refusal.reason, error: refusal.message }, 'A message was refused');
    return refusal;
  }
}

const noOwner = (): Refusal => new Refusal('no-route', 'The shard has no owner at the moment');
