// One client's line to the in-memory API, with everything that can go wrong on a line.
import type { Clock } from '../../runtime/clock.js';
import { ApiError } from '../../kubernetes/errors.js';
import { reasonOf } from '../../kubernetes/replies.js';
import {
  TransportError,
  type Exchange,
  type HttpRequest,
  type HttpResponse,
  type ResponseListener,
  type StreamListener,
  type Transport,
} from '../../kubernetes/transport.js';
import { errorLine, expired, type Outlet } from './reads.js';
import { responseOf } from './refusals.js';
import { route, type RequestInfo, type Routed, type Router } from './router.js';

export interface Fault {
  /** Answers with this status code, and applies nothing. */
  readonly refuse?: number;
  readonly retryAfterSeconds?: number;
  /** Applies the request, and then breaks the connection (`true`), never answers (`hang`), or answers with this code. */
  readonly loseReply?: boolean | 'hang' | number;
  /** Holds the request up on its way there. */
  readonly delayMs?: number;
  /** Holds the answer up on its way back. */
  readonly replyDelayMs?: number;
}

export interface TransportOptions {
  /** Appears as `client` in recorded requests and changes. */
  readonly name?: string;
  /** The time each way. A request on its way is applied even if its sender has given up. */
  readonly latencyMs?: number | (() => number);
  /** How late each watch event comes. Their order is kept. */
  readonly watchLagMs?: number | ((watch: RequestInfo) => number);
  /** Asked about every request, watches and discovery included. */
  readonly intercept?: (request: RequestInfo) => Fault | undefined;
}

export type RequestMatch = Partial<RequestInfo> | ((request: RequestInfo) => boolean);

/** The server, as a transport needs it. */
export interface Backend {
  readonly clock: Clock;
  answer(routed: Routed): HttpResponse;
  watch: Router['watch'];
  record(info: RequestInfo, code: number): void;
}

interface OpenWatch {
  readonly info: RequestInfo;
  readonly outlet: Outlet;
  /** Cuts it off from the server, and drops what is on its way. */
  silence(): void;
}

const now = Promise.resolve();

export function matches(match: RequestMatch, request: RequestInfo): boolean {
  if (typeof match === 'function') return match(request);
  return Object.entries(match).every(([field, value]) => request[field as keyof RequestInfo] === value);
}

export class MemoryTransport implements Transport {
  readonly name: string;
  latencyMs: NonNullable<TransportOptions['latencyMs']>;
  watchLagMs: NonNullable<TransportOptions['watchLagMs']>;
  intercept: TransportOptions['intercept'];

  readonly #planned = new Set<{ match: RequestMatch; fault: Fault; times: number }>();
  readonly #watches = new Set<OpenWatch>();
  readonly #open = new Set<Line>();
  #state: 'connected' | 'refusing' | 'dropping' = 'connected';
  /** The connection that pings use was among those dropped. */
  #losesPing = false;

  constructor(
    private readonly backend: Backend,
    options: TransportOptions = {},
  ) {
    this.name = options.name ?? 'client';
    this.latencyMs = options.latencyMs ?? 0;
    this.watchLagMs = options.watchLagMs ?? 0;
    this.intercept = options.intercept;
  }

  get openWatches(): number {
    return this.#watches.size;
  }

  /** Gives the next matching requests a fault. `times` may be Infinity; calling the result ends it. */
  fail(match: RequestMatch, fault: Fault, times = 1): () => void {
    const plan = { match, fault, times };
    this.#planned.add(plan);
    return () => void this.#planned.delete(plan);
  }

  /** Ends watches with 410, so that their clients list again. Events on their way are lost. */
  expireWatches(match: RequestMatch = {}): void {
    for (const { outlet, silence } of this.#matching(match)) {
      silence();
      outlet.write(errorLine(expired()));
      outlet.end();
    }
  }

  /** Ends watches cleanly. */
  closeWatches(match: RequestMatch = {}): void {
    for (const { outlet } of this.#matching(match)) outlet.end();
  }

  /** The watches that are open now send nothing more, and do not close. New ones work. */
  silenceWatches(match: RequestMatch = {}): void {
    for (const { silence } of this.#matching(match)) silence();
  }

  /** Breaks everything under way, and refuses connections until `reconnect`. */
  disconnect(): void {
    this.#state = 'refusing';
    for (const line of [...this.#open]) line.reset();
  }

  /** Swallows everything under way for good, and everything new until `reconnect`. Nothing closes or fails. */
  dropSilently(): void {
    this.#state = 'dropping';
    this.#losesPing = true;
    for (const line of [...this.#open]) line.cancel();
  }

  reconnect(): void {
    this.#state = 'connected';
  }

  ping(ended: (isAnswered: boolean) => void): Exchange {
    const line = new Line({ failed: () => ended(false) }, this.#open);
    if (this.#losesPing || this.#state === 'dropping') this.#losesPing = false;
    else this.#after(0, () => line.finish(() => ended(this.#state === 'connected')));
    return line;
  }

  closeIdle(): void {
    // It keeps no connections.
  }

  request(request: HttpRequest, listener: ResponseListener): Exchange {
    return this.#exchange(request, listener, (routed, fault, line) => {
      const response = { ...this.backend.answer(routed), date: this.#date() };
      const { loseReply } = fault;
      if (loseReply === 'hang') return;
      this.#after(this.#latency() + (fault.replyDelayMs ?? 0), () => {
        if (loseReply === true) line.reset();
        else line.finish(() => listener.answered(loseReply ? injected(loseReply, fault) : response));
      });
    });
  }

  stream(request: HttpRequest, listener: StreamListener): Exchange {
    return this.#exchange(request, listener, (routed, { loseReply }, line) => {
      if (line.isOver || loseReply === 'hang') return;
      if (loseReply) return line.reset();
      const { info } = routed;
      const queue: { readonly at: number; readonly text?: string }[] = [];
      const { clock } = this.backend;
      let isDraining = true;
      const drain = (): void => {
        const waiting = queue.findIndex(({ at }) => at - clock.monotonic() > 1e-6);
        for (const { text } of queue.splice(0, waiting < 0 ? queue.length : waiting)) {
          if (text === undefined) line.finish(() => listener.ended());
          else if (!line.isOver) listener.data(text);
        }
        isDraining = queue.length > 0 && !line.isOver;
        if (isDraining) this.#after(queue[0]!.at - clock.monotonic(), drain);
      };
      const enqueue = (text?: string): void => {
        const lag = typeof this.watchLagMs === 'number' ? this.watchLagMs : this.watchLagMs(info);
        const delayMs = lag + this.#latency();
        queue.push({ at: clock.monotonic() + delayMs, text });
        if (!isDraining) this.#after(delayMs, drain);
        isDraining = true;
      };
      const outlet = { write: enqueue, end: () => enqueue() };
      const source = this.backend.watch(routed, outlet);
      if ('code' in source) return this.#after(this.#latency(), () => line.finish(() => listener.answered(source)));
      const silence = (): void => {
        source.cancel();
        queue.length = 0;
      };
      const watch = { info, outlet, silence };
      this.#watches.add(watch);
      line.onOver = () => {
        silence();
        this.#watches.delete(watch);
      };
      const date = this.#date();
      this.#after(this.#latency(), () => {
        if (!line.isOver) listener.opened(date);
        drain();
      });
    });
  }

  #exchange(
    request: HttpRequest,
    listener: ResponseListener,
    arrive: (routed: Routed, fault: Fault, line: Line) => void,
  ): Exchange {
    const line = new Line(listener, this.#open);
    if (this.#state === 'dropping') return line;
    if (this.#state === 'refusing') {
      this.#after(0, () => line.finish(() => listener.failed(new TransportError('connection refused', 'unsent'))));
      return line;
    }
    const routed = route(request, this.name);
    const fault = this.#faultFor(routed.info);
    this.#after(this.#latency() + (fault.delayMs ?? 0), () => {
      const { refuse } = fault;
      if (!refuse) return arrive(routed, fault, line);
      this.backend.record(routed.info, refuse);
      const response = injected(refuse, fault);
      this.#after(this.#latency(), () => line.finish(() => listener.answered(response)));
    });
    return line;
  }

  #faultFor(info: RequestInfo): Fault {
    for (const plan of this.#planned) {
      if (!matches(plan.match, info)) continue;
      if (--plan.times <= 0) this.#planned.delete(plan);
      return plan.fault;
    }
    return this.intercept?.(info) ?? {};
  }

  #matching(match: RequestMatch): OpenWatch[] {
    return [...this.#watches].filter(({ info }) => matches(match, info));
  }

  /** In whole seconds, as a Date header is. */
  #date(): number {
    return Math.floor(this.backend.clock.now() / 1000) * 1000;
  }

  #latency(): number {
    return typeof this.latencyMs === 'number' ? this.latencyMs : this.latencyMs();
  }

  /** Without a delay no timer is involved, so a spec can await a request without moving its clock. */
  #after(ms: number, callback: () => void): void {
    if (ms > 0) this.backend.clock.after(ms, callback);
    else void now.then(callback);
  }
}

/** One exchange, which ends once. */
class Line implements Exchange {
  isOver = false;
  onOver: (() => void) | undefined;

  constructor(
    private readonly listener: Pick<ResponseListener, 'failed'>,
    private readonly open: Set<Line>,
  ) {
    open.add(this);
  }

  readonly reset = (): void => this.finish(() => this.listener.failed(new TransportError('connection reset')));

  finish(tell?: () => void): void {
    if (this.isOver) return;
    this.isOver = true;
    this.open.delete(this);
    this.onOver?.();
    tell?.();
  }

  cancel(): void {
    this.finish();
  }
}

function injected(code: number, { retryAfterSeconds }: Fault): HttpResponse {
  return responseOf(new ApiError(`injected ${reasonOf(code)}`, code, reasonOf(code), { retryAfterSeconds }));
}
