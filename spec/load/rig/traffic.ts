// Claims at a steady rate, whatever becomes of the earlier ones. Each is deleted a while after it is ready.
import type { Ticket } from './claims.js';
import type { Stand } from './stand.js';

export class Traffic {
  readonly tickets: Ticket[] = [];
  readonly #held = new Set<Ticket>();
  readonly #requests = new Set<Promise<unknown>>();
  readonly #timer: NodeJS.Timeout;
  #failure?: unknown;

  constructor(
    private readonly stand: Stand,
    perSecond: number,
    holdMs = 1000,
  ) {
    this.#timer = setInterval(() => {
      this.#track(stand.claims.create().then((ticket) => this.#held.add(ticket) && this.tickets.push(ticket)));
      for (const ticket of this.#held) {
        if (performance.now() < (ticket.readyAt ?? Infinity) + holdMs) continue;
        this.#held.delete(ticket);
        this.#track(stand.claims.release(ticket));
      }
    }, 1000 / perSecond).unref();
  }

  /** Ends the arrivals, and waits until every claim has been ready. */
  async stop(): Promise<Ticket[]> {
    clearInterval(this.#timer);
    await Promise.all(this.#requests);
    if (this.#failure) throw this.#failure;
    await this.stand.reach('readyAt', this.tickets);
    return this.tickets;
  }

  #track(request: Promise<unknown>): void {
    const tracked: Promise<unknown> = request
      .catch((error) => (this.#failure ??= error))
      .then(() => this.#requests.delete(tracked));
    this.#requests.add(tracked);
  }
}
