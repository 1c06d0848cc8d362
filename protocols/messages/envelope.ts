// A message and its answer as they cross the bus. Readers take the fields they know and ignore the rest.
import { isObject } from '../json/value.js';
import { ApiError } from '../kubernetes/errors.js';
import { messageOf } from '../runtime/log.js';
import { type MessageType, Refusal, type RefusalReason } from './message.js';

export interface Envelope {
  readonly name: string;
  readonly version: number;
  /** The shard key of the receiver. */
  readonly home: string;
  readonly body: unknown;
}

const MAX_REFUSAL_LENGTH = 2000;

const REASONS: Record<RefusalReason, true> = {
  timeout: true,
  'no-route': true,
  'not-here': true,
  busy: true,
  'unknown-message': true,
  malformed: true,
  oversized: true,
  failed: true,
};

export function encodeMessage<Body>({ name, version }: MessageType<Body, unknown>, home: string, body: Body): string {
  return stringify({ name, version, home, body }, 'message');
}

export function decodeMessage(text: string): Envelope {
  const { name, version, home, body } = parse(text, 'message');
  if (typeof name !== 'string' || typeof version !== 'number' || typeof home !== 'string')
    throw new Refusal('malformed', 'The message lacks a name, a version or a home');
  return { name, version, home, body };
}

export function encodeReply(reply: unknown): string {
  return stringify({ ok: true, reply }, 'reply');
}

/** If the API server refused the handler, its verdict goes along, so that the sender can name the real cause. */
export function encodeRefusal({ reason, message, cause }: Refusal): string {
  const api = cause instanceof ApiError ? { code: cause.code, reason: cause.reason } : undefined;
  return JSON.stringify({ ok: false, reason, message: message.slice(0, MAX_REFUSAL_LENGTH), api });
}

/** Returns the reply, or throws the Refusal that the answer carries. A reason from a later release reads as `failed`. */
export function decodeReply<Reply>(type: Pick<MessageType<unknown, Reply>, 'acceptsReply'>, text: string): Reply {
  const { ok, reply, reason, message, api } = parse(text, 'reply');
  if (ok === false && typeof reason === 'string') {
    const known = Object.hasOwn(REASONS, reason) ? (reason as RefusalReason) : 'failed';
    const refusal = new Refusal(known, typeof message === 'string' ? message : reason);
    if (isObject(api) && typeof api.code === 'number' && typeof api.reason === 'string')
      refusal.cause = new ApiError(refusal.message, api.code, api.reason);
    throw refusal;
  }
  if (ok !== true) throw new Refusal('malformed', 'The reply is neither an answer nor a refusal');
  if (type.acceptsReply?.(reply) === false) throw new Refusal('malformed', 'The reply has the wrong shape');
  return reply as Reply;
}

/** Anything that was thrown, as a Refusal. */
export function asRefusal(error: unknown): Refusal {
  if (error instanceof Refusal) return error;
  return Object.assign(new Refusal('failed', messageOf(error)), { cause: error });
}

function stringify(value: object, what: string): string {
  try {
    return JSON.stringify(value);
  } catch (error) {
    throw new Refusal('malformed', `The ${what} cannot be written as JSON: ${messageOf(error)}`);
  }
}

function parse(text: string, what: string): Record<string, unknown> {
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch {
    // The parser's own error quotes the text, which may hold a tenant's secrets.
    throw new Refusal('malformed', `The ${what} is not JSON`);
  }
  if (!isObject(value)) throw new Refusal('malformed', `The ${what} is not a JSON object`);
  return value;
}
