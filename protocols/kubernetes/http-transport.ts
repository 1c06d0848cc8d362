// The transport to a real API server: plain JSON over kept connections. A connection per request costs
// over ten times the CPU, nearly all of it in TLS handshakes.
import { StringDecoder } from 'node:string_decoder';
import { gunzipSync } from 'node:zlib';
import type { Dispatcher } from 'undici';
import type { Credentials, Identity } from './credentials.js';
import { describeSilence } from './hints.js';
import { USER_AGENT } from './managed-fields.js';
import {
  TransportError,
  type Exchange,
  type HttpRequest,
  type ResponseListener,
  type StreamListener,
  type Transport,
} from './transport.js';
import { warningsIn } from './warnings.js';

/** A page of 500 very large objects would be longer than a string can be. */
const LONGEST_ANSWER = 64 * 2 ** 20;
const MOST_REDIRECTS = 10;
const CONNECTION_LOST = ['ECONNRESET', 'EPIPE', 'UND_ERR_SOCKET'];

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

  get origin(): string {
    return this.#url.origin;
  }

  request(request: HttpRequest, listener: ResponseListener): Exchange {
    return this.#exchange(request, listener);
  }

  stream(request: HttpRequest, listener: StreamListener): Exchange {
    return this.#exchange(request, listener, listener);
  }

  ping(ended: (isAnswered: boolean) => void): Exchange {
    let isCancelled = false;
    const end = (isAnswered: boolean) => (): void => void (isCancelled || ended(isAnswered));
    this.credentials
      .current()
      .then(({ connections }) => connections.ping())
      .then(end(true), end(false));
    return { cancel: () => void (isCancelled = true) };
  }

  closeIdle(): void {
    this.credentials.closeIdle();
  }

  #exchange(request: HttpRequest, listener: ResponseListener, stream?: StreamListener): Exchange {
    let inUse: Dispatcher | undefined;
    let control: Dispatcher.DispatchController | undefined;
    let isOver = false;
    const redirects: URL[] = [];
    const finish = (tell?: () => void): void => {
      if (isOver) return;
      isOver = true;
      if (inUse) control?.abort(new Error('called off'));
      void inUse?.destroy();
      tell?.();
    };
    const fail = (error: unknown, fate: TransportError['fate']): void =>
      finish(() => listener.failed(new TransportError(describeSilence(error, this.origin), fate)));
    const failAsTooLong = (): void => fail(`the answer is longer than ${LONGEST_ANSWER / 2 ** 20} MiB`, 'oversized');

    const send = async (refused?: Identity): Promise<void> => {
      const identity = await this.credentials.current(refused);
      if (isOver) return;
      const redirect = redirects.at(-1);
      const elsewhere = redirect?.origin === this.#url.origin ? undefined : redirect?.origin;
      const { connection, wasKept } = identity.connections.take(elsewhere);
      const [chunks, decoder] = [[] as Buffer[], stream && new StringDecoder()];
      let [isSent, code, length] = [false, 0, 0];
      let headers: Record<string, unknown> = {};
      inUse = connection;
      connection.dispatch(this.#optionsFor(request, identity, stream !== undefined, redirect), {
        onRequestStart: (controller) => {
          [control, isSent] = [controller, true];
          // A tunnel that is being opened again outlives its destroyed agent.
          if (isOver) controller.abort(new Error('called off'));
        },
        onResponseStart: (_, status, received) => {
          [code, headers] = [status, received];
          if (code === 200 && !isOver) stream?.opened(dateOf(headers.date));
        },
        onResponseData: (_, chunk) => {
          if (isOver) return;
          if (stream && code === 200) stream.data(decoder!.write(chunk));
          else if ((length += chunk.length) > LONGEST_ANSWER) failAsTooLong();
          else {
            chunks.push(chunk);
            listener.progressed?.();
          }
        },
        onResponseEnd: () => {
          if (isOver) return;
          inUse = undefined;
          if (elsewhere) void connection.close();
          else identity.connections.keep(connection);
          if (stream && code === 200) return finish(() => stream.ended());
          const next = redirectOf(code, headers.location, redirect ?? new URL(this.#prefix + request.path, this.#url));
          if (next && redirects.push(next) <= MOST_REDIRECTS) return start();
          // A 401 applied nothing, so any request can be sent once more with fresh credentials (R72).
          if (code === 401 && !refused && this.credentials.isRenewable) return start(identity);
          const body = textOf(Buffer.concat(chunks), headers['content-encoding']);
          const [retryAfterSeconds, date] = [secondsOf(headers['retry-after']), dateOf(headers.date)];
          finish(() =>
            listener.answered({ code, body, retryAfterSeconds, date, warnings: warningsIn(headers.warning) }),
          );
        },
        // It is also told what the other three throw.
        onResponseError: (_, error: NodeJS.ErrnoException) => {
          if (error.code === 'ERR_BUFFER_TOO_LARGE') return failAsTooLong();
          if (!isSent) return fail(error, 'unsent');
          const isStale = wasKept && code === 0 && CONNECTION_LOST.includes(error.code ?? '');
          if (isStale) this.closeIdle();
          fail(error, isStale ? 'stale' : 'unknown');
        },
      });
    };
    const start = (refused?: Identity): void => void send(refused).catch((error: unknown) => fail(error, 'unsent'));

    start();
    return { cancel: () => finish() };
  }

  #optionsFor(request: HttpRequest, identity: Identity, isStream: boolean, redirect?: URL): Dispatcher.DispatchOptions {
    const { method, path, query, body, contentType = 'application/json' } = request;
    const headers: Record<string, string | string[]> = {
      Accept: 'application/json',
      'User-Agent': USER_AGENT,
      ...identity.headers,
    };
    if (redirect && redirect.hostname !== this.#url.hostname) delete headers.Authorization;
    if (!isStream) headers['Accept-Encoding'] = 'gzip';
    if (body !== undefined) headers['Content-Type'] = contentType;
    return {
      origin: (redirect ?? this.#url).origin,
      path: redirect ? redirect.pathname + redirect.search : this.#prefix + path + (query ? searchOf(query) : ''),
      method,
      headers,
      body,
      // Otherwise undici closes the connection after a DELETE that has a body.
      reset: false,
      // The client sets the deadlines, on its own clock.
      headersTimeout: 0,
      bodyTimeout: 0,
    };
  }
}

/** Only these two codes keep the method and the body. A redirect never leaves TLS. */
function redirectOf(code: number, location: unknown, from: URL): URL | undefined {
  const to = [307, 308].includes(code) && typeof location === 'string' ? URL.parse(location, from.href) : null;
  return to?.protocol === from.protocol ? to : undefined;
}

/** undici's interceptor for this is experimental, and says so on standard error. */
function textOf(body: Buffer, encoding: unknown): string {
  return (encoding === 'gzip' ? gunzipSync(body, { maxOutputLength: LONGEST_ANSWER }) : body).toString();
}

function searchOf(query: NonNullable<HttpRequest['query']>): string {
  const search = new URLSearchParams();
  for (const [name, value] of Object.entries(query)) if (value !== undefined) search.set(name, value);
  return `?${search.toString()}`;
}

function secondsOf(retryAfter: unknown): number | undefined {
  return typeof retryAfter === 'string' && /^\d+$/.test(retryAfter) ? Number(retryAfter) : undefined;
}

function dateOf(header: unknown): number | undefined {
  return (typeof header === 'string' && header.endsWith(' GMT') && Date.parse(header)) || undefined;
}
