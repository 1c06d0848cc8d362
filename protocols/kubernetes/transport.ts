// The client's view of the wire. It sits at the level of HTTP, so that paths, paging, retries and watches are the
// same code over a real API server and over the in-memory one. A transport sets no deadlines and never retries a
// request that may have been applied: the client does both, on its own clock.

export interface HttpRequest {
  readonly method: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  /** With its segments escaped, and without the query. */
  readonly path: string;
  readonly query?: Readonly<Record<string, string | undefined>>;
  readonly body?: string;
  /** `application/json` unless given. */
  readonly contentType?: string;
}

export interface HttpResponse {
  readonly code: number;
  readonly body: string;
  readonly retryAfterSeconds?: number;
  /** The texts of its `Warning` headers. */
  readonly warnings?: readonly string[];
  /** The Date header, in milliseconds since the epoch. */
  readonly date?: number;
}

/** No answer came. */
export class TransportError extends Error {
  override readonly name = 'TransportError';

  constructor(
    message: string,
    /**
     * `unsent`: the server cannot have seen it. `stale`: a kept connection was dead, and a new one may work at once.
     * `oversized`: the answer was too long to read.
     */
    readonly fate: 'unsent' | 'stale' | 'oversized' | 'unknown' = 'unknown',
  ) {
    super(message);
  }
}

export interface ResponseListener {
  answered(response: HttpResponse): void;
  failed(error: TransportError): void;
  /** Some more of the answer has come. */
  progressed?(): void;
}

/** `answered` is a refusal here. It, `failed` and `ended` are each the last call. */
export interface StreamListener extends ResponseListener {
  opened(date?: number): void;
  /** Whole characters, but not whole lines. */
  data(text: string): void;
  ended(): void;
}

export interface Exchange {
  /** Closes the connection. The listener hears nothing more. */
  cancel(): void;
}

/** Listeners are never called before `request` or `stream` has returned. */
export interface Transport {
  /** The server's address, for messages. */
  readonly origin?: string;
  request(request: HttpRequest, listener: ResponseListener): Exchange;
  stream(request: HttpRequest, listener: StreamListener): Exchange;
  /** Asks for a sign of life that is no request. Not every server or proxy can give one. */
  ping?(ended: (isAnswered: boolean) => void): Exchange;
  /** Drops connections that are kept for reuse. The transport stays usable. */
  closeIdle(): void;
}
