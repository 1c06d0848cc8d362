// Notices within seconds that the API server is out of reach, even if connections are dropped silently while nothing
// is being asked. It pings, and makes a request only when a ping gets no answer or cannot be sent.
import type { Clock } from '../runtime/clock.js';
import type { ReachabilitySink, Watch } from './api.js';
import type { ApiError } from './errors.js';
import type { Sender } from './sender.js';

const CHECK_EVERY_MS = 2000;
const PING_DEADLINE_MS = 2000;
const REQUEST_DEADLINE_MS = 3000;
/** A starved process fires its timers before it reads what has arrived, so a deadline takes two timers. */
const LAST_LOOK_MS = 100;
/** What a load balancer says when it has no server to turn to. */
const GATEWAY_CODES = [502, 503, 504];

export class Reachability implements Watch {
  readonly isAlive = true;
  readonly #stopping = new AbortController();
  #isLost = false;

  constructor(
    private readonly sender: Sender,
    private readonly clock: Clock,
    private readonly sink: ReachabilitySink,
    private readonly hooks: { regained(): void; stopped(): void },
  ) {
    void this.#run();
  }

  stop(): void {
    this.#stopping.abort();
    this.hooks.stopped();
  }

  async #run(): Promise<void> {
    const { signal } = this.#stopping;
    for (;;) {
      await this.sender.pause(CHECK_EVERY_MS, signal);
      if (signal.aborted) return;
      if (!this.#isLost) {
        const ping = this.sink.isWanted() ? await this.#ping() : 'answered';
        if (ping === 'answered') continue;
        if (ping === 'silent') this.#report('it does not answer a ping');
      }
      this.#report(await this.#request());
    }
  }

  #report(why: string | undefined): void {
    if (this.#stopping.signal.aborted || (!why && !this.#isLost)) return;
    this.#isLost = why !== undefined;
    if (!why) this.hooks.regained();
    this.sink.trouble(why && `The API server is out of reach: ${why}`);
  }

  #ping(): Promise<'answered' | 'failed' | 'silent'> {
    const { clock, sender } = this;
    const { signal } = this.#stopping;
    return new Promise((resolve) => {
      const end = (outcome: 'answered' | 'failed' | 'silent'): void => {
        deadline.cancel();
        signal.removeEventListener('abort', giveUp);
        resolve(outcome);
      };
      const giveUp = (): void => {
        exchange?.cancel();
        sender.transport.closeIdle();
        end('silent');
      };
      let deadline = clock.after(PING_DEADLINE_MS, () => (deadline = clock.after(LAST_LOOK_MS, giveUp)));
      signal.addEventListener('abort', giveUp);
      const exchange = sender.transport.ping?.((isAnswered) => end(isAnswered ? 'answered' : 'failed'));
      if (!exchange) end('failed');
    });
  }

  /** Why it failed, if it did. A refusal shows that the server is there. */
  async #request(): Promise<string | undefined> {
    const options = { signal: this.#stopping.signal, isProbe: true, timeoutMs: REQUEST_DEADLINE_MS };
    const send = (): Promise<unknown> =>
      this.sender.send({ verb: 'get', resource: 'version' }, { method: 'GET', path: '/version' }, options);
    try {
      await this.sender.retrying({ ...options, repeatable: true, retries: 0 }, send);
      return undefined;
    } catch (error) {
      const { code, message } = error as ApiError;
      return code === 0 || GATEWAY_CODES.includes(code) ? message.replace(/^Cannot get version: /, '') : undefined;
    }
  }
}
