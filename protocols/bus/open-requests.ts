import { Refusal } from '../messages/message.js';
import type { Clock, Timer } from '../runtime/clock.js';

interface OpenRequest {
  readonly resolve: (reply: string) => void;
  readonly reject: (refusal: Refusal) => void;
  readonly timer: Timer;
}

/** The requests of one bus that await a reply. Late and doubled replies are ignored. */
export class OpenRequests {
  readonly #clock: Pick<Clock, 'after'>;
  readonly #open = new Map<number, OpenRequest>();
  #serial = 0;

  constructor(clock: Pick<Clock, 'after'>) {
    this.#clock = clock;
  }

  /** Calls `send` with the id that the reply must carry. If that throws, the request is rejected. */
  start(timeoutMs: number, send: (id: number) => void): Promise<string> {
    return new Promise((resolve, reject) => {
      const id = ++this.#serial;
      send(id);
      const expire = (): void => this.#take(id)?.reject(new Refusal('timeout', `No answer within ${timeoutMs} ms`));
      this.#open.set(id, { resolve, reject, timer: this.#clock.after(timeoutMs, expire) });
    });
  }

  answered(id: number, reply: string): void {
    this.#take(id)?.resolve(reply);
  }

  nobodyListens(id: number): void {
    this.#take(id)?.reject(new Refusal('no-route', 'Nobody listens at that address'));
  }

  /** The reason is `timeout` because the receivers may have acted. */
  connectionLost(): void {
    for (const id of [...this.#open.keys()])
      this.#take(id)?.reject(new Refusal('timeout', 'The connection was lost before the answer came'));
  }

  #take(id: number): OpenRequest | undefined {
    const request = this.#open.get(id);
    this.#open.delete(id);
    request?.timer.cancel();
    return request;
  }
}
