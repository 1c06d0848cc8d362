// The transport to a real API server: plain JSON over one keep-alive agent. A connection per request costs
// over ten times the CPU, nearly all of it in TLS handshakes.
import http from 'node:http';
import https from 'node:https';
import { messageOf } from '../runtime/log.js';
import type { Credentials, Identity } from './credentials.js';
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
const CONNECTION_LOST = ['ECONNRESET', 'EPIPE'];

export class HttpTransport implements Transport {
  readonly #url: URL;
  readonly #prefix: string;
  readonly #hostname: string;

  constructor(
    server: string,
    private readonly credentials: Credentials,
  ) {
    this.#url = new URL(server);
    this.#prefix = this.#url.pathname.replace(/\/+$/, '');
    this.#hostname = this.#url.hostname.replace(/^\[|\]$/g, '');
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
    let outgoing: http.ClientRequest | undefined;
    let isOver = false;
    const finish = (tell: () => void): void => {
      if (isOver) return;
      isOver = true;
      tell();
    };
    const fail = (error: unknown, fate: TransportError['fate']): void =>
      finish(() => listener.failed(new TransportError(`${describe(error)} (${this.#url.origin})`, fate)));

    const read = (incoming: http.IncomingMessage, renew?: () => void): void => {
      const code = incoming.statusCode ?? 0;
      incoming.on('error', (error) => fail(error, 'unknown'));
      incoming.setEncoding('utf8');
      if (stream && code === 200) {
        incoming.on('data', (text: string) => isOver || stream.data(text));
        incoming.on('end', () => finish(() => stream.ended()));
        if (!isOver) stream.opened();
        return;
      }
      let body = '';
      incoming.on('data', (text: string) => {
        body += text;
        if (body.length <= LONGEST_ANSWER) return;
        fail(`the answer is longer than ${LONGEST_ANSWER / 2 ** 20} MiB`, 'oversized');
        incoming.destroy();
      });
      incoming.on('end', () => {
        if (code === 401 && renew) return renew();
        const retryAfterSeconds = secondsOf(incoming.headers['retry-after']);
        finish(() => listener.answered({ code, body, retryAfterSeconds }));
      });
    };

    const send = (refused?: Identity): void => {
      this.credentials
        .current(refused)
        .then((identity) => {
          if (isOver) return;
          const sent = (outgoing = this.#open(request, identity));
          let isConnected = false;
          sent.on('socket', (socket) => {
            isConnected = !socket.connecting;
            if (socket.connecting)
              socket.once('encrypted' in socket ? 'secureConnect' : 'connect', () => (isConnected = true));
          });
          // A 401 applied nothing, so any request can be sent once more with fresh credentials (R72).
          const mayRenew = !refused && this.credentials.isRenewable;
          sent.on('response', (incoming) => read(incoming, mayRenew ? () => send(identity) : undefined));
          sent.on('error', (error: NodeJS.ErrnoException) => {
            if (isOver) return;
            const isStale = sent.reusedSocket && CONNECTION_LOST.includes(error.code ?? '');
            if (isStale) this.closeIdle();
            fail(error, isStale ? 'stale' : isConnected ? 'unknown' : 'unsent');
          });
          sent.end(request.body);
        })
        .catch((error: unknown) => fail(error, 'unsent'));
    };

    send();
    return { cancel: () => finish(() => outgoing?.destroy()) };
  }

  #open({ method, path, query, body, contentType }: HttpRequest, identity: Identity): http.ClientRequest {
    const headers: http.OutgoingHttpHeaders = {
      Accept: 'application/json',
      'User-Agent': 'poolkeeper',
      ...identity.headers,
    };
    if (body !== undefined) {
      headers['Content-Type'] = contentType ?? 'application/json';
      // Without it Node sends the body of a DELETE unframed, and the server ignores the preconditions.
      headers['Content-Length'] = Buffer.byteLength(body);
    }
    return (this.#url.protocol === 'https:' ? https : http).request({
      method,
      headers,
      agent: identity.agent,
      hostname: this.#hostname,
      port: this.#url.port,
      path: this.#prefix + path + (query ? searchOf(query) : ''),
    });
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
