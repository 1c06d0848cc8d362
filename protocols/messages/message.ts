// Actors talk in plain, versioned JSON, so that the same message can stay in the process or cross NATS.
// Within a version, fields may be added but not changed, and a receiver ignores those it does not know.

/** A message that never leaves its process, and so needs no version and no checks. */
export interface LocalMessage<Body, Reply = void> {
  readonly name: string;
  /** These two only carry the types. */
  readonly body?: Body;
  readonly reply?: Reply;
}

export interface MessageType<Body, Reply = void> extends LocalMessage<Body, Reply> {
  readonly version: number;
  /** Checks a body that came from another replica. */
  readonly accepts: (body: unknown) => body is Body;
  /** Checks a reply that came from another replica. Without it, any reply is taken. */
  readonly acceptsReply?: (reply: unknown) => boolean;
}

export type RefusalReason =
  /** No answer in time. The receiver may have acted all the same, or may yet. */
  | 'timeout'
  /** The shard key has no owner at the moment, or the bus is down. */
  | 'no-route'
  /**
   * The receiver does not own that shard key, or does not know the object yet. Also given when the shard key changes hands
   * before the answer comes, and then its old owner may have acted.
   */
  | 'not-here'
  /** A mailbox or the bound on requests in flight is full. */
  | 'busy'
  /** The receiver does not know that name or version. */
  | 'unknown-message'
  | 'malformed'
  | 'oversized'
  /** The receiver tried and failed. */
  | 'failed';

/** A message got no answer. That is never the same as the answer "no". */
export class Refusal extends Error {
  override readonly name = 'Refusal';

  constructor(
    readonly reason: RefusalReason,
    message: string,
  ) {
    super(message);
  }
}

/** The receiver was reached, and its handler threw. That is no fault of the bus or of a replica's absence. */
export function isHandlerFailure(error: unknown): error is Refusal {
  return error instanceof Refusal && error.reason === 'failed';
}
