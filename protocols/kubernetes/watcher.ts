// Keeps a sink up to date with a collection: list, watch from the list's version, resume from the last version
// seen, and list again only when the server cannot resume (R62-R66, R73, R74).
//
// A server whose etcd was restored from a snapshot accepts a version that it has not reached, and waits for it in
// silence. So after a break the version is checked, and after the server was down, the collection is listed again:
// by then the new history may have passed the old version, and nothing would tell the two apart.
//
// Guarantees: every change after a list reaches the sink once and in order, or a newer list does.
// Caveat: a new list does not say what vanished in between; the sink compares by uid.
import { backoffMs } from '../runtime/backoff.js';
import type { Timer } from '../runtime/clock.js';
import { messageOf } from '../runtime/log.js';
import type { Counter } from '../runtime/metrics.js';
import type { Runtime } from '../runtime/runtime.js';
import type { ResourceInfo, Scope, Watch, WatchSink } from './api.js';
import type { Discovery } from './discovery.js';
import { ApiError, isAborted, isKindNotServed } from './errors.js';
import { isInTheFuture, listPages } from './listing.js';
import type { Kind, KubernetesObject } from './object.js';
import { isServerDown } from './replies.js';
import type { Sender } from './sender.js';
import { streamEvents, type Ending } from './watch-stream.js';

export interface WatcherParts {
  readonly sender: Sender;
  readonly discovery: Discovery;
  readonly runtime: Runtime;
  readonly idleMs: number;
  readonly restarts: Counter<'kind' | 'reason'>;
}

const RESUME_AFTER_MS = 100;
/** A stream that ends sooner than this counts as a failure, or clean closes would make a storm of reconnects. */
const HEALTHY_AFTER_MS = 1000;
const INSTANT_CLOSES_UNREPORTED = 3;
const OUTAGE_BACKOFF = { unitMs: 250, maxMs: 10_000 };
/** For what someone has to mend: a missing CRD or grant. */
const REFUSAL_BACKOFF = { unitMs: 1000, maxMs: 30_000 };

export class Watcher<T extends KubernetesObject> implements Watch {
  readonly #stopping = new AbortController();
  /** Ends the present stream or pause. */
  #interruption = new AbortController();
  /** Where to resume. Undefined when a list is needed. */
  #version: string | undefined;
  /** Whether something broke since the server last confirmed that version. */
  #isInDoubt = false;
  #failures = 0;
  #hasListed = false;
  #trouble?: ApiError;
  /** Whether a stream has opened but not yet shown that it stays open. */
  #unproven = false;
  #isAlive = true;
  #isStreaming = false;
  /** Whether the stream was ended to change its selector, which is no break. */
  #isReselecting = false;

  constructor(
    private readonly parts: WatcherParts,
    private readonly kind: Kind,
    private scope: Scope,
    private readonly sink: WatchSink<T>,
    private readonly stopped: () => void,
  ) {
    Promise.resolve()
      .then(() => this.#run())
      .catch((error: unknown) => {
        this.#isAlive = false;
        parts.runtime.log.error({ kind: kind.kind, error: messageOf(error) }, 'A watch has died');
      });
  }

  get isAlive(): boolean {
    return this.#isAlive;
  }

  stop(): void {
    this.#stopping.abort();
    this.#interruption.abort();
    this.stopped();
  }

  reconnect(): void {
    this.#interruption.abort();
  }

  get version(): string | undefined {
    return this.#version;
  }

  reselect(labelSelector: string | undefined): void {
    this.scope = { ...this.scope, labelSelector };
    if (!this.#isStreaming) return;
    this.#isReselecting = true;
    this.#interruption.abort();
  }

  #nextSignal(): AbortSignal {
    if (!this.#stopping.signal.aborted) this.#interruption = new AbortController();
    return this.#interruption.signal;
  }

  async #run(): Promise<void> {
    const { sender, discovery, restarts } = this.parts;
    const { signal } = this.#stopping;
    while (!signal.aborted) {
      const outcome = await discovery.using(this.kind, (info) => this.#follow(info)).catch(asOutcome);
      if (signal.aborted) return;
      const wasReselected = this.#isReselecting && outcome === 'stopped';
      this.#isReselecting = false;
      if (wasReselected) continue;
      const reason =
        outcome === 'stopped'
          ? 'silent'
          : typeof outcome === 'string'
            ? outcome
            : needsList(outcome)
              ? 'expired'
              : 'error';
      if (typeof outcome === 'string' || !this.#isExpected(outcome)) restarts.inc({ kind: this.kind.kind, reason });
      const waitMs = typeof outcome === 'string' ? this.#afterEnd(outcome) : this.#afterFailure(outcome);
      await sender.pause(waitMs, this.#nextSignal());
    }
  }

  async #follow(info: ResourceInfo): Promise<Ending> {
    const { sender, runtime, idleMs } = this.parts;
    const { signal } = this.#stopping;
    if (this.#isInDoubt && this.#version !== undefined) {
      if (await isInTheFuture(sender, info, this.scope, this.#version, this.#nextSignal())) {
        const fields = { kind: this.kind.kind, namespace: this.scope.namespace, resourceVersion: this.#version };
        runtime.log.warn(fields, 'The API server has gone back in time, as after a restore of etcd; listing again');
        this.#version = undefined;
      }
    }
    this.#isInDoubt = false;
    if (this.#version === undefined) {
      const listing = (): void => this.#tell((sink) => sink.listing());
      const eachPage = this.sink.page && ((items: T[]): void => this.#tell((sink) => sink.page!(items)));
      const { scope } = this;
      // A list that starts again keeps its selector, so after a change of that it is begun afresh.
      const restarting = (): void => {
        if (scope !== this.scope) throw new ApiError('The list has expired', 410, 'Expired');
        listing();
      };
      listing();
      const options = { signal, flow: 'watch', abridge: this.sink.abridge, eachPage, restarting };
      await listPages<T>(sender, info, scope, options).then(({ items, resourceVersion }) => {
        [this.#version, this.#hasListed] = [resourceVersion, true];
        this.#tell((sink) => sink.listed(items));
      });
    }
    this.#isStreaming = true;
    let proof: Timer | undefined;
    return streamEvents<T>(sender, runtime, {
      info,
      scope: this.scope,
      resourceVersion: this.#version!,
      idleMs,
      signal: this.#nextSignal(),
      opened: () => {
        proof = runtime.clock.after(HEALTHY_AFTER_MS, () => this.#proven());
        // Opening is good news, unless the stream before this one opened too and then broke at once.
        if (!this.#unproven) this.#report(undefined);
        this.#unproven = true;
      },
      event: (type, object) => {
        this.#version = object.metadata.resourceVersion;
        if (type === 'BOOKMARK') return;
        this.#proven();
        this.#tell((sink) => sink.changed(type, object));
      },
    }).finally(() => {
      proof?.cancel();
      this.#isStreaming = false;
    });
  }

  #proven(): void {
    this.#failures = 0;
    this.#unproven = false;
    this.#report(undefined);
  }

  /** How long to wait after a stream that ended without an error. */
  #afterEnd(ending: Ending): number {
    if (ending === 'closed' && this.#failures === 0) this.parts.discovery.doubt(this.kind);
    if (ending === 'stopped' || !this.#unproven) {
      this.#isInDoubt = ending !== 'timeout';
      return RESUME_AFTER_MS;
    }
    if (++this.#failures > INSTANT_CLOSES_UNREPORTED) {
      this.#report(new ApiError(`The watch of ${this.kind.kind} keeps closing at once`, 0, 'NoAnswer'));
    }
    return backoffMs(this.#failures, this.parts.runtime.random, OUTAGE_BACKOFF);
  }

  /** How long to wait after an error. */
  #afterFailure(error: ApiError): number {
    const { sender, runtime } = this.parts;
    const isFirst = ++this.#failures === 1;
    if (needsList(error) || isKindNotServed(error) || isServerDown(error)) this.#version = undefined;
    if (needsList(error) && isFirst) return RESUME_AFTER_MS;
    if (isKindNotServed(error)) {
      this.#unproven = false;
      if (this.#hasListed) {
        this.#hasListed = false;
        this.#tell((sink) => sink.listing());
        this.#tell((sink) => sink.listed([]));
      }
    }
    this.#report(error);
    const isRefusal = error.code >= 400 && error.code < 500 && error.code !== 410 && error.code !== 429;
    this.#isInDoubt ||= !isRefusal;
    const backoff = backoffMs(this.#failures, runtime.random, isRefusal ? REFUSAL_BACKOFF : OUTAGE_BACKOFF);
    return Math.max(backoff, sender.retryAfterMs(error));
  }

  #isExpected(error: ApiError): boolean {
    return this.sink.mayBeAbsent === true && isKindNotServed(error);
  }

  #report(error: ApiError | undefined): void {
    if (!error && !this.#trouble) return;
    const fields = { kind: this.kind.kind, namespace: this.scope.namespace };
    const { log } = this.parts.runtime;
    if (!error) log.info(fields, `Watching ${this.kind.kind} again`);
    else if (error.code !== this.#trouble?.code)
      log[this.#isExpected(error) ? 'info' : 'warn'](
        fields,
        `Cannot watch ${this.kind.kind}, and will keep trying: ${error.message}`,
      );
    this.#trouble = error;
    this.#tell((sink) => sink.trouble(error));
  }

  /** A sink that chokes on one object must not cost all the others their events. */
  #tell(call: (sink: WatchSink<T>) => void): void {
    if (this.#stopping.signal.aborted) return;
    try {
      call(this.sink);
    } catch (error) {
      this.parts.runtime.log.error({ kind: this.kind.kind, error: messageOf(error) }, 'A watch handler failed');
    }
  }
}

function needsList({ code, message }: ApiError): boolean {
  return code === 410 || (code === 504 && /too large resource version/i.test(message));
}

function asOutcome(error: unknown): Ending | ApiError {
  if (isAborted(error)) return 'stopped';
  return error instanceof ApiError ? error : new ApiError(messageOf(error), 0, 'NoAnswer');
}
