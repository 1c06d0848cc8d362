// The transport to a real API server: plain JSON over kept connections. A connection per request costs
// over ten times the CPU, nearly all of it in TLS handshakes.
import type { WireListener, WireRequest } from './http/wire.js';
import { messageOf } from '../runtime/log.js';
import type { Credentials, Identity } from './credentials.js';
import { USER_AGENT } from './managed-fields.js';
import {
  TransportError,
  type Exchange,
  type HttpRequest,
  type ResponseListener,
  type StreamListener,
  type Transport,
} from './transport.js';

/** A page of 500 very large objects would be longer than a string can be. */
const LONGEST_ANSWER = 64 * 2 ** 20;

export class HttpTransport implements Transport {
  readonly #url: URL;
  readonly #prefix: string;

  constructor(
    server: string,
    private readonly credentials: Credentials,
  ) {
    this.#url = new URL(server);
    this.#prefix = this.#url.pathname.replace(/\/+$/, '');
  }

  request(request: HttpRequest, listener: ResponseListener): Exchange {
    return this.#exchange(request, listener);
  }

  stream(request: HttpRequest, listener: StreamListener): Exchange {
    return this.#exchange(request, listener, listener);
  }

  closeIdle(): void {
    this.credentials.closeIdle();
  }

  #exchange(request: HttpRequest, listener: ResponseListener, stream?: StreamListener): Exchange {
    let hangUp: (() => void) | undefined;
    let isOver = false;
    const finish = (tell: () => void): void => {
      if (isOver) return;
      isOver = true;
      tell();
    };
    const fail = (error: unknown, fate: TransportError['fate']): void =>
      finish(() => listener.failed(new TransportError(`${describe(error)} (${this.#url.origin})`, fate)));

    const listenerFor = (renew: (() => void) | undefined): WireListener => {
      let [code, body] = [0, ''];
      let retryAfterSeconds: number | undefined;
      return {
        began: (status, retryAfter) => {
          [code, retryAfterSeconds] = [status, secondsOf(retryAfter)];
          if (code === 200) stream?.opened();
        },
        data: (text) => {
          if (stream && code === 200) return stream.data(text);
          body += text;
          if (body.length <= LONGEST_ANSWER) return;
          hangUp?.();
          fail(`the answer is longer than ${LONGEST_ANSWER / 2 ** 20} MiB`, 'oversized');
        },
        ended: () => {
          if (stream && code === 200) finish(() => stream.ended());
          else if (code === 401 && renew) renew();
          else finish(() => listener.answered({ code, body, retryAfterSeconds }));
        },
        failed: (error, fate) => {
          if (fate === 'stale') this.closeIdle();
          fail(error, fate);
        },
      };
    };

    const send = (refused?: Identity): void => {
      this.credentials
        .current(refused)
        .then((identity) => {
          if (isOver) return;
          // A 401 applied nothing, so any request can be sent once more with fresh credentials (R72).
          const renew = !refused && this.credentials.isRenewable ? () => send(identity) : undefined;
          hangUp = identity.wire.send(this.#onWire(request, identity), listenerFor(renew));
        })
        .catch((error: unknown) => fail(error, 'unsent'));
    };

    send();
    return { cancel: () => finish(() => hangUp?.()) };
  }

  #onWire({ method, path, query, body, contentType }: HttpRequest, identity: Identity): WireRequest {
    const headers: Record<string, string | readonly string[]> = {
      Accept: 'application/json',
      'User-Agent': USER_AGENT,
      ...identity.headers,
    };
    if (body !== undefined) headers['Content-Type'] = contentType ?? 'application/json';
    return { method, target: this.#prefix + path + (query ? searchOf(query) : ''), headers, body };
  }
}

function searchOf(query: NonNullable<HttpRequest['query']>): string {
  const search = new URLSearchParams();
  for (const [name, value] of Object.entries(query)) if (value !== undefined) search.set(name, value);
  return `?${search.toString()}`;
}

function secondsOf(retryAfter: string | undefined): number | undefined {
  return retryAfter && /^\d+$/.test(retryAfter) ? Number(retryAfter) : undefined;
}

/** A host with several addresses fails with an AggregateError, whose own message is empty. */
function describe(error: unknown): string {
  return messageOf(error instanceof AggregateError ? error.errors[0] : error);
}
