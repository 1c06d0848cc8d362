// Makes one share of a scenario's claims, on time whatever has become of the earlier ones. A wait runs from the
// moment at which the claim was due, so a worker that falls behind cannot hide it.
import type { Clock, Timer } from '../../protocols/runtime/clock.js';
import { messageOf } from '../../protocols/runtime/log.js';
import type { ClaimClient, OpenClaims, Sighting } from './claim-client.js';
import type { Counts, WorkerControl, Plan, Progress } from './plan.js';
import { Recorder } from './recorder.js';
import { arrivalsOf, MAX_WORKERS, type Arrival } from './scenario.js';

interface Ticket {
  readonly key: string;
  readonly arrival: Arrival;
  /** Settles when the create has been answered, and says whether it succeeded. */
  created?: Promise<boolean>;
  deleted?: Promise<boolean>;
  phase: 'waiting' | 'held' | 'released';
  isBound?: boolean;
  isReady?: boolean;
  why?: string;
  timer?: Timer;
}

/** So that a reply stays far below the size of a NATS message. */
const MAX_SLICES = 20;

export class Worker implements WorkerControl {
  readonly #tickets = new Map<string, Ticket>();
  readonly #requests = new Set<Promise<unknown>>();
  /** The keys of claims that have gone. */
  readonly #freed: string[] = [];
  #plan!: Plan;
  #client?: ClaimClient;
  #prepared?: Promise<void>;
  #recorder!: Recorder;
  /** Those still to come, the next one last. */
  #arrivals: Arrival[] = [];
  #timer?: Timer;
  #made = 0;
  /** Claims that are waiting, or held for a time. */
  #active = 0;
  #state: 'new' | 'running' | 'done' = 'new';

  constructor(
    readonly name: string,
    private readonly openClaims: OpenClaims,
    private readonly clock: Clock,
  ) {}

  prepare(plan: Plan): Promise<void> {
    return (this.#prepared ??= this.#prepare(plan));
  }

  async start(): Promise<void> {
    if (this.#state !== 'new') return;
    if (!this.#client) throw new Error('The worker has no plan');
    this.#state = 'running';
    this.#recorder = new Recorder(this.clock);
    this.#timer = this.clock.after(0, () => this.#arrive());
  }

  async progress(from: number): Promise<Progress> {
    if (this.#state === 'running' && this.#arrivals.length + this.#active === 0) this.#finish();
    const all = this.#recorder?.slices ?? [];
    const slices = all.slice(from, from + MAX_SLICES);
    return { slices, isDone: this.#state === 'done' && from + slices.length >= all.length };
  }

  async halt(): Promise<void> {
    this.#arrivals = [];
  }

  /** The coordinator deletes the claims that remain. */
  async stop(): Promise<void> {
    for (const ticket of this.#tickets.values()) {
      if (ticket.phase === 'waiting') this.#recorder.count('abandoned');
      ticket.phase = 'released';
      ticket.timer?.cancel();
    }
    this.#finish();
    await this.#prepared?.catch(() => undefined);
    this.#client?.close();
    await Promise.all(this.#requests);
  }

  /** For when there is no coordinator to do it: deletes this worker's claims, and stops. */
  async withdraw(): Promise<void> {
    this.#arrivals = [];
    for (const ticket of this.#tickets.values()) this.#release(ticket, 'abandoned');
    while (this.#requests.size > 0) await Promise.all(this.#requests);
    await this.stop();
  }

  async #prepare(plan: Plan): Promise<void> {
    const { index, workers, site, scenario } = (this.#plan = plan);
    if (!(workers <= MAX_WORKERS && index >= 0 && index < workers && site.namespaces.length > 0))
      throw new Error('The plan is malformed');
    this.#arrivals = arrivalsOf(scenario)
      .filter((_, position) => position % workers === index)
      .reverse();
    this.#client = await this.openClaims(plan, (sighting) => this.#see(sighting));
  }

  #finish(): void {
    this.#state = 'done';
    this.#arrivals = [];
    this.#timer?.cancel();
    this.#recorder?.finish();
  }

  #arrive(): void {
    const now = this.#recorder.elapsedMs;
    while ((this.#arrivals.at(-1)?.atMs ?? Infinity) <= now) this.#claim(this.#arrivals.pop()!);
    const next = this.#arrivals.at(-1);
    if (next) this.#timer = this.#at(next.atMs, () => this.#arrive());
  }

  #claim(arrival: Arrival): void {
    const { site, index, scenario } = this.#plan;
    const { name: namespace } = site.namespaces[this.#made % site.namespaces.length]!;
    const key = (arrival.reusesName && this.#freed.pop()) || `${namespace}/load-${index}-${this.#made++}`;
    const ticket: Ticket = { key, arrival, phase: 'waiting' };
    this.#tickets.set(key, ticket);
    this.#active++;
    this.#recorder.count('offered');
    this.#recorder.time('lag', arrival.atMs);
    ticket.timer = this.#at(arrival.atMs + (arrival.abandonAfterMs ?? 1000 * scenario.timeoutSeconds), () =>
      arrival.abandonAfterMs === undefined ? this.#timeOut(ticket) : this.#release(ticket, 'abandoned'),
    );
    ticket.created = this.#request('create', this.#client!.create(key));
    void ticket.created.then((isCreated) => isCreated || this.#release(ticket, 'failed'));
  }

  #see({ key, state, why }: Sighting): void {
    const ticket = this.#tickets.get(key);
    if (!ticket) return;
    if (state === 'terminating' || state === 'gone') {
      if (ticket.phase !== 'released') this.#recorder.lost(key);
      this.#end(ticket, 'failed');
      if (state === 'gone' && this.#tickets.delete(key) && this.#plan.scenario.shape === 'churn') this.#free(ticket);
      return;
    }
    if (ticket.phase === 'released') return;
    const { atMs, holdMs } = ticket.arrival;
    ticket.why = why;
    if (state !== 'waiting' && !ticket.isBound) this.#recorder.time('bound', atMs);
    if (state === 'ready' && !ticket.isReady) this.#recorder.time('ready', atMs);
    ticket.isBound ||= state !== 'waiting';
    ticket.isReady ||= state === 'ready';
    if (ticket.phase !== 'waiting' || !(this.#plan.scenario.until === 'bound' ? ticket.isBound : ticket.isReady))
      return;

    this.#recorder.count('served');
    ticket.phase = 'held';
    ticket.timer?.cancel();
    if (holdMs === Infinity) this.#active--;
    else ticket.timer = this.clock.after(holdMs, () => this.#release(ticket, 'abandoned'));
  }

  /** A name is free once the delete has been answered too, or a repeat of that request could hit the namesake. */
  #free({ key, deleted }: Ticket): void {
    void deleted?.then((isDeleted) => isDeleted && this.#freed.push(key));
  }

  /** Its wait so far goes into the histograms, or they would show only the claims that did well. */
  #timeOut(ticket: Ticket): void {
    const { until, timeoutSeconds } = this.#plan.scenario;
    if (!ticket.isBound) this.#recorder.time('bound', ticket.arrival.atMs);
    if (until === 'ready') this.#recorder.time('ready', ticket.arrival.atMs);
    this.#recorder.problem(`A claim was not ${until} after ${timeoutSeconds} s${ticket.why ? `: ${ticket.why}` : ''}`);
    this.#release(ticket, 'timedOut');
  }

  #release(ticket: Ticket, outcome: keyof Counts): void {
    if (!this.#end(ticket, outcome)) return;
    const deleting = ticket.created!.then((isCreated) => (isCreated ? this.#client!.delete(ticket.key) : undefined));
    ticket.deleted = this.#request('delete', deleting);
  }

  /** @param outcome how it counts if it was still waiting */
  #end(ticket: Ticket, outcome: keyof Counts): boolean {
    if (ticket.phase === 'released') return false;
    if (ticket.phase === 'waiting') this.#recorder.count(outcome);
    if (ticket.phase === 'waiting' || ticket.arrival.holdMs !== Infinity) this.#active--;
    ticket.phase = 'released';
    ticket.timer?.cancel();
    return true;
  }

  #request(verb: string, request: Promise<void>): Promise<boolean> {
    const failed = (error: unknown): boolean => {
      this.#recorder.problem(`Could not ${verb} a claim: ${messageOf(error).replace(/\bload-\d+-\d+\b/g, 'NAME')}`);
      return false;
    };
    const outcome = request.then(() => true, failed).finally(() => this.#requests.delete(outcome));
    this.#requests.add(outcome);
    return outcome;
  }

  #at(ms: number, callback: () => void): Timer {
    return this.clock.after(ms - this.#recorder.elapsedMs, callback);
  }
}
