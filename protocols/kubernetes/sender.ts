// Sends requests: within the bound on those in flight, under a deadline, counted, and again where that is safe.
import { setMaxListeners } from 'node:events';
import { backoffMs } from '../runtime/backoff.js';
import type { Timer } from '../runtime/clock.js';
import { Limiter, type Ticket } from '../runtime/limiter.js';
import type { Counter, Histogram } from '../runtime/metrics.js';
import type { Runtime } from '../runtime/runtime.js';
import type { CallOptions } from './api.js';
import { aborted, ApiError, isAlreadyExists, isTooLarge, isWebhookFailure } from './errors.js';
import { garbled, parse, refusalOf, silenceOf, type Subject } from './replies.js';
import { ServerClock } from './server-clock.js';
import { TransportError, type Exchange, type HttpRequest, type Transport } from './transport.js';

export interface SenderOptions {
  /** How often a failed request is repeated: 8 times unless given, which takes about a minute (R70). */
  readonly retries?: number;
  /** The same for a 429, by which the server only asks for patience. As `retries` unless given. */
  readonly throttledRetries?: number;
  /** 32 unless given. Watches do not count. */
  readonly maxInFlight?: number;
  /** The deadline of one attempt: 30 s unless given. */
  readonly requestTimeoutMs?: number;
}

export interface QueuedRequest extends HttpRequest {
  /** In place of `body`. It is called when the request has got a slot, and aborts it by giving none. */
  readonly latestBody?: () => string | undefined;
}

export interface SendOptions extends CallOptions {
  /** It waits for no slot: requests that hang must not hold up the one that finds out why. */
  readonly isProbe?: boolean;
  readonly timeoutMs?: number;
  /** The answer may be long, so the deadline is on silence and not on the whole of it. */
  readonly isLong?: boolean;
  /** In place of `JSON.parse`, for the body of a success. */
  readonly parse?: (text: string) => unknown;
}

export interface RetryOptions extends CallOptions {
  /** Whether applying the request twice does no harm. Others are repeated only if they were surely not applied. */
  readonly repeatable: boolean;
  readonly retries?: number;
}

/** An error of the server's that outlasts this many attempts is logged, as the caller hears of it only much later. */
const FAILURES_BEFORE_WARNING = 3;
const YIELDING_SLOTS = 1;
/** The share of the slots that only urgent requests may take. */
const URGENT_SHARE = 0.25;

export class Sender {
  readonly timeoutMs: number;
  readonly #retries: number;
  readonly #throttledRetries: number;
  readonly #limiter: Limiter;
  readonly #probes = new Limiter(Infinity);
  readonly #requests: Counter<'verb' | 'resource' | 'code'>;
  readonly #durations: Histogram<'verb' | 'resource'>;
  /** Ends each request and pause that is under way. */
  readonly #pending = new Set<() => void>();
  #closed = false;

  constructor(
    readonly transport: Transport,
    private readonly runtime: Runtime,
    { retries = 8, throttledRetries = 0, maxInFlight = 32, requestTimeoutMs = 30_000 }: SenderOptions,
  ) {
    this.timeoutMs = requestTimeoutMs;
    this.#retries = retries;
    this.#throttledRetries = throttledRetries;
    this.#limiter = new Limiter(maxInFlight, YIELDING_SLOTS, Math.floor(maxInFlight * URGENT_SHARE), runtime);
    this.#requests = runtime.metrics.counter({
      name: 'poolkeeper_api_requests_total',
      help: 'Requests to the API server, by HTTP status; 0 means that no answer came.',
      labels: ['verb', 'resource', 'code'],
    });
    this.#durations = runtime.metrics.histogram({
      name: 'poolkeeper_api_request_duration_seconds',
      help: 'Time from sending a request to its answer. Watches are left out.',
      labels: ['verb', 'resource'],
      buckets: [0.005, 0.025, 0.1, 0.5, 2.5, 10],
    });
    runtime.metrics.gauge(
      { name: 'poolkeeper_api_requests_waiting', help: 'Requests that wait for a free slot.', labels: [] },
      () => [[{}, this.#limiter.waiting]],
    );
  }

  count({ verb, resource }: Subject, code: number): void {
    this.#requests.inc({ verb, resource, code: String(code) });
  }

  /** Only of a success: an error may come from a proxy, with a clock of its own. */
  noteDate(date: number | undefined, sentAt: number): void {
    const { clock } = this.runtime;
    if (date !== undefined && clock instanceof ServerClock) clock.observe(date, sentAt);
  }

  /** One attempt. Resolves with the parsed body of a success. */
  send(subject: Subject, request: QueuedRequest, options: SendOptions): Promise<unknown> {
    const { clock } = this.runtime;
    const { signal, isProbe, timeoutMs = this.timeoutMs } = options;
    if (this.#closed || signal?.aborted) return Promise.reject(aborted());
    return new Promise((resolve, reject) => {
      let exchange: Exchange | undefined;
      let deadline: Timer | undefined;
      let stopListening: (() => void) | undefined = undefined;
      let startedAt = 0;
      const leave = (): void => {
        this.#pending.delete(callOff);
        stopListening?.();
        deadline?.cancel();
        ticket.release();
      };
      const callOff = (): void => {
        exchange?.cancel();
        leave();
        reject(exchange ? markUncertain(aborted(), request.method !== 'GET') : aborted());
      };
      const finish = (code: number): void => {
        this.count(subject, code);
        const { verb, resource } = subject;
        this.#durations.observe({ verb, resource }, (clock.monotonic() - startedAt) / 1000);
        leave();
      };
      const failed = (error: TransportError): void => {
        finish(0);
        reject(silenceOf(subject, error));
      };
      this.#pending.add(callOff);
      const lane = { ...options, uses: [...(options.uses ?? []), subject.resource] };
      const ticket: Ticket = (isProbe ? this.#probes : this.#limiter).enter(lane, () => {
        if (this.#closed) return;
        const latest = request.latestBody ? { ...request, body: request.latestBody() } : request;
        // This may be running inside `enter`, before there is a ticket to release.
        if (request.latestBody && latest.body === undefined) return queueMicrotask(callOff);
        stopListening?.();
        startedAt = clock.monotonic();
        let heardAt: number | undefined;
        const expire = (): void => {
          const left = heardAt === undefined ? 0 : heardAt + timeoutMs - clock.monotonic();
          if (left >= 1) return void (deadline = clock.after(left, expire));
          exchange?.cancel();
          // Whatever swallowed this request has probably swallowed the kept connections too.
          this.transport.closeIdle();
          failed(new TransportError(`no answer within ${timeoutMs / 1000} s`));
        };
        deadline = clock.after(timeoutMs, expire);
        exchange = this.transport.request(latest, {
          failed,
          progressed: options.isLong ? () => void (heardAt = clock.monotonic()) : undefined,
          answered: (response) => {
            finish(response.code);
            for (const warning of response.warnings ?? []) options.onWarning?.(warning);
            if (response.code >= 300) return reject(refusalOf(subject, response, this.transport.origin));
            this.noteDate(response.date, startedAt);
            const body = parse(response.body, options.parse);
            return typeof body === 'object' && body ? resolve(body) : reject(garbled(subject, this.transport.origin));
          },
        });
      });
      if (!exchange) stopListening = onAbort(signal, callOff);
    });
  }

  /** Repeats an attempt by R70 and R71. */
  async retrying<T>(options: RetryOptions, attempt: () => Promise<T>): Promise<T> {
    const { repeatable, retries = this.#retries, signal } = options;
    let [failures, uncertain, reconnected] = [0, false, false];
    for (;;) {
      try {
        if (this.#closed || signal?.aborted) throw aborted();
        return await attempt();
      } catch (error) {
        if (!(error instanceof ApiError)) throw error;
        uncertain ||= error.mayHaveApplied;
        if (!isTransient(error, repeatable) || (uncertain && !repeatable)) throw markUncertain(error, uncertain);
        reconnected = error.reason === 'StaleConnection' && !reconnected;
        if (reconnected) continue;
        if (++failures > Math.max(retries, error.code === 429 ? this.#throttledRetries : 0))
          throw markUncertain(error, uncertain);
        const waitMs = Math.max(backoffMs(failures, this.runtime.random), this.retryAfterMs(error));
        const level = failures === FAILURES_BEFORE_WARNING && error.code >= 500 ? 'warn' : 'debug';
        this.runtime.log[level]({ error: error.message, waitMs: Math.round(waitMs) }, 'Retrying a request');
        await this.pause(waitMs, signal);
      }
    }
  }

  /** What the server asked for, plus jitter, so that those it turned away together do not come back together. */
  retryAfterMs({ details: { retryAfterSeconds } }: ApiError): number {
    return retryAfterSeconds ? retryAfterSeconds * 1000 * (1 + this.runtime.random.fraction() / 5) : 0;
  }

  /** Waits, but not past an abort or `close`. */
  pause(ms: number, signal?: AbortSignal): Promise<void> {
    if (this.#closed || signal?.aborted) return Promise.resolve();
    return new Promise((resolve) => {
      const wake = (): void => {
        timer.cancel();
        this.#pending.delete(wake);
        stopListening?.();
        resolve();
      };
      const timer = this.runtime.clock.after(ms, wake);
      this.#pending.add(wake);
      const stopListening = onAbort(signal, wake);
    });
  }

  close(): void {
    this.#closed = true;
    for (const end of this.#pending) end();
    this.transport.closeIdle();
  }
}

/** Any number of calls may share a signal, which Node would report as a leak. */
function onAbort(signal: AbortSignal | undefined, listener: () => void): (() => void) | undefined {
  if (!signal) return undefined;
  setMaxListeners(0, signal);
  signal.addEventListener('abort', listener);
  return () => signal.removeEventListener('abort', listener);
}

function isTransient(error: ApiError, repeatable: boolean): boolean {
  // The server asks for a retry whenever there is a `generateName`, but a repeatable create has a name of its own.
  if (isAlreadyExists(error) && repeatable) return false;
  if (error.reason === 'Aborted' || error.reason === 'AnswerTooLarge' || isTooLarge(error)) return false;
  // Someone has to mend it, so the caller should say so now, and try again in its own time.
  if (isWebhookFailure(error)) return false;
  const { code, details } = error;
  return code === 0 || code === 429 || code >= 500 || details.retryAfterSeconds !== undefined;
}

function markUncertain(error: ApiError, uncertain: boolean): ApiError {
  if (!uncertain || error.mayHaveApplied) return error;
  return new ApiError(error.message, error.code, error.reason, error.details, true);
}
